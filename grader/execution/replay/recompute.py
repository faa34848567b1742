"""Computes results that a rubric asks for. They are kept in the trace, so a regrade computes nothing."""

import functools
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from grader.execution.protocol import estimator_spec, tables
from grader.execution.protocol.messages import AttributeJob, FitJob, Job, PredictJob, ScoreJob, SplitJob
from grader.execution.recognition import labels
from grader.execution.replay.replayer import Evicted, Fetch, Replayer
from grader.records.codec import Array, digest
from grader.records.dataset import Dataset, Rows
from grader.records.trace import Fit, Trace

# For a model that has no seed of its own.
_FIXED_STATE = estimator_spec.write(np.random.RandomState(0).get_state())


class _Failed(Exception):
    pass


class Recomputer:
    def __init__(self, replayer: Replayer, dataset: Dataset, trace: Trace) -> None:
        self._replayer, self._dataset, self._trace = replayer, dataset, trace
        # Together, these computations get one notebook's time limit.
        self._seconds = replayer.limits.notebook_seconds

    def predict(self, fit: Fit, rows: Rows) -> Array:
        """What the model says about rows that the notebook may not have shown it; NaN if it cannot."""

        def compute() -> Array:
            X, content = self._pack(rows)
            return labels.translate(
                self._table(PredictJob(model=fit.key, X=X), lambda _: content),
                fit.meanings,
                self._dataset.labels[0].size,
            )

        return self._kept(compute, len(rows), "predict", fit.key, rows)

    def learnt(self, fit: Fit, name: str, kind: str) -> Array:
        """An attribute of the model or of its step of this kind, or its "silhouette"; NaN if none."""

        def compute() -> Array:
            table = (
                msgspec.convert(fit.table, tables.Table | None) if isinstance(fit.table, list) else fit.table
            )
            X = table if name == "silhouette" else None
            if (content := self._replayer.cache.get(X.digest) if X else b"") is None:
                raise Evicted("a clustering's rows left the cache")
            learnt = self._table(AttributeJob(model=fit.key, name=name, kind=kind, X=X), lambda _: content)
            if learnt.dtype.kind not in "biuf":
                raise _Failed
            return learnt

        return self._kept(compute, 1, "learnt", fit.key, name, kind)

    def cross_validate(self, spec: Any, rows: Rows, splitter: str, folds: int) -> Array:
        """The score on each fold, as `GridSearchCV` would find it; NaN if it cannot."""

        def compute() -> Array:
            y, content = tables.pack(self._dataset.labels[rows.index])
            fold_of = self._table(SplitJob(splitter=splitter, folds=folds, y=y), lambda _: content)
            parts = [(rows.index[fold_of != fold], rows.index[fold_of == fold]) for fold in range(folds)]
            self._replayer.plan(functools.partial(self._fit_job, spec, rows.at(part)) for part, _ in parts)
            return np.array([self._score(spec, rows.at(part), rows.at(rest)) for part, rest in parts])

        return self._kept(compute, folds, "cross-validate", spec, rows, splitter, folds)

    def _kept(self, compute: Callable[[], Array], size: int, *question: object) -> Array:
        name = digest(*question)
        if name not in self._trace.replays:
            try:
                self._trace.replays[name] = compute()
            except _Failed:
                self._trace.replays[name] = np.full(size, np.nan)
        return self._trace.replays[name]

    def _score(self, spec: Any, training: Rows, validation: Rows) -> float:
        job, fetch = self._fit_job(spec, training)
        self._run(job, fetch)
        held_out, fetch = self._fit_job(spec, validation)
        assert held_out.y
        score = ScoreJob(model=self._replayer.key(job), X=held_out.X, y=held_out.y, scoring=None)
        return float(self._table(score, fetch)[0])

    def _fit_job(self, spec: Any, rows: Rows) -> tuple[FitJob, Fetch]:
        packed = [self._pack(rows), tables.pack(self._dataset.labels[rows.index])]
        rng = None if estimator_spec.is_seeded(spec) else _FIXED_STATE
        return FitJob(spec=spec, X=packed[0][0], y=packed[1][0], rng=rng), dict(packed).__getitem__

    def _pack(self, rows: Rows) -> tuple[tables.Table, tables.Content]:
        if rows.columns == ():
            raise _Failed
        if rows.columns is None:
            return tables.pack(rows.values(self._dataset))
        import pandas as pd

        return tables.pack(pd.DataFrame(rows.values(self._dataset), columns=list(rows.columns)))

    def _run(self, job: Job, fetch: Fetch) -> Any:
        if self._seconds <= 0:
            raise _Failed
        outcome = self._replayer.run(job, fetch, min(self._seconds, self._replayer.limits.cell_seconds))
        self._seconds -= outcome.seconds
        if outcome.error:
            raise _Failed
        return outcome

    def _table(self, job: Job, fetch: Fetch) -> Array:
        outcome = self._run(job, fetch)
        return np.asarray(tables.unpack(outcome.table, outcome.payload))
