"""Gradescope's results.json, and the container that a lab needs there."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from grader.errors import UserError
from grader.records.notebook import Cell
from grader.records.results import Check, StudentResult, TaskResult

Visibility = Literal["visible", "after_due_date", "after_published"]
# Written first, then replaced by the grade. It has no score, since a failure of ours is not a zero.
NO_SCORE = {
    "output": "The grader failed or ran out of time, so this submission has no grade yet. "
    "This is not a zero. Please tell your instructor."
}
_MINUTES = (10, 20, 30, 40)
_MEGABYTES_PER_CPU = 1536
_CPUS = (0.5, 1, 2, 4)
# A notebook may take this many times as long as the solution, and one cell half of that.
_PATIENCE = 4
_MEMORY_MARGIN = 1.25


class Container(Struct, frozen=True):
    """The assignment's Autograder Settings. These are the defaults."""

    cpus: float = _CPUS[0]
    minutes: int = _MINUTES[0]

    @property
    def megabytes(self) -> int:
        return int(self.cpus * _MEGABYTES_PER_CPU)

    def notebook_seconds(self, solution_seconds: float) -> float:
        """The time limit for a notebook, leaving time to run the solution again on another processor."""
        return round(0.8 * 60 * self.minutes * min(self.cpus, 1) - 2 * solution_seconds)


def container_for(solution_seconds: float, megabytes: float) -> Container:
    """The smallest container that leaves students room, given what grading the solution took."""
    for container in (Container(cpus, minutes) for cpus in _CPUS for minutes in _MINUTES):
        in_time = container.notebook_seconds(solution_seconds) >= _PATIENCE * solution_seconds
        if in_time and container.megabytes >= _MEMORY_MARGIN * megabytes:
            return container
    raise UserError(
        f"Grading the solution took {solution_seconds:.0f} s and {megabytes:.0f} MB, so Gradescope's largest "
        "container would leave students too little room. Grade on your own machine, or make the lab smaller."
    )


def results(result: StudentResult, cells: Sequence[Cell], visibility: Visibility) -> dict[str, object]:
    """Students see `output` at once, so it says nothing of what the rubric expects."""
    if result.status == "grader_error":
        return dict(NO_SCORE)
    if result.points is None:
        # Without a score, the student would not be shown what to mend.
        return {"score": 0, "output": f"{result.reason}\nPlease submit again.", "output_format": "text"}
    tests = [_test(position, task, visibility) for position, task in enumerate(result.tasks, 1)]
    output = "\n".join(_receipt(result, cells))
    return {"score": result.points, "output": output, "output_format": "text", "tests": tests}


def for_staff(result: StudentResult) -> Iterator[str]:
    """Lines for standard output, which only staff see. A hidden test would hide the student's total."""
    holds = [(task, check, check.hold) for task in result.tasks for check in task.checks if check.hold]
    if holds:
        yield "THE SCORE IS NOT FINAL. These checks count as 0 until you add their points by hand:"
    for task, check, hold in holds:
        yield f"{task.label}, {check.title}: {hold.most:g} if the work is right, {hold.least:g} if not."
        yield f"  Cause: {hold.cause}"
        yield f"  {check.message}"
    for flag in result.flags:
        yield f"Flag {flag.id}: {flag.message}"


def _receipt(result: StudentResult, cells: Sequence[Cell]) -> Iterator[str]:
    yield f"{result.file.rpartition('/')[2]} was run from the top."
    if result.stand_in_data:
        yield "It ran on stand-in data, so this is not a real grade."
    troubled = [f"Cell {cell.number}: {cell.incident.message}" for cell in cells if cell.incident]
    yield from troubled[:10]
    if held := sum(map(_held_points, result.tasks)):
        yield f"Checks worth {held:g} points wait for a person. They are not lost, and not yet in the score."
    if blank := [question.label for question in result.questions if not question.answer]:
        yield f"No answer was found for {', '.join(blank)}."
    if written := sum(question.max_points for question in result.questions):
        yield f"Written answers, worth {written:g} points, are marked by a person."


def _test(position: int, task: TaskResult, visibility: Visibility) -> dict[str, object]:
    """A task is scored out of its decided checks, so that a held one does not show as failed."""
    test: dict[str, object] = {
        "name": f"{task.label}: {task.title}",
        "number": str(position),
        "output": "\n\n".join(map(_paragraph, task.checks)),
        "output_format": "text",
        "visibility": visibility,
    }
    passed = task.points >= task.max_points
    if held := _held_points(task):
        test["name"] = (
            f"{task.label}: {task.title} ({held:g} of {task.max_points:g} points wait for a person)"
        )
        if not (decided := [check for check in task.checks if not check.hold]):
            return test
        passed = all(check.points >= check.max_points for check in decided)
    most = task.points if passed else round(task.max_points - held, 2)
    return test | {"score": task.points, "max_score": most, "status": "passed" if passed else "failed"}


def _paragraph(check: Check) -> str:
    points = "not decided yet, out" if check.hold else f"{check.points:g}"
    lines = [f"{check.title}: {points} of {check.max_points:g}", check.message, check.advice, *check.notes]
    return "\n".join(filter(None, lines))


def _held_points(task: TaskResult) -> float:
    return round(sum(check.max_points for check in task.checks if check.hold), 2)
