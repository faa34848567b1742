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
class Note:
    """Advice that costs nothing."""

    message: str


@dataclass(frozen=True)
class Scores:
    """A table for the report. It may take a replay, so it is made only for the work that is marked."""

    make: Callable[[], Grid]


Finding = Right | Wrong | Note | Scores | Flag
Findings = Iterable[Finding]
