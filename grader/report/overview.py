"""The instructor's page: the whole class."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from urllib.parse import quote

from grader.records.briefing import Briefing
from grader.records.results import Result
from grader.report.pages import render
from grader.report.standing import pending


def class_page(results: Sequence[Result], briefing: Briefing) -> str:
    flagged: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for result in results:
        for flag in result.flags:
            flagged[flag.id].append((result.student, flag.message))
    graded = [result for result in results if result.status == "graded"]
    return render(
        "overview",
        briefing=briefing,
        title=briefing.title,
        data_credit=briefing.data_credit,
        stand_in_data=briefing.stand_in_data or any(result.stand_in_data for result in results),
        results=results,
        ungraded=[result for result in results if result.status != "graded"],
        flagged=flagged,
        waiting=[len(answers) for result in graded if (answers := pending(result))],
        median=median(result.points or 0 for result in graded) if graded else None,
        tasks_of=lambda result: {task.id: task for task in result.tasks},
        pending=pending,
        address=_address,
    )


def _address(student: str) -> str:
    return f"students/{quote(student, safe='', errors='replace')}/report.html"
