"""Runs the solution, and learns from it what the tasks require."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import asdict, replace

from grader.errors import UserError
from grader.intake import notebooks
from grader.records.limits import Limits
from grader.records.reference import Reference
from grader.records.results import Task
from grader.records.trace import Trace
from grader.rubric import judging, loading
from grader.rubric.attempt import Attempt
from grader.workshop.deductions import deductions
from grader.workshop.jobs import Standard
from grader.workshop.shop import Workshop

T = TypeVar("T")


def assess(shop: Workshop, judge: Callable[[Attempt], T]) -> tuple[T, Trace]:
    """Shows the solution's run to a judge."""
    notebook = notebooks.read(shop.solution.ipynb())
    # Limits that were tightened for students are no reason to fail the solution.
    given = asdict(shop.kit.limits)
    limits = Limits(**{name: max(own, given[name]) for name, own in asdict(shop.lab.settings.limits).items()})
    # At a class's one seed, the solution's fits are also the students'.
    seed = shop.kit.seed
    stamp = shop.stamp(notebook, None, seed)
    trace = shop.recall(notebook, limits, stamp, seed)
    try:
        with loading.blaming(shop.lab.rubric_files):
            judged, trace = shop.assess(notebook, trace, limits, seed, judge)
    except UserError as error:
        raise UserError("\n".join([str(error), *_incidents(trace)])) from error
    return judged, shop.keep(trace, stamp)


def standard(shop: Workshop) -> Standard:
    def learn(attempt: Attempt) -> tuple[Reference, tuple[Task, ...]]:
        reference = judging.learn(shop.rubric, shop.briefing, attempt)
        # Then the solution's seed is everyone's, and not a default to be changed.
        if not shop.lab.settings.seed_line or shop.kit.seed is not None:
            reference = replace(reference, seed=None)
        return reference, judging.judge(shop.rubric, shop.briefing, attempt, reference).tasks

    (reference, tasks), trace = assess(shop, learn)
    for task, brief in zip(tasks, shop.briefing.tasks, strict=True):
        if abs(task.max_points - brief.points) > 0.01:
            raise UserError(
                f"{brief.label} is worth {brief.points:g} points in lab.toml, "
                f"but its checks in {shop.lab.private / 'rubric.py'} give {task.max_points:g}."
            )
    if lost := [line for task in tasks for line in deductions(task)]:
        where = "on this data" if shop.kit.seed is None else f"on this data, at seed {shop.kit.seed}"
        heading = f"Nobody was graded, because {shop.lab.solution} does not earn full points {where}:"
        lost += [flag.message for flag in trace.flags]
        if shop.lab.settings.seed_line and not trace.seeds:
            lost.append("It never calls `np.random.seed`, so `work.seed` is None.")
        raise UserError("\n".join([heading, *(f"  {line}" for line in lost), *_incidents(trace)]))
    outputs = {cell.number: cell.outputs for cell in trace.cells}
    figures = {task.id: tuple(outputs[cell][at].text for cell, at in task.figures) for task in tasks}
    briefs = tuple(replace(task, figures=figures[task.id]) for task in shop.briefing.tasks)
    own_text = tuple(sorted(shop.text.sentences))
    return Standard(reference, replace(shop.briefing, tasks=briefs, own_text=own_text))


def _incidents(trace: Trace) -> list[str]:
    return [f"  Cell {cell.number}: {cell.incident.message}" for cell in trace.cells if cell.incident]
