"""Writes into the trace what cannot be recomputed: functions' results, files and Keras models."""

from collections.abc import Callable

import numpy as np

from grader.execution.protocol import messages as said
from grader.execution.protocol import tables
from grader.execution.protocol.tables import Table
from grader.execution.recognition import labels
from grader.execution.replay.replayer import Fetch
from grader.records.dataset import Dataset
from grader.records.trace import At, Call, Design, Evaluation, File, Trace, Training


class UnverifiedClaims:
    """Raises ValueError or LookupError for a claim that makes no sense."""

    def __init__(self, trace: Trace, dataset: Dataset, rows: Callable[[Table, Fetch], int]) -> None:
        self._trace, self._dataset, self._rows = trace, dataset, rows
        self._functions: dict[str, tuple[At, str]] = {}
        # Each model's latest design.
        self._designs: dict[str, int] = {}

    def record(self, claim: said.Claim, at: At, fetch: Fetch) -> None:
        trace = self._trace
        match claim:
            case said.Defined():
                self._functions[claim.key] = at, claim.name[:80]
            case said.Called() if claim.key in self._functions:
                at, name = self._functions[claim.key]
                outputs, error = claim.outputs, claim.error[:200]
                trace.calls.append(
                    Call(
                        at=at,
                        function=name,
                        inputs=claim.inputs,
                        outputs=outputs,
                        error=error,
                        forbidden=claim.forbidden,
                    )
                )
            case said.Wrote():
                trace.files.append(File(at=at, name=claim.name, content=claim.content))
            case said.NetworkBuilt():
                known = self._designs.get(claim.model)
                if known is None or trace.designs[known].blueprint != claim.blueprint:
                    self._designs[claim.model] = len(trace.designs)
                    trace.designs.append(Design(at=at, model=claim.model, blueprint=claim.blueprint))
            case said.Trained() if claim.model in self._designs:
                self._trained(claim, at, fetch)
            case said.Read() if claim.model in self._designs:
                self._read(claim, at, fetch)

    def _trained(self, claim: said.Trained, at: At, fetch: Fetch) -> None:
        progress = claim.progress
        if any(curve.ndim != 1 for curve in (*progress.by_epoch.values(), *progress.by_step.values())):
            raise ValueError(claim.model)
        rows = self._rows(claim.X, fetch)
        training = Training(
            at=at,
            design=self._designs[claim.model],
            until=claim.until,
            rows=rows,
            labelled=self._labelled(rows, claim.y, fetch),
            progress=progress,
        )
        self._trace.trainings.append(training)

    def _read(self, claim: said.Read, at: At, fetch: Fetch) -> None:
        rows = self._rows(claim.X, fetch)
        if claim.answers is not None and claim.answers.shape != (len(self._trace.rows[rows]),):
            raise ValueError(claim.model)
        reading = Evaluation(
            at=at,
            design=self._designs[claim.model],
            step=claim.step,
            rows=rows,
            answers=claim.answers,
            metrics=claim.metrics,
            labelled=claim.y is None or self._labelled(rows, claim.y, fetch),
        )
        self._trace.readings.append(reading)

    def _labelled(self, rows: int, y: Table, fetch: Fetch) -> bool:
        index = self._trace.rows[rows].index
        own = np.asarray(tables.unpack(y, fetch(y)))
        if len(own) != len(index) or not (known := index >= 0).any():
            return False
        return labels.meanings(own[known], index[known], self._dataset) == {}
