"""Applies a rubric to an attempt."""

import copy
import functools
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from grader.records.lab_summary import LabSummary, TaskSummary
from grader.records.reference import Reference
from grader.records.results import Flag, TaskResult
from grader.records.trace import At
from grader.rubric import cell_tests, facts, flags, scopes
from grader.rubric.attempt import Attempt
from grader.rubric.causes import Causes
from grader.rubric.evidence.functions import Faulty
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Ledger, Work
from grader.rubric.findings import Finding, Held, Missing, Wrong
from grader.rubric.quotes import OwnNumbers
from grader.rubric.scheme import RUBRIC_ERRORS, Rubric, Step, Task
from grader.rubric.verdicts import Verdict

# The most and the least that some checks earn, and how many of them are flawless.
_Shares = tuple[float, float, int]


@dataclass(frozen=True)
class Judgement:
    tasks: tuple[TaskResult, ...]
    flags: tuple[Flag, ...]
    seed: int | None
    # For markers: each task's facts, and the means to look up the numbers that an answer quotes.
    facts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    numbers: OwnNumbers | None = field(default=None, compare=False)


def learn(rubric: Rubric, lab: LabSummary, solution: Attempt) -> Reference:
    """Judges the solution, and keeps whatever the checks ask to be given."""
    run = Run(solution)
    weights = {name: task.weight for name, task in rubric.tasks.items()}
    shown = cell_tests.shown(solution.trace, (test for task in rubric.tasks.values() for test in task.tests))
    reference = Reference(seed=run.seed, given={}, weights=weights, unseen={}, shown=shown)
    whole = Work(run, run.places)
    marking = _Judge(rubric, whole, Causes(run), reference, learning=True)
    marking.judge(lab.tasks, scopes.assign(rubric, whole))
    # A fact that fails on the solution is reported now, to its author.
    marking.facts()
    return reference


def judge(
    rubric: Rubric, lab: LabSummary, attempt: Attempt, reference: Reference, reveal: bool = False
) -> Judgement:
    """With `reveal`, hidden tests are explained too."""
    run = Run(attempt)
    whole, causes = Work(run, run.places), Causes(run)
    generous = scopes.assign(rubric, whole)

    @functools.cache
    def points(task: str, without: At | None) -> float:
        so_far = lab.tasks[: list(rubric.tasks).index(task) + 1]
        narrowed = generous | {task: generous[task] - {without}}
        verdicts = _Judge(rubric, whole, causes, reference).judge(so_far, narrowed)[task]
        return sum(verdict.most * verdict.points for verdict in verdicts)

    places = scopes.assign(rubric, whole, lambda task, at: points(task, at) < points(task, None))
    marking = _Judge(rubric, whole, causes, reference)
    verdicts = marking.judge(lab.tasks, places)
    found, tasks = list(flags.about(run, causes, reference)), []
    for summary in lab.tasks:
        work, task = Work(run, places[summary.id], whole), rubric.tasks[summary.id]
        tests = [cell_tests.check(test, causes, reference, reveal) for test in task.tests]
        own = [*_tested(tests, summary, work, reference), *verdicts[summary.id]]
        if summary.all_or_nothing:
            _all_or_nothing(own)
        found += [flag for verdict in own for flag in verdict.flags]
        # Three tests that share a point have to add up to it.
        digits = 6 if tests else 2
        result = TaskResult(
            id=summary.id,
            label=summary.label,
            title=summary.title,
            points=round(sum(verdict.earned for verdict in own), digits),
            max_points=round(sum(verdict.points for verdict in own), digits),
            checks=tuple(verdict.record(digits) for verdict in own),
            cells=work.cells,
            figures=work.shown,
        )
        tasks.append(result)
    numbers = OwnNumbers(run, marking.own_subjects())
    return Judgement(tuple(tasks), tuple(dict.fromkeys(found)), run.seed, marking.facts(), numbers)


def _tested(tests: list[Step], summary: TaskSummary, work: Work, reference: Reference) -> list[Verdict]:
    scale = summary.points / (reference.weights.get(summary.id) or 1)
    verdicts = [Verdict(test, summary.label, scale * test.points) for test in tests]
    for verdict in verdicts:
        verdict.add(verdict.check({"work": work}), {})
        # There is nothing to decide about a test that is worth nothing.
        if verdict.holds and not verdict.points and not summary.all_or_nothing:
            verdict.holds, verdict.wrongs = [], [Wrong(verdict.holds[0].message, cell=verdict.holds[0].cell)]
    return verdicts


def _all_or_nothing(verdicts: list[Verdict]) -> None:
    """With none wrong and some held, the first held check carries the task's points, so one decision does."""
    wrong = next((verdict for verdict in verdicts if verdict.most < 1), None)
    held = next((verdict for verdict in verdicts if verdict.least < 1), None)
    if wrong:
        for verdict in verdicts:
            verdict.holds = []
            verdict.wrongs = [replace(slip, cost=1) for slip in verdict.wrongs]
            if not verdict.wrongs:
                verdict.wrongs = [Missing("This task earns its points only if every check passes.")]
    elif held:
        total = sum(verdict.points for verdict in verdicts)
        for verdict in verdicts:
            verdict.points = total if verdict is held else 0
        held.holds[0] = replace(held.holds[0], cost=1)


class _Judge:
    """One pass over the tasks, in order."""

    def __init__(
        self, rubric: Rubric, whole: Work, causes: Causes, reference: Reference, learning: bool = False
    ) -> None:
        self._rubric, self._whole, self._causes = rubric, whole, causes
        self._reference, self._learning = reference, learning
        self._subjects: dict[str, Any] = {}
        self._charged: dict[Hashable, Verdict] = {}
        # Each mistake that was found, with a subject that its check looked at.
        self._flaws: list[tuple[object, Hashable]] = []
        # Why a subject may not be what the student had, by its name.
        self._doubted: dict[str, Held] = {}
        # For each subject, the other candidates that earned as much in its own task.
        self._ties: dict[str, Callable[[], list[Any]]] = {}
        # What each task's checks were given.
        self._available: dict[str, dict[str, Any]] = {}
        whole.run.owners.clear()

    def judge(self, tasks: Iterable[TaskSummary], places: scopes.Scopes) -> dict[str, list[Verdict]]:
        whole = self._whole
        return {task.id: self._task(task, Work(whole.run, places[task.id], whole)) for task in tasks}

    def facts(self) -> dict[str, tuple[str, ...]]:
        return {
            task: tuple(facts.of(self._rubric.tasks[task], available, strict=self._learning))
            for task, available in self._available.items()
        }

    def own_subjects(self) -> dict[str, dict[str, Any]]:
        return {
            task: {subject.name: available[subject.name] for subject in self._rubric.tasks[task].subjects}
            for task, available in self._available.items()
        }

    def _task(self, summary: TaskSummary, work: Work) -> list[Verdict]:
        task = self._rubric.tasks[summary.id]
        self._choose(task, summary, work)
        self._reconsider(task, summary, work)
        self._available[task.id] = self._subjects | {"work": work}
        verdicts = self._verdicts(task, summary, work, task.checks, self._charged)
        for verdict in verdicts:
            for repeat in verdict.repeats:
                self._charged[repeat.once].charge_at_least(repeat.once, repeat.cost * verdict.points)
            self._flaws += self._flaws_in(verdict)
        subjects = [self._subjects[subject.name] for subject in task.subjects]
        for subject in subjects:
            work.run.owners.setdefault(subject, summary.label)
        self._explain(task, work, verdicts)
        if subjects and not any(subjects) and verdicts and not verdicts[0].holds:
            verdicts[0].flags += flags.unbacked(work)
        return verdicts

    def _choose(self, task: Task, summary: TaskSummary, work: Work) -> None:
        """Takes the candidate that can earn most as each subject. The last wins a tie."""
        available = self._subjects | {"work": work}
        candidates = {subject.name: subject(available)[::-1] for subject in task.subjects}
        self._subjects |= {name: next(iter(found), None) for name, found in candidates.items()}
        for name, found in candidates.items():
            checks = [check for check in task.checks if name in check.needs]
            earned = functools.partial(self._frozen()._with, name, task, summary, work, checks)
            best, best_shares = self._subjects[name], (-1.0, -1.0, 0)
            for candidate in found if len(found) > 1 else ():
                if (shares := earned(candidate)) > best_shares:
                    best, best_shares = candidate, shares
                if shares[2] == len(checks):
                    break
            self._subjects[name] = best
            others = [candidate for candidate in found if candidate is not best]
            self._ties[name] = functools.cache(functools.partial(_earning, others, earned, best_shares))

    def _reconsider(self, task: Task, summary: TaskSummary, work: Work) -> None:
        """Of the candidates that tied in an earlier task, the student may have gone on with any."""
        needed = {name for step in (*task.subjects, *task.checks) for name in step.needs}
        for name in sorted(needed & self._ties.keys() - {subject.name for subject in task.subjects}):
            best = self._shares(task, summary, work, task.checks)
            for candidate in self._ties[name]() if best[2] < len(task.checks) else ():
                other = self._frozen()
                other._subjects[name] = candidate
                other._choose(task, summary, work)
                if (shares := other._shares(task, summary, work, task.checks))[:2] > best[:2]:
                    best, self._subjects, self._ties = shares, other._subjects, other._ties

    def _frozen(self) -> _Judge:
        """A copy that what is judged later does not change."""
        judge = copy.copy(self)
        judge._subjects, judge._ties = dict(self._subjects), dict(self._ties)
        judge._charged, judge._flaws = dict(self._charged), list(self._flaws)
        return judge

    def _with(
        self, name: str, task: Task, summary: TaskSummary, work: Work, checks: list[Step], candidate: Any
    ) -> _Shares:
        self._subjects[name] = candidate
        return self._shares(task, summary, work, checks)

    def _shares(self, task: Task, summary: TaskSummary, work: Work, checks: list[Step]) -> _Shares:
        verdicts = self._verdicts(task, summary, work, checks, dict(self._charged))
        most, least = (sum(getattr(v, end) * v.points for v in verdicts) for end in ("most", "least"))
        return most, least, sum(verdict.least == 1 and not verdict.repeats for verdict in verdicts)

    def _verdicts(
        self,
        task: Task,
        summary: TaskSummary,
        work: Work,
        checks: list[Step],
        charged: dict[Hashable, Verdict],
    ) -> list[Verdict]:
        scale = summary.points / (self._reference.weights.get(task.id) or 1)
        verdicts, flaws = [], list(self._flaws)
        said: dict[Step, str] = {}
        for check in checks:
            verdict = Verdict(check, summary.label, scale * check.points)
            absent = [s for s in task.subjects if s.name in check.needs and self._subjects[s.name] is None]
            if absent:
                verdict.blocked_by = said.get(absent[0], "")
                verdict.wrongs.append(Missing("" if verdict.blocked_by else absent[0].text))
                said.setdefault(absent[0], check.name)
            else:
                name, given = f"{task.id}.{check.name}", self._reference.given
                ledger = Ledger(name, given, self._learning, frozenset(charged), tuple(flaws))
                verdict.add(self._findings(check, work.under(ledger)), charged)
                flaws += self._flaws_in(verdict)
            verdicts.append(verdict)
        return verdicts

    def _findings(self, check: Step, work: Work) -> list[Finding]:
        """A check that fails on a student's notebook is the rubric's fault, and not the student's."""
        try:
            return check(self._subjects | {"work": work})
        except RUBRIC_ERRORS as error:
            if self._learning:
                raise
            if any(self._subjects.get(name, work) is None for name in check.needs):
                return [Missing("This builds on the work of an earlier task, which is not there.")]
            cause = f"The rubric fails in `{check.name}`: {type(error).__name__}: {error}"
            return [Held("The lab's check could not judge this work.", cause=cause[:300])]

    def _flaws_in(self, verdict: Verdict) -> list[tuple[object, Hashable]]:
        subjects = [self._subjects[name] for name in verdict.check.needs if name != "work"]
        return [(subject, wrong.once) for subject in subjects for wrong in verdict.wrongs + verdict.repeats]

    def _faulty_call(self, work: Work, verdict: Verdict) -> Held | None:
        """A false value may come from a function that has already cost points, which it must not do again."""
        cells = {wrong.cell for wrong in verdict.wrongs if wrong.found}
        for faulty, charged in self._charged.items() if cells else ():
            if isinstance(faulty, Faulty) and charged is not verdict:
                defining = [s for s in work.run.code.statements if faulty.name in s.binds]
                for cell in cells & {s.at.cell for s in work.run.code.depending_on(defining)}:
                    message = (
                        f"Cell {cell} uses `{faulty.name}`, whose mistake cost points in {charged.task}."
                    )
                    return Held(message, cause="A value comes from a function that is wrong", cell=cell)
        return None

    def _explain(self, task: Task, work: Work, verdicts: list[Verdict]) -> None:
        """Holds what may be short through no fault of the student's, or else names the first cause."""
        cells = self._causes.cells(task.id, work.cells)
        doubts = list(self._causes.doubts(task.id, cells))
        if self._learning:
            self._reference.unseen[task.id] = tuple(dict.fromkeys(doubt.cause for doubt in doubts))
        doubt = next((d for d in doubts if d.cause not in self._reference.unseen.get(task.id, ())), None)
        for subject in task.subjects:
            # An earlier task's subject may have had this name.
            self._doubted.pop(subject.name, None)
        if doubt:
            self._doubted |= {subject.name: doubt for subject in task.subjects}
        untouched = work.run.code.is_untouched(task.id)
        for verdict in verdicts:
            inherited = (self._doubted[name] for name in verdict.check.needs if name in self._doubted)
            reason = doubt or (None if untouched else next(inherited, None))
            if verdict.least < 1 and (reason := reason or self._faulty_call(work, verdict)):
                verdict.doubt(reason)
        if not untouched and (unsure := self._causes.not_by_hand(task, cells)):
            for verdict in verdicts:
                if verdict.most:
                    verdict.holds.insert(0, unsure)
        if untouched:
            _withhold(verdicts, work.run.code.section(task.id))
        if short := [verdict for verdict in verdicts if verdict.wrongs]:
            _blame(short, self._causes.mistake(task.id, cells))
            short[0].notes += filter(None, [self._causes.order(cells)])


def _earning(candidates: list[Any], earned: Callable[[Any], _Shares], shares: _Shares) -> list[Any]:
    return [candidate for candidate in candidates if earned(candidate) == shares]


def _withhold(verdicts: list[Verdict], section: list[int]) -> None:
    """An untouched task earns nothing. If most of its work stands elsewhere, a person looks."""
    if any(right.cell in section for verdict in verdicts for right in verdict.rights):
        return
    done_elsewhere = sum(v.most * v.points for v in verdicts) > sum(v.points for v in verdicts) / 2
    for verdict in verdicts:
        if verdict.least and done_elsewhere:
            message = "The cells under this heading are as the lab left them, but others seem to do the task."
            verdict.holds.insert(0, Held(message, cause="A task seems to be done under another heading"))
        elif verdict.least:
            verdict.wrongs = [
                Missing("The task is not done: its cells are as the lab left them.", cell=section[0])
            ]


def _blame(short: list[Verdict], cause: Wrong | None) -> None:
    """Names the cause once, in place of each thing that it left undone."""
    if cause is None:
        return
    undone = [verdict for verdict in short if verdict.lacks_work]
    if not undone:
        short[0].notes.append(cause.message)
    for verdict in undone:
        verdict.blocked_by = "" if verdict is undone[0] else undone[0].check.name
        cost = 1 - verdict.most
        verdict.wrongs = [Missing("", cost=cost) if verdict.blocked_by else replace(cause, cost=cost)]
