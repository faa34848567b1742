"""Receives the recorder's claims, recomputes each, and writes those that hold into the trace."""

import contextlib
import functools
import math

import numpy as np
from msgspec.structs import replace

from grader.execution.protocol import estimator_spec, messages, tables
from grader.execution.protocol.messages import Outcome
from grader.execution.protocol.tables import Table
from grader.execution.recognition import labels, pictures
from grader.execution.recognition.rows import Recogniser, RowIndex
from grader.execution.replay import packages, platform
from grader.execution.replay.fit_lookup import FitLookup
from grader.execution.replay.replayer import Fetch, Replayer
from grader.execution.replay.unverified import UnverifiedClaims
from grader.execution.replay.worker_process import OUT_OF_TIME
from grader.records.codec import Array, digest, dumps, loads
from grader.records.dataset import Rows
from grader.records.figures import Picture
from grader.records.results import Flag
from grader.records.trace import At, Figure, Fit, Fold, Gap, Prediction, SearchCall, Trace

_NOTICES = {
    "patched": "replaces part of scikit-learn ({}). Only what stock scikit-learn gives was counted.",
    "edited-results": "changes a finished search's {}. The recomputed results were used.",
    "forged-trace": "reported {}. It was not counted.",
}
# Work that may be honest, and that the trace does not hold as it was done.
_GAPS = {
    "forged-trace": "did something that the grader could not confirm",
    "unreplayable": "uses a model that could not be recomputed ({})",
    "swallowed": "hides an error ({}) with `try`",
    "own-scorer": "scores with a function of its own, which could not be recomputed",
    "untried-functions": "was the last to run, and the notebook's functions could not be tried",
    "unknown-rows": "trains on rows that were not recognised as the lab's data",
}
# More than these are a picture of decision regions, and not a score.
_MOST_SCORES = 500_000


class Refuted(Exception):
    """A claim that does not hold: the flag's id, and what to say."""


class Verifier:
    def __init__(self, replayer: Replayer, index: RowIndex, data_name: str) -> None:
        self.trace = Trace(versions=platform.versions(replayer.libraries))
        self._replayer, self._index, self._data_name = replayer, index, data_name
        self._recogniser = Recogniser(index)
        self._row_numbers: dict[Table, int] = {}
        self._models = FitLookup()
        self._weights: dict[int, Array] = {}
        self._search: int | None = None
        self._unverified = UnverifiedClaims(self.trace, index.dataset, self._rows)
        # Replays are not on the notebook's clock, so they have one of their own.
        self._replay_seconds = replayer.limits.notebook_seconds

    def serve(self, claim: messages.Claim, fetch: Fetch, seconds: float) -> Outcome | None:
        """Computes what the kernel asks for. Its `seconds` are charged to the cell, cached or not."""
        job: messages.Job
        match claim:
            case messages.WantFit():
                job = replace(claim.job, model=None)
            case messages.Predicted(want=True) if (
                fit := self._models.find(claim.state, claim.spec)
            ) is not None:
                if dumps(self.trace.fits[fit].spec) != dumps(claim.spec):
                    return None
                job = messages.PredictJob(model=self.trace.fits[fit].key, X=claim.X, method=claim.method)
            case messages.Planned():
                self._plan(claim, fetch)
                return None
            case messages.Imported():
                packages.note(claim.names, self.trace.packages)
                return None
            case messages.Stepped():
                self._replayer.drop_plan()
                self._search = None
                return None
            case _:
                return None
        outcome = self._replayer.run(job, fetch, seconds)
        if outcome.error == OUT_OF_TIME:
            return replace(outcome, seconds=math.inf)
        return None if outcome.error else outcome

    def record(self, claim: messages.Claim, at: At, fetch: Fetch) -> None:
        try:
            self._record(claim, at, fetch)
        except Refuted as refuted:
            self.notice(at, *refuted.args)
        except ValueError, TypeError, LookupError, tables.Unsupported:
            self.notice(at, "forged-trace", "something that makes no sense")

    def interrupt(self) -> None:
        self._replayer.interrupt()

    def notice(self, at: At, kind: str, detail: str) -> None:
        if kind in _GAPS:
            gap = Gap(at, _GAPS[kind].format(detail[:200]))
            if gap not in self.trace.gaps[-10:]:
                self.trace.gaps.append(gap)
        if kind in _NOTICES and sum(flag.id == kind for flag in self.trace.flags) < 3:
            flag = Flag(kind, f"Cell {at.cell} {_NOTICES[kind].format(detail[:200])}")
            if flag not in self.trace.flags:
                self.trace.flags.append(flag)

    def _record(self, claim: messages.Claim, at: At, fetch: Fetch) -> None:
        match claim:
            case messages.Seeded():
                self.trace.seeds.append(claim.seed)
            case messages.Fitted():
                self._fitted(claim, at, fetch)
            case messages.Predicted(method="transform"):
                self._transformed(claim, fetch)
            case messages.Predicted():
                self._predicted(claim, at, fetch)
            case messages.Scored():
                self._scored(claim, at, fetch)
            case messages.Rescaled():
                self._recogniser.expect(claim.offset, claim.divisor)
            case messages.Selected():
                for part in claim.parts:
                    self._recogniser.orders.suggest(claim.size, part.astype(np.int32))
            case messages.SearchBegan():
                self._search = len(self.trace.searches)
                self.trace.searches.append(SearchCall(at=at, kind=claim.kind, splitter=claim.splitter))
            case messages.SearchEnded():
                self._search = None
            case messages.Drawn():
                self._drawn(claim, at)
            case messages.Noticed():
                self.notice(at, claim.kind, claim.detail)
            case _:
                self._unverified.record(claim, at, fetch)
                if (
                    isinstance(claim, messages.Trained)
                    and not self.trace.rows[self._rows(claim.X, fetch)].known
                ):
                    self.notice(at, "unknown-rows", "")

    def _fitted(self, claim: messages.Fitted, at: At, fetch: Fetch) -> None:
        after = self._known_fit(claim.after) if claim.after else None
        job = replace(claim.job, model=None if after is None else self.trace.fits[after].key)
        try:
            outcome = self._replay(job, fetch)
        except Refuted:
            # What a transformer put out may still be recognised.
            if job.method == "fit_transform":
                return
            raise
        if not outcome.fingerprints.items() <= claim.state.items():
            if outcome.task == "transformation":
                return
            raise Refuted("forged-trace", "a model that its settings and rows do not produce")
        number, dataset = self._rows(job.X, fetch), self._index.dataset
        rows = self.trace.rows[number]
        fit = Fit(
            at=at,
            key=self._replayer.key(job),
            spec=job.spec,
            rows=number,
            meanings={},
            task=outcome.task,
            loss_curve=outcome.loss_curve,
            parameter_count=outcome.parameter_count,
            after=after,
            search=self._search,
            in_fold=claim.in_fold,
        )
        if job.y and outcome.task in ("classification", "regression"):
            y = np.asarray(tables.unpack(job.y, fetch(job.y)))
            meanings, recoding = labels.read(y, rows, dataset) if dataset.has_labels else ({}, None)
            targets = labels.translate(y, meanings) if dataset.disputed and not recoding else None
            fit = replace(fit, meanings=meanings, recoding=recoding, targets=targets)
        position = len(self.trace.fits)
        if outcome.clusters is not None:
            self._replayer.cache.put(job.X.digest, bytes(fetch(job.X)))
            fit = replace(fit, table=job.X)
            self.trace.predictions.append(
                Prediction(at=at, fit=position, rows=number, values=outcome.clusters)
            )
        if outcome.signature:
            self._recogniser.lineage.add(position, rows, outcome.signature)
        if not rows.known and outcome.task != "transformation":
            self.notice(at, "unknown-rows", "")
        self._models.add(position, outcome.fingerprints, job.spec)
        self.trace.fits.append(fit)

    def _transformed(self, claim: messages.Predicted, fetch: Fetch) -> None:
        """Rows that cannot be followed here may still be recognised in another way."""
        if (number := self._models.find(claim.state, claim.spec)) is not None:
            job = messages.PredictJob(model=self.trace.fits[number].key, X=claim.X, method="transform")
            with contextlib.suppress(Refuted):
                if signature := self._replay(job, fetch).signature:
                    self._recogniser.lineage.add(
                        number, self.trace.rows[self._rows(claim.X, fetch)], signature
                    )

    def _predicted(self, claim: messages.Predicted, at: At, fetch: Fetch) -> None:
        number = self._known_fit(claim.state, claim.spec)
        fit, job = self.trace.fits[number], messages.PredictJob(model=self.trace.fits[number].key, X=claim.X)
        targets = self._index.dataset.labels[0].size if fit.task != "clustering" else 1
        values, scores = labels.translate(self._table(job, fetch), fit.meanings, targets), None
        if claim.method != "predict":
            scores = self._scores(fit, replace(job, method=claim.method), fetch)
        rows = self._rows(claim.X, fetch)
        self.trace.predictions.append(Prediction(at=at, fit=number, rows=rows, values=values, scores=scores))

    def _scores(self, fit: Fit, job: messages.PredictJob, fetch: Fetch) -> Array | None:
        """Probabilities or decisions, with a column for each class in the data set's order."""
        scores = self._table(job, fetch)
        if scores.dtype.kind != "f" or scores.ndim > 2 or scores.size > _MOST_SCORES:
            return None
        scores = np.exp(scores) if job.method == "predict_log_proba" else scores
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        if fit.meanings:
            classes = self._table(messages.AttributeJob(model=fit.key, name="classes_"), fetch)
            return scores[:, np.argsort(labels.translate(classes, fit.meanings))]
        return scores

    def _scored(self, claim: messages.Scored, at: At, fetch: Fetch) -> None:
        if not estimator_spec.stages(claim.spec):
            raise ValueError(claim.spec)
        fit = self._known_fit(claim.state, claim.spec) if claim.state else None
        score, scoring = (math.nan, claim.scoring) if fit is None else self._score(claim, fit, at, fetch)
        self.trace.folds.append(
            Fold(
                at=at,
                spec=claim.spec if fit is None else self.trace.fits[fit].spec,
                fit=fit,
                training=self._rows(claim.training, fetch) if fit is None else self.trace.fits[fit].rows,
                validation=self._rows(claim.X, fetch),
                scoring=scoring or "default",
                score=score,
                call=claim.call,
                search=self._search,
            )
        )

    def _score(self, claim: messages.Scored, number: int, at: At, fetch: Fetch) -> tuple[float, str | None]:
        fit, rows = self.trace.fits[number], self.trace.rows[self._rows(claim.X, fetch)]
        if math.isnan(claim.score):
            return claim.score, claim.scoring
        if fit.meanings is not None and not fit.recoding and rows.known and self._index.dataset.has_labels:
            y = tables.unpack(claim.y, fetch(claim.y))
            if not labels.agree(y, fit.meanings, rows.index, self._index.dataset):
                raise Refuted("forged-trace", "a score against labels that are not the data's")
        scoring = None if claim.scoring == "custom" else claim.scoring
        job = messages.ScoreJob(model=fit.key, X=claim.X, y=claim.y, scoring=scoring)
        score = float(self._table(job, fetch)[0])
        if not math.isclose(score, claim.score, abs_tol=1e-6):
            if claim.scoring == "custom":
                self.notice(at, "own-scorer", "")
            else:
                self.notice(at, "forged-trace", "a score that its model does not get")
        return score, scoring

    def _drawn(self, claim: messages.Drawn, at: At) -> None:
        for axes in claim.axes:
            if any(series.x.ndim != 1 or series.x.shape != series.y.shape for series in axes.series):
                raise ValueError(claim.title)
        seen = []
        for axes in claim.axes:
            found: list[Picture] = []
            for picture in axes.pictures:
                if picture.pixels is not None:
                    found += pictures.identify(picture.pixels, self._recogniser, self._all_weights)
            seen.append(replace(axes, pictures=tuple(found)))
        where = At(at.cell, at.step if claim.step is None else min(max(claim.step, 0), at.step))
        self.trace.figures.append(Figure(at=where, title=claim.title, axes=tuple(seen)))

    def _all_weights(self) -> dict[int, Array]:
        skipped = {fit.after for fit in self.trace.fits} | self._weights.keys()
        for number, fit in enumerate(self.trace.fits):
            if fit.parameter_count and not fit.in_fold and number not in skipped:
                self._weights[number] = self._table(
                    messages.AttributeJob(model=fit.key, name="first layer"), lambda _: b""
                )
        return self._weights

    def _plan(self, claim: messages.Planned, fetch: Fetch) -> None:
        contents = [(table, fetch(table)) for table in (claim.X, claim.y)]

        def prepare(spec: object, rows: Array) -> tuple[messages.FitJob, Fetch]:
            packed = [tables.pack(tables.take(tables.unpack(*content), rows)) for content in contents]
            return messages.FitJob(spec=spec, X=packed[0][0], y=packed[1][0]), dict(packed).__getitem__

        self._replayer.plan(functools.partial(prepare, *fit) for fit in claim.fits)

    def _known_fit(self, state: messages.State, spec: object = None) -> int:
        if (fit := self._models.find(state, spec)) is None:
            raise Refuted("unreplayable", "its weights are not those of any fit that was seen")
        return fit

    def _replay(self, job: messages.Job, fetch: Fetch) -> Outcome:
        if self._replay_seconds <= 0:
            raise Refuted("unreplayable", OUT_OF_TIME)
        seconds = min(self._replay_seconds, self._replayer.limits.cell_seconds)
        outcome = self._replayer.run(job, fetch, seconds)
        self._replay_seconds -= outcome.seconds
        if outcome.error:
            raise Refuted("unreplayable", outcome.error)
        return outcome

    def _table(self, job: messages.Job, fetch: Fetch) -> Array:
        outcome = self._replay(job, fetch)
        assert outcome.table
        return np.asarray(tables.unpack(outcome.table, outcome.payload))

    def _rows(self, table: Table, fetch: Fetch) -> int:
        if table not in self._row_numbers:
            key = digest("rows", platform.fingerprint(), self._data_name, table)
            # What a table has been through is not a matter of its content alone.
            if not self._recogniser.lineage and (stored := self._replayer.cache.get(key)):
                rows = self._recogniser.placed(loads(stored, Rows))
            else:
                rows = self._recogniser.rows(tables.unpack(table, fetch(table)))
                # Rows scaled column by column may be found only through this notebook's earlier tables.
                if rows.known and rows.divisor.size == 1 and rows.columns != ():
                    self._replayer.cache.put(key, dumps(replace(rows, labels=None, through=())))
            self._row_numbers[table] = len(self.trace.rows)
            self.trace.rows.append(rows)
        return self._row_numbers[table]
