"""Judges the lab's test cells. Each is a check of its task."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from grader.records.cell_tests import CellTest, Comparison, Outcome, Raised, Shown, Trial
from grader.records.notebook import MACHINE_ERRORS
from grader.records.reference import Reference
from grader.records.trace import Trace
from grader.rubric.causes import Causes
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Work
from grader.rubric.findings import Finding, Held, Missing, Right, Wrong
from grader.rubric.scheme import Step

_HIDDEN = "A hidden test fails."


def shown(trace: Trace, tests: Iterable[CellTest]) -> dict[str, tuple[Shown, ...]]:
    """What these tests put out in the solution, which is what they have to put out for students."""
    keys = {test.key for test in tests}
    return {t.test: t.outcome.shown for t in trace.trials if t.test in keys and t.outcome and t.outcome.shown}


def check(test: CellTest, causes: Causes, reference: Reference, reveal: bool) -> Step:
    """With `reveal`, a hidden test is explained too. That is for its author."""

    def judged(work: Work) -> Finding:
        return _Judge(test, work.run, causes, reveal).finding(reference.shown.get(test.key, ()))

    judged.__name__ = test.id
    return Step(judged, test.title, test.points)


class _Judge:
    def __init__(self, test: CellTest, run: Run, causes: Causes, reveal: bool) -> None:
        self._test, self._run, self._causes, self._reveal = test, run, causes, reveal
        self._saved = {cell.number: cell for cell in run.attempt.saved.cells}
        self.trials = [trial for trial in run.attempt.trace.trials if trial.test == test.key]

    def finding(self, expected: tuple[Shown, ...]) -> Finding:
        """Of the places where it ran, the best counts. The last wins a tie."""
        found = [self._finding(trial, expected) for trial in reversed(self.trials)]
        return min(found, key=_loss, default=Missing("The test did not run."))

    def _finding(self, trial: Trial, expected: tuple[Shown, ...]) -> Finding:
        cell = trial.place.after if trial.place.replaces else None
        if trial.incident and trial.incident.kind == "not_run":
            return Held(trial.incident.message, cause="A test could not be run", cell=cell)
        if trial.outcome is None:
            assert trial.incident
            slip: Wrong | Held | None = Wrong(f"The test did not finish. {trial.incident.message}")
        elif trial.outcome.raised:
            slip = self._raised(trial.outcome.raised)
        else:
            slip = self._differs(trial.outcome.shown, expected) or self._scored(trial.outcome)
        if slip is None:
            return Right(self._test.success, cell=cell)
        # Work that is missing is one cause, whichever tests meet it.
        slip = slip if isinstance(slip, Missing) else replace(slip, cell=slip.cell or cell)
        if isinstance(slip, Held):
            return slip
        if doubt := next(self._doubts(trial), None):
            message = f"{doubt.message} {slip.message}"
            return replace(doubt, message=message, found=slip.found, expected=slip.expected, cost=slip.cost)
        cause = self._causes.behind_test(self._test, trial)
        if cause and isinstance(slip, Missing):
            return cause
        advice = [cause.message if cause else "", slip.advice, self._test.message]
        return replace(slip, advice=" ".join(filter(None, advice)))

    def _raised(self, raised: Raised) -> Wrong:
        if raised.missing and not raised.cell:
            advice = f"You have `{raised.near}`. Is that the name that you meant?" if raised.near else ""
            setters = [s.at.cell for s in self._run.code.statements if raised.missing in s.binds]
            if setters and setters[0] > self.trials[-1].place.after:
                advice = f"It is first set in cell {setters[0]}, below the test. Move that cell up."
            return Missing(f"`{raised.missing}` is not defined.", advice)
        if raised.kind == "NotImplementedError":
            return Missing("This is not done yet: it still raises `NotImplementedError`.", cell=raised.cell)
        where = f" in cell {raised.cell}" if raised.cell else ""
        if raised.hidden and not self._reveal:
            # An error's message may quote the test's values.
            is_assertion = raised.kind == "AssertionError" and not raised.cell
            return Wrong(
                _HIDDEN if is_assertion else f"A hidden test raises `{raised.kind}`{where}.", cell=raised.cell
            )
        if raised.comparison:
            # A library's own message only repeats the two values.
            return _unequal(
                raised.comparison, raised.message if raised.code.startswith(("assert ", "for ")) else ""
            )
        if raised.kind == "AssertionError" and not raised.cell:
            return Wrong(f"`{raised.code}` fails.", raised.message)
        error = ": ".join(filter(None, [raised.kind, raised.message]))
        return Wrong(f"`{raised.code}` raises `{error}`{where}.", cell=raised.cell)

    def _differs(self, shown: tuple[Shown, ...], expected: tuple[Shown, ...]) -> Wrong | Held | None:
        only_prints = None
        for own, theirs in zip_longest(shown, expected):
            if own is None or theirs is None:
                return Wrong("The test looks at more or fewer values than it does in the solution.")
            if own.value == theirs.value and own.printed and not theirs.printed:
                only_prints = Held(
                    "The values are right, but your code also prints, which the test does not allow for.",
                    cause="Code that prints while a test compares its output",
                )
            elif self._is_same(own, theirs):
                continue
            elif own.hidden and not self._reveal:
                return Wrong(_HIDDEN)
            elif own.comparison:
                return _unequal(own.comparison, "")
            else:
                found, wanted = (f"`{each.text}`" if each.text else "" for each in (own, theirs))
                return Wrong(f"`{own.code}` is not as expected.", found=found, expected=wanted)
        return only_prints

    def _is_same(self, own: Shown, theirs: Shown) -> bool:
        """As in a doctest, `True` will do for 1 and `False` for 0."""
        is_equal = self._test.same_output and (own.text, theirs.text) in (("True", "1"), ("False", "0"))
        return is_equal or (own.value, own.printed) == (theirs.value, theirs.printed)

    def _scored(self, outcome: Outcome) -> Wrong | None:
        score, points = outcome.score, self._test.points
        if not self._test.partial_credit or score is None or not 0 <= score < points:
            return None
        return Wrong(f"The test scores this {score:g} of {points:g}.", cost=1 - score / points)

    def _doubts(self, trial: Trial) -> Iterator[Held]:
        """Why the test may fail through no fault of the student's."""
        yield from self._causes.doubts_of_test(self._test, trial)
        raised, place = trial.outcome and trial.outcome.raised, trial.place
        saved = self._saved[place.after] if place.replaces else None
        if raised and raised.kind in MACHINE_ERRORS and not (saved and saved.saved_error):
            message = "The test needs a library or a file that the grader does not have."
            yield Held(message, cause=f"A test fails with {raised.kind}", cell=raised.cell)
        if raised and raised.shadowed:
            message = f"The test needs Python's own `{raised.shadowed}`, which is also a variable of yours."
            yield Held(message, cause="A variable has the name of a function that a test uses")
        for number, names in self._run.attempt.discarded.items():
            if raised and raised.missing in names:
                message = f"Cell {number} is one of the lab's own, so the code added to it was not run."
                yield Held(message, cause="Work stands in one of the lab's own cells", cell=number)
        if saved and place.unedited and saved.ran_cleanly and raised and not raised.hidden:
            message = f"The test in cell {place.after} fails here, though it was saved as having passed."
            yield Held(message, cause="A test fails only here", cell=place.after)


def _unequal(comparison: Comparison, advice: str) -> Wrong:
    if comparison.found == "`...`":
        return Missing(f"This is not done yet: `{comparison.code}` is still `...`.")
    given = f", with {comparison.given}" if comparison.given else ""
    message = f"`{comparison.code}` is not as expected{given}."
    return Wrong(message, advice, found=comparison.found, expected=comparison.expected)


def _loss(finding: Finding) -> tuple[float, float]:
    """What it costs for certain, and what it may cost."""
    if isinstance(finding, Wrong):
        return finding.cost, finding.cost
    return 0, finding.cost if isinstance(finding, Held) else 0
