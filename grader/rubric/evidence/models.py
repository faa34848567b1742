"""A trained model of any library, and how it did on the rows that the notebook showed it."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from grader.execution.protocol import estimator_settings, estimator_spec
from grader.execution.protocol.estimator_settings import Settings
from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.recoding import Formula, Merged
from grader.records.trace import At, Fit, TaskKind
from grader.rubric.attempt import Attempt

# Rows are recognised by their content, to within rounding, so a few may be taken for others.
NEARLY_ALL, HARDLY_ANY = 0.98, 0.02
# Fewer rows than this are examples, and not a score, unless the data set is tiny.
_ENOUGH_TO_SCORE = 20

# A function of the true labels and a model's answers.
Measure = Callable[[Array, Array], float]


def _explained(truth: Array, answers: Array) -> Array:
    """R², for each target."""
    spread = np.where(np.ptp(truth, axis=0), np.var(truth, axis=0), math.nan)
    share: Array = 1 - np.mean((truth - answers) ** 2, axis=0) / spread
    return share


def _of_classes(function: str, truth: Array, answers: Array) -> float:
    """That of the second class, or the plain mean over more than two."""
    from sklearn import metrics

    classes = np.unique([truth, answers])
    how = {"pos_label": classes[-1]} if len(classes) == 2 else {"average": "macro"}
    return float(getattr(metrics, function)(truth, answers, zero_division=0, **how))


def _area(truth: Array, scores: Array) -> float:
    """Under the ROC curve of the second class, or its mean over more than two."""
    from sklearn.metrics import roc_auc_score

    classes = np.unique(truth)
    if len(classes) != scores.shape[1]:
        return math.nan
    areas = [roc_auc_score(truth == label, column) for label, column in zip(classes, scores.T, strict=True)]
    return float(areas[1] if len(classes) == 2 else np.mean(areas))


MEASURES: dict[str, Measure] = {
    "accuracy": lambda truth, answers: np.mean((answers == truth).reshape(len(truth), -1).all(axis=1)),
    "error": lambda truth, answers: 1 - MEASURES["accuracy"](truth, answers),
    "MSE": lambda truth, answers: np.mean((truth - answers) ** 2),
    "RMSE": lambda truth, answers: np.mean(np.mean((truth - answers) ** 2, axis=0) ** 0.5),
    "MAE": lambda truth, answers: np.mean(np.abs(truth - answers)),
    "R²": lambda truth, answers: float(np.mean(_explained(truth, answers))),
    "precision": partial(_of_classes, "precision_score"),
    "recall": partial(_of_classes, "recall_score"),
    "F1": partial(_of_classes, "f1_score"),
}
METRICS: dict[TaskKind, tuple[str, ...]] = {
    "classification": ("accuracy", "error"),
    "regression": ("R²", "MSE", "RMSE", "MAE"),
    "clustering": (),
    "transformation": (),
}


@dataclass(frozen=True, eq=False)
class Result:
    """A model's answers on some rows, or the metrics that its library worked out there."""

    model: Model
    at: At
    rows: Rows
    # An array, or None if there are only metrics.
    answers: Any
    metrics: dict[str, float] = field(default_factory=dict)
    # How many steps a network had taken, and whether its metrics are against the rows' own labels.
    step: int = 0
    labelled: bool = True
    # Probabilities or decisions, with a column for each class, if the notebook asked for those.
    scores: Array | None = None

    @property
    def places(self) -> list[At]:
        return [self.at]

    @property
    def truth(self) -> Array:
        return self._truths[0]

    @property
    def is_answered(self) -> bool:
        return self.answers is not None and not np.isnan(self.answers).any()

    @property
    def votes(self) -> Array:
        """Its answers in the form of `scores`."""
        return np.asarray(self.answers[:, None] == np.unique(self.truth), float)

    def against(self, truth: Array, answers: Array) -> Result:
        return dataclasses.replace(self, rows=self.rows.at(self.rows.index, truth), answers=answers)

    def only(self, positions: Array) -> Result:
        """On some of its rows."""
        parts = self.answers, self.scores, self.rows.labels
        answers, scores, labels = (None if part is None else part[positions] for part in parts)
        rows = self.rows.at(self.rows.index[positions], labels)
        return dataclasses.replace(self, rows=rows, answers=answers, scores=scores)

    def value(self, metric: str | Measure) -> float:
        """NaN if it was not measured."""
        if metric == "error":
            return 1 - self.value("accuracy")
        value = self._measured(metric, self.truth)
        return self.metrics.get(metric, value) if math.isnan(value) and isinstance(metric, str) else value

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
        return self.value("R²" if self.model.task == "regression" else "accuracy")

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
        if metric == "AUC":
            return math.nan if self.scores is None else _area(truth, self.scores)
        if callable(metric):
            return float(metric(truth, self.answers))
        return float(MEASURES[metric](truth.astype(float), self.answers)) if metric in MEASURES else math.nan

    @cached_property
    def _truths(self) -> list[Array]:
        """The true labels. If some are in doubt, also those that suit the answers best, and worst.

        Equal rows get equal answers, so it is enough to know how many of them have each label.
        """
        dataset, index, fit = self.model.attempt.dataset, self.rows.index, self.model.fit
        if isinstance(fit.recoding, Merged):
            labels = dataset.labels[index] if self.rows.labels is None else self.rows.labels
            low, high = (fit.recoding.apply(labels, side) for side in (0, 1))
            best = np.where(low == self.answers, low, high)
            return [low] if np.array_equal(low, high) else [low, best, low + high - best]
        if self.rows.labels is not None:
            return [self.rows.labels]
        truths = [dataset.labels[index] for _ in range(3)]
        trained = self.model.attempt.rows[fit.rows]
        disputed = dataset.disputed.keys() & set(self.rows.distinct.tolist())
        for row in () if self.answers is None else disputed:
            places, every = np.flatnonzero(index == row), Counter(dataset.disputed[row])
            learnt = Counter(() if fit.targets is None else fit.targets[trained.index == row].tolist())
            likely = learnt if self.rows.same_as(trained) else every - learnt
            pool = sorted((likely if likely.total() >= len(places) else every).elements())
            pool.sort(key=lambda label: abs(label - self.answers[places[0]]))
            for truth, order in zip(truths, (pool, pool, pool[::-1]), strict=True):
                truth[places] = np.sort(np.resize(order, len(places)))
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
    # Of a step of a pipeline, the specs of those before it.
    earlier_steps: list[Any] = field(default_factory=list, repr=False)

    @property
    def at(self) -> At:
        return self.fit.at

    @property
    def places(self) -> list[At]:
        return [self.at]

    @property
    def spec(self) -> Any:
        return self.fit.spec

    @property
    def kind(self) -> str:
        return str(estimator_settings.final(self.spec)[2])

    @property
    def task(self) -> TaskKind:
        return self.fit.task

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.spec)

    @property
    def models(self) -> list[Model]:
        return [self]

    @property
    def varied(self) -> set[str]:
        return set()

    @cached_property
    def rows(self) -> Rows:
        """All that it was trained on, in one call or in several."""
        tables = [self.attempt.rows[number] for number in dict.fromkeys(self._tables())]
        if len(tables) == 1:
            return tables[0]
        joined = tables[0].at(np.concatenate([table.index for table in tables]))
        return joined.at(np.repeat(joined.distinct, joined.counts))

    def learnt(self, name: str) -> Array:
        """An attribute of the fitted estimator, such as "coef_", or "silhouette". NaN if it has none."""
        recomputer = self.attempt.recomputer
        return recomputer.learnt(self.fit, name, self.kind) if self.fit.key else np.full(1, math.nan)

    @cached_property
    def parts(self) -> list[Model]:
        """The transformers inside it, each as a model of its own."""
        steps = estimator_spec.stages(self.spec)[:-1]
        fits = [replace(self.fit, spec=step, task="transformation", recoding=None) for step in steps]
        return [Model(self.attempt, self.number, fit, earlier_steps=steps[:n]) for n, fit in enumerate(fits)]

    @property
    def steps_before(self) -> list[Any]:
        """The specs of the transformers that its rows had been through before it got them."""
        return [*(self.attempt.trace.fits[number].spec for number in self.rows.through), *self.earlier_steps]

    def is_same(self, other: Model | None) -> bool:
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
            loop = result.at, result.step, result.answers is None, result.scores is None
            loops[loop].append(result)
            loops[loop, result.split, result.hidden].append(result)
        distinct = {tuple(map(id, parts)): parts for parts in loops.values() if len(parts) > 1}
        found += map(_joined, distinct.values())
        return found + [part for result in self.predictions for part in self._divided(result)]

    def _divided(self, result: Result) -> list[Result]:
        """A notebook may predict all its rows at once, and then pick out the training and the test rows."""
        has_more = len(result.rows) > len(self.rows) and self.rows.share_in(result.rows) == 1
        if result.answers is None or not has_more:
            return []
        left = Counter(self.rows.index.tolist())
        seen = np.zeros(len(result.rows), bool)
        for position, row in enumerate(result.rows.index.tolist()):
            seen[position], left[row] = left[row] > 0, left[row] - 1
        return [result.only(seen), result.only(~seen)]

    @cached_property
    def results(self) -> list[Result]:
        """Those of its measures that are scores of the finished model."""
        fewest = min(_ENOUGH_TO_SCORE, len(self.rows), self.attempt.dataset.labelled // 10)
        return [result for result in self.measures if len(result.rows) >= fewest]

    def on(self, rows: Rows) -> Result:
        """How it does on any rows, whether or not the notebook asked."""
        ours = self.rows.at(rows.index, rows.labels)
        made = [result for result in self.results + self.predictions if result.answers is not None]
        for result in sorted(made, key=lambda result: result.scores is None):
            alike = np.array_equal(result.rows.divisor, ours.divisor) or result.rows.columns == ()
            if alike and np.isin(ours.distinct, result.rows.distinct).all():
                order = np.argsort(result.rows.index)
                picked = result.only(order[np.searchsorted(result.rows.index, rows.index, sorter=order)])
                return dataclasses.replace(picked, rows=picked.rows.at(rows.index, rows.labels))
        if not self.fit.key:
            return Result(self, self.at, ours, np.full(len(ours), math.nan))
        answers = self.attempt.recomputer.predict(self.fit, self.rows.at(rows.index))
        return Result(self, self.at, ours, self._as_labels(answers))

    def add(self, at: At, rows: Rows, answers: Array | None, **more: Any) -> None:
        """Keeps a prediction, less any rows that are not the lab's."""
        known = rows.index >= 0
        self.has_unknown_rows |= 1 < int((~known).sum()) <= len(self.attempt.dataset.labels)
        if known.any() and (answers is None or answers.shape[:1] == known.shape):
            result = Result(self, at, rows, None if answers is None else self._as_labels(answers), **more)
            self.predictions.append(result if known.all() else result.only(known))

    def _as_labels(self, answers: Array) -> Array:
        return self.fit.recoding.undo(answers) if isinstance(self.fit.recoding, Formula) else answers


def _joined(parts: list[Result]) -> Result:
    first, sizes = parts[0], [len(part.rows) for part in parts]
    metrics = {
        name: float(np.average([part.metrics.get(name, math.nan) for part in parts], weights=sizes))
        for name in first.metrics
    }
    rows = first.rows.at(np.concatenate([part.rows.index for part in parts]))
    answers = None if first.answers is None else np.concatenate([part.answers for part in parts])
    labelled = all(part.labelled for part in parts)
    return Result(first.model, first.at, rows, answers, metrics, first.step, labelled)
