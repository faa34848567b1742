"""Moodle's offline grading worksheet, in any language, and its zip of feedback files."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from grader import sheets
from grader.errors import UserError
from grader.lms.roster import Roster, RosterEntry, cell_for, maximum_in, plain
from grader.records.results import StudentResult
from grader.records.submission import Sender
from grader.sheets import Row, Sheet

_EXPECTED = (
    "a Moodle grading worksheet. On the assignment's Submissions page, choose Download grading worksheet"
)
# No worksheet has fewer, whatever the assignment's settings.
_FEWEST_COLUMNS = 6
# The word for "Participant", and the id.
_PARTICIPANT = re.compile(r"([^\d_]+?)\s*(\d+)")
_NUMBER = re.compile(r"\d[\d.,\s]*")
_LATE = re.compile(r"((?:\d+ \w+ )+)late\b", re.IGNORECASE)
_DAYS = {"year": 365, "day": 1, "hour": 1 / 24, "min": 1 / 1440, "sec": 1 / 86400}
_GROUP = {"group", "gruppe", "groupe", "grupo", "gruppo", "groep", "grupa", "grupp"}
# What Moodle drops from a name to make a file's name of it. It escapes an ampersand first.
_DROPPED = re.compile(r"""&?amp;|[&<>"`|':\\/]""")


class Worksheet(Roster):
    system = "moodle"
    allows_extra_credit = False
    how_to_upload = (
        "In Moodle, give the sheet to Upload grading worksheet, "
        "then the zip to Upload multiple feedback files in a zip."
    )

    def __init__(self, file: Path, column: str | None) -> None:
        sheet = sheets.read(file, is_header, _EXPECTED)
        if sheet.find("Section") is not None:
            raise UserError(f"{file} is not {_EXPECTED}.")
        if sheet.find("Scale") is not None:
            raise UserError(f"{file} grades on a scale. Set the assignment's grade type to Point.")
        if sheet.find("Identifier") is None and not _is_translated(sheet):
            raise UserError(f"{file} is not {_EXPECTED}.")
        grade, maximum = _columns(sheet, column)
        super().__init__(sheet, grade, [_entry(sheet, row, grade, maximum) for row in sheet.rows])
        self._teams: dict[str, list[RosterEntry]] = {}
        self._group: int | None = None

    def rows(self, senders: Mapping[str, Sender | None]) -> dict[str, Sequence[RosterEntry] | str]:
        """A team's files carry its group's id, which may equal some participant's. So teams go by name."""
        names = {file_name(sender.name) for sender in senders.values() if sender}
        headed = [at for at, cell in enumerate(self.sheet.header.cells) if cell.casefold() in _GROUP]
        # In other languages, it is whichever column holds those names. Full names come second.
        translated = range(2, self.column) if self.sheet.find("Identifier") is None else ()
        holding = [at for at in translated if any(file_name(row[at]) in names for row in self.sheet.rows)]
        self._group = next(iter(headed + holding), None)
        self._teams = defaultdict(list)
        for entry in self.entries if self._group is not None else ():
            self._teams[file_name(self._team(entry))].append(entry)
        return super().rows(senders)

    def sender(self, entry: RosterEntry) -> Sender:
        if self._teams:
            # The worksheet does not hold a group's id.
            return Sender("moodle", "", self._team(entry))
        return Sender("moodle", entry.id, _own_name(entry))

    def title(self, entries: Sequence[RosterEntry]) -> str:
        return self._team(entries[0]) if entries[1:] else entries[0].name

    def filled(self, grades: Mapping[RosterEntry, float]) -> bytes:
        return self.sheet.changed(
            self.column, {entry.row: cell_for(entry, grade) for entry, grade in grades.items()}
        )

    def feedback_name(self, entry: RosterEntry, result: StudentResult) -> str | None:
        """Moodle reads the id between the first two underscores as it wrote it: a group's, for a team."""
        name, number = entry.name, entry.id
        if self._teams:
            if not (result.sender and result.sender.id):
                return None
            name, number = result.sender.name, result.sender.id
        return f"{plain(name).title()[:60] or 'Participant'}_{number}_assignsubmission_file_/feedback.html"

    def cautions(self, graded: Collection[RosterEntry]) -> list[str]:
        found = []
        if self.sheet.header.number > 1:
            found.append("Moodle takes the first row for the header. Delete the rows above it.")
        if self.sheet.separator != ",":
            separator = self.sheet.separator
            found.append(f"The sheet is separated by {separator!r}. Choose that separator in Moodle's form.")
        if self.sheet.find("Identifier") is None and any(entry.row[self.column] for entry in graded):
            found.append(
                "Unless it is in English, Moodle may skip the rows that already have a grade. In its form, "
                "allow updating records that have been modified more recently."
            )
        return found

    def _team(self, entry: RosterEntry) -> str:
        return "" if self._group is None else entry.row[self._group]

    def _rows_named(self, name: str) -> Sequence[RosterEntry] | str:
        if file_name(name) in self._teams:
            return self._members(name)
        found = super()._rows_named(name)
        return self._members(self._team(found[0])) if self._teams and not isinstance(found, str) else found

    def _rows_of(self, sender: Sender) -> Sequence[RosterEntry] | str:
        if not self._teams:
            return super()._rows_of(sender)
        # Before 4.1, each member had a copy of the team's files, under their participant id.
        entry, name = self._by_id.get(sender.id), file_name(sender.name)
        if entry and name not in self._teams and name == file_name(f"{self._team(entry)}-{_own_name(entry)}"):
            return [entry]
        return self._members(sender.name)

    def _members(self, team: str) -> Sequence[RosterEntry] | str:
        members = self._teams.get(file_name(team), [])
        if len(names := set(map(self._team, members))) > 1:
            return f"{len(names)} groups have this name in the download. Rename one in Moodle"
        return members or "no row is in this group"


def file_name(name: str) -> str:
    """A group's or person's name as far as it survives in a download."""
    return " ".join(_DROPPED.sub("", unicodedata.normalize("NFC", name)).replace("_", " ").split())


def _own_name(entry: RosterEntry) -> str:
    """Under blind marking, a download calls everybody Participant."""
    return entry.name.removesuffix(entry.id).strip() if entry.name == entry.row[0] else entry.name


def is_header(cells: Sequence[str]) -> bool:
    return sheets.naming("Identifier", "Grade")(cells) or sum(map(bool, cells)) >= _FEWEST_COLUMNS


def _is_translated(sheet: Sheet) -> bool:
    """Whether this is a worksheet in another language: most rows then begin with one word and an id."""
    words = Counter(found[1] for row in sheet.rows if (found := _PARTICIPANT.fullmatch(row[0])))
    return 2 * max(words.values(), default=0) > len(sheet.rows)


def _columns(sheet: Sheet, named: str | None) -> tuple[int, int]:
    """The columns of the grade and of its maximum, which comes next in every language."""
    if named:
        return sheet.column(named), sheet.column(named) + 1
    if sheet.find("Identifier") is not None:
        return sheet.column("Grade"), sheet.column("Maximum grade")
    found = [
        at
        for at in range(1, len(sheet.header.cells) - 1)
        if len({row[at + 1] for row in sheet.rows}) == 1
        and all(_NUMBER.fullmatch(row[at + 1]) and _NUMBER.fullmatch(row[at] or "0") for row in sheet.rows)
    ]
    if len(found) != 1:
        raise UserError(
            f"Cannot tell which column of {sheet.file} takes the grade. "
            "If it is Moodle's grading worksheet, give that column's header as --column."
        )
    return found[0], found[0] + 1


def _entry(sheet: Sheet, row: Row, grade: int, maximum: int) -> RosterEntry:
    def cell(header: str) -> str:
        return "" if (at := sheet.find(header)) is None else row[at]

    english = sheet.find("Identifier") is not None
    identifier = cell("Identifier") if english else row[0]
    if not (participant := _PARTICIPANT.fullmatch(identifier)):
        raise sheet.error(row, f"{identifier!r} is not an identifier such as 'Participant 42'.")
    aliases = [*map(cell, ("Full name", "Email address", "Username", "ID number"))]
    others = tuple(aliases) if english else row.cells[1 : grade - 1]
    status = cell("Status") if english else ""
    handed_in = not status.lower().startswith(("no submission", "reopened")) if status else None
    # Moodle writes no thousands separator, and may write three decimals.
    most, has_comma = maximum_in(sheet, row, maximum, decimal_comma=not english)
    return RosterEntry(
        row,
        participant[2],
        # Blind marking leaves the name out, and then the second column is the status.
        cell("Full name") or (identifier if english or grade < 3 else row[1]),
        most,
        # In an English worksheet, the comma is a spreadsheet's. Moodle would read 85,50 as 85.
        has_comma and not english,
        aliases=others,
        email=next((other for other in others if "@" in other), ""),
        closed="the grade is locked in Moodle" if cell("Grade can be changed").lower() == "no" else "",
        handed_in=handed_in,
        days_late=_days_late(status) if handed_in else None,
    )


def _days_late(status: str) -> float:
    """The delay in a status such as "Submitted for grading - 1 day 2 hours late"."""
    words = found[1].lower().split() if (found := _LATE.search(status)) else []
    pairs = zip(words[::2], words[1::2], strict=True)
    return sum(int(amount) * _DAYS.get(unit.removesuffix("s"), 0) for amount, unit in pairs)
