"""The students in an instructor's grade sheet, and whose work belongs to each."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from grader.errors import UserError
from grader.records.results import StudentResult
from grader.records.submission import Sender
from grader.sheets import Row, Sheet


@dataclass(frozen=True)
class RosterEntry:
    """One student's row."""

    row: Row
    id: str
    name: str
    maximum: float
    decimal_comma: bool
    # Other identifiers of this student: a login, an address, a student number.
    aliases: tuple[str, ...]
    email: str = ""
    # Why the grade must stay as it is, if it must.
    closed: str = ""
    # These are None if the sheet does not say. Work that is on time is 0 days late.
    handed_in: bool | None = None
    days_late: float | None = None

    def __str__(self) -> str:
        return f"{self.name} (row {self.row.number})"


@dataclass(frozen=True)
class RosterMatch:
    found: dict[RosterEntry, StudentResult]
    # Each student whose result has no row, with the reason.
    unmatched: dict[str, str]
    # The rows that several results belong to, so that none gets them.
    contested: Collection[RosterEntry]

    def days_late(self) -> dict[str, float]:
        """Each student's delay, where the sheet tells it. One member's extension holds for a whole team."""
        delays: dict[str, float] = {}
        for entry, result in self.found.items():
            if entry.days_late is not None:
                delays[result.student] = min(entry.days_late, delays.get(result.student, entry.days_late))
        return delays


class Roster:
    """What Moodle's sheet and Canvas's have in common."""

    system: ClassVar[Literal["moodle", "canvas"]]
    allows_extra_credit: ClassVar[bool]
    how_to_upload: ClassVar[str]

    def __init__(self, sheet: Sheet, column: int, entries: Sequence[RosterEntry]) -> None:
        if not entries:
            raise UserError(f"{sheet.file} lists no students.")
        self.sheet, self.column, self.entries = sheet, column, entries
        self._by_id: dict[str, RosterEntry] = {}
        for entry in entries:
            if (first := self._by_id.setdefault(entry.id, entry)) is not entry:
                raise sheet.error(
                    entry.row, f"the ID {entry.id} is also in row {first.row.number}. Keep one."
                )
        self._by_alias = index((alias, entry) for entry in entries for alias in entry.aliases)

    def feedback_name(self, entry: RosterEntry, result: StudentResult) -> str | None:
        """The name under which the system takes a report for this student, if it can."""
        raise NotImplementedError

    def filled(self, grades: Mapping[RosterEntry, float]) -> bytes:
        """The sheet to upload."""
        raise NotImplementedError

    def cautions(self, graded: Collection[RosterEntry]) -> list[str]:
        """What the instructor must do for the upload to work, once these rows have grades."""
        raise NotImplementedError

    def sender(self, entry: RosterEntry) -> Sender:
        """Whom a download would name for this row's work."""
        raise NotImplementedError

    def title(self, entries: Sequence[RosterEntry]) -> str:
        """What to call those who handed in together."""
        return entries[0].name

    def rows(self, senders: Mapping[str, Sender | None]) -> dict[str, Sequence[RosterEntry] | str]:
        """For each student's id, the rows that their work belongs to, or the reason why there are none."""
        found: dict[str, Sequence[RosterEntry] | str] = {}
        for student, sender in senders.items():
            if sender is None:
                found[student] = self._rows_named(student)
            elif sender.system != self.system:
                found[student] = f"it was downloaded from {sender.system.title()}"
            else:
                found[student] = self._rows_of(sender)
        return found

    def match(self, results: Sequence[StudentResult]) -> RosterMatch:
        """Pairs results with rows. A result that could belong to two students stays unmatched."""
        rows = self.rows({result.student: result.sender for result in results})
        claims: defaultdict[RosterEntry, list[StudentResult]] = defaultdict(list)
        unmatched = {}
        for result in results:
            if isinstance(entries := rows[result.student], str):
                unmatched[result.student] = entries
                continue
            for entry in entries:
                claims[entry].append(result)
        found = {}
        for entry, rivals in claims.items():
            # Work that was sent again by hand takes the place of an upload that could not be read.
            best = [rival for rival in rivals if rival.points is not None] or rivals[:1]
            if len(best) == 1:
                found[entry] = best[0]
            reason = f"{len(rivals)} submissions belong to {entry}. Remove all but one in `grade review`"
            unmatched |= {rival.student: reason for rival in rivals if rival is not found.get(entry)}
        return RosterMatch(found, unmatched, claims.keys() - found.keys())

    def _rows_named(self, name: str) -> Sequence[RosterEntry] | str:
        entries = self._by_alias.get(plain(name), [])
        return (
            entries if len(entries) == 1 else f"{len(entries) or 'no'} rows have this name, login or number"
        )

    def _rows_of(self, sender: Sender) -> Sequence[RosterEntry] | str:
        entry = self._by_id.get(sender.id)
        return [entry] if entry else f"no row has the ID {sender.id}"


def maximum_in(sheet: Sheet, row: Row, column: int, decimal_comma: bool = False) -> tuple[float, bool]:
    """What a grade is out of, and whether it is written with a decimal comma."""
    if not (maximum := sheet.number(row, column, decimal_comma)) or maximum < 0:
        raise sheet.error(row, f"{sheet.header[column]!r} needs a maximum above 0, not {row[column]!r}.")
    return maximum, bool(re.search(r",\d*$", row[column]))


def cell_for(entry: RosterEntry, grade: float) -> str:
    return f"{grade:.2f}".replace(".", "," if entry.decimal_comma else ".")


def index(pairs: Iterable[tuple[str, RosterEntry]]) -> dict[str, list[RosterEntry]]:
    found: defaultdict[str, dict[RosterEntry, None]] = defaultdict(dict)
    for text, entry in pairs:
        if key := plain(text):
            found[key][entry] = None
    return {key: list(entries) for key, entries in found.items()}


def plain(text: str) -> str:
    """Only the words of a name, since file names keep little else."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))
