"""What a check has to say. In every text, `backticks` mark code."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import KW_ONLY, dataclass

from grader.records.results import Flag, Grid


@dataclass(frozen=True)
class Right:
    """Shown when nothing in the check is wrong."""

    message: str
    _: KW_ONLY
    cell: int | None = None
    found: str = ""
    expected: str = ""


@dataclass(frozen=True)
class Wrong:
    """Costs `cost` of the check's points. Of the mistakes that share a `once`, only the first costs any."""

    message: str
    advice: str = ""
    _: KW_ONLY
    cell: int | None = None
    found: str = ""
    expected: str = ""
    cost: float = 1
    once: Hashable = None


@dataclass(frozen=True)
class Missing(Wrong):
    """The work is not there. If a cell of the task failed, that is named as the cause instead."""


@dataclass(frozen=True)
class Held:
    """The evidence fits both a right and a wrong reading, so a person decides `cost` of the points.

    The student reads `message`. Markers get the checks with one `cause` together: by default, this check's.
    """

    message: str
    _: KW_ONLY
    cause: str = ""
    cell: int | None = None
    found: str = ""
    expected: str = ""
    cost: float = 1


@dataclass(frozen=True)
class Note:
    """Advice that costs nothing."""

    message: str


@dataclass(frozen=True)
class Scores:
    """A table for the report. It may take a replay, so it is made only for the work that is marked."""

    make: Callable[[], Grid]


Finding = Right | Wrong | Held | Note | Scores | Flag
Findings = Iterable[Finding]
