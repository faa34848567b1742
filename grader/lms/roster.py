"""The students in an instructor's grade sheet, and which result belongs to each."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from grader.errors import UserError
from grader.records.results import Result
from grader.sheets import Row, Sheet


@dataclass(frozen=True)
class Seat:
    """One student's row."""

    row: Row
    id: str
    name: str
    maximum: float
    decimal_comma: bool
    # What else tells this student: a login, an address, a student number.
    aliases: tuple[str, ...]
    # Why the grade must stay as it is, if it must.
    closed: str = ""
    # None if the sheet does not say.
    late: bool | None = None

    def __str__(self) -> str:
        return f"{self.name} (row {self.row.number})"


@dataclass(frozen=True)
class Matches:
    found: dict[Seat, Result]
    # Each student whose result has no row, with the reason.
    unmatched: dict[str, str]


class Roster:
    """What Moodle's sheet and Canvas's have in common."""

    system: ClassVar[str]
    allows_extra_credit: ClassVar[bool]

    def __init__(self, sheet: Sheet, column: int, seats: Sequence[Seat]) -> None:
        if not seats:
            raise UserError(f"{sheet.file} lists no students.")
        self.sheet, self.column, self.seats = sheet, column, seats
        self._by_id: dict[str, Seat] = {}
        for seat in seats:
            if (first := self._by_id.setdefault(seat.id, seat)) is not seat:
                raise sheet.error(seat.row, f"the ID {seat.id} is also in row {first.row.number}. Keep one.")
        self._by_alias = index((alias, seat) for seat in seats for alias in seat.aliases)

    def feedback_name(self, seat: Seat, result: Result) -> str | None:
        """The name under which the system takes a report for this student, if it can."""
        raise NotImplementedError

    def match(self, results: Sequence[Result]) -> Matches:
        """Never guesses: whoever could be two students is unmatched."""
        claims: defaultdict[Seat, list[Result]] = defaultdict(list)
        unmatched = {}
        for result in results:
            if isinstance(seats := self._seats_of(result), str):
                unmatched[result.student] = seats
                continue
            for seat in seats:
                claims[seat].append(result)
        found = {}
        for seat, rivals in claims.items():
            # Work that was sent again by hand takes the place of an upload that could not be read.
            best = [each for each in rivals if each.status == "graded"] or rivals[:1]
            if len(best) == 1:
                found[seat] = best[0]
            reason = f"{len(rivals)} submissions belong to {seat}"
            unmatched |= {each.student: reason for each in rivals if each is not found.get(seat)}
        return Matches(found, unmatched)

    def filled(self, grades: Mapping[Seat, float]) -> bytes:
        cells = {
            seat.row: f"{grade:.2f}".replace(".", "," if seat.decimal_comma else ".")
            for seat, grade in grades.items()
        }
        return self.sheet.changed(self.column, cells)

    def _seats_of(self, result: Result) -> Sequence[Seat] | str:
        """Or else why there are none."""
        if (sender := result.sender) is None:
            seats = self._by_alias.get(plain(result.student), [])
            return seats if len(seats) == 1 else f"{len(seats) or 'no'} rows have this name, login or number"
        if sender.system != self.system:
            return f"it was downloaded from {sender.system.title()}"
        seat = self._by_id.get(sender.id)
        return [seat] if seat else f"no row has the ID {sender.id}"


def maximum_in(sheet: Sheet, row: Row, column: int) -> tuple[float, bool]:
    """What a grade is out of, and whether it is written with a decimal comma."""
    if not (maximum := sheet.number(row, column)) or maximum < 0:
        raise sheet.error(row, f"{sheet.header[column]!r} needs a maximum above 0, not {row[column]!r}.")
    return maximum, bool(re.search(r",\d*$", row[column]))


def index(pairs: Iterable[tuple[str, Seat]]) -> dict[str, list[Seat]]:
    found: defaultdict[str, dict[Seat, None]] = defaultdict(dict)
    for text, seat in pairs:
        if key := plain(text):
            found[key][seat] = None
    return {key: list(seats) for key, seats in found.items()}


def plain(text: str) -> str:
    """Its words alone, as file names keep little else."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))
