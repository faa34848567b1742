"""Runs the solution, and learns from it what the tasks require."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import asdict, replace

from grader.errors import UserError
from grader.grading.deductions import deductions
from grader.grading.jobs import SolutionRun
from grader.grading.lab_grader import LabGrader
from grader.intake import notebooks
from grader.records.limits import Limits
from grader.records.reference import Reference
from grader.records.results import TaskResult
from grader.records.trace import Trace
from grader.rubric import judging, loading
from grader.rubric.attempt import Attempt

T = TypeVar("T")


def assess(lab_grader: LabGrader, judge: Callable[[Attempt], T]) -> tuple[T, Trace]:
    """Shows the solution's run to a judge."""
    notebook = notebooks.read(lab_grader.solution.ipynb())
    # Limits that were tightened for students are no reason to fail the solution.
    given = asdict(lab_grader.config.limits)
    limits = Limits(
        **{name: max(own, given[name]) for name, own in asdict(lab_grader.lab.settings.limits).items()}
    )
    # At a class's one seed, the solution's fits are also the students'.
    seed = lab_grader.config.seed
    cache_key = lab_grader.cache_key(notebook, None, seed)
    trace = lab_grader.recall(notebook, limits, cache_key, seed)
    try:
        with loading.blaming(lab_grader.lab.rubric_files):
            judged, trace = lab_grader.assess(notebook, trace, limits, seed, judge)
    except UserError as error:
        raise UserError("\n".join([str(error), *_incidents(trace)])) from error
    return judged, lab_grader.keep(trace, cache_key)


def run_solution(lab_grader: LabGrader) -> SolutionRun:
    def learn(attempt: Attempt) -> tuple[Reference, tuple[TaskResult, ...]]:
        reference = judging.learn(lab_grader.rubric, lab_grader.lab_summary, attempt)
        # Then the solution's seed is everyone's, and not a default to be changed.
        if not lab_grader.lab.settings.seed_line or lab_grader.config.seed is not None:
            reference = replace(reference, seed=None)
        return reference, judging.judge(lab_grader.rubric, lab_grader.lab_summary, attempt, reference).tasks

    (reference, tasks), trace = assess(lab_grader, learn)
    for task, brief in zip(tasks, lab_grader.lab_summary.tasks, strict=True):
        if abs(task.max_points - brief.points) > 0.01:
            raise UserError(
                f"{brief.label} is worth {brief.points:g} points in lab.toml, "
                f"but its checks in {lab_grader.lab.private / 'rubric.py'} give {task.max_points:g}."
            )
    if lost := [line for task in tasks for line in deductions(task)]:
        where = (
            "on this data"
            if lab_grader.config.seed is None
            else f"on this data, at seed {lab_grader.config.seed}"
        )
        heading = f"Nobody was graded, because {lab_grader.lab.solution} does not earn full points {where}:"
        lost += [flag.message for flag in trace.flags]
        if lab_grader.lab.settings.seed_line and not trace.seeds:
            lost.append("It never calls `np.random.seed`, so `work.seed` is None.")
        raise UserError("\n".join([heading, *(f"  {line}" for line in lost), *_incidents(trace)]))
    outputs = {cell.number: cell.outputs for cell in trace.cells}
    figures = {task.id: tuple(outputs[cell][at].text for cell, at in task.figures) for task in tasks}
    briefs = tuple(replace(task, figures=figures[task.id]) for task in lab_grader.lab_summary.tasks)
    own_text = tuple(sorted(lab_grader.text.sentences))
    return SolutionRun(reference, replace(lab_grader.lab_summary, tasks=briefs, own_text=own_text))


def _incidents(trace: Trace) -> list[str]:
    return [f"  Cell {cell.number}: {cell.incident.message}" for cell in trace.cells if cell.incident]
