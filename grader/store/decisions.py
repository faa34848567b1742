"""What a marker can decide. These are stored as JSON under their tags, so only add fields, with defaults."""

import re
from typing import NamedTuple

from msgspec import Struct

from grader.records.codec import digest
from grader.records.results import Check, StudentResult
from grader.records.submission import Sender

# Stands in place of a student in decisions about the whole class.
CLASS = ""
# In place of the hash of a student's upload.
NO_UPLOAD, UNKNOWN_UPLOAD = "none", "unknown"
_CELL_NUMBERS = re.compile(r"(?i)(?<=\bcell) \d+|(?<=\bcells) \d+(?:(?:,| and| to) \d+)*")

# With no vowels or digits, an alias spells no word, and no spreadsheet takes it for a number or a date.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


class Decision(Struct, frozen=True, kw_only=True, tag_field="kind"):
    pass


class Mark(Decision, frozen=True, kw_only=True, tag="mark"):
    """What a marker did with a written answer. `totals.points_of` says what that earns."""

    # The points that were typed, less those of the comments that it had then. None if none were typed.
    base: float | None
    comments: tuple[str, ...] = ()
    # Those of the comments that were given after the points were typed.
    later: tuple[str, ...] = ()
    note: str = ""
    # The answer as it was marked.
    answer: str | None
    # It was given to a whole group of like answers at once, and has not been changed since.
    with_group: bool = False


class Comment(Decision, frozen=True, kw_only=True, tag="comment"):
    question: str
    text: str
    points: float


class Override(Decision, frozen=True, kw_only=True, tag="override"):
    points: float
    reason: str
    # The automatic verdict that was overruled.
    verdict: str
    # It decides a held check, and counts only while the check is held.
    held: bool = False
    # The same in all decisions that one key press made, so that they can be undone together.
    batch: str = ""


class Adjustment(Decision, frozen=True, kw_only=True, tag="adjustment"):
    points: float
    reason: str


class Given(Decision, frozen=True, kw_only=True, tag="given"):
    """The total for work that could not be graded."""

    points: float
    reason: str


class Penalty(Decision, frozen=True, kw_only=True, tag="penalty"):
    """What late work loses, in percent of the lab's full points: once, for each day begun, and at most."""

    percent: float
    per_day: float = 0
    cap: float = 100


class Lateness(Decision, frozen=True, kw_only=True, tag="lateness"):
    """Under the kind "delay", what the roster says. Under "lateness", what a person says, which prevails."""

    late: bool
    days: float | None = None


class Extension(Decision, frozen=True, kw_only=True, tag="extension"):
    days: float


class Removed(Decision, frozen=True, kw_only=True, tag="removed"):
    """The student is left out of the class. Their marks are kept."""


class Student(Decision, frozen=True, kw_only=True, tag="student"):
    """Who the student with this id is, by the latest download and roster."""

    sender: Sender | None = None
    # Without a sender: the file or folder that they handed in, and its name without an ending.
    source: str = ""
    source_name: str = ""
    # A hash of the files.
    upload: str = UNKNOWN_UPLOAD
    name: str = ""
    email: str = ""
    # Whatever else the roster calls them, or a team's members: logins, addresses, numbers.
    other_names: tuple[str, ...] = ()
    # The same for students whose work has come in one download or folder.
    section: str = ""


class Seen(Decision, frozen=True, kw_only=True, tag="seen"):
    """A marker has dealt with the flags of one id, with the messages that they had then."""

    messages: tuple[str, ...]


AnyDecision = (
    Mark | Comment | Override | Adjustment | Given | Penalty | Lateness | Extension | Seen | Removed | Student
)


class Key(NamedTuple):
    """What a decision is about. `item` is a question, a comment, `task/check` or a flag."""

    kind: str
    student: str = CLASS
    item: str = ""


PENALTY = Key("penalty")


def verdict_of(check: Check) -> str:
    if hold := check.hold:
        return f"held, {hold.least:g} to {hold.most:g} of {check.max_points:g} ({hold.code}): {check.message}"
    return f"{check.points:g} of {check.max_points:g}: {check.message}"


def is_same_verdict(verdict: str, check: Check) -> bool:
    """Whether the check still has this verdict. Cells that were only renumbered make no difference."""
    return _CELL_NUMBERS.sub("", verdict) == _CELL_NUMBERS.sub("", verdict_of(check))


def alias_of(lab: str, student: str) -> str:
    """What markers see in place of a student's id."""
    number = int(digest(lab, student), 16)
    letters = "".join(_LETTERS[number // len(_LETTERS) ** at % len(_LETTERS)] for at in range(10))
    return f"{letters[:5]}-{letters[5:]}"


def messages_of(result: StudentResult, flag: str) -> tuple[str, ...]:
    return tuple(raised.message for raised in result.flags if raised.id == flag)


def words_of(answer: str | None) -> str:
    """A hash of an answer that ignores spacing."""
    return digest((answer or "").split())[:12]
