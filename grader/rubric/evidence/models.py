"""A trained model, and how it did on the rows that the notebook showed it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np

from grader.execution.protocol import estimator_spec
from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.trace import At, Fit
from grader.rubric.attempt import Attempt
from grader.rubric.evidence import settings
from grader.rubric.evidence.labels import Split

# A data set can hold the same row twice, so two honest splits may share a few.
NEARLY_ALL, HARDLY_ANY = 0.98, 0.02
_ENOUGH_TO_SCORE = 20


@dataclass(frozen=True, eq=False)
class Result:
    """A model's answers on some rows."""

    model: "Model"
    at: At
    rows: Rows
    answers: Array

    @property
    def places(self) -> list[At]:
        return [self.at]

    @property
    def truth(self) -> Array:
        truth: Array = self.model.attempt.dataset.labels[self.rows.index]
        return truth

    @cached_property
    def accuracy(self) -> float:
        return float(np.mean(self.answers == self.truth))

    @property
    def error(self) -> float:
        return 1 - self.accuracy

    @cached_property
    def slack(self) -> float:
        """Identical rows with different labels can't be told apart, so the accuracy is only this exact."""
        dataset = self.model.attempt.dataset
        disputed = dataset.canonical[dataset.labels != dataset.labels[dataset.canonical]]
        return float(np.isin(self.rows.index, disputed).mean())

    @cached_property
    def seen(self) -> float:
        """The share of these rows that the model was trained on."""
        return self.rows.share_in(self.model.rows)

    @property
    def split(self) -> Split:
        return "training" if self.seen >= NEARLY_ALL else "test"


@dataclass(eq=False)
class Model:
    attempt: Attempt = field(repr=False)
    # Its position among the trace's fits.
    number: int
    fit: Fit = field(repr=False)
    # What the notebook had it predict.
    predictions: list[Result] = field(default_factory=list, repr=False)

    @property
    def at(self) -> At:
        return self.fit.at

    @property
    def places(self) -> list[At]:
        return [self.at]

    @property
    def kind(self) -> str:
        return str(settings.final(self.fit.spec)[2])

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.of(self.fit.spec)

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
        trace, fit, tables = self.attempt.trace, self.fit, {self.fit.rows}
        while fit.after is not None:
            fit = trace.fits[fit.after]
            tables.add(fit.rows)
        last = trace.rows[self.fit.rows]
        return (
            last
            if len(tables) == 1
            else last.at(np.unique(np.concatenate([trace.rows[i].index for i in tables])))
        )

    @cached_property
    def results(self) -> list[Result]:
        """Its predictions, as they were made and as a loop over rows or batches would add them up."""
        found = list(self.predictions)
        for at, group in groupby(self.predictions, lambda each: each.at):
            parts = list(group)
            index = np.concatenate([each.rows.index for each in parts])
            answers = np.concatenate([each.answers for each in parts])
            seen = np.isin(index, self.rows.distinct)
            for keep in (
                (seen | ~seen, seen, ~seen)
                if self.rows.share_in(self.rows.at(index)) == 1
                else (seen | ~seen,)
            ):
                if not any(np.array_equal(index[keep], each.rows.index) for each in parts):
                    found.append(Result(self, at, parts[0].rows.at(index[keep]), answers[keep]))
        return [each for each in found if len(each.rows) >= min(_ENOUGH_TO_SCORE, len(self.rows))]

    def on(self, rows: Rows) -> Result:
        """How it does on any rows, whether or not the notebook asked."""
        ours = self.rows.at(rows.index)
        for made in self.predictions:
            if np.array_equal(made.rows.divisor, ours.divisor) and ours.share_in(made.rows) == 1:
                order = np.argsort(made.rows.index)
                answers = made.answers[order[np.searchsorted(made.rows.index, rows.index, sorter=order)]]
                return Result(self, made.at, ours, answers)
        return Result(self, self.at, ours, self.attempt.recomputer.predict(self.fit, ours))


def of(attempt: Attempt) -> list[Model]:
    """One for each of the trace's fits, in the same order."""
    trace = attempt.trace
    models = [Model(attempt, number, fit) for number, fit in enumerate(trace.fits)]
    for each in trace.predictions:
        rows, model = trace.rows[each.rows], models[each.fit]
        if (known := rows.index >= 0).any() and each.values.shape == known.shape:
            recognised = rows if known.all() else rows.at(rows.index[known])
            model.predictions.append(Result(model, each.at, recognised, each.values[known]))
    return models
