"""`grade export`: puts grades into the instructor's Moodle or Canvas sheet, and reports into a zip."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from grader.cli import gradescope_zip, terminal
from grader.cli.options import LabName, Seed
from grader.errors import UserError
from grader.grading.class_update import record_delays
from grader.labs.lab import locate
from grader.labs.student_wheel import zipped
from grader.lms.canvas import Gradebook
from grader.lms.gradescope import Container
from grader.lms.moodle import Worksheet
from grader.lms.roster import Roster, RosterEntry, RosterMatch
from grader.records.results import WITHDRAWN, StudentResult
from grader.report import late_penalty, status
from grader.report.publish import publish
from grader.report.text import counted, number
from grader.store import files
from grader.store.folder import Store
from grader.store.marks_database import MarksDatabase


@dataclass(frozen=True)
class Export:
    sheet: Path
    feedback: Path
    column: str
    grades: int
    reports: int
    # What the instructor should know before uploading: headings, each with the students it is about.
    notes: dict[str, list[str]]
    warnings: list[str]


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
    done = export_grades(system, sheet, out, to, column, partial)
    for heading, lines in done.notes.items():
        terminal.say(f"{heading} ({len(lines)}):", "bold")
        for line in lines:
            terminal.say(f"  {line}")
    for warning in done.warnings:
        terminal.say(warning, "yellow")
    terminal.say(f'Wrote {done.sheet}, with {counted(done.grades, "grade")} under "{done.column}".', "bold")
    terminal.say(f"Wrote {done.feedback}, with {counted(done.reports, 'report')}.", "bold")


def export_grades(
    system: Literal["moodle", "canvas"], sheet: Path, out: Path, to: Path, column: str | None, partial: bool
) -> Export:
    store = Store(out)
    lab, database = store.graded_lab(), MarksDatabase(store.marks)
    roster = Worksheet(sheet, column) if system == "moodle" else Gradebook(sheet, column, lab)
    target, feedback = to / sheet.name, to / "feedback.zip"
    if target.resolve() in (sheet.resolve(), store.sheet.resolve()):
        raise UserError(f"That would overwrite {target}. Give --to another folder.")
    with store.locked():
        matches = _matched(roster, publish(store))
        if not partial:
            _require_final(matches, out)
        record_delays(database, matches)
        reviewed, matches = matches, _matched(roster, publish(store))
        _require_reviewed(reviewed, matches, sheet)
        reports = {
            name: store.report(result.student).read_bytes()
            for entry, result in matches.found.items()
            if not entry.closed
            and (result.given or not status.is_absent(result))
            and (name := roster.feedback_name(entry, result))
        }
    earned = {
        entry: round(result.points * entry.maximum / result.max_points, 2)
        for entry, result in matches.found.items()
        if result.points is not None and not entry.closed
    }
    grades = earned
    if not roster.allows_extra_credit:
        grades = {entry: min(grade, entry.maximum) for entry, grade in earned.items()}
    files.write(feedback, zipped(reports))
    files.write(target, roster.filled(grades))
    penalty = late_penalty.penalty(database)
    warnings = ["These grades were computed on stand-in data."] if lab.stand_in_data else []
    if flagged := {result.student for result in matches.found.values() if status.open_flags(result)}:
        warnings.append(f"Nobody has dealt with the flags of {counted(len(flagged), 'student')}.")
    if (penalty.percent or penalty.per_day) and system == "moodle" and not matches.days_late():
        warnings.append("Only an English worksheet tells who was late. Name them with `grade --late`.")
    if system == "canvas":
        warnings.append(
            "Canvas names each report after the student's own file. Tell them to rename it to .html."
        )
    notes = _notes(roster, matches, earned, grades, late_penalty.in_words(penalty))
    heading = roster.sheet.header[roster.column]
    return Export(target, feedback, heading, len(grades), len(reports), notes, warnings)


def _matched(roster: Roster, results: list[StudentResult]) -> RosterMatch:
    matches = roster.match(results)
    if all(status.is_absent(result) and not result.given for result in matches.found.values()):
        heading = f"No submission belongs to a row of {roster.sheet.file}. Is it this assignment's sheet?"
        raise UserError(terminal.listed(heading, [f"{who}: {why}" for who, why in matches.unmatched.items()]))
    return matches


def _require_final(matches: RosterMatch, out: Path) -> None:
    waiting = {
        f"{result.student}: {_undecided(result)}": None
        for entry, result in matches.found.items()
        if status.undecided(result) and not entry.closed
    }
    if waiting:
        raise UserError(
            terminal.listed(
                f"Nothing was exported: marking is unfinished for {counted(len(waiting), 'student')}.",
                [*waiting],
            )
            + f"\nFinish it with `grade review {out}`, or pass --partial to export the points so far."
        )


def _require_reviewed(reviewed: RosterMatch, matches: RosterMatch, sheet: Path) -> None:
    """No total is exported before a person could see it."""
    changed = {
        f"{new.student}: {number(old.points or 0)}, now {number(new.points or 0)} "
        f"({status.lateness(new) or 'on time'})": None
        for entry, new in matches.found.items()
        if (old := reviewed.found[entry]).points != new.points
    }
    if changed:
        heading = f"Nothing was exported: who is late by {sheet} changes {counted(len(changed), 'total')}."
        raise UserError(
            terminal.listed(heading, [*changed])
            + "\nThe reports now say so. Give any waivers or extensions, and run this command again."
        )


def _undecided(result: StudentResult) -> str:
    pending, stale = len(status.pending(result)), len(status.stale(result))
    parts = []
    if held := len(status.held(result)):
        parts.append(f"{counted(held, 'check')} held")
    if pending:
        parts.append(f"{counted(pending, 'answer')} pending")
    if stale:
        parts.append(counted(stale, "stale mark"))
    return ", ".join(parts)


def _is_written(grade: float, cell: str) -> bool:
    """Whether a cell holds this grade, with however many decimals."""
    whole, _, decimals = cell.replace(",", ".").partition(".")
    return f"{whole}.{decimals.rstrip('0'):0<2}" == f"{grade:.2f}"


def _notes(
    roster: Roster,
    matches: RosterMatch,
    earned: Mapping[RosterEntry, float],
    grades: Mapping[RosterEntry, float],
    penalty: str,
) -> dict[str, list[str]]:
    found = matches.found
    graded = [(entry, found[entry]) for entry in grades]

    def why_not(entry: RosterEntry) -> str:
        if entry not in found or status.is_absent(found[entry]):
            return entry.closed or "no submission"
        return entry.closed or status.STATUS_WORDS[found[entry].status].lower()

    def is_withdrawn(entry: RosterEntry, result: StudentResult) -> bool:
        is_upload = result.sender and not result.sender.replaces and result.status == "graded"
        return bool(is_upload and entry.handed_in is False) or any(
            flag.id == WITHDRAWN for flag in result.flags
        )

    notes = {
        "Not in the sheet, so not exported": [f"{who}: {why}" for who, why in matches.unmatched.items()],
        "Given no grade": [f"{entry}: {why_not(entry)}" for entry in roster.entries if entry not in grades],
        "Matched by file name": [
            f"{result.student}: {entry}" for entry, result in graded if not result.sender
        ],
        "The sheet had another grade": [
            f"{entry}: {before}, now {number(grade)}"
            for entry, grade in grades.items()
            if (before := entry.row[roster.column]) and not _is_written(grade, before)
        ],
        "Cut to the maximum": [
            f"{entry}: {number(earned[entry])}" for entry in grades if earned[entry] > grades[entry]
        ],
        f"Late, with {penalty}": [
            f"{entry}: {status.lateness(result)}" for entry, result in graded if result.late
        ],
        "Withdrawn, but exported; remove them in `grade review` if that is wrong": [
            str(entry) for entry, result in graded if is_withdrawn(entry, result)
        ],
        "Graded on earlier work, as the newest cannot be graded": [
            str(entry) for entry, result in graded if result.is_earlier_work
        ],
        "Given points by hand": [f"{entry}: {result.given.text}" for entry, result in graded if result.given],
        "No report, as the download has no id to send it back under": [
            str(entry) for entry, result in graded if not roster.feedback_name(entry, result)
        ],
        "Not final": [
            f"{entry}: {_undecided(result)}" for entry, result in graded if status.undecided(result)
        ],
    }
    return {heading: lines for heading, lines in notes.items() if lines}
