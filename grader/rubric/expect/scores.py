"""Whether a model's error, accuracy or other score is printed, and if not, which slip was made."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from grader.records.dataset import Rows
from grader.rubric.evidence import vocabulary
from grader.rubric.evidence.models import HARDLY_ANY, METRICS, Measure, Model, Result
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.work import Work
from grader.rubric.expect.training import NO_VALIDATION, scaled_alike
from grader.rubric.findings import Finding, Findings, Held, Missing, Note, Right, Wrong
from grader.rubric.matching import Figures, Reading, Wanted, fitting, match

_HOW = {
    "error": "1 - model.score(X, y)",
    "accuracy": "model.score(X, y)",
    "R²": "r2_score(y, model.predict(X))",
}
_HOW |= {"MSE": "mean_squared_error(y, model.predict(X))", "MAE": "mean_absolute_error(y, model.predict(X))"}
_HOW |= {"RMSE": "root_mean_squared_error(y, model.predict(X))"}
# An error rate on this many rows is good to about two points, whichever rows they are.
_PLENTY = 500


@dataclass(frozen=True)
class Split:
    """Rows with a name, such as "validation". Where a check is given one, no other rows will do."""

    name: str
    rows: Rows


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
    if measure is None and name != "accuracy":
        raise TypeError(f"give a function of the truth and the answers that computes the {name}")
    return _Score(work, model, split, name, measure).findings()


def prints_validation_accuracy(work: Work, trained: Model, at_least: float = 20) -> Findings:
    """Its accuracy, or its error, once it is trained, on this many labelled rows that it has not seen."""
    return _Score(work, trained, "validation", "accuracy", instead="error", fewest=at_least).findings()


def prints_value(work: Work, value: float, what: str, slips: Mapping[str, float] | None = None) -> Findings:
    """To two digits or more. `slips` are the values of known mistakes, by the advice that each gets."""
    known = [
        Reading(float(slip), advice=advice, cost=0.5, sure=True) for advice, slip in (slips or {}).items()
    ]
    # It has no metric: only its value is known, so a number labelled like it may be that of something else.
    wanted = Wanted(
        what, "", "", [Reading(float(value))], lambda: known, lambda: figures(work, None, "", None)
    )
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


def figures(work: Work, besides: Model | None, metric: str, measure: Measure | None) -> Figures:
    """The true figures of the notebook's models and cross-validations."""

    def readings() -> Iterator[tuple[Model | None, Reading]]:
        for model in [*work.run.models, *work.run.networks]:
            text, advice = (
                f"which belongs to {work.run.describe(model)}",
                "Score the model that this task asks for.",
            )
            for result in model.results:
                values = {name: result.value(name) for name in METRICS[model.task]}
                values |= {metric: _tried(result, measure)} if measure else {}
                yield from ((model, Reading(v, name, text=text, advice=advice)) for name, v in values.items())
        text, advice = "which is a mean over the folds of a search", "Score the trained model itself."
        for name, score in work.run.fold_scores:
            yield None, Reading(score, name, text=text, advice=advice)

    key = metric if measure else ""
    if key not in work.run.figures:
        work.run.figures[key] = Figures(replace(reading, owner=model) for model, reading in readings())
    found: Figures = work.run.figures[key]
    return found.besides(besides)


def _tried(result: Result, measure: Measure) -> float:
    """A rubric's measure need not suit every model of the notebook."""
    try:
        return result.value(measure)
    except (ValueError, TypeError):
        return math.nan


def _metric_in(name: str) -> str:
    named = vocabulary.metrics(name) - {"score"}
    return min(named) if len(named) == 1 else ""


@dataclass
class _Score:
    work: Work
    model: Model
    split: str | Split
    name: str
    measure: Measure | None = None
    # A metric that says the same, and the fewest rows that will do.
    instead: str = ""
    fewest: float | None = None

    def __post_init__(self) -> None:
        self.rows = self.split.name if isinstance(self.split, Split) else self.split
        self.metric = _metric_in(self.name) if self.measure else self.name
        self.results = scored(self.work, self.model, self.split)
        self.usual = self.work.usual(f"{self.rows} rows", len(self.results[0].rows) if self.results else 0)

    def findings(self) -> list[Finding]:
        work, model = self.work, self.model
        right = [reading for result in self.results for reading in self._right(result)]
        how = f"Print `{_HOW[self.name]}`" if not self.measure and model.fit.key else "Compute and print it"
        wanted = Wanted(
            what=f"the model's {self.rows} {self.name}",
            metric=self.metric,
            split=self.rows,
            right=right,
            slips=self._slips,
            others=lambda: figures(work, model, self.metric, self.measure),
            advice=f"{how} for the {self.rows} rows and their own labels.",
            cell=model.at.cell,
        )
        findings = match(work.printed, wanted, lambda number: number.at >= model.at)
        if isinstance(findings[0], Missing) and (summaries := self._summaries(wanted)):
            later = match(work.whole.printed, wanted, lambda number: number.at.cell in summaries)
            findings = later if isinstance(later[0], Right | Held) else findings
        wrong, why = findings[0], self._unknown()
        prints_any = any(not number.whole for number in work.printed.numbers if number.at >= model.at)
        if isinstance(wrong, Wrong) and not wrong.once and why and prints_any:
            return [Held(why, cell=wrong.cell, found=wrong.found, cost=wrong.cost)]
        return findings

    def _right(self, result: Result) -> Iterator[Reading]:
        remarks, where = list(self._flaws(result)), f"on {len(result.rows):,} {self.rows} rows"
        measure = self.measure or self.name
        value, slack = result.value(measure), result.slack(measure)
        yield Reading(value, self.metric, self.rows, slack, f"the model's {self.name} {where}", remarks)
        if self.instead:
            note = Note(
                f"The task asks for the {self.name}, which is one minus the {self.instead}: {value:.4f}."
            )
            text = f"the model's {self.instead} {where}"
            yield Reading(1 - value, self.instead, self.rows, slack, text, [*remarks, note])

    def _flaws(self, result: Result) -> Iterator[Finding]:
        cell, count = result.at.cell, len(result.rows)
        divisors = (result.rows.divisor, self.model.rows.divisor)
        if self.rows != "training" and result.seen > HARDLY_ANY:
            yield replace(leak(result, cell), once=NO_VALIDATION) if self._unvalidated else leak(result, cell)
        elif self.fewest is not None and count < self.fewest:
            message = f"Cell {cell} scores only {count:,} of the {self.rows} rows."
            yield Wrong(message, "Score all of them once training has ended.", cell=cell, cost=0.5)
        elif self.fewest is None and count < min(self.usual / 2, _PLENTY, self._available / 2):
            yield Held(
                f"Cell {cell} scores only {count:,} rows, which may not be all the {self.rows} rows.",
                cell=cell,
                cost=0.5,
            )
        comparable = (
            result.rows.columns != () != self.model.rows.columns and divisors[0].size == divisors[1].size
        )
        if comparable and not scaled_alike(result.rows, self.model.rows):
            message = f"Cell {cell} scores rows that are not scaled like those that the model was trained on."
            yield Wrong(
                message, "Prepare every row in the same way.", cell=cell, cost=0.5, once="scaled unalike"
            )

    @property
    def _available(self) -> int:
        trained = len(self.model.rows)
        return trained if self.rows == "training" else self.work.dataset.labelled - trained

    @property
    def _unvalidated(self) -> bool:
        return self.fewest is not None and not any(result.held_out for result in self.model.results)

    def _slips(self) -> Iterator[Reading]:
        measure, model = self.measure or self.name, self.model
        for result in self.results:
            for other in METRICS[model.task]:
                advice = "" if self.measure else f"The {self.name} is `{_HOW[self.name]}`."
                if other != self.name:
                    yield Reading(
                        result.value(other),
                        other,
                        self.rows,
                        text=f"which is the {other}",
                        advice=advice,
                        cost=0.5,
                    )
            if result.answers is not None and (self.measure or self.name == "R²"):
                swapped = replace(
                    result, rows=result.rows.at(result.rows.index, result.answers), answers=result.truth
                )
                text, advice = "which comes from swapping its arguments", "Pass the true values first."
                value = _tried(swapped, self.measure) if self.measure else swapped.value(self.name)
                yield Reading(value, text=text, advice=advice, cost=0.5, sure=True)
            advice = "A `neg_` scorer returns the error negated."
            yield Reading(-result.value(measure), text="which has the wrong sign", advice=advice, cost=0.5)
        for result in (r for r in model.results if not any(r.rows.same_as(own.rows) for own in self.results)):
            named = isinstance(self.split, Split) and result.split == "test" and self.rows != "training"
            rows = f"{len(result.rows):,} other" if named else f"the {result.split}"
            text, advice = f"which is its figure on {rows} rows", "Check which rows go with which label."
            once = NO_VALIDATION if self._unvalidated else None
            for name in filter(None, [measure, self.instead]):
                metric = self.metric if name is measure else self.instead
                split = "" if named else result.split
                yield Reading(
                    result.value(name),
                    "" if named else metric,
                    split,
                    text=text,
                    advice=advice,
                    cost=0.5,
                    once=once,
                )
        for loss in model.fit.loss_curve[-1:]:
            advice = "The loss is what training minimises. The error is the share of rows that are wrong."
            yield Reading(loss, "loss", text="which is the model's final loss", advice=advice)

    def _summaries(self, wanted: Wanted) -> set[int]:
        """The cells further down that report on this model, by a figure that no other model has."""

        def is_own(number: Number, result: Result) -> bool:
            sure = number.tolerance < 1e-3 or number.at.cell == result.at.cell or number.label.metrics
            return bool(sure) and number.at >= result.at and not wanted.others().behind(number)

        return {
            number.at.cell
            for result in self.model.results
            for metric in filter(None, [self.measure or self.name, self.instead])
            for number in fitting(self.work.whole.printed, Reading(result.value(metric)))
            if number.at not in self.work.places and is_own(number, result)
        }

    def _unknown(self) -> str:
        """Why the grader may not know the figure that the student printed."""
        if self.model.has_unknown_rows:
            return "The model predicts rows that were not recognised, so that was not recomputed."
        values = [result.value(self.measure or self.name) for result in self.results]
        if values and all(map(math.isnan, values)) and any(r in self.model.results for r in self.results):
            return f"The model's {self.rows} {self.name} could not be recomputed."
        return ""
