"""The students whom an instructor should look at before uploading grades."""

from collections.abc import Collection, Mapping

from grader.lms.roster import Roster, RosterEntry, RosterMatch
from grader.records.results import WITHDRAWN, StudentResult
from grader.report import late_penalty, status
from grader.report.text import counted, number
from grader.store.decisions import Penalty


def unfinished(result: StudentResult) -> str:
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


def notes(
    roster: Roster,
    matches: RosterMatch,
    earned: Mapping[RosterEntry, float],
    grades: Mapping[RosterEntry, float],
    removed: Collection[RosterEntry],
    penalty: Penalty,
) -> dict[str, list[str]]:
    """Headings, each with the students it is about. `grades` are those `earned`, cut to the maximum."""
    found = matches.found
    graded = [(entry, found[entry]) for entry in grades]

    def why_not(entry: RosterEntry) -> str:
        if entry.closed:
            return entry.closed
        if entry in found and not status.is_absent(found[entry]):
            return status.STATUS_WORDS[found[entry].status].lower()
        if entry in removed:
            return "removed from the class"
        if entry in matches.contested:
            return "several submissions fit this row"
        if entry.handed_in:
            return "handed in by the sheet, but not among the graded work. Download and grade again"
        return "no submission"

    def is_withdrawn(entry: RosterEntry, result: StudentResult) -> bool:
        is_upload = result.sender and not result.sender.replaces and result.status == "graded"
        return bool(is_upload and entry.handed_in is False) or any(
            flag.id == WITHDRAWN for flag in result.flags
        )

    every = {
        "Not exported": [f"{who}: {why}" for who, why in matches.unmatched.items()],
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
        f"Late, with {late_penalty.in_words(penalty)}": [
            f"{entry}: {late_penalty.effect(penalty, result)}" for entry, result in graded if result.late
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
            f"{entry}: {unfinished(result)}" for entry, result in graded if status.undecided(result)
        ],
    }
    return {heading: lines for heading, lines in every.items() if lines}
