"""A trained model of any library, and how it did on the rows that the notebook showed it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from grader.execution.protocol import estimator_settings, estimator_spec
from grader.execution.protocol.estimator_settings import Settings
from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.trace import At, Fit, TaskKind
from grader.rubric.attempt import Attempt

# Rows are recognised by their content, to within rounding, so a few may be taken for others.
NEARLY_ALL, HARDLY_ANY = 0.98, 0.02
# Fewer rows than this are examples, and not a score, unless the data set is tiny.
_ENOUGH_TO_SCORE = 20

# A function of the true labels and a model's answers.
Measure = Callable[[Array, Array], float]
MEASURES: dict[str, Measure] = {
    "accuracy": lambda truth, answers: np.mean(answers == truth),
    "error": lambda truth, answers: np.mean(answers != truth),
    "MSE": lambda truth, answers: np.mean((truth - answers) ** 2),
    "RMSE": lambda truth, answers: np.mean((truth - answers) ** 2) ** 0.5,
    "MAE": lambda truth, answers: np.mean(np.abs(truth - answers)),
    "R²": lambda truth, answers: 1 - np.mean((truth - answers) ** 2) / (np.var(truth) or math.nan),
}
METRICS: dict[TaskKind, tuple[str, ...]] = {
    "classification": ("accuracy", "error"),
    "regression": ("R²", "MSE", "RMSE", "MAE"),
}


@dataclass(frozen=True, eq=False)
class Result:
    """A model's answers on some rows, or the metrics that its library worked out there."""

    model: "Model"
    at: At
    rows: Rows
    # An array, or None if there are only metrics.
    answers: Any
    metrics: dict[str, float] = field(default_factory=dict)
    # How many steps a network had taken, and whether its metrics are against the rows' own labels.
    step: int = 0
    labelled: bool = True

    @property
    def places(self) -> list[At]:
        return [self.at]

    @property
    def truth(self) -> Array:
        return self._truths[0]

    def value(self, metric: str | Measure) -> float:
        """NaN if it was not measured."""
        if isinstance(metric, str) and (self.answers is None or metric not in MEASURES):
            return 1 - self.value("accuracy") if metric == "error" else self.metrics.get(metric, math.nan)
        return self._measured(metric, self.truth)

    def slack(self, metric: str | Measure) -> float:
        """How far off `value` may be, if these could be any of several equal rows with unequal labels."""
        ends = [abs(self._measured(metric, truth) - self.value(metric)) for truth in self._truths[1:]]
        return max((end for end in ends if math.isfinite(end)), default=0)

    @property
    def unsettled(self) -> float:
        """The share of rows whose label is in doubt."""
        return float(np.mean(self._truths[1] != self._truths[2])) if self._truths[1:] else 0

    @cached_property
    def accuracy(self) -> float:
        return self.value("accuracy")

    @property
    def error(self) -> float:
        return 1 - self.accuracy

    @property
    def score(self) -> float:
        """What its model's own `score` gives."""
        return self.value(METRICS[self.model.task][0])

    @cached_property
    def seen(self) -> float:
        """The share of these rows that the model was trained on."""
        return self.rows.overlap(self.model.rows)

    @property
    def split(self) -> Literal["training", "test"]:
        return "training" if self.seen >= NEARLY_ALL else "test"

    @cached_property
    def hidden(self) -> bool:
        """Whether these are the rows whose labels only the grader has."""
        return bool((self.rows.index >= self.model.attempt.dataset.labelled).mean() > 0.5)

    @property
    def held_out(self) -> bool:
        return self.seen <= HARDLY_ANY and not self.hidden

    def _measured(self, metric: str | Measure, truth: Array) -> float:
        if self.answers is None or np.isnan(self.answers).all():
            return math.nan
        if callable(metric):
            return float(metric(truth, self.answers))
        return float(MEASURES[metric](truth.astype(float), self.answers))

    @cached_property
    def _truths(self) -> list[Array]:
        """The true labels. If some are in doubt, also those that suit the answers best, and worst.

        Equal rows get equal answers, so it is enough to know how many of them have each label.
        """
        dataset, index, fit = self.model.attempt.dataset, self.rows.index, self.model.fit
        if self.rows.labels is not None:
            return [self.rows.labels]
        truths = [dataset.labels[index] for _ in range(3)]
        trained = self.model.attempt.rows[fit.rows]
        for row in (
            dataset.disputed.keys() & set(self.rows.distinct.tolist()) if self.answers is not None else ()
        ):
            places, every = np.flatnonzero(index == row), Counter(dataset.disputed[row])
            learnt = Counter(() if fit.targets is None else fit.targets[trained.index == row].tolist())
            likely = learnt if self.rows.same_as(trained) else every - learnt
            pool = sorted((likely if likely.total() >= len(places) else every).elements())
            pool.sort(key=lambda label: abs(label - self.answers[places[0]]))
            for truth, labels in zip(truths, (pool, pool, pool[::-1]), strict=True):
                truth[places] = np.resize(labels, len(places))
                truth[places] = np.sort(truth[places])
        return truths[:1] if np.array_equal(truths[1], truths[2]) else truths


@dataclass(eq=False)
class Model:
    attempt: Attempt = field(repr=False)
    # Its position among the trace's fits.
    number: int
    fit: Fit = field(repr=False)
    # What the notebook had it predict.
    predictions: list[Result] = field(default_factory=list, repr=False)
    # Whether it also predicted about as many rows as a split has, which were not recognised.
    has_unknown_rows: bool = False

    @property
    def at(self) -> At:
        return self.fit.at

    @property
    def places(self) -> list[At]:
        return [self.at]

    @property
    def kind(self) -> str:
        return str(estimator_settings.final(self.fit.spec)[2])

    @property
    def task(self) -> TaskKind:
        return self.fit.task

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.fit.spec)

    @property
    def models(self) -> list["Model"]:
        return [self]

    @property
    def varied(self) -> set[str]:
        return set()

    @property
    def preprocesses(self) -> bool:
        return len(estimator_spec.stages(self.fit.spec)) > 1

    @cached_property
    def rows(self) -> Rows:
        """All that it was trained on, in one call or in several."""
        tables = [self.attempt.rows[number] for number in dict.fromkeys(self._tables())]
        if len(tables) == 1:
            return tables[0]
        joined = tables[0].at(np.concatenate([table.index for table in tables]))
        return joined.at(np.repeat(joined.distinct, joined.counts))

    def is_same(self, other: "Model | None") -> bool:
        """Whether it is that model, or the same training done again."""
        return other is self or bool(other and self.fit.key and other.fit.key == self.fit.key)

    def _tables(self) -> list[int]:
        fits = [self.fit]
        while fits[-1].after is not None:
            fits.append(self.attempt.trace.fits[fits[-1].after])
        return [fit.rows for fit in fits]

    @cached_property
    def measures(self) -> list[Result]:
        """Its predictions, as they were made and as a loop over rows or batches would add them up."""
        found = list(self.predictions)
        loops: dict[object, list[Result]] = defaultdict(list)
        for result in self.predictions:
            loop = result.at, result.step, result.answers is None
            loops[loop].append(result)
            loops[loop, result.split, result.hidden].append(result)
        distinct = {tuple(map(id, parts)): parts for parts in loops.values() if len(parts) > 1}
        found += map(_joined, distinct.values())
        return found + [part for result in self.predictions for part in self._divided(result)]

    def _divided(self, result: Result) -> list[Result]:
        """A notebook may predict all its rows at once, and then pick out the training and the test rows."""
        if (
            result.answers is None
            or len(result.rows) <= len(self.rows)
            or self.rows.share_in(result.rows) < 1
        ):
            return []
        left = Counter(self.rows.index.tolist())
        seen = np.zeros(len(result.rows), bool)
        for position, row in enumerate(result.rows.index.tolist()):
            seen[position], left[row] = left[row] > 0, left[row] - 1
        rows, answers = result.rows, result.answers
        return [
            Result(self, result.at, rows.at(rows.index[k]), answers[k], step=result.step)
            for k in (seen, ~seen)
        ]

    @cached_property
    def results(self) -> list[Result]:
        """Those of its measures that are scores of the finished model."""
        fewest = min(_ENOUGH_TO_SCORE, len(self.rows), self.attempt.dataset.labelled // 10)
        return [result for result in self.measures if len(result.rows) >= fewest]

    def on(self, rows: Rows) -> Result:
        """How it does on any rows, whether or not the notebook asked."""
        ours = self.rows.at(rows.index, rows.labels)
        for made in (result for result in self.results + self.predictions if result.answers is not None):
            alike = np.array_equal(made.rows.divisor, ours.divisor) or made.rows.columns == ()
            if alike and np.isin(ours.distinct, made.rows.distinct).all():
                order = np.argsort(made.rows.index)
                answers = made.answers[order[np.searchsorted(made.rows.index, rows.index, sorter=order)]]
                return Result(self, made.at, ours, answers)
        if not self.fit.key:
            return Result(self, self.at, ours, np.full(len(ours), math.nan))
        return Result(
            self, self.at, ours, self.attempt.recomputer.predict(self.fit, self.rows.at(rows.index))
        )

    def add(self, at: At, rows: Rows, answers: Array | None, **more: Any) -> None:
        """Keeps a prediction, less any rows that are not the lab's."""
        known = rows.index >= 0
        self.has_unknown_rows |= 1 < (~known).sum() <= len(self.attempt.dataset.labels)
        if known.any() and (answers is None or answers.shape == known.shape):
            kept = None if answers is None else answers[known]
            self.predictions.append(
                Result(self, at, rows if known.all() else rows.at(rows.index[known]), kept, **more)
            )


def _joined(parts: list[Result]) -> Result:
    first, sizes = parts[0], [len(part.rows) for part in parts]
    metrics = {
        name: float(np.average([part.metrics.get(name, math.nan) for part in parts], weights=sizes))
        for name in first.metrics
    }
    rows = first.rows.at(np.concatenate([part.rows.index for part in parts]))
    answers = None if first.answers is None else np.concatenate([part.answers for part in parts])
    return Result(
        first.model, first.at, rows, answers, metrics, first.step, all(part.labelled for part in parts)
    )


def of(attempt: Attempt) -> list[Model]:
    """One for each of the trace's fits, in the same order."""
    models = [Model(attempt, number, fit) for number, fit in enumerate(attempt.trace.fits)]
    for prediction in attempt.trace.predictions:
        models[prediction.fit].add(prediction.at, attempt.rows[prediction.rows], prediction.values)
    return models
