"""What `result.json` holds. Users keep these files, so fields are only ever added, with defaults."""

from typing import Literal

from msgspec import Struct

from grader.records.submission import Sender

Status = Literal["graded", "unreadable", "wrong_assignment", "missing", "grader_error"]
# A blocked check earns nothing for a reason that an earlier check gives. One that needs review is held.
CheckStatus = Literal["passed", "partial", "failed", "blocked", "needs_review"]
# The ids of the flags on a result that is not of the student's files in the latest download.
EARLIER_WORK, WITHDRAWN = "earlier-work", "withdrawn"


class GridRow(Struct, frozen=True):
    setting: str
    found: float | None
    expected: float | None
    best: bool = False


class Grid(Struct, frozen=True):
    """A search's mean scores beside those that the task's settings give at this student's seed."""

    parameter: str
    rows: tuple[GridRow, ...]


class Remark(Struct, frozen=True):
    """A marker's words for the student, and the points that they add or take away."""

    text: str
    points: float = 0


class Overruled(Struct, frozen=True):
    """Why a person changed a check, and what the rubric gave."""

    reason: str
    automatic_points: float
    automatic_status: CheckStatus
    # The rubric's verdict has changed since.
    stale: bool = False


class Hold(Struct, frozen=True):
    """Why a check waits for a person. It earns nothing until then."""

    # For staff. Checks that are held for the same reason have the same cause, whoever the student is.
    cause: str
    # What it earns if the doubt is decided against the student, and if it is decided for them.
    least: float
    most: float
    # A hash of the notebook's code. A decision is about that code, even if other code gets the same message.
    code: str = ""


class Check(Struct, frozen=True, kw_only=True):
    """One line of the marking scheme. Its texts are plain, except that `backticks` mark code."""

    id: str
    title: str
    status: CheckStatus
    points: float
    max_points: float
    message: str
    advice: str = ""
    found: str = ""
    expected: str = ""
    cell: int | None = None
    notes: tuple[str, ...] = ()
    grid: Grid | None = None
    override: Overruled | None = None
    hold: Hold | None = None
    # If it is blocked, the id of the task's check that gives the reason.
    blocked_by: str = ""


class TaskResult(Struct, frozen=True, kw_only=True):
    id: str
    label: str
    title: str
    points: float
    max_points: float
    checks: tuple[Check, ...]
    cells: tuple[int, ...] = ()
    # The figures that the task drew, as (cell number, index among that cell's outputs).
    figures: tuple[tuple[int, int], ...] = ()
    # What the rubric gave, if a check was overridden.
    automatic_points: float | None = None


class Quote(Struct, frozen=True):
    """A number in a written answer. `meaning` says what it is in the student's notebook, if anything."""

    number: str
    meaning: str
    # It is borne out by the run here, and not just by saved output.
    in_run: bool


class Question(Struct, frozen=True, kw_only=True):
    """A written answer, in Markdown. `points` is None until a person marks it."""

    id: str
    label: str
    answer: str | None
    points: float | None = None
    max_points: float
    comments: tuple[Remark, ...] = ()
    # The answer has changed since it was marked.
    stale: bool = False
    # The student's code cells under the question. If nothing else is there, `answer` quotes them.
    cells: tuple[int, ...] = ()
    only_code: bool = False
    # For markers. No page for students shows them.
    quotes: tuple[Quote, ...] = ()
    facts: tuple[str, ...] = ()


class Flag(Struct, frozen=True):
    """Asks the instructor to look. It changes no points, and the student's page does not show it."""

    id: str
    message: str


class StudentResult(Struct, frozen=True, kw_only=True):
    format: int = 1
    student: str
    status: Status
    # None unless graded or given by hand: a failure is never a zero.
    points: float | None = None
    max_points: float
    tasks: tuple[TaskResult, ...] = ()
    questions: tuple[Question, ...] = ()
    flags: tuple[Flag, ...] = ()
    # Why there is no grade, in words for the student.
    reason: str = ""
    lab: str = ""
    file: str = ""
    sender: Sender | None = None
    seed: int | None = None
    stand_in_data: bool = False
    # Names everything that this result depends on, so that an unchanged one is not judged again.
    inputs: str = ""
    # The rubric's total, if marks, overrides or adjustments have gone into `points`.
    automatic_points: float | None = None
    adjustments: tuple[Remark, ...] = ()
    # Late, and not excused.
    late: bool = False
    # The ids of the flags that somebody has dealt with.
    seen_flags: tuple[str, ...] = ()
    # Questions and checks that were marked, and that the lab no longer has.
    unplaced: tuple[str, ...] = ()
    # Flags that most of the class has, and that so say nothing about this student.
    common_flags: tuple[Flag, ...] = ()
    # From the roster, or from the download if the name has changed since the student got their id.
    name: str = ""
    email: str = ""
    # The days begun after the deadline and any extension, if the work is late and the delay is known.
    days_late: int | None = None
    # The total that a person gave for work that could not be graded, and why.
    given: Remark | None = None
    # Taken out of the class by a person.
    removed: bool = False
    # The newest row of marks.sqlite that went into this result.
    marks_version: int = 0

    @property
    def is_earlier_work(self) -> bool:
        """Whether the student has since handed in something that cannot be graded."""
        return any(flag.id == EARLIER_WORK for flag in self.flags)
