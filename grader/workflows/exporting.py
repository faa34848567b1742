"""Puts a class's grades into the instructor's own Moodle or Canvas sheet, and its reports into a zip."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from grader.errors import UserError
from grader.lms.canvas import Gradebook
from grader.lms.moodle import Worksheet
from grader.lms.roster import Matches, Roster, Seat
from grader.marks.book import Book
from grader.publishing import lateness
from grader.publishing.press import publish
from grader.records.results import Result
from grader.report import standing
from grader.report.text import counted, number
from grader.store import files
from grader.store.folder import Store
from grader.workflows.student_copy import zipped

_NAMED = 10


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


def export(
    system: Literal["moodle", "canvas"], sheet: Path, out: Path, to: Path, column: str | None, partial: bool
) -> Export:
    store = Store(out)
    lab, book = store.graded_lab(), Book(store.marks)
    roster = Worksheet(sheet, column) if system == "moodle" else Gradebook(sheet, column, lab)
    target, feedback = to / sheet.name, to / "feedback.zip"
    if target.resolve() in (sheet.resolve(), store.sheet.resolve()):
        raise UserError(f"That would overwrite {target}. Give --to another folder.")
    with store.locked():
        matches = _matched(roster, publish(store))
        if not partial:
            _require_final(matches, out)
        late = {result.student: seat.late for seat, result in matches.found.items() if seat.late is not None}
        if lateness.follow_worksheet(book, late):
            matches = _matched(roster, publish(store))
        reports = {
            name: store.report(result.student).read_bytes()
            for seat, result in matches.found.items()
            if not seat.closed and (name := roster.feedback_name(seat, result))
        }
    earned = {
        seat: round(result.points * seat.maximum / result.max_points, 2)
        for seat, result in matches.found.items()
        if result.points is not None and not seat.closed
    }
    grades = earned if roster.allows_extra_credit else {s: min(g, s.maximum) for s, g in earned.items()}
    files.write(feedback, zipped(reports))
    files.write(target, roster.filled(grades))
    penalty = lateness.penalty(book)
    warnings = ["These grades were computed on stand-in data."] if lab.stand_in_data else []
    if flagged := {each.student for each in matches.found.values() if standing.open_flags(each)}:
        warnings.append(f"Nobody has dealt with the flags of {counted(len(flagged), 'student')}.")
    if penalty and system == "moodle" and not late:
        warnings.append("Only an English worksheet tells who was late. Name them with `grade --late`.")
    if system == "canvas":
        warnings.append(
            "Canvas names each report after the student's own file. Tell them to rename it to .html."
        )
    notes = _notes(roster, matches, earned, grades, penalty)
    heading = roster.sheet.header[roster.column]
    return Export(target, feedback, heading, len(grades), len(reports), notes, warnings)


def _matched(roster: Roster, results: list[Result]) -> Matches:
    if not (matches := roster.match(results)).found:
        heading = f"No submission belongs to a row of {roster.sheet.file}. Is it this assignment's sheet?"
        raise UserError(_listed(heading, [f"{who}: {why}" for who, why in matches.unmatched.items()]))
    return matches


def _require_final(matches: Matches, out: Path) -> None:
    waiting = {
        f"{result.student}: {_undecided(result)}": None
        for seat, result in matches.found.items()
        if standing.undecided(result) and not seat.closed
    }
    if waiting:
        raise UserError(
            _listed(
                f"Nothing was exported: marking is unfinished for {counted(len(waiting), 'student')}.",
                [*waiting],
            )
            + f"\nFinish it with `grade review {out}`, or pass --partial to export the points so far."
        )


def _undecided(result: Result) -> str:
    pending, stale = len(standing.pending(result)), len(standing.stale(result))
    counts = [(pending, f"{counted(pending, 'answer')} pending"), (stale, counted(stale, "stale mark"))]
    return ", ".join(words for count, words in counts if count)


def _listed(heading: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - _NAMED} more"] if len(lines) > _NAMED else []
    return "\n  ".join([heading, *lines[:_NAMED], *more])


def _notes(
    roster: Roster,
    matches: Matches,
    earned: Mapping[Seat, float],
    grades: Mapping[Seat, float],
    penalty: float,
) -> dict[str, list[str]]:
    found = matches.found
    graded = [(seat, found[seat]) for seat in grades]

    def why_not(seat: Seat) -> str:
        return seat.closed or (
            standing.STATUS_WORDS[found[seat].status].lower() if seat in found else "no submission"
        )

    notes = {
        "Not in the sheet, so not exported": [f"{who}: {why}" for who, why in matches.unmatched.items()],
        "Given no grade": [f"{seat}: {why_not(seat)}" for seat in roster.seats if seat not in grades],
        "Matched by file name": [f"{each.student}: {seat}" for seat, each in graded if not each.sender],
        "The sheet had another grade": [
            f"{seat}: {before}, now {number(grade)}"
            for seat, grade in grades.items()
            if (before := seat.row[roster.column])
            and before.replace(",", ".") not in (f"{grade:.2f}", number(grade))
        ],
        "Cut to the maximum": [
            f"{seat}: {number(earned[seat])}" for seat in grades if earned[seat] > grades[seat]
        ],
        f"Late, {f'less {penalty:g}%' if penalty else 'with no penalty'}": [
            str(s) for s, r in graded if r.late
        ],
        "No report, as no file was uploaded": [str(s) for s, r in graded if not roster.feedback_name(s, r)],
        "Not final": [f"{seat}: {_undecided(each)}" for seat, each in graded if standing.undecided(each)],
    }
    return {heading: lines for heading, lines in notes.items() if lines}
