"""`grade marks`: sends written answers out to be marked in a spreadsheet, and takes the marks back in."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from cyclopts import App, Parameter

from grader.cli.terminal import say
from grader.errors import UserError
from grader.report.republish import republish
from grader.report.status import held, undecided
from grader.report.text import counted
from grader.review import spreadsheet
from grader.review.session import ReviewSession
from grader.store import files
from grader.store.folder import Store


class Imported(NamedTuple):
    changed: int
    unchanged: int
    # How many marks the whole class still needs, and how many decisions about held checks.
    unmarked: int
    held: int


marks = App(name="marks", help="Mark written answers in a spreadsheet.")


@marks.command
def export(
    sheet: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name="--from")] = Path("graded"),
    question: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    names: bool = False,
) -> None:
    """Write the answers to a CSV file, with room for points and a comment.

    Args:
        sheet: The file to write.
        out: The folder that grading wrote.
        question: Only this question, such as q1. Repeat it for several.
        names: Show students' names in place of aliases.
    """
    count = export_answers(Store(out), sheet, question, names)
    say(f"Wrote {counted(count, 'answer')} to {sheet}.", "bold")
    say("Fill in the columns points and comment, save as CSV UTF-8, and give it to `grade marks import`.")


@marks.command(name="import")
def import_(
    sheet: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name="--to")] = Path("graded"),
    overwrite: bool = False,
) -> None:
    """Record the marks in a filled-in sheet. If any row is bad, nothing changes.

    Args:
        sheet: The file from `grade marks export`.
        out: The folder that grading wrote.
        overwrite: Let the sheet's marks replace those given since it was exported.
    """
    done = import_marks(Store(out), sheet, overwrite)
    say(
        f"Recorded {counted(done.changed, 'mark')}; {counted(done.unchanged, 'row')} had nothing new.", "bold"
    )
    say(f"Still to mark: {done.unmarked}." if done.unmarked else "Every answer is marked.")
    if done.held:
        command = shlex.join(["grade", "review", str(out)])
        say(f"Checks still held for a person: {done.held}. To decide them: {command}", "yellow")


def export_answers(store: Store, file: Path, questions: Sequence[str], names: bool) -> int:
    """Writes the sheet, and returns the number of answers in it. No `questions` means all."""
    session = ReviewSession(store)
    known = [question.id for question in session.lab_summary.questions]
    if not known:
        raise UserError("This lab has no written answers.")
    if unknown := [question for question in questions if question not in known]:
        raise UserError(f"This lab has no question {unknown[0]!r}. It has {', '.join(known)}.")
    if file.suffix.lower() != ".csv":
        raise UserError(f"The sheet is a CSV file, so its name must end in .csv, which {file} does not.")
    if file.exists():
        raise UserError(f"{file} exists, and may hold somebody's marks. Choose another name.")
    content, count = spreadsheet.written(session, questions or known, names)
    files.write(file, content)
    return count


def import_marks(store: Store, file: Path, overwrite: bool) -> Imported:
    session = ReviewSession(store)
    reading = spreadsheet.read(session, file, overwrite)
    session.database.write(reading.changes, spreadsheet.author(file))
    results = republish(store)
    still_held = sum(len(held(result)) for result in results)
    unmarked = sum(map(undecided, results)) - still_held
    return Imported(len(reading.changes), reading.unchanged, unmarked, still_held)
