"""Writes what is uploaded to Moodle or Canvas: the filled-in sheet, and the reports in a zip."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from grader.cli import lms_notes, terminal
from grader.errors import UserError
from grader.grading.class_update import record_delays
from grader.labs.student_wheel import zipped
from grader.lms.canvas import Gradebook
from grader.lms.moodle import Worksheet
from grader.lms.roster import Roster, RosterMatch
from grader.records.results import StudentResult
from grader.report import late_penalty, status, totals
from grader.report.publish import publish
from grader.report.text import counted, number
from grader.store import files
from grader.store.folder import Store
from grader.store.marks_database import MarksDatabase


@dataclass(frozen=True)
class Written:
    sheet: Path
    feedback: Path
    column: str
    grades: int
    reports: int
    # What the instructor should know before uploading: headings, each with the students it is about.
    notes: dict[str, list[str]]
    warnings: list[str]
    next_step: str


def write(
    system: Literal["moodle", "canvas"], sheet: Path, out: Path, to: Path, column: str | None, partial: bool
) -> Written:
    store = Store(out)
    lab, database = store.graded_lab(), MarksDatabase(store.marks)
    roster = Worksheet(sheet, column) if system == "moodle" else Gradebook(sheet, column, lab)
    target, feedback = to / sheet.name, to / "feedback.zip"
    if target.resolve() in (sheet.resolve(), store.sheet.resolve()):
        raise UserError(f"That would overwrite {target}. Give --to another folder.")
    with store.locked():
        stored = totals.all_marked(store.results(), database)
        removed = roster.match([result for result in stored if result.removed]).found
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
    if late_penalty.is_set(penalty) and system == "moodle" and not matches.days_late():
        warnings.append("Only an English worksheet tells who was late. Name them with `grade --late`.")
    return Written(
        target,
        feedback,
        roster.sheet.header[roster.column],
        len(grades),
        len(reports),
        lms_notes.notes(roster, matches, earned, grades, removed, penalty),
        [*warnings, *roster.cautions(grades)],
        roster.how_to_upload,
    )


def _matched(roster: Roster, results: list[StudentResult]) -> RosterMatch:
    matches = roster.match(results)
    if all(status.is_absent(result) and not result.given for result in matches.found.values()):
        heading = f"No submission belongs to a row of {roster.sheet.file}. Is it this assignment's sheet?"
        raise UserError(terminal.listed(heading, [f"{who}: {why}" for who, why in matches.unmatched.items()]))
    return matches


def _require_final(matches: RosterMatch, out: Path) -> None:
    waiting = {
        f"{result.student}: {lms_notes.unfinished(result)}": None
        for entry, result in matches.found.items()
        if status.undecided(result) and not entry.closed
    }
    if waiting:
        command = shlex.join(["grade", "review", str(out)])
        raise UserError(
            terminal.listed(
                f"Nothing was exported: marking is unfinished for {counted(len(waiting), 'student')}.",
                [*waiting],
            )
            + f"\nFinish it with `{command}`, or pass --partial to export the points so far."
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
        heading = (
            f"Nothing was exported: what {sheet} says of late work changes {counted(len(changed), 'total')}."
        )
        raise UserError(
            terminal.listed(heading, [*changed])
            + "\nThe reports now say so. Give any waivers or extensions in `grade review`, and export again."
            + "\nIf anybody has handed in since your download, download and grade again first."
        )
