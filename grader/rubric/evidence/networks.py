"""A Keras model as one statement's training left it, and how it did on the way and afterwards."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.networks import Blueprint, Setting
from grader.records.trace import At, Evaluation, Trace, Training
from grader.rubric.attempt import Attempt
from grader.rubric.evidence import layers
from grader.rubric.evidence.models import HARDLY_ANY


@dataclass(frozen=True, eq=False)
class Measure:
    """A network's answers on some rows, or the metrics that Keras worked out there."""

    network: "Network"
    at: At
    step: int
    rows: Rows
    answers: Array | None
    metrics: dict[str, float]
    # Whether Keras was given the rows' own labels.
    labelled: bool = True

    @property
    def truth(self) -> Array:
        truth: Array = self.network.attempt.dataset.labels[self.rows.index]
        return truth

    @cached_property
    def accuracy(self) -> float:
        return self.value("accuracy")

    def value(self, metric: str) -> float:
        """NaN if it was not measured."""
        if self.answers is not None and metric == "accuracy":
            return float(np.mean(self.answers == self.truth))
        return self.metrics.get(metric, np.nan)

    @cached_property
    def seen(self) -> float:
        """The share of these rows that the network was trained on."""
        return self.rows.share_in(self.network.rows)

    @cached_property
    def hidden(self) -> bool:
        return bool((self.rows.index >= self.network.attempt.dataset.labelled).mean() > 0.5)

    @property
    def held_out(self) -> bool:
        """Whether these are validation rows."""
        return self.seen <= HARDLY_ANY and not self.hidden


@dataclass(eq=False)
class Network:
    attempt: Attempt = field(repr=False)
    # All that the model has had, in this statement and before.
    trainings: list[Training] = field(repr=False)
    readings: list[tuple[int, Evaluation]] = field(default_factory=list, repr=False)

    @property
    def at(self) -> At:
        return self.trainings[-1].at

    @property
    def places(self) -> list[At]:
        return [self.at]

    @property
    def blueprint(self) -> Blueprint:
        return self.attempt.trace.designs[self.trainings[-1].design].blueprint

    @property
    def steps(self) -> int:
        return self.trainings[-1].until

    @property
    def batch_size(self) -> int:
        return max(self.trainings, key=lambda each: each.progress.steps).progress.batch_size

    @property
    def widths(self) -> tuple[Setting, ...]:
        return layers.widths(self.blueprint)

    @property
    def diverged(self) -> bool:
        return any(np.isnan(each[-1]) for each in self.curves("loss") if len(each))

    @cached_property
    def rows(self) -> Rows:
        tables = [self.attempt.trace.rows[each.rows] for each in self.trainings]
        return tables[-1].at(np.unique(np.concatenate([each.distinct for each in tables])))

    @cached_property
    def measures(self) -> list[Measure]:
        """As they were taken, and as a loop over batches would add them up."""
        found: list[Measure] = []
        loops: dict[object, list[Measure]] = defaultdict(list)
        for step, each in self.readings:
            rows = self.attempt.trace.rows[each.rows]
            if (known := rows.index >= 0).any():
                answers = None if each.answers is None else each.answers[known]
                found.append(
                    Measure(
                        self, each.at, step, rows.at(rows.index[known]), answers, each.metrics, each.labelled
                    )
                )
                loops[each.at, step, answers is None, found[-1].held_out, found[-1].hidden].append(found[-1])
        return found + [_joined(parts) for parts in loops.values() if len(parts) > 1]

    @property
    def results(self) -> list[Measure]:
        """Of the trained network."""
        return [each for each in self.measures if each.step == self.steps]

    def curves(self, metric: str) -> list[Array]:
        """Its "loss" or "accuracy" on the batches that it learnt from, by epoch and by step."""
        found = []
        for kind in ("by_epoch", "by_step"):
            tables = [getattr(each.progress, kind) for each in self.trainings]
            parts = [table[metric] for table in tables if metric in table]
            found += [np.concatenate(parts)] if parts else []
        return found


def of(attempt: Attempt) -> list[Network]:
    trace = attempt.trace
    lives: dict[str, list[Network]] = defaultdict(list)
    for training in trace.trainings:
        life = lives[trace.designs[training.design].model]
        earlier = life[-1].trainings if life else []
        if life and life[-1].at == training.at:
            life.pop()
        life.append(Network(attempt, [*earlier, training]))
    networks = sorted((each for life in lives.values() for each in life), key=lambda each: each.at)
    for reading in trace.readings:
        if life := lives.get(trace.designs[reading.design].model, []):
            for network in life:
                network.readings += [(reading.step, reading)] if reading.step <= network.steps else []
        elif source := _source(trace, reading, networks):
            source.readings.append((source.steps, reading))
    return networks


def _source(trace: Trace, reading: Evaluation, networks: list[Network]) -> Network | None:
    """A model that is never trained has another's weights: it was loaded from a file, or wraps that one."""
    own = trace.designs[reading.design].blueprint
    alike = [each for each in networks if each.at <= reading.at and each.widths == layers.widths(own)]
    return max(
        reversed(alike), key=lambda each: layers.plain(each.blueprint) == layers.plain(own), default=None
    )


def _joined(parts: list[Measure]) -> Measure:
    first, sizes = parts[0], [len(each.rows) for each in parts]
    answers = [each.answers for each in parts if each.answers is not None]
    return Measure(
        first.network,
        first.at,
        first.step,
        first.rows.at(np.concatenate([each.rows.index for each in parts])),
        np.concatenate(answers) if answers else None,
        {
            name: float(np.average([each.metrics.get(name, np.nan) for each in parts], weights=sizes))
            for name in first.metrics
        },
        all(each.labelled for each in parts),
    )
