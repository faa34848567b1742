"""Applies a rubric to an attempt."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from grader.records import results
from grader.records.lab_summary import LabSummary, TaskSummary
from grader.records.reference import Reference
from grader.records.results import Flag
from grader.rubric import flags, scopes
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Ledger, Work
from grader.rubric.marks import Mark
from grader.rubric.scheme import Rubric, Task

_MOST_CANDIDATES = 24


@dataclass(frozen=True)
class Judgement:
    tasks: tuple[results.TaskResult, ...]
    flags: tuple[Flag, ...]
    seed: int | None


def learn(rubric: Rubric, lab_summary: LabSummary, solution: Attempt) -> Reference:
    """Judges the solution, and keeps whatever the checks ask to be given."""
    weights = {name: sum(check.points for check in task.checks) for name, task in rubric.tasks.items()}
    reference = Reference(seed=Run(solution).seed, given={}, weights=weights)
    _Judge(rubric, solution, reference, learning=True).judge(lab_summary)
    return reference


def judge(rubric: Rubric, lab_summary: LabSummary, attempt: Attempt, reference: Reference) -> Judgement:
    return _Judge(rubric, attempt, reference, learning=False).judge(lab_summary)


class _Judge:
    def __init__(self, rubric: Rubric, attempt: Attempt, reference: Reference, learning: bool) -> None:
        self._rubric, self._reference, self._learning = rubric, reference, learning
        self._run = Run(attempt)
        self._whole = Work(self._run, self._run.places)
        self._scopes = scopes.assign(rubric, self._whole, attempt.sections)
        self._subjects: dict[str, Any] = {}
        # The mistakes that have cost points, and in which task.
        self._charged: dict[Hashable, str] = {}
        self._flags = list(flags.about(self._run, reference))

    def judge(self, lab_summary: LabSummary) -> Judgement:
        tasks = tuple(self._task(self._rubric.tasks[brief.id], brief) for brief in lab_summary.tasks)
        return Judgement(tasks, tuple(dict.fromkeys(self._flags)), self._run.seed)

    def _task(self, task: Task, brief: TaskSummary) -> results.TaskResult:
        work = Work(self._run, self._scopes[task.id], self._whole)
        self._choose(task, work, brief.label)
        marks = self._mark(task, work, brief.label, self._charged)
        for subject in task.subjects:
            self._run.owners.setdefault(self._subjects[subject.name], brief.label)
        scale = brief.points / (self._reference.weights.get(task.id) or 1)
        if short := next((mark for mark in marks if mark.share < 1), None):
            short.notes += [each for each in work.incidents if each not in short.wrongs[0].message]
        self._flags += [flag for mark in marks for flag in mark.flags]
        if task.subjects and not any(self._subjects[subject.name] for subject in task.subjects):
            self._flags += flags.unbacked(work)
        return results.TaskResult(
            id=brief.id,
            label=brief.label,
            title=brief.title,
            points=round(scale * sum(mark.points for mark in marks), 2),
            max_points=round(scale * sum(check.points for check in task.checks), 2),
            checks=tuple(mark.record(scale) for mark in marks),
            cells=work.cells,
            figures=work.shown,
        )

    def _choose(self, task: Task, work: Work, label: str) -> None:
        available = self._subjects | {"work": work}
        candidates = {each.name: list(each(available))[::-1][:_MOST_CANDIDATES] for each in task.subjects}
        self._subjects |= {name: next(iter(found), None) for name, found in candidates.items()}
        for name, found in candidates.items():
            best = (-1.0, self._subjects[name])
            for candidate in found if len(found) > 1 else ():
                self._subjects[name] = candidate
                marks = [
                    m for m in self._mark(task, work, label, dict(self._charged)) if name in m.check.needs
                ]
                if (points := sum(mark.points for mark in marks)) > best[0]:
                    best = points, candidate
                if all(mark.share == 1 for mark in marks):
                    break
            self._subjects[name] = best[1]

    def _mark(self, task: Task, work: Work, label: str, charged: dict[Hashable, str]) -> list[Mark]:
        marks, said = [], set()
        for check in task.checks:
            absent = [
                each
                for each in task.subjects
                if each.name in check.needs and self._subjects[each.name] is None
            ]
            if absent:
                # A cell that failed is the likeliest reason.
                message = " ".join([*work.incidents[:1], absent[0].text])
                marks.append(Mark.missing(check, message, first=absent[0] not in said))
                said.add(absent[0])
                continue
            ledger = Ledger(
                f"{task.id}.{check.name}", self._reference.given, self._learning, frozenset(charged)
            )
            marks.append(Mark.of(check, check(self._subjects | {"work": work.under(ledger)}), label, charged))
        return marks
