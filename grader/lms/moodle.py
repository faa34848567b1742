"""Moodle's offline grading worksheet, in any language, and its zip of feedback files."""

import re
from collections.abc import Sequence
from pathlib import Path

from grader import sheets
from grader.errors import UserError
from grader.lms.roster import Roster, RosterEntry, RosterMatch, index, maximum_in, plain
from grader.records.results import StudentResult
from grader.sheets import Row, Sheet

_EXPECTED = (
    "a Moodle grading worksheet. On the assignment's Submissions page, choose Download grading worksheet"
)
# No worksheet has fewer, whatever the assignment's settings.
_FEWEST_COLUMNS = 6
_PARTICIPANT = re.compile(r"\D+?(\d+)")
_NUMBER = re.compile(r"\d[\d.,\s]*")
_LATE = re.compile(r"\d \w+ late\b", re.IGNORECASE)


class Worksheet(Roster):
    system = "moodle"
    allows_extra_credit = False

    def __init__(self, file: Path, column: str | None) -> None:
        sheet = sheets.read(file, _is_header, _EXPECTED)
        if sheet.find("Section") is not None:
            raise UserError(f"{file} is not {_EXPECTED}.")
        if sheet.find("Scale") is not None:
            raise UserError(f"{file} grades on a scale. Set the assignment's grade type to Point.")
        grade, maximum = _columns(sheet, column)
        super().__init__(sheet, grade, [_entry(sheet, row, grade, maximum) for row in sheet.rows])
        self._teams: dict[str, list[RosterEntry]] = {}

    def match(self, results: Sequence[StudentResult]) -> RosterMatch:
        """A team's files carry its group's id, which may equal some participant's. So teams go by name."""
        names = {plain(result.sender.name) for result in results if result.sender}
        group = self.sheet.find("Group")
        # In other languages, it is whichever column holds those names. Full names come second.
        translated = range(2, self.column) if self.sheet.find("Identifier") is None else ()
        for column in translated if group is None else [group]:
            teams = index((entry.row[column], entry) for entry in self.entries)
            if column == group or names & teams.keys():
                self._teams = teams
        return super().match(results)

    def feedback_name(self, entry: RosterEntry, result: StudentResult) -> str:
        # Moodle takes the id from between the first two underscores.
        name = plain(entry.name).title()[:60] or "Participant"
        return f"{name}_{entry.id}_assignsubmission_file_/feedback.html"

    def _entries_of(self, result: StudentResult) -> Sequence[RosterEntry] | str:
        if self._teams and result.sender and result.sender.system == self.system:
            return self._teams.get(plain(result.sender.name)) or "no row is in this group"
        return super()._entries_of(result)


def _is_header(cells: Sequence[str]) -> bool:
    return sheets.naming("Identifier", "Grade")(cells) or sum(map(bool, cells)) >= _FEWEST_COLUMNS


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
    return RosterEntry(
        row,
        participant[1],
        # Blind marking leaves the name out, and then the second column is the status.
        cell("Full name") or (identifier if english or grade < 3 else row[1]),
        *maximum_in(sheet, row, maximum),
        aliases=tuple(aliases) if english else row.cells[1 : grade - 1],
        closed="the grade is locked in Moodle" if cell("Grade can be changed").lower() == "no" else "",
        late=bool(_LATE.search(cell("Status"))) if english and cell("Status") else None,
    )
