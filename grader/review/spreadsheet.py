"""Written answers as a sheet for people to mark, and the marks that they send back in it."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from grader import sheets
from grader.errors import UserError
from grader.records.codec import digest
from grader.report.grades_csv import as_text, from_text
from grader.report.html.outputs import readable
from grader.report.html.pictures import without_pasted
from grader.report.text import number, printable, shorten, signed
from grader.review.edits import LONGEST_TEXT, with_points
from grader.review.session import Answer, ReviewSession
from grader.store.decisions import words_of
from grader.store.marks_database import Change

_COLUMNS = ("student", "question", "answer", "points", "max_points", "comment", "so_far", "guide", "ref")
_NEEDED = ("student", "question", "points", "comment", "ref")
# The mark's version, and hashes of what the row held when it was exported.
_REF = re.compile(r"r(?P<version>\d{1,12})-(?P<key>\w+)-(?P<answer>\w+)-(?P<points>\w+)-(?P<note>\w+)")
# A spreadsheet's cell holds 32,767 characters.
_LONGEST_CELL = 20_000
_LISTED = 10


class SheetChanges(NamedTuple):
    changes: list[Change]
    # Rows that say what is already recorded, or that nobody touched.
    unchanged: int


def written(session: ReviewSession, questions: Collection[str], names: bool) -> tuple[bytes, int]:
    """The sheet, and how many answers it holds."""
    text, count = io.StringIO(), 0
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for summary in (asked for asked in session.lab_summary.questions if asked.id in questions):
        guide = f"{summary.prompt}\n\nMarking guide:\n{summary.guide}"
        for at, answer in enumerate(session.answers(summary.id)):
            points, note = _cells(answer)
            went_out = _name(answer.key), _answer_name(answer), _name(points), _name(note)
            row = (
                answer.key.student if names else answer.alias,
                summary.id,
                shorten(_answer_text(session, answer), _LONGEST_CELL),
                "" if points is None else number(points),
                number(answer.question.max_points),
                answer.mark.note,
                _so_far(answer),
                "" if at else guide,
                "-".join([f"r{answer.entry.version}", *went_out]),
            )
            writer.writerow(map(as_text, row))
            count += 1
    return text.getvalue().encode("utf-8-sig"), count


def read(session: ReviewSession, file: Path, overwrite: bool) -> SheetChanges:
    """Reads the changes in a sheet. Refuses the whole sheet if any row is bad."""
    expected = f"a sheet from `grade marks export`: it needs the columns {', '.join(_NEEDED)}"
    sheet = sheets.read(file, sheets.naming("student", "question"), expected)
    reader, changes, problems = _Reader(session, sheet, overwrite), [], []
    for row in sheet.rows:
        try:
            changes += reader.changes(row)
        except UserError as problem:
            problems.append(str(problem))
    if problems:
        more = [f"And {len(problems) - _LISTED} more rows."] if problems[_LISTED:] else []
        raise UserError("\n".join([*problems[:_LISTED], *more, "Nothing was changed."]))
    return SheetChanges(changes, len(sheet.rows) - len(changes))


def author(file: Path) -> str:
    """The author that the history shows for a sheet's marks."""
    return f"the sheet {printable(file.name)}"


class _Reader:
    def __init__(self, session: ReviewSession, sheet: sheets.Sheet, overwrite: bool) -> None:
        self._sheet, self._overwrite = sheet, overwrite
        self._at = {name: sheet.column(name) for name in _NEEDED}
        self._most_at, self._author = sheet.find("max_points"), author(sheet.file)
        self._answers = {
            (_identity(who), _identity(summary.id)): answer
            for summary in session.lab_summary.questions
            for answer in session.answers(summary.id)
            for who in (answer.alias, answer.key.student)
        }
        self._rows: dict[object, int] = {}

    def changes(self, row: sheets.Row) -> list[Change]:
        answer, ref = self._subject(row)
        points, note = self._points(row, answer.question.max_points), self._note(row)
        held_points, held_note = _cells(answer)
        # A cell unchanged since the export is ignored, unless it undoes an earlier import of this sheet.
        again = answer.entry.author == self._author
        new_points = points not in (None, held_points) and (again or _name(points) != ref["points"])
        new_note = _plain(note) != held_note and (again or _name(_plain(note)) != ref["note"])
        if not (new_points or new_note):
            return []
        if ref["answer"] != _answer_name(answer):
            problem = "the answer has changed since the export. Delete the row, and mark the new answer."
            raise self._sheet.error(row, problem)
        if int(ref["version"]) != answer.entry.version and not self._overwrite:
            raise self._sheet.error(
                row,
                f"{answer.entry.author or 'somebody'} has changed this mark since the export. "
                "Delete the row to keep that, or add --overwrite.",
            )
        mark = with_points(answer, points or 0) if new_points else answer.mark
        mark = replace(mark, note=note) if new_note else mark
        return [Change(answer.key, mark, answer.entry.version)]

    def _points(self, row: sheets.Row, most: float) -> float | None:
        points = self._sheet.number(row, self._at["points"])
        if points is not None and not 0 <= (points := round(points, 2)) <= round(most, 2):
            raise self._sheet.error(row, f"{number(points)} points is not between 0 and {number(most)}.")
        if self._most_at is not None and self._sheet.number(row, self._most_at) not in (None, round(most, 2)):
            raise self._sheet.error(row, f"max_points is {number(most)} here. The mark goes under points.")
        return points

    def _note(self, row: sheets.Row) -> str:
        if len(note := from_text(row[self._at["comment"]]).replace("\r\n", "\n")) > LONGEST_TEXT:
            raise self._sheet.error(row, f"the comment is longer than {LONGEST_TEXT:,} characters.")
        return note

    def _subject(self, row: sheets.Row) -> tuple[Answer, re.Match[str]]:
        who, question = (from_text(row[self._at[name]]) for name in ("student", "question"))
        if (answer := self._answers.get((_identity(who), _identity(question)))) is None:
            raise self._sheet.error(row, f"no graded student {who[:80]!r} has a question {question[:40]!r}.")
        ref = _REF.fullmatch(row[self._at["ref"]].lower())
        if ref is None or ref["key"] != _name(answer.key):
            problem = (
                "its ref is not this student's and question's. Was it edited, or one column sorted alone?"
            )
            raise self._sheet.error(row, problem)
        if (first := self._rows.setdefault(answer.key, row.number)) != row.number:
            raise self._sheet.error(row, f"it marks the same answer as row {first}. Keep one.")
        return answer, ref


def _cells(answer: Answer) -> tuple[float | None, str]:
    """The points and comment as they are compared. A stale mark's points are left for a person to fill in."""
    points = round(float(answer.points or 0), 2) if answer.state == "marked" else None
    return points, _plain(answer.mark.note)


def _answer_text(session: ReviewSession, answer: Answer) -> str:
    """The answer, then each code cell under the question with what it printed."""
    question = answer.question
    stored = session.store.cells(session.results[answer.alias]) if question.cells else None
    parts = [] if stored and question.only_code else [question.answer or ""]
    for cell in stored.executed if stored else ():
        if cell.number in question.cells:
            shown = [
                "[a figure]" if output.kind == "png" else output.text for output in readable(cell.outputs)
            ]
            parts += [f"Code in cell {cell.number}:\n{cell.source}", "\n".join(["Its output:", *shown])]
    return without_pasted("\n\n".join(parts))


def _so_far(answer: Answer) -> str:
    given = (answer.comments[name] for name in answer.mark.comments if name in answer.comments)
    lines = [f"({signed(comment.points)}) {comment.text}" for comment in given]
    if answer.state == "stale":
        lines.insert(0, f"Stale: an earlier answer was given {number(answer.points or 0)}.")
    return "\n".join(lines)


def _plain(text: str) -> str:
    return " ".join(from_text(printable(unicodedata.normalize("NFC", text))).split())


def _identity(name: str) -> str:
    """A spreadsheet drops a student number's leading zeros. The ref rules out a mix-up."""
    return _plain(name).casefold().lstrip("0")


def _answer_name(answer: Answer) -> str:
    return words_of(answer.question.answer)[:6]


def _name(value: object) -> str:
    return digest(value)[:6]
