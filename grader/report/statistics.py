"""How a class did as a whole."""

import re
from collections.abc import Sequence

from msgspec import Struct

from grader.records.results import Check, StudentResult, TaskResult

BINS = 10
# What differs between two students who made the same mistake.
_PARTICULARS = re.compile(r"`[^`]*`|\d+(?:[.,]\d+)*")


class Tally(Struct):
    """The students who share an outcome, with the first one's check as an example."""

    task: TaskResult
    check: Check
    students: list[str]
    # For a pass rate: how many students have a verdict, as a held check has none.
    decided: int = 0


def distribution(scores: Sequence[float], most: float) -> list[int]:
    """How many scores fall in each tenth of the points. Full points fall in the last."""
    counts = [0] * BINS
    for score in scores:
        counts[min(int(round(BINS * score / (most or 1), 6)), BINS - 1)] += 1
    return counts


def passes(results: Sequence[StudentResult]) -> list[Tally]:
    """The students who earned each check's full points, in the lab's order."""
    found: dict[tuple[str, str], Tally] = {}
    for result in results:
        for task in result.tasks:
            for check in task.checks:
                tally = found.setdefault((task.id, check.id), Tally(task, check, []))
                if check.status == "needs_review":
                    continue
                tally.decided += 1
                if check.points >= check.max_points:
                    tally.students.append(result.student)
    return list(found.values())


def mistakes(results: Sequence[StudentResult]) -> list[Tally]:
    """The class's mistakes, commonest first. Blocked, held and overridden checks do not count."""
    found: dict[tuple[str, str, str], Tally] = {}
    for result in results:
        for task in result.tasks:
            for check in task.checks:
                if check.status in ("failed", "partial") and not check.override:
                    key = task.id, check.id, _PARTICULARS.sub("", check.message)
                    found.setdefault(key, Tally(task, check, [])).students.append(result.student)
    return sorted(found.values(), key=lambda tally: -len(tally.students))
