"""Canvas's gradebook, and the zip that its Re-Upload Submissions turns into comments."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from grader import sheets
from grader.errors import UserError
from grader.lms.roster import Roster, RosterEntry, cell_for, maximum_in, plain
from grader.records.lab_summary import LabSummary
from grader.records.results import StudentResult
from grader.records.submission import Sender
from grader.sheets import Sheet

_EXPECTED = "a Canvas gradebook. Under Grades, choose Export"
_ASSIGNMENT = re.compile(r"(.*?) ?\((\d+)\)", re.S)
# In the order that the import demands.
_IDENTITY = (
    *("Student", "LastName", "FirstName", "ID"),
    *("SIS User ID", "SIS Login ID", "Integration ID", "Root Account", "Section"),
)
is_header = sheets.naming("ID", "Section")


class Gradebook(Roster):
    system = "canvas"
    allows_extra_credit = True
    how_to_upload = "In Canvas, give the sheet to Import under Grades, then the zip to Re-Upload Submissions."

    def __init__(self, file: Path, column: str | None, lab: LabSummary, for_grades: bool = True) -> None:
        """As a mere roster, not `for_grades`, it need not be clear which assignment is the lab."""
        sheet = sheets.read(file, is_header, _EXPECTED)
        try:
            grade = _assignment(sheet, column, lab)
        except UserError:
            if for_grades:
                raise
            grade = len(sheet.header.cells)
        user = sheet.column("ID")
        names = _present(sheet, "Student", "LastName", "FirstName")
        logins = _present(sheet, "SIS User ID", "SIS Login ID")
        # The rows without an ID give the posting policy and the points.
        points = [r for r in sheet.rows if not r[user] and "points possible" in map(plain, r.cells)]
        if not points:
            raise UserError(f"{file} has no Points Possible row. Export the gradebook again.")
        self._points = points[0]
        maximum, decimal_comma = maximum_in(sheet, points[0], grade) if for_grades else (0, False)
        entries = []
        for row in sheet.rows:
            name = ", ".join(row[at] for at in names if row[at])
            if row is points[0] or not (row[user] or name):
                continue
            if not (row[user].isascii() and row[user].isdigit()):
                raise sheet.error(row, f"{row[user]!r} is not a Canvas ID. Export the gradebook again.")
            aliases = name, " ".join(reversed(name.split(","))), *(row[at] for at in logins)
            closed = {"EX": "excused", "N/A": "not given this assignment"}.get(row[grade].upper(), "")
            email = next((row[at] for at in logins if "@" in row[at]), "")
            entries.append(RosterEntry(row, row[user], name, maximum, decimal_comma, aliases, email, closed))
        super().__init__(sheet, grade, entries)

    def feedback_name(self, entry: RosterEntry, result: StudentResult) -> str | None:
        """Canvas takes the first two numbers for a user and for a file which that user handed in."""
        if not (result.sender and result.sender.attachment):
            return None
        return f"{self.sender(entry).name}_{entry.id}_{result.sender.attachment}_feedback.html"

    def sender(self, entry: RosterEntry) -> Sender:
        letters = filter(str.isalpha, unicodedata.normalize("NFC", entry.name).lower())
        return Sender("canvas", entry.id, "".join(letters)[:60] or "student")

    def filled(self, grades: Mapping[RosterEntry, float]) -> bytes:
        """Only the cells with our grades. An import would put any other back as it was at the export."""
        identity = {name: at for name in _IDENTITY if (at := self.sheet.find(name)) is not None}
        text = io.StringIO()
        writer = csv.writer(text, delimiter=";" if self.sheet.separator == ";" else ",")
        writer.writerow([*identity, self.sheet.header[self.column]])
        writer.writerow(["    Points Possible", *[""] * (len(identity) - 1), self._points[self.column]])
        for entry in self.entries:
            if entry in grades:
                writer.writerow(
                    [*(entry.row[at] for at in identity.values()), cell_for(entry, grades[entry])]
                )
        return text.getvalue().encode()

    def cautions(self, graded: Collection[RosterEntry]) -> list[str]:
        return ["Canvas names each report after the student's own file. Tell them to rename it to .html."]

    def _rows_of(self, sender: Sender) -> Sequence[RosterEntry] | str:
        entries = super()._rows_of(sender)
        if isinstance(entries, str) and sender.name == "anon":
            return "it was downloaded anonymously, and the gradebook does not say who that is"
        return entries


def _present(sheet: Sheet, *headers: str) -> list[int]:
    return [at for at in map(sheet.find, headers) if at is not None]


def _assignment(sheet: Sheet, named: str | None, lab: LabSummary) -> int:
    """The assignment's column. Unless named, it needs two of: called after the lab, empty, the only one."""
    every = {
        at: found for at, cell in enumerate(sheet.header.cells) if (found := _ASSIGNMENT.fullmatch(cell))
    }
    if not every:
        raise UserError(
            f"{sheet.file} has no assignment. Publish it in Canvas, and export the gradebook again."
        )
    if named:
        fitting = [at for at, found in every.items() if plain(named) in map(plain, found.group(0, 1, 2))]
    else:
        user = sheet.column("ID")
        students = [row for row in sheet.rows if row[user].isdigit()]
        fitting = []
        for at, found in every.items():
            namesake = any(_words(name) in _words(found[1]) for name in (lab.name, lab.title))
            empty = not any(letter.isdigit() for row in students for letter in row[at])
            if namesake + empty + (len(every) == 1) >= 2:
                fitting.append(at)
    if len(fitting) != 1:
        choices = [f'  --column "{found[0]}"' for found in every.values()]
        raise UserError("\n".join([f"Which assignment in {sheet.file} is this lab? Add one of:", *choices]))
    return fitting[0]


def _words(title: str) -> str:
    return f" {plain(title.replace('-', ''))} "
