"""Finds what the private checks need of each task, so that a self-check can say when it is not there."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from grader.records.results import TaskResult
from grader.records.trace import Trace
from grader.records.unchecked import Need, Unchecked
from grader.rubric.attempt import Attempt
from grader.rubric.evidence import plots, printed
from grader.rubric.scheme import Rubric


def needs(
    solution: Attempt, judge: Callable[[Attempt], tuple[TaskResult, ...]], public: Rubric
) -> tuple[Unchecked, ...]:
    """A check needs whatever the solution fails it without."""
    trace = solution.trace
    silent = tuple(
        replace(cell, outputs=tuple(output for output in cell.outputs if output.kind == "png"))
        for cell in trace.cells
    )
    lacking: dict[Need, Trace] = {
        "figure": replace(trace, figures=[]),
        "number": replace(trace, cells=silent),
    }
    failing = {
        need: {
            (task.id, check.id)
            for task in judge(dataclasses.replace(solution, trace=without))
            for check in task.checks
            if check.points < check.max_points
        }
        for need, without in lacking.items()
    }
    points: defaultdict[tuple[str, Need], float] = defaultdict(float)
    for task in judge(solution):
        known, given = {check.name for check in public.tasks[task.id].checks}, shown(task, trace)
        known |= {test.id for test in public.tasks[task.id].tests if test.points}
        for check in task.checks:
            if check.id not in known and check.max_points:
                needed = (need for need in failing if need in given and (task.id, check.id) in failing[need])
                points[task.id, next(needed, "other")] += check.max_points
    return tuple(Unchecked(task, need, round(worth, 2)) for (task, need), worth in points.items())


def shown(task: TaskResult, trace: Trace) -> set[Need]:
    """What a task's cells show. Any number that may be a result counts, in a figure's captions too."""
    captions = [(figure.at, text) for figure in trace.figures for text in plots.captions(figure)]
    own = printed.read(
        (cell for cell in trace.cells if cell.number in task.cells),
        ((at, text) for at, text in captions if at.cell in task.cells),
    )
    found: set[Need] = {"figure", "other"} if task.figures else {"other"}
    if any(number.label.is_result or not (number.whole or number.label.metrics) for number in own.numbers):
        found.add("number")
    return found
