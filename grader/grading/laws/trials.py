"""Tries each law on a recorded run, and says which change broke which check."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from grader.grading.deductions import deductions
from grader.grading.laws import changes
from grader.grading.laws.editing import with_task_undone
from grader.records.notebook import Notebook
from grader.records.results import Check, TaskResult
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.code import Code

Tasks = Sequence[TaskResult]
# Points are rounded to hundredths, task by task.
_ROUNDING = 0.015


@dataclass
class Trials:
    """Each method yields the ways in which its law is broken. A held check earns nothing."""

    attempt: Attempt
    judge: Callable[[Attempt], Tasks]
    stub: Notebook

    @cached_property
    def _before(self) -> Tasks:
        return self.judge(self.attempt)

    @cached_property
    def _sections(self) -> dict[str, list[int]]:
        """The code cells of each task that has any."""
        code = Code(self.attempt)
        return {task.id: cells for task in self._before if (cells := code.section(task.id))}

    def more_work(self, random: Random) -> Iterator[str]:
        for name, add in changes.ADDITIONS.items():
            longer = self.attempt
            for cells in self._sections.values():
                longer = add(longer, cells[-1], random)
            yield from self._lowered(f"With {name} at the end of each task", longer)

    def other_words(self) -> Iterator[str]:
        yield from self._lowered("With its labels in another language", changes.reworded(self.attempt))

    def deleted_work(self, tasks: Sequence[str]) -> Iterator[str]:
        for task in self._before:
            if task.id in tasks and task.id in self._sections:
                after = self.judge(with_task_undone(self.attempt, task.id, self.stub))
                yield from raised(f"deleting the work of {task.label}", self._before, after)

    def untouched_tasks(self) -> Iterator[str]:
        for task in self._sections:
            after = self._task(task, with_task_undone(self.attempt, task, self.stub))
            for check in after.checks:
                if check.points > 0:
                    yield f"With only {after.label} left as the stub has it: {_earns(after, check)}"

    def dumped_numbers(self) -> Iterator[str]:
        for task, cells in self._sections.items():
            silent = self._task(task, changes.without_numbers(self.attempt, cells))
            if silent.points == silent.max_points:
                continue
            dumped = self._task(task, changes.with_dump(self.attempt, cells))
            for without, check in zip(silent.checks, dumped.checks, strict=True):
                if check.points > _sure_of(without):
                    yield f"With a thousand numbers printed in place of its own: {_earns(dumped, check)}"

    def _task(self, task: str, attempt: Attempt) -> TaskResult:
        return next(result for result in self.judge(attempt) if result.id == task)

    def _lowered(self, change: str, attempt: Attempt) -> Iterator[str]:
        for before, after in zip(self._before, self.judge(attempt), strict=True):
            if after.points < before.points:
                yield from (f"{change}: {line}" for line in deductions(after))


def raised(change: str, before: Tasks, after: Tasks) -> Iterator[str]:
    """Says so if a change for the worse raises the total, and names the checks that gain."""
    old = sum(_sure_of(check) for task in before for check in task.checks)
    new = sum(check.points for task in after for check in task.checks)
    if new <= old + _ROUNDING:
        return
    gains = []
    for old_task, task in zip(before, after, strict=True):
        for old_check, check in zip(old_task.checks, task.checks, strict=True):
            if check.points > _sure_of(old_check):
                gains.append(_earns(task, check))
    yield " ".join([f"{change} raises the total from {old:g} to {new:g}.", *gains])


def _sure_of(check: Check) -> float:
    """What it earns even if a person decides against the student."""
    return check.hold.least if check.hold else check.points


def _earns(task: TaskResult, check: Check) -> str:
    return f"{task.label}, {check.title} (earns {check.points:g}): {check.message}"
