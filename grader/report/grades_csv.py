"""The class's grades as CSV."""

import csv
import io
import re
from collections.abc import Sequence

from grader.records.lab_summary import LabSummary
from grader.records.results import StudentResult
from grader.report.status import held_points, undecided
from grader.report.text import number, printable

# Where a spreadsheet could see a formula begin. In some locales it splits cells at semicolons or tabs.
_FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*+[=+\-@＝＋－＠])""")
_GUARD = re.compile(r"""(^|[;\t\r\n])'+(?=[\s"']*+[=+\-@＝＋－＠])""")
_BEFORE = ("student", "status", "points", "max_points", "pending_answers")
_AFTER = ("flags", "adjustments", "days_late", "name", "email")


def grades_csv(results: Sequence[StudentResult], lab_summary: LabSummary) -> str:
    """`points` is what has been marked so far: it is final only where `pending_answers` is 0.

    An unmarked question's cell is blank, and so is that of a task with a held check.
    """
    parts = [*(task.id for task in lab_summary.tasks), *(question.id for question in lab_summary.questions)]
    sheet = io.StringIO()
    writer = csv.DictWriter(
        sheet,
        [*_BEFORE, *parts, *_AFTER],
        extrasaction="ignore",
    )
    writer.writeheader()
    writer.writerows(_row(result) for result in results)
    return sheet.getvalue()


def _row(result: StudentResult) -> dict[str, str]:
    numbers: dict[str, float | None] = {"max_points": result.max_points, "days_late": result.days_late}
    if result.points is not None:
        numbers |= {task.id: task.points for task in result.tasks if not held_points(task)}
        numbers |= {question.id: question.points for question in result.questions}
        numbers["adjustments"] = sum(adjustment.points for adjustment in result.adjustments) or None
        numbers |= {"points": result.points, "pending_answers": undecided(result)}
    return {
        **{column: number(value) for column, value in numbers.items() if value is not None},
        "student": as_text(result.student),
        "status": result.status,
        "name": as_text(result.name),
        "email": as_text(result.email),
        "flags": as_text(" ".join(dict.fromkeys(flag.id for flag in result.flags))),
    }


def as_text(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    return _FORMULA_START.sub(r"\1'", printable(text))


def from_text(cell: str) -> str:
    """Undoes `as_text`, whether or not the spreadsheet kept its apostrophes."""
    return _GUARD.sub(r"\1", cell)
