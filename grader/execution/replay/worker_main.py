"""Does jobs on stock scikit-learn, in a confined process that runs no student code."""

import contextlib
import io
import pickle
import sys
import time
import warnings
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn import metrics, model_selection
from sklearn.base import is_classifier, is_regressor
from sklearn.neural_network import _multilayer_perceptron
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from grader.execution.protocol import chunks, estimator_spec, model_state, pickling, signatures, tables
from grader.execution.protocol.messages import (
    AttributeJob,
    FitJob,
    Job,
    Outcome,
    PredictJob,
    ScoreJob,
    SplitJob,
    Warned,
)
from grader.execution.replay import svc_votes
from grader.records.codec import dumps, loads
from grader.records.trace import TaskKind


def main(connection: Any, libraries: bytes) -> None:
    """Each job is followed by its tables' contents, then by its model if it has one."""
    estimator_spec.allow(loads(libraries, tuple[str, ...]))
    _index_arrays_directly()
    SVC._dense_predict = svc_votes.dense_predict
    while True:
        try:
            job, inputs = loads(connection.recv_bytes(), tuple[Job, list[tables.Table]])
        except EOFError:
            return
        data = [tables.unpack(table, chunks.receive(connection.recv_bytes, sys.maxsize)) for table in inputs]
        # The model was pickled by a worker. Nothing from a kernel is.
        model = pickle.loads(connection.recv_bytes()) if getattr(job, "model", None) else None
        connection.send_bytes(dumps(perform(job, model, data)))


def _index_arrays_directly() -> None:
    """Skips an MLP's check for a data frame at every minibatch: 30% of a fit at batch size 1."""
    stock = _multilayer_perceptron._safe_indexing
    _multilayer_perceptron._safe_indexing = lambda X, rows: (
        X[rows] if type(X) is np.ndarray else stock(X, rows)
    )


def perform(job: Job, model: Any, data: list[Any]) -> Outcome:
    began = time.process_time()
    with (
        warnings.catch_warnings(record=True) as caught,
        contextlib.redirect_stdout(io.StringIO()) as stdout,
        contextlib.redirect_stderr(io.StringIO()) as stderr,
    ):
        warnings.simplefilter("always")
        np.random.seed(0)
        try:
            outcome = _do(job, model, data)
        except Exception as error:
            return Outcome(
                error=f"{type(error).__name__}: {error}"[:500], seconds=time.process_time() - began
            )
    warned = [
        Warned(
            warning.category.__module__,
            warning.category.__name__,
            str(warning.message),
            warning.filename,
            warning.lineno,
        )
        for warning in caught
    ]
    seconds = time.process_time() - began
    return replace(
        outcome, seconds=seconds, stdout=stdout.getvalue(), stderr=stderr.getvalue(), warnings=tuple(warned)
    )


def _do(job: Job, model: Any, data: list[Any]) -> Outcome:
    if isinstance(job, FitJob):
        return _fit(job, model, *data)
    if isinstance(job, PredictJob) and job.method == "transform":
        return Outcome(signature=signatures.of_output(model.transform(*data), *data))
    return _table(_ask(job, model, data))


def _task(model: Any) -> TaskKind:
    if is_classifier(model) or is_regressor(model):
        return "classification" if is_classifier(model) else "regression"
    return "clustering" if hasattr(model, "fit_predict") else "transformation"


def _fit(job: FitJob, earlier: Any, X: Any, y: Any = None) -> Outcome:
    model = estimator_spec.build(job.spec)
    if earlier is not None:
        _resume(model, earlier)
    if job.rng:
        np.random.set_state(estimator_spec.build(job.rng))
    before = estimator_spec.write(np.random.get_state())
    given = [X] if y is None else [X, y]
    output = getattr(model, job.method)(*given, **(estimator_spec.build(job.arguments) or {}))
    after = estimator_spec.write(np.random.get_state())
    if not job.rng and after != before:
        raise RuntimeError("it draws random numbers, but has no random_state")
    last = _last_step(model)
    layers = [*getattr(last, "coefs_", []), *getattr(last, "intercepts_", [])]
    task, clusters = _task(last), None
    if task == "clustering":
        clusters = output if job.method == "fit_predict" else getattr(last, "labels_", None)
        clusters = model.predict(X) if clusters is None and hasattr(model, "predict") else clusters
    return Outcome(
        payload=pickling.freeze(model),
        rng=after if job.rng else None,
        fingerprints=model_state.fingerprints(model),
        loss_curve=tuple(map(float, getattr(last, "loss_curve_", ()))),
        task=task,
        clusters=clusters,
        signature=signatures.of_output(output, X) if job.method == "fit_transform" else None,
        parameter_count=sum(layer.size for layer in layers),
    )


def _resume(model: Any, earlier: Any) -> None:
    if isinstance(model, Pipeline):
        for (_, step), (_, before) in zip(model.steps, earlier.steps, strict=True):
            if hasattr(step, "fit"):
                _resume(step, before)
    else:
        vars(model).update(model_state.learnt(earlier))


def _ask(job: Job, model: Any, data: list[Any]) -> Any:
    if isinstance(job, PredictJob):
        return getattr(model, job.method)(*data)
    if isinstance(job, ScoreJob):
        return [float(metrics.check_scoring(model, job.scoring)(model, *data))]
    if isinstance(job, SplitJob):
        fold_of = np.zeros(len(data[0]), np.int32)
        splitter = {"KFold": model_selection.KFold, "StratifiedKFold": model_selection.StratifiedKFold}
        for number, (_, held_out) in enumerate(splitter[job.splitter](job.folds).split(fold_of, data[0])):
            fold_of[held_out] = number
        return fold_of
    assert isinstance(job, AttributeJob)
    return _attribute(job, model, data)


def _attribute(job: AttributeJob, model: Any, data: list[Any]) -> Any:
    step = next((step for step in _steps(model) if type(step).__name__ == job.kind), _last_step(model))
    if job.name == "first layer":
        return np.float32(step.coefs_[0].T)
    if job.name == "silhouette":
        X = model[:-1].transform(*data) if isinstance(model, Pipeline) and len(model) > 1 else data[0]
        return [metrics.silhouette_score(X, step.labels_ if hasattr(step, "labels_") else step.predict(X))]
    value = getattr(step, job.name)
    return np.atleast_1d(value.toarray() if tables.is_sparse(value) else value)


def _steps(model: Any) -> list[Any]:
    return (
        [inner for _, step in model.steps for inner in _steps(step)]
        if isinstance(model, Pipeline)
        else [model]
    )


def _table(value: Any) -> Outcome:
    table, content = tables.pack(value)
    return Outcome(table=table, payload=bytes(content))


def _last_step(model: Any) -> Any:
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model
