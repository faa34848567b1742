"""A whole notebook's evidence, read once for all its tasks."""

from bisect import bisect_right
from collections import Counter
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from grader.execution.protocol.estimator_settings import Settings
from grader.records.codec import dumps
from grader.records.notebook import Output
from grader.records.trace import At, Fold
from grader.rubric.attempt import Attempt
from grader.rubric.evidence import networks, plots
from grader.rubric.evidence.code import Code
from grader.rubric.evidence.comparisons import by_call
from grader.rubric.evidence.models import Model
from grader.rubric.evidence.printed import Printed, read
from grader.rubric.evidence.searches import forms


class Run:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.seed = next(iter(attempt.trace.seeds), None)
        self.code = Code(attempt)
        # One for each of the trace's fits, in the same order.
        self.fits = [Model(attempt, number, fit) for number, fit in enumerate(attempt.trace.fits)]
        for made in attempt.trace.predictions:
            self.fits[made.fit].add(made.at, attempt.rows[made.rows], made.values, scores=made.scores)
        for only, *others in by_call(attempt.trace.folds):
            if not others and only.fit is not None:
                self._hold_out(self.fits[only.fit], only)
        self.networks = networks.of(attempt)
        # The task that each subject was marked under, for messages.
        self.owners: dict[object, str] = {}
        # Every model's true figures, as the checks of printed numbers keep them.
        self.figures: dict[object, Any] = {}

    def _hold_out(self, model: Model, fold: Fold) -> None:
        """One fold alone, as with `PredefinedSplit`, is a model that is scored on held-out rows."""
        model.fit, rows = replace(model.fit, in_fold=False), self.attempt.rows[fold.validation]
        metrics = dict(forms(fold.score, fold.scoring, model.task))
        model.add(fold.at, rows, self.attempt.recomputer.predict(model.fit, rows), metrics=metrics)

    @cached_property
    def places(self) -> frozenset[At]:
        trace = self.attempt.trace
        tables = (trace.fits, trace.predictions, trace.folds, trace.figures, trace.calls, trace.files)
        keras = (trace.designs, trace.trainings, trace.readings)
        events = [each.at for table in tables for each in table] + [e.at for table in keras for e in table]
        outputs = [At(cell.number, output.step) for cell in trace.cells for output in cell.outputs]
        starts = [At(cell.number, 0) for cell in trace.cells if cell.kind == "code"]
        return frozenset([*events, *outputs, *starts])

    @cached_property
    def models(self) -> list[Model]:
        """All but folds, the stages of a model trained in steps, and fits that are at once made again."""
        left_out = {m.number for m in self.fits if m.fit.in_fold or m.task == "transformation"}
        for model in self.fits:
            if model.fit.after is not None and self.fits[model.fit.after].at == model.at:
                left_out.add(model.fit.after)
        for one, again in pairwise(self.fits):
            if not one.predictions and _training(one) == _training(again):
                left_out.add(one.number)
        return [model for model in self.fits if model.number not in left_out]

    @cached_property
    def transformers(self) -> list[Model]:
        """Those fitted on their own, and those in pipelines."""
        whole = [m for m in self.fits if m.task == "transformation" and not m.fit.in_fold]
        parts = [part for model in [*self.models, *whole] for part in model.parts]
        return sorted([*parts, *whole], key=lambda model: model.number)

    @cached_property
    def refits(self) -> dict[int, Model]:
        """The model that each search ended with. A search of one candidate is just a way to train it."""
        folds = self.attempt.trace.folds
        candidates = Counter(search for search, _ in {(fold.search, dumps(fold.spec)) for fold in folds})
        scored = {fold.fit for fold in folds}
        ends = [model for model in self.models if model.number not in scored]
        return {m.fit.search: m for m in ends if m.fit.search is not None and candidates[m.fit.search] > 1}

    @cached_property
    def fold_scores(self) -> list[tuple[str, float]]:
        """Each cross-validation's scores and their mean, in the forms that it may be printed in."""
        found = []
        for folds in by_call(self.attempt.trace.folds):
            scores, fit = [fold.score for fold in folds], folds[0].fit
            task = "classification" if fit is None else self.fits[fit].task
            for score in {*scores, fmean(scores)}:
                found += forms(score, folds[0].scoring, task)
        return found

    @cached_property
    def setting_names(self) -> list[str]:
        return sorted({name for settings in self._settings for name in settings})

    @cached_property
    def setting_values(self) -> set[float]:
        values = (value for settings in self._settings for value in settings.values())
        return {value for value in values if isinstance(value, int | float)}

    @cached_property
    def _settings(self) -> list[Settings]:
        return list(map(Settings, {dumps(fit.spec): fit.spec for fit in self.attempt.trace.fits}.values()))

    @cached_property
    def printed(self) -> Printed:
        trace = self.attempt.trace
        return read(trace.cells, [(each.at, text) for each in trace.figures for text in plots.captions(each)])

    @cached_property
    def saved(self) -> Printed:
        return read(self.attempt.saved.cells)

    @cached_property
    def plots(self) -> list[plots.Plot]:
        texts = [
            (At(cell.number, output.step), _last_line(output))
            for cell in self.attempt.trace.cells
            for output in cell.outputs
            if output.kind in ("stdout", "markdown", "png")
        ]
        found = []
        for figure in self.attempt.trace.figures:
            last = bisect_right(texts, (figure.at,)) - 1
            # A loop prints and draws within one statement.
            first = texts[last + 1] if last + 1 < len(texts) and texts[last + 1][0] == figure.at else None
            at, lead = first if first and first[1] else texts[last] if last >= 0 else (At(0, 0), "")
            found.append(plots.Plot(figure, lead if at.cell == figure.at.cell else ""))
        return found

    def describe(self, model: Model) -> str:
        where = self.owners.get(model) or f"cell {model.at.cell}"
        return f"the `{model.kind}` trained on {len(model.rows):,} rows in {where}"


def _last_line(output: Output) -> str:
    return "" if output.kind == "png" else output.text.strip().rpartition("\n")[2]


def _training(model: Model) -> tuple[object, ...]:
    fit = model.fit
    return fit.at, fit.spec, fit.rows, fit.in_fold, fit.search
