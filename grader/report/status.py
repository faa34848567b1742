"""Sums over a result that more than one view needs."""

from msgspec import Struct

from grader.records.results import Check, Flag, Question, Status, StudentResult

STATUS_WORDS: dict[Status, str] = {
    "graded": "Graded",
    "unreadable": "The file could not be read",
    "wrong_assignment": "The notebook is not for this lab",
    "missing": "No notebook was found",
    "grader_error": "The grader failed",
}


class Loss(Struct, frozen=True):
    """All that one task lost, with the check to look at first."""

    label: str
    task: str
    points: float
    check: Check


def pending(result: StudentResult) -> list[Question]:
    """The answers that wait for a marker."""
    if result.status != "graded":
        return []
    return [question for question in result.questions if question.points is None]


def stale(result: StudentResult) -> list[str]:
    """The marks and overrides that were given to work which has changed since. They count, for now."""
    checks = [(task, check) for task in result.tasks for check in task.checks]
    return [
        *(question.label for question in result.questions if question.stale),
        *(
            f"{task.label}: {check.title}"
            for task, check in checks
            if check.override and check.override.stale
        ),
    ]


def undecided(result: StudentResult) -> int:
    """How many marks and decisions are outstanding. The total is final when this is 0."""
    return len(pending(result)) + len(stale(result))


def open_flags(result: StudentResult) -> list[Flag]:
    return [flag for flag in result.flags if flag.id not in result.seen_flags]


def losses(result: StudentResult) -> list[Loss]:
    """The points lost, biggest first. Grouped by task, since one omission can block several checks."""
    found = []
    for task in result.tasks:
        if short := [check for check in task.checks if check.points < check.max_points]:
            cause = max(short, key=lambda check: (check.status != "blocked", check.max_points - check.points))
            found.append(Loss(task.label, task.id, task.max_points - task.points, cause))
    return sorted(found, key=lambda loss: -loss.points)
