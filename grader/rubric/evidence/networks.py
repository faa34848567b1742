"""A Keras model as one statement's training left it. It is a `Model` with layers and a history."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.networks import Blueprint, Component, Setting
from grader.records.trace import Evaluation, Fit, TaskKind, Training
from grader.rubric.attempt import Attempt
from grader.rubric.evidence import layers
from grader.rubric.evidence.models import Model, Result

_LOSS_METRICS = {"mean_squared_error": "MSE", "mean_absolute_error": "MAE"}


@dataclass(eq=False)
class Network(Model):
    # All that the model has had, in this statement and before.
    trainings: list[Training] = field(default_factory=list, repr=False)

    @property
    def blueprint(self) -> Blueprint:
        return self.attempt.trace.designs[self.trainings[-1].design].blueprint

    @property
    def layers(self) -> list[Component]:
        return layers.plain(self.blueprint)

    @property
    def steps(self) -> int:
        return self.trainings[-1].until

    @property
    def batch_size(self) -> int:
        return max(self.trainings, key=lambda training: training.progress.steps).progress.batch_size

    @property
    def widths(self) -> tuple[Setting, ...]:
        return layers.widths(self.blueprint)

    @property
    def diverged(self) -> bool:
        return any(np.isnan(curve[-1]) for curve in self.curves("loss") if len(curve))

    def _tables(self) -> list[int]:
        return [training.rows for training in reversed(self.trainings)]

    @cached_property
    def rows(self) -> Rows:
        rows = super().rows
        return rows.at(rows.index[rows.index >= 0])

    @cached_property
    def results(self) -> list[Result]:
        return [result for result in self.measures if result.step == self.steps]

    def curves(self, metric: str) -> list[Array]:
        """Its "loss" or "accuracy" on the batches that it learnt from, by epoch and by step."""
        found = []
        for kind in ("by_epoch", "by_step"):
            tables = [getattr(training.progress, kind) for training in self.trainings]
            if parts := [table[metric] for table in tables if metric in table]:
                found.append(np.concatenate(parts))
        return found


def of(attempt: Attempt) -> list[Network]:
    trace = attempt.trace
    lives: dict[str, list[Network]] = defaultdict(list)
    for training in trace.trainings:
        life = lives[trace.designs[training.design].model]
        trainings = [*(life[-1].trainings if life else []), training]
        if life and life[-1].at == training.at:
            life.pop()
        life.append(Network(attempt, -1, _fit(attempt, trainings), trainings=trainings))
    networks = sorted((network for life in lives.values() for network in life), key=lambda n: n.at)
    for made in trace.readings:
        own, life = trace.designs[made.design].blueprint, lives[trace.designs[made.design].model]
        # A model that is never trained has another's weights: it was loaded from a file, or wraps that one.
        alike = [other for other in networks if other.at <= made.at and other.widths == layers.widths(own)]
        alike.sort(key=lambda other: other.layers == layers.plain(own))
        for network in [stage for stage in life if made.step <= stage.steps] if life else alike[-1:]:
            _add(network, made, own, made.step if life else network.steps)
    return networks


def _fit(attempt: Attempt, trainings: list[Training]) -> Fit:
    """It has no key, as it cannot be replayed."""
    last = trainings[-1]
    blueprint = attempt.trace.designs[last.design].blueprint
    ending, loss = layers.last_activation(blueprint), layers.loss_name(blueprint.loss)
    binary = ending == "sigmoid" and np.isin(attempt.dataset.labels, (0, 1)).all()
    classifies = binary or "entropy" in loss or "hinge" in loss or layers.widths(blueprint)[-1:] != (1,)
    task: TaskKind = "classification" if classifies else "regression"
    meanings: dict[str, float] | None = {} if all(training.labelled for training in trainings) else None
    spec = ["object", "keras", "Model", {}]
    return Fit(at=last.at, key="", spec=spec, rows=last.rows, meanings=meanings, task=task)


def _add(network: Network, made: Evaluation, own: Blueprint, step: int) -> None:
    """A classifier's single output is the probability of class 1, or a score that is positive for it."""
    answers, metrics, loss = made.answers, made.metrics, layers.loss_name(network.blueprint.loss)
    if answers is not None and answers.dtype.kind == "f" and network.task == "classification":
        signed = layers.takes_logits(network.blueprint) or "hinge" in loss
        answers = (answers > (0 if signed and layers.last_activation(own) != "sigmoid" else 0.5)).astype(int)
    if loss in _LOSS_METRICS and "loss" in metrics:
        metrics = {_LOSS_METRICS[loss]: metrics["loss"]} | metrics
    rows = network.attempt.rows[made.rows]
    network.add(made.at, rows, answers, metrics=metrics, step=step, labelled=made.labelled)
