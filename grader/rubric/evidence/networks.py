"""A Keras model as one statement's training left it. It is a `Model` with layers and a history."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.networks import Blueprint, Setting
from grader.records.trace import Evaluation, Fit, Training
from grader.rubric.attempt import Attempt
from grader.rubric.evidence import layers
from grader.rubric.evidence.models import Model, Result


@dataclass(eq=False)
class Network(Model):
    # All that the model has had, in this statement and before.
    trainings: list[Training] = field(default_factory=list, repr=False)

    @property
    def blueprint(self) -> Blueprint:
        return self.attempt.trace.designs[self.trainings[-1].design].blueprint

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
        life = lives[trace.designs[made.design].model]
        steps = (
            [(n, made.step) for n in life if made.step <= n.steps]
            if life
            else _source(attempt, made, networks)
        )
        for network, step in steps:
            rows = attempt.rows[made.rows]
            network.add(made.at, rows, made.answers, metrics=made.metrics, step=step, labelled=made.labelled)
    return networks


def _fit(attempt: Attempt, trainings: list[Training]) -> Fit:
    """It has no key, as it cannot be replayed."""
    last = trainings[-1]
    loss = layers.loss_name(attempt.trace.designs[last.design].blueprint)
    return Fit(
        at=last.at,
        key="",
        spec=["object", "keras", "Model", {}],
        rows=last.rows,
        meanings={} if all(training.labelled for training in trainings) else None,
        task="classification" if "entropy" in loss or "hinge" in loss else "regression",
    )


def _source(attempt: Attempt, made: Evaluation, networks: list[Network]) -> list[tuple[Network, int]]:
    """A model that is never trained has another's weights: it was loaded from a file, or wraps that one."""
    own = attempt.trace.designs[made.design].blueprint
    alike = [
        network for network in networks if network.at <= made.at and network.widths == layers.widths(own)
    ]
    alike.sort(key=lambda network: layers.plain(network.blueprint) == layers.plain(own))
    return [(network, network.steps) for network in alike[-1:]]
