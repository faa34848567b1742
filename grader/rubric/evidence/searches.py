"""A comparison of a setting's values: its candidates, their scores and the winners."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from grader.execution.protocol import estimator_settings
from grader.execution.protocol.estimator_settings import Settings
from grader.records.dataset import Rows
from grader.records.trace import At, TaskKind
from grader.rubric.evidence import vocabulary
from grader.rubric.evidence.models import Model

if TYPE_CHECKING:
    from grader.rubric.evidence.work import Work

Method = Literal["cross-validation", "held-out accuracy", "training accuracy", "training loss"]


def forms(score: float, scoring: str, task: TaskKind) -> list[tuple[str, float]]:
    """The metrics that a search's score may be reported as, each with its value."""
    if scoring.startswith("neg_"):
        metric = min(vocabulary.metrics(scoring), default="")
        roots = [("RMSE", abs(score) ** 0.5)] if metric == "MSE" else []
        return [(metric, score), (metric, -score), *roots]
    if scoring == "accuracy" or (scoring == "default" and task == "classification"):
        return [("accuracy", score), ("error", 1 - score)]
    return [("R²" if scoring == "default" else min(vocabulary.metrics(scoring), default=""), score)]


@dataclass(frozen=True, eq=False)
class Trial:
    """One candidate: its score on each fold, and the rows that each fold trained and was scored on."""

    at: At
    spec: Any
    scores: list[float]
    training: list[Rows]
    validation: list[Rows]
    models: list[Model]
    scoring: str = "default"

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.spec)

    @property
    def score(self) -> float:
        return fmean(self.scores)


class Best(list[Trial]):
    """The trials that tie for first place. It also reads as the first of them, as in `best.score`."""

    def __getattr__(self, name: str) -> Any:
        if not self:
            raise AttributeError(f"no trial has a score, so the best has no {name!r}")
        return getattr(self[0], name)


@dataclass(frozen=True, eq=False)
class Search:
    work: Work = field(repr=False)
    over: str
    method: Method
    trials: list[Trial]
    # The winner, if the search trained it again on all its rows.
    refit: Model | None = None
    # Of a halving search, those that reached its last round.
    finalists: list[Trial] = field(default_factory=list)

    @property
    def at(self) -> At:
        return self.trials[0].at

    @property
    def places(self) -> set[At]:
        return {trial.at for trial in self.trials}

    @property
    def spec(self) -> Any:
        return self.trials[0].spec

    @property
    def kind(self) -> str:
        return str(estimator_settings.final(self.spec)[2])

    @property
    def models(self) -> list[Model]:
        return [model for trial in self.trials for model in trial.models]

    @property
    def settings(self) -> Settings:
        return self.trials[0].settings

    @cached_property
    def varied(self) -> set[str]:
        return {name for name in self.settings if len(self.values_of(name)) > 1} | {self.over} - {""}

    def values_of(self, name: str) -> list[Any]:
        return list(dict.fromkeys(trial.settings.get(name) for trial in self.trials))

    @property
    def values(self) -> list[Any]:
        return self.values_of(self.over)

    @cached_property
    def rows(self) -> Rows:
        """All the rows that a cross-validation divided, or else those trained on."""
        first = self.trials[0]
        if self.method != "cross-validation":
            return first.training[0]
        if self.finalists and self.refit:
            return self.refit.rows
        # In fold order, these are the rows as an unshuffled split found them.
        index = np.concatenate([rows.index for rows in first.validation])
        # Some rows may never be held out. Equal ones count one by one.
        rest = Counter(first.training[0].index.tolist()) - Counter(index[len(first.validation[0]) :].tolist())
        return first.training[0].at(np.array([*index, *rest.elements()]))

    @property
    def folds(self) -> int:
        return len(self.trials[0].scores)

    @property
    def stratified(self) -> bool:
        """Whether every fold holds the same share of each class, which chance all but never gives."""
        classes = np.unique(self.work.dataset.labels, return_inverse=True)[1]
        folds = self.trials[0].validation
        counts = [np.bincount(classes[rows.index], minlength=classes.max() + 1) for rows in folds]
        return bool(np.ptp(counts, axis=0).max() <= 1 < np.max(counts))

    @cached_property
    def best(self) -> Best:
        """The winner, and any that tie with it."""
        finalists = self.finalists or self.trials
        scores = [trial.score for trial in finalists if not math.isnan(trial.score)]
        top = (min if self.method == "training loss" else max)(scores, default=math.nan)
        return Best(trial for trial in finalists if math.isclose(trial.score, top, abs_tol=1e-9))

    @property
    def winners(self) -> list[Any]:
        return list(dict.fromkeys(trial.settings[self.over] for trial in self.best))


@dataclass(frozen=True, eq=False)
class Sweep:
    """Models trained on the same rows that differ in one setting."""

    over: str
    models: list[Model]

    @property
    def at(self) -> At:
        return self.models[0].at

    @property
    def places(self) -> set[At]:
        return {model.at for model in self.models}

    @property
    def rows(self) -> Rows:
        return self.models[0].rows

    @property
    def settings(self) -> Settings:
        return self.models[0].settings

    @property
    def varied(self) -> set[str]:
        return {self.over}

    @property
    def values(self) -> list[Any]:
        return [model.settings[self.over] for model in self.models]
