"""Groups a student's checks by why they fell short, so that each cause is named once."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from grader.records.results import Check, StudentResult
from grader.report.status import TaskCheck, checks_of, held, lost

_SENTENCE_END = re.compile(r"(?<=\.) ")


class Cause(NamedTuple):
    """Checks that share a reason. `message` is the sentences that all their messages start with."""

    message: str
    checks: list[TaskCheck]

    @property
    def cell(self) -> int | None:
        return self.checks[0].check.cell

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(task.label for task, _ in self.checks))


class Repeat(NamedTuple):
    """The check that first gave a reason, and what a later one has to add."""

    first: TaskCheck
    rest: str


class Loss(NamedTuple):
    """The points that one cause cost, with the check to look at in each task that it affects."""

    points: float
    checks: list[TaskCheck]


def holds(result: StudentResult) -> list[Cause]:
    """Why checks wait for a person, in the lab's order."""
    return [Cause(_shared_start(group) or group[0].check.message, group) for group in _grouped(held(result))]


def repeats(result: StudentResult) -> dict[str, Repeat]:
    """The checks whose reason an earlier one gives, by `TaskCheck.item`."""
    short = [found for found in checks_of(result) if found.check.hold or found.check.status != "passed"]
    repeated = {}
    for first, *later in _grouped(short):
        if shared := _shared_start([first, *later]):
            for found in later:
                repeated[found.item] = Repeat(first, found.check.message.removeprefix(shared).strip())
    return repeated


def losses(result: StudentResult) -> list[Loss]:
    """The points lost, biggest first. All that a task lost is put down to its weightiest check."""
    weightiest = []
    for task in result.tasks:
        decided = [check for check in task.checks if check.status != "needs_review"]
        if short := [check for check in decided if check.points < check.max_points]:
            weightiest.append(TaskCheck(task, max(short, key=_weight)))
    found = [Loss(sum(lost(task) for task, _ in group), group) for group in _grouped(weightiest)]
    return sorted(found, key=lambda loss: -loss.points)


def _weight(check: Check) -> tuple[bool, float]:
    return check.status != "blocked", check.max_points - check.points


def _grouped(checks: Iterable[TaskCheck]) -> list[list[TaskCheck]]:
    groups: defaultdict[Hashable, list[TaskCheck]] = defaultdict(list)
    for found in checks:
        check = found.check
        # Without a cell, the same words in two tasks are about two pieces of work.
        place = check.cell or found.task.id
        reason = check.hold.cause if check.hold else check.message
        groups[place, reason, check.override and check.override.reason].append(found)
    return list(groups.values())


def _shared_start(group: list[TaskCheck]) -> str:
    shared = []
    for sentences in zip(*(_SENTENCE_END.split(check.message) for _, check in group), strict=False):
        if len(set(sentences)) > 1:
            break
        shared.append(sentences[0])
    return " ".join(shared)
