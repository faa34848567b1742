"""Whether a model's error, accuracy or other score is printed, and if not, which slip was made."""

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from grader.execution.protocol.estimator_settings import learning_steps
from grader.records.dataset import Rows
from grader.records.recoding import Formula
from grader.rubric.evidence import vocabulary
from grader.rubric.evidence.models import HARDLY_ANY, METRICS, NEARLY_ALL, Measure, Model, Result
from grader.rubric.evidence.work import Work
from grader.rubric.expect.training import NO_VALIDATION, scaled_alike, unalike
from grader.rubric.findings import Finding, Findings, Held, Missing, Note, Right, Wrong
from grader.rubric.matching import Figures, Reading, Wanted, fitting, match

_HOW = {
    "error": "1 - model.score(X, y)",
    "accuracy": "model.score(X, y)",
    "R²": "r2_score(y, model.predict(X))",
    "MSE": "mean_squared_error(y, model.predict(X))",
    "RMSE": "root_mean_squared_error(y, model.predict(X))",
    "MAE": "mean_absolute_error(y, model.predict(X))",
    "AUC": "roc_auc_score(y, model.predict_proba(X)[:, 1])",
    **{name: f"{name.lower()}_score(y, model.predict(X))" for name in ("precision", "recall", "F1")},
}
# An error rate on this many rows is good to about two points, whichever rows they are.
_PLENTY = 500


@dataclass(frozen=True)
class Split:
    """Rows with a name, such as "validation". Where a check is given one, no other rows will do."""

    name: str
    rows: Rows

    def __str__(self) -> str:
        return self.name


def prints_error(work: Work, model: Model, split: str | Split) -> Findings:
    """Under an "error" label it must be the error. Under "score", the accuracy will do too."""
    return _Score(work, model, split, "error", instead="accuracy").findings()


def prints_metric(work: Work, model: Model, metric: str, split: str | Split) -> Findings:
    """A regressor's MSE, RMSE, MAE or R²."""
    if metric not in METRICS["regression"]:
        raise ValueError(f"{metric!r} is not one of {', '.join(METRICS['regression'])}")
    return _Score(work, model, split, metric).findings()


def prints_score(
    work: Work, model: Model, split: str | Split, name: str = "accuracy", measure: Measure | None = None
) -> Findings:
    """The model's `measure(truth, answers)` on these rows, which messages call `name`."""
    if measure is None and name not in _HOW:
        raise TypeError(f"give a function of the truth and the answers that computes the {name}")
    return _Score(work, model, split, name, measure).findings()


def prints_validation_accuracy(work: Work, trained: Model, at_least: float = 20) -> Findings:
    """Its accuracy, or its error, once it is trained, on this many labelled rows that it has not seen."""
    return _Score(work, trained, "validation", "accuracy", instead="error", fewest=at_least).findings()


def prints_value(work: Work, value: float, what: str, slips: Mapping[str, float] | None = None) -> Findings:
    """To two digits or more. `slips` are the values of known mistakes, by the advice that each gets."""
    slips = slips or {}
    known = [Reading(float(slips[advice]), advice=advice, cost=0.5, sure=True) for advice in slips]
    # It has no metric: only its value is known, so a number labelled like it may be that of something else.
    wanted = Wanted(what, "", "", [Reading(float(value))], lambda: known, lambda: figures(work))
    return match(work.printed, wanted)


def scored(work: Work, model: Model, split: str | Split) -> list[Result]:
    """Its results on these rows, or what they would be. The soundest come first."""
    if isinstance(split, Split):
        if split.name == "training" or split.rows.overlap(model.rows) <= HARDLY_ANY:
            return [model.on(split.rows)]
        # It was trained on a split of its own, which is for `trains_on` to judge.
        split = split.name
    results = [result for result in model.results if not result.hidden]
    found = [result for result in results if (result.split == "training") == (split == "training")]
    if split == "training":
        return sorted(found, key=lambda result: -len(result.rows)) or [model.on(model.rows)]
    if not found and len(model.rows.counts) >= len(work.dataset.copies[: work.dataset.labelled].nonzero()[0]):
        # A model that was trained on every row has seen its test rows too.
        found = [result for result in results if len(result.rows) < len(model.rows)]
    if not any(result.at in work.places for result in found):
        others = [other.rows for other in work.results() if other.rows.overlap(model.rows) <= HARDLY_ANY]
        found += [model.on(rows) for rows in others[-1:]]
    return sorted(found, key=lambda r: (r.seen > HARDLY_ANY, r.at not in work.places, -len(r.rows)))


def leak(result: Result, cell: int) -> Wrong:
    message = f"Cell {cell} tests on rows of which {result.seen:.0%} were used to train this model."
    advice = "That makes the model look better than it is. Use only the rows that were held out."
    # Training on them is the mistake that `trains_on` charges.
    once = ("rows", result.model.rows.key) if result.split == "training" else ("overlap", result.rows.key)
    return Wrong(message, advice, cell=cell, cost=0.5, once=once)


def figures(work: Work, metric: str = "", measure: str | Measure | None = None) -> Figures:
    """The true figures of the notebook's models and cross-validations, and their `measure` too."""

    def readings() -> Iterator[Reading]:
        advice = "Score the model that this task asks for."
        for model in [*work.run.models, *work.run.networks]:
            for result in model.results:
                values = {name: result.value(name) for name in METRICS[model.task]}
                values |= {metric: _tried(result, measure)} if measure else {}
                for name, value in values.items():
                    yield Reading(value, name, result.split, advice=advice, owner=model)
        for name, score in work.run.fold_scores:
            yield Reading(score, name, text="which comes from a cross-validation", advice=advice)

    key = (metric, work.ledger.check) if measure else None
    if key not in work.run.figures:
        work.run.figures[key] = Figures(readings(), work.run.describe, work.run.setting_values)
    found: Figures = work.run.figures[key]
    return found


def _tried(result: Result, measure: str | Measure) -> float:
    """A rubric's measure need not suit every model of the notebook."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return result.value(measure)
    except ValueError, TypeError:
        return math.nan


class _Score:
    """One figure of one model. `instead` is a metric that says the same, and `fewest` rows will do."""

    def __init__(
        self,
        work: Work,
        model: Model,
        split: str | Split,
        name: str,
        measure: Measure | None = None,
        instead: str = "",
        fewest: float | None = None,
    ) -> None:
        self._work, self._model, self._name, self._instead, self._fewest = work, model, name, instead, fewest
        self._split = str(split)
        self._own_measure, self._measure = measure, measure or name
        # Other models' figures are worked out by this too, if it is not one of their usual ones.
        self._extra = None if self._measure in METRICS[model.task] else self._measure
        named = vocabulary.metrics(name) - {"score"}
        self._metric = min(named) if len(named) == 1 else ""
        self._results = scored(work, model, split)
        if name == "AUC" and not measure:
            self._results.sort(key=lambda result: result.scores is None)
        self._unvalidated = fewest is not None and not any(result.held_out for result in model.results)
        if self._unvalidated:
            self._results += [result for result in model.results if not result.hidden]
        self._usual = work.usual(f"{self._split} rows", len(self._results[0].rows) if self._results else 0)
        self._solution_recodes = work.usual("recodes", isinstance(model.fit.recoding, Formula))

    def findings(self) -> list[Finding]:
        work, model, split = self._work, self._model, self._split
        has_call = model.fit.key and not self._own_measure
        how = f"Print `{_HOW[self._name]}`" if has_call else "Compute and print it"
        wanted = Wanted(
            what=f"the model's {split} {self._name}",
            metric=self._metric,
            split=split,
            right=[reading for result in self._results for reading in self._right(result)],
            slips=self._slips,
            others=lambda: figures(work, self._metric, self._extra),
            advice=f"{how} for the {split} rows and their own labels.",
            cell=model.at.cell,
            model=model,
        )
        findings = match(work.printed, wanted, lambda number: number.at >= model.at)
        if isinstance(findings[0], Missing) and (summaries := self._summaries(wanted.others())):
            later = match(work.whole.printed, wanted, lambda number: number.at.cell in summaries)
            findings = later if isinstance(later[0], Right | Held) else findings
        if isinstance(wrong := findings[0], Wrong) and wrong.cost == 1 and self._may_be_unseen():
            message = (
                f"The model's {split} {self._name} is on rows that were not recognised, if it is printed."
            )
            cause = "A model is scored on rows that were not recognised"
            return [Held(message, cause=cause, cell=wrong.cell)]
        return findings

    def _right(self, result: Result) -> Iterator[Reading]:
        flaws, where = list(self._flaws(result)), f"on {len(result.rows):,} {self._split} rows"
        value, slack = result.value(self._measure), result.slack(self._measure)
        right = Reading(value, self._metric, self._split, slack, f"the model's {self._name} {where}", flaws)
        yield right
        if isinstance(formula := self._model.fit.recoding, Formula):
            doubt = "It is in the units of a transformed target, which the task may not ask for."
            remarks = flaws if self._solution_recodes else [*flaws, Held(doubt, cost=0.5)]
            recoded = result.against(formula.apply(result.truth), formula.apply(result.answers))
            yield replace(right, value=recoded.value(self._measure), slack=0, remarks=remarks)
        if instead := self._instead:
            note = Note(f"The task asks for the {self._name}, which is one minus the {instead}: {value:.4f}.")
            text = f"the model's {instead} {where}"
            yield replace(right, value=1 - value, metric=instead, text=text, remarks=[*flaws, note])

    def _flaws(self, result: Result) -> Iterator[Finding]:
        cell, rows, trained, split = result.at.cell, result.rows, self._model.rows, self._split
        there = len(trained) if split == "training" else self._work.dataset.labelled - len(trained)
        if split != "training" and result.seen > HARDLY_ANY:
            wrong = leak(result, cell)
            yield replace(wrong, once=NO_VALIDATION, cost=1) if self._unvalidated else wrong
        elif self._fewest is not None and len(rows) < self._fewest:
            message = f"Cell {cell} scores only {len(rows):,} of the {split} rows."
            yield Wrong(message, "Score all of them once training has ended.", cell=cell, cost=0.5)
        elif self._fewest is None and len(rows) < min(self._usual / 2, there / 2, _PLENTY):
            message = f"Cell {cell} scores only {len(rows):,} rows, which may not be all the {split} rows."
            yield Held(message, cell=cell, cost=0.5)
        for step in (self._work.run.fits[number] for number in set(rows.through) - set(trained.through)):
            refitted = split != "training" and step.rows.overlap(rows) > NEARLY_ALL
            if refitted and (kinds := learning_steps(step.fit.spec)):
                message = f"Cell {step.at.cell} fits `{kinds[0]}` again, on the {split} rows."
                advice = "They must be prepared as the training rows were. Call `transform`, and not `fit`."
                yield Wrong(message, advice, cell=step.at.cell, cost=0.5, once=("leak", step.at))
        comparable = rows.columns != () != trained.columns and rows.divisor.size == trained.divisor.size
        if comparable and not scaled_alike(rows, trained):
            yield unalike(cell, "scores rows that are not scaled like those that the model was trained on")

    def _slips(self) -> Iterator[Reading]:
        model, measure = self._model, self._measure
        for result in self._results:
            for other in set(METRICS[model.task]) - {self._name}:
                advice = "" if self._own_measure else f"The {self._name} is `{_HOW[self._name]}`."
                text = f"which is the {other}"
                yield Reading(result.value(other), other, self._split, text=text, advice=advice, cost=0.5)
            if result.is_answered and (self._own_measure or self._name in ("R²", "precision", "recall")):
                swapped = _tried(result.against(result.answers, result.truth), measure)
                text, advice = "which comes from swapping its arguments", "Pass the true values first."
                yield Reading(swapped, text=text, advice=advice, cost=0.5, sure=True)
            if result.is_answered and self._name == "AUC":
                of_votes = replace(result, scores=result.votes).value("AUC")
                text = "which comes from predicted classes"
                advice = "An AUC needs `predict_proba`, and not `predict`."
                yield Reading(of_votes, text=text, advice=advice, cost=0.5, sure=True)
            advice = "A `neg_` scorer returns the error negated."
            yield Reading(-result.value(measure), text="which has the wrong sign", advice=advice, cost=0.5)
        for result in model.results:
            if not any(result.rows.same_as(own.rows) for own in self._results):
                # Rows of another held-out split are not "the test rows" here, whatever their label says.
                unseen = result.split == "test" and self._split != "training"
                rows = f"{len(result.rows):,} other" if unseen else f"the {result.split}"
                text, advice = f"which is its figure on {rows} rows", "Check which rows go with which label."
                slip = Reading(result.value(measure), text=text, advice=advice, cost=0.5)
                yield slip if unseen else replace(slip, metric=self._metric, split=result.split)
                if self._instead and not unseen:
                    yield replace(slip, value=1 - slip.value, metric=self._instead, split=result.split)
        for loss in model.fit.loss_curve[-1:]:
            advice = "The loss is what training minimises. The error is the share of rows that are wrong."
            yield Reading(loss, "loss", text="which is the model's final loss", advice=advice)

    def _summaries(self, known: Figures) -> set[int]:
        """The cells further down that report on this model, by a figure that no other model has."""
        cells = set()
        for result in self._model.results:
            for measure in filter(None, [self._measure, self._instead]):
                for number in fitting(self._work.whole.printed, Reading(result.value(measure))):
                    sure = number.tolerance < 1e-3 or number.label.is_result
                    sure |= number.at.cell == result.at.cell
                    elsewhere = number.at >= result.at and number.at not in self._work.places
                    if sure and elsewhere and not known.behind(number, self._model):
                        cells.add(number.at.cell)
        return cells

    def _may_be_unseen(self) -> bool:
        """Whether a number that no model gives is printed, and the grader may not know the true one."""
        model, known = self._model, figures(self._work, self._metric, self._extra)
        made = (result for result in self._results if result in model.results and self._name != "AUC")
        unmeasured = any(math.isnan(result.value(self._measure)) for result in made)
        numbers = (n for n in self._work.printed.numbers if n.at >= model.at and not n.whole)
        return (model.has_unknown_rows or unmeasured) and not all(map(known.behind, numbers))
