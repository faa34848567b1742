"""Sends written answers out to be marked in a spreadsheet, and takes the marks back in."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from grader.errors import UserError
from grader.publishing.background import republish
from grader.report.standing import undecided
from grader.review import spreadsheet
from grader.review.desk import Desk
from grader.store import files
from grader.store.folder import Store


class Imported(NamedTuple):
    changed: int
    unchanged: int
    # What the whole class still waits for.
    undecided: int


def export(store: Store, file: Path, questions: Sequence[str], names: bool) -> int:
    """Returns how many answers went out. No `questions` means all."""
    desk = Desk(store)
    known = [each.id for each in desk.briefing.questions]
    if not known:
        raise UserError("This lab has no written answers.")
    if unknown := [each for each in questions if each not in known]:
        raise UserError(f"This lab has no question {unknown[0]!r}. It has {', '.join(known)}.")
    if file.suffix.lower() != ".csv":
        raise UserError(f"The sheet is a CSV file, so its name must end in .csv, which {file} does not.")
    if file.exists():
        raise UserError(f"{file} exists, and may hold somebody's marks. Choose another name.")
    content, count = spreadsheet.written(desk, questions or known, names)
    files.write(file, content)
    return count


def take_in(store: Store, file: Path, overwrite: bool) -> Imported:
    desk = Desk(store)
    reading = spreadsheet.read(desk, file, overwrite)
    desk.book.write(reading.changes, spreadsheet.author(file))
    return Imported(len(reading.changes), reading.unchanged, sum(map(undecided, republish(store))))
