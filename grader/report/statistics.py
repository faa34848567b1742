"""How a class did as a whole."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from grader.records.results import Check, StudentResult, TaskResult
from grader.report.status import TaskCheck, checks_of
from grader.report.text import sentences

BINS = 10
# What differs between two students who made the same mistake.
_PARTICULARS = re.compile(r"^(?:Cell \d+|It) |`[^`]*`|(?<!\w)'[^']*'|\d+(?:[.,]\d+)*")


class Tally(Struct):
    """The students who share an outcome, with the first one's check as an example."""

    task: TaskResult
    check: Check
    students: list[str]
    # For a pass rate: how many students have a verdict, as a held check has none.
    decided: int = 0
    # For a mistake: what all of them were told.
    message: str = ""


class _Failure(NamedTuple):
    student: str
    found: TaskCheck
    # The message's sentences, by their wording without particulars.
    said: dict[str, str]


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
    by_check: defaultdict[str, list[_Failure]] = defaultdict(list)
    for result in results:
        for found in checks_of(result):
            if found.check.status in ("failed", "partial") and not found.check.override:
                said = {_PARTICULARS.sub("", text): text for text in sentences(found.check.message)}
                by_check[found.item].append(_Failure(result.student, found, said))
    tallies = [tally for failures in by_check.values() for tally in _mistakes(failures)]
    return sorted(tallies, key=lambda tally: -len(tally.students))


def _mistakes(failures: list[_Failure]) -> Iterator[Tally]:
    """A mistake is the sentences that messages share, whatever else stands before or after them."""
    left = failures
    while left:
        [(commonest, _)] = Counter(key for failure in left for key in failure.said).most_common(1)
        group = [failure for failure in left if commonest in failure.said]
        left = [failure for failure in left if commonest not in failure.said]
        first = min(group, key=lambda failure: len(failure.said))
        shared = {key: text for key, text in first.said.items() if all(key in other.said for other in group)}
        students = [failure.student for failure in (first, *failures) if shared.keys() <= failure.said.keys()]
        yield Tally(*first.found, list(dict.fromkeys(students)), message=" ".join(shared.values()))
