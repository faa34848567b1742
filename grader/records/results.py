"""What `result.json` holds. Users keep these files, so fields are only ever added, with defaults."""

from typing import Literal

from msgspec import Struct

from grader.records.submission import Sender

Status = Literal["graded", "unreadable", "wrong_assignment", "missing", "grader_error"]
# A blocked check could not be judged, because the work that it looks at is missing.
CheckStatus = Literal["passed", "partial", "failed", "blocked"]


class GridRow(Struct, frozen=True):
    setting: str
    found: float | None
    expected: float | None
    best: bool = False


class Grid(Struct, frozen=True):
    """A search's mean scores beside those that the task's settings give at this student's seed."""

    parameter: str
    rows: tuple[GridRow, ...]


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


class Task(Struct, frozen=True, kw_only=True):
    id: str
    label: str
    title: str
    points: float
    max_points: float
    checks: tuple[Check, ...]
    cells: tuple[int, ...] = ()
    # The figures that the task drew, as (cell number, index among that cell's outputs).
    figures: tuple[tuple[int, int], ...] = ()


class Question(Struct, frozen=True, kw_only=True):
    """A written answer, in Markdown. `points` is None until a person marks it."""

    id: str
    label: str
    answer: str | None
    points: float | None = None
    max_points: float


class Flag(Struct, frozen=True):
    """Asks the instructor to look. It changes no points, and the student's page does not show it."""

    id: str
    message: str


class Result(Struct, frozen=True, kw_only=True):
    format: int = 1
    student: str
    status: Status
    # None unless graded: a failure is never a zero.
    points: float | None = None
    max_points: float
    tasks: tuple[Task, ...] = ()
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
