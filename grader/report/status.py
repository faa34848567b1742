"""Sums over a result that more than one view needs."""

from typing import NamedTuple

from grader.records.results import Check, Flag, Question, Status, StudentResult, TaskResult
from grader.report.text import counted

STATUS_WORDS: dict[Status, str] = {
    "graded": "Graded",
    "unreadable": "The file could not be read",
    "wrong_assignment": "The notebook is not for this lab",
    "missing": "Nothing was handed in",
    "grader_error": "The grader failed",
}


class TaskCheck(NamedTuple):
    task: TaskResult
    check: Check

    @property
    def item(self) -> str:
        return f"{self.task.id}/{self.check.id}"


def checks_of(result: StudentResult) -> list[TaskCheck]:
    return [TaskCheck(task, check) for task in result.tasks for check in task.checks]


def held(result: StudentResult) -> list[TaskCheck]:
    """The checks that wait for a person."""
    return [found for found in checks_of(result) if found.check.status == "needs_review"]


def held_points(task: TaskResult) -> float:
    """What the task's held checks are worth."""
    return round(sum(check.max_points for check in task.checks if check.status == "needs_review"), 2)


def lost(task: TaskResult) -> float:
    """The points that the task has lost. Those of a held check are not among them."""
    if not held_points(task):
        return round(task.max_points - task.points, 2)
    decided = [check for check in task.checks if check.status != "needs_review"]
    return round(sum(check.max_points - check.points for check in decided), 2)


def pending(result: StudentResult) -> list[Question]:
    """The answers that wait for a marker."""
    if result.status != "graded":
        return []
    return [question for question in result.questions if question.points is None]


def stale(result: StudentResult) -> list[str]:
    """The marks and overrides that were given to work which has changed since. They count, for now."""
    return [
        *(["Points given by hand"] if result.given and result.status == "graded" else []),
        *(question.label for question in result.questions if question.stale),
        *(
            f"{task.label}: {check.title}"
            for task, check in checks_of(result)
            if check.override and check.override.stale
        ),
    ]


def undecided(result: StudentResult) -> int:
    """How many marks and decisions are outstanding. The total is final when this is 0."""
    return len(pending(result)) + len(held(result)) + len(stale(result))


def lateness(result: StudentResult) -> str:
    """Such as "2 days late". Empty if the work is not late."""
    if result.days_late:
        return f"{counted(result.days_late, 'day')} late"
    return "late" if result.late else ""


def is_absent(result: StudentResult) -> bool:
    """Whether only the roster knows of the student."""
    return result.status == "missing" and not result.inputs


def open_flags(result: StudentResult) -> list[Flag]:
    return [flag for flag in result.flags if flag.id not in result.seen_flags]
