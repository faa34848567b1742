"""Runs the solution, and learns from it what the tasks require."""

from collections.abc import Callable

from msgspec.structs import asdict, replace

from grader.errors import UserError
from grader.grading.deductions import deductions
from grader.grading.jobs import SolutionRun
from grader.grading.lab_grader import LabGrader
from grader.records.limits import Limits
from grader.records.reference import Reference
from grader.records.results import TaskResult
from grader.records.trace import Trace
from grader.rubric import judging, loading
from grader.rubric.attempt import Attempt


def assess[T](grader: LabGrader, judge: Callable[[Attempt], T]) -> tuple[T, Trace]:
    """Runs the solution, or loads its cached trace, and calls `judge` on it."""
    notebook = grader.solution_notebook()
    # Limits that were tightened for students are no reason to fail the solution.
    given = asdict(grader.config.limits)
    limits = Limits(
        **{name: max(own, given[name]) for name, own in asdict(grader.lab.settings.limits).items()}
    )
    # If the whole class has one seed, students reuse the solution's cached fits.
    seed = grader.config.seed
    cache_key = grader.cache_key(notebook, None, seed)
    trace = grader.recall(notebook, limits, cache_key, seed)
    try:
        with loading.blaming(grader.lab.rubric_files):
            judged, trace = grader.assess(notebook, trace, limits, seed, judge)
    except UserError as error:
        raise UserError("\n".join([str(error), *_incidents(trace)])) from error
    return judged, grader.keep(trace, cache_key)


def run_solution(grader: LabGrader) -> SolutionRun:
    return run_with_trace(grader)[0]


def run_with_trace(grader: LabGrader) -> tuple[SolutionRun, Trace]:
    def learn(attempt: Attempt) -> tuple[Reference, tuple[TaskResult, ...]]:
        reference = judging.learn(grader.rubric, grader.lab_summary, attempt)
        # Then the solution's seed is everyone's, and not a default to be changed.
        if not grader.lab.settings.seed_line or grader.config.seed is not None:
            reference = replace(reference, seed=None)
        return reference, judging.judge(
            grader.rubric, grader.lab_summary, attempt, reference, reveal=True
        ).tasks

    (reference, tasks), trace = assess(grader, learn)
    for task, declared in zip(tasks, grader.lab_summary.tasks, strict=True):
        if abs(task.max_points - declared.points) > 0.01:
            raise UserError(
                f"{declared.label} is worth {declared.points:g} points in lab.toml, "
                f"but its checks in {grader.lab.private / 'rubric.py'} give {task.max_points:g}."
            )
    if lost := [line for task in tasks for line in deductions(task)]:
        where = (
            "on this data" if grader.config.seed is None else f"on this data, at seed {grader.config.seed}"
        )
        heading = f"Nobody was graded, because {grader.lab.solution} does not earn full points {where}:"
        lost += [flag.message for flag in trace.flags]
        if grader.lab.settings.seed_line and not trace.seeds:
            lost.append("It never calls `np.random.seed`, so `work.seed` is None.")
        raise UserError("\n".join([heading, *(f"  {line}" for line in lost), *_incidents(trace)]))
    outputs = {cell.number: cell.outputs for cell in trace.cells}
    figures = {task.id: tuple(outputs[cell][at].text for cell, at in task.figures) for task in tasks}
    with_figures = tuple(replace(task, figures=figures[task.id]) for task in grader.lab_summary.tasks)
    own_text = tuple(sorted(grader.text.sentences))
    return SolutionRun(reference, replace(grader.lab_summary, tasks=with_figures, own_text=own_text)), trace


def _incidents(trace: Trace) -> list[str]:
    return [f"  Cell {cell.number}: {cell.incident.message}" for cell in trace.cells if cell.incident]
