"""`grade marks export` and `grade marks import`"""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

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
    from grader.cli.terminal import say
    from grader.report.text import counted
    from grader.store.folder import Store
    from grader.workflows import sheet_marking

    count = sheet_marking.export(Store(out), sheet, question, names)
    say(f"Wrote {counted(count, 'answer')} to {sheet}.", "bold")
    say("Fill in the columns points and comment, save as CSV UTF-8, and give it to `grade marks import`.")


@marks.command(name="import")
def take_in(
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
    from grader.cli.terminal import say
    from grader.report.text import counted
    from grader.store.folder import Store
    from grader.workflows import sheet_marking

    done = sheet_marking.take_in(Store(out), sheet, overwrite)
    say(
        f"Recorded {counted(done.changed, 'mark')}; {counted(done.unchanged, 'row')} had nothing new.", "bold"
    )
    say(f"Still to mark: {done.undecided}." if done.undecided else "Every answer is marked.")
