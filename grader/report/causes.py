"""Groups a student's checks by why they fell short, so that each cause is named once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from grader.records.results import Check, StudentResult, TaskResult
from grader.report.status import TaskCheck, checks_of, held
from grader.report.text import sentences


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
    """The checks that one cause cost points in, and those that they kept from being made."""

    checks: list[TaskCheck]
    blocked: list[TaskCheck]

    @property
    def points(self) -> float:
        return lost_in(self.checks + self.blocked)


def lost_in(checks: Iterable[TaskCheck]) -> float:
    return round(sum(check.max_points - check.points for _, check in checks), 2)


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
    """The points lost, by cause, biggest first."""
    short = [
        TaskCheck(task, check)
        for task, check in checks_of(result)
        if check.status != "needs_review" and check.points < check.max_points
    ]
    blockers = {found.item: blocker(*found) for found in short}
    found = []
    for group in _grouped(found for found in short if not blockers[found.item]):
        found.append(Loss(group, [other for other in short if blockers[other.item] in group]))
    return sorted(found, key=lambda loss: -loss.points)


def blocker(task: TaskResult, check: Check) -> TaskCheck | None:
    """The check that gives the reason why this one is blocked, unless a person has since passed it."""
    failed = (other for other in task.checks if other.status in ("failed", "partial"))
    found = (TaskCheck(task, other) for other in failed if other.id == check.blocked_by)
    return next(found, None) if check.status == "blocked" else None


def notes(result: StudentResult) -> dict[str, list[TaskCheck]]:
    """Each note, with the checks that give it. It is shown at the first."""
    found = defaultdict(list)
    for giver in checks_of(result):
        for note in giver.check.notes:
            found[note].append(giver)
    return found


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
    for versions in zip(*(sentences(check.message) for _, check in group), strict=False):
        if len(set(versions)) > 1:
            break
        shared.append(versions[0])
    return " ".join(shared)
