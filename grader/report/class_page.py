"""The instructor's page: the whole class."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from urllib.parse import quote

from grader.records.lab_summary import LabSummary
from grader.records.matches import Match
from grader.records.results import StudentResult
from grader.report import class_flags, names, statistics
from grader.report.html.templates import render
from grader.report.status import held, open_flags, pending, stale, undecided


def class_page(
    results: Sequence[StudentResult], lab_summary: LabSummary, matches: Sequence[Match] = ()
) -> str:
    results = sorted(results, key=lambda result: names.sort_key(result.student))
    flagged: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for result in results:
        for flag in open_flags(result):
            flagged[flag.id].append((result.student, flag.message))
    graded = [result for result in results if result.status == "graded"]
    waiting = [len(answers) for result in graded if (answers := pending(result))]
    holds: defaultdict[str, list[str]] = defaultdict(list)
    for result in graded:
        for _, check in held(result):
            holds[check.hold.cause if check.hold else check.title].append(result.student)
    # A held check would count as a failed one.
    scored = [result for result in graded if not held(result)]
    # Until all answers are marked, totals would show only how far the marker has got.
    if waiting:
        scores = [sum(task.points for task in result.tasks) for result in scored]
        most = sum(task.points for task in lab_summary.tasks)
    else:
        scores = [result.points or 0 for result in scored]
        most = lab_summary.max_points
    return render(
        "class_page",
        lab_summary=lab_summary,
        title=lab_summary.title,
        data_credit=lab_summary.data_credit,
        stand_in_data=lab_summary.stand_in_data or any(result.stand_in_data for result in results),
        results=results,
        ungraded=[result for result in results if result.points is None],
        flagged=flagged,
        waiting=waiting,
        holds=sorted(holds.items(), key=lambda group: -len(group[1])),
        unscored=len(graded) - len(scored),
        class_notes=class_flags.notes(results),
        stale=[(result.student, what) for result in graded if (what := stale(result))],
        unplaced=[(result.student, result.unplaced) for result in graded if result.unplaced],
        matches=matches,
        graded=len(graded),
        most=most,
        bins=statistics.distribution(scores, most),
        passes=statistics.passes(graded),
        mistakes=statistics.mistakes(graded)[:10],
        median=median(scores) if scores else None,
        tasks_of=lambda result: {task.id: task for task in result.tasks},
        written=_written,
        adjusted=_adjusted,
        any_adjusted=any(map(_adjusted, results)),
        names=names,
        pending=pending,
        held=held,
        undecided=undecided,
        open_flags=open_flags,
        address=_address,
    )


def _written(result: StudentResult) -> float:
    return sum(question.points or 0 for question in result.questions)


def _adjusted(result: StudentResult) -> float:
    """The rest of the total. A penalty takes off no more than there is."""
    return round((result.points or 0) - sum(task.points for task in result.tasks) - _written(result), 2)


def _address(student: str) -> str:
    return f"students/{quote(student, safe='', errors='replace')}/report.html"
