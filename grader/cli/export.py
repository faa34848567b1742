"""`grade export`: takes grades to Moodle or Canvas, or the grader to Gradescope."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from grader.cli import gradescope_zip, lms_upload, terminal
from grader.cli.options import LabName, Seed
from grader.labs.lab import locate
from grader.lms.gradescope import Container
from grader.report.text import counted

export = App(name="export", help="Take grades to Moodle or Canvas, or the grader to Gradescope.")

Graded = Annotated[Path, Parameter(name="--from", help="The folder that `grade` wrote.")]
To = Annotated[Path, Parameter(help="The folder for the files to upload.")]
Partial = Annotated[bool, Parameter(help="Export the points so far, though marking is unfinished.")]


@export.command
def moodle(
    sheet: Path,
    /,
    *,
    to: To,
    out: Graded = Path("graded"),
    partial: Partial = False,
    column: str | None = None,
) -> None:
    """Fill in Moodle's grading worksheet, and zip the reports as feedback files.

    Args:
        sheet: The worksheet, as downloaded from the assignment.
        column: The header of the grade's column, if it is not found.
    """
    _export_and_report("moodle", sheet, out, to, column, partial)


@export.command
def canvas(
    sheet: Path,
    /,
    *,
    to: To,
    out: Graded = Path("graded"),
    partial: Partial = False,
    column: str | None = None,
) -> None:
    """Fill in Canvas's gradebook, and zip the reports for Re-Upload Submissions.

    Args:
        sheet: The gradebook, as exported from Canvas.
        column: The assignment's name or id, if the gradebook has several.
    """
    _export_and_report("canvas", sheet, out, to, column, partial)


@export.command
def gradescope(
    *,
    to: To,
    lab: LabName = None,
    data: Path | None = None,
    seed: Seed = None,
    visibility: Literal["visible", "after_due_date", "after_published"] = "after_published",
) -> None:
    """Build an autograder zip for Gradescope, and say which settings it needs.

    Args:
        data: The folder with the lab's data. By default, data/ here, or a download.
        seed: One seed for everybody, in place of each student's own.
        visibility: When students see their points and the reasons, which name the expected results.
    """
    with terminal.progress() as progress:
        progress(0, 1, "Measuring the solution")
        built = gradescope_zip.build(locate(lab), data, to, visibility, seed)
    terminal.say(f"Wrote {built.file}", "bold")
    terminal.say("It holds the solution, so keep it from students.")
    manual = (
        f", and enable manual grading for the other {built.written_points:g}" if built.written_points else ""
    )
    terminal.say(f"Set Autograder Points to {built.points:g}{manual}.")
    needed, default = built.container, Container()
    if needed == default:
        terminal.say(f"It fits Gradescope's defaults: {default.megabytes} MB and {default.minutes} minutes.")
    if needed.cpus > default.cpus:
        size = f"{needed.cpus:g} CPU and {needed.megabytes / 1024:g} GB"
        terminal.say(f"In Autograder Settings, raise the container to {size}.", "yellow")
    if needed.minutes > default.minutes:
        terminal.say(f"In Autograder Settings, raise the timeout to {needed.minutes} minutes.", "yellow")
    terminal.say(f"A notebook may run for {built.notebook_seconds:g} seconds there.")
    if built.stand_in_data:
        terminal.say("It holds stand-in data, so it is not for a real class.", "yellow")


def _export_and_report(
    system: Literal["moodle", "canvas"], sheet: Path, out: Path, to: Path, column: str | None, partial: bool
) -> None:
    done = lms_upload.write(system, sheet, out, to, column, partial)
    for heading, lines in done.notes.items():
        terminal.say(f"{heading} ({len(lines)}):", "bold")
        for line in lines:
            terminal.say(f"  {line}")
    for warning in done.warnings:
        terminal.say(warning, "yellow")
    terminal.say(f'Wrote {done.sheet}, with {counted(done.grades, "grade")} under "{done.column}".', "bold")
    terminal.say(f"Wrote {done.feedback}, with {counted(done.reports, 'report')}.", "bold")
    terminal.say(done.next_step)
