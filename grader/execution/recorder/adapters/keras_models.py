"""Reports how Keras models are built, trained and used. It is imported only once a notebook imports Keras."""

import contextlib
import functools
import itertools
import math
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import jax
import keras
import numpy as np
from keras.src.backend.jax.trainer import JAXEpochIterator, Trainer

from grader.execution.protocol.messages import NetworkBuilt, Noticed, Read, Trained
from grader.execution.recorder.adapters import keras_blueprints
from grader.execution.recorder.adapters.keras_batches import Batches
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import wrap
from grader.records.networks import Curves, History

Original = Callable[..., Any]
# The rubric's name for each metric, by the name of Keras's function or class.
_METRICS = dict.fromkeys(
    ("categorical_accuracy", "sparse_categorical_accuracy", "binary_accuracy"), "accuracy"
) | {
    "mean_squared_error": "MSE",
    "mean_absolute_error": "MAE",
    "RootMeanSquaredError": "RMSE",
    "R2Score": "R²",
}


@dataclass
class _PendingTraining:
    """Training that has not been reported yet."""

    model: Any
    batches: Batches = field(default_factory=lambda: Batches(distinct=True))
    logs: list[dict[str, Any]] = field(default_factory=list)


class Networks:
    def __init__(self, channel: Channel, place: Callable[[], tuple[int, int]]) -> None:
        self._channel, self._place = channel, place
        # A name holds the place where the model was first seen, so a new kernel gives the same one.
        self._names: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._named: dict[tuple[int, int], Iterator[int]] = defaultdict(itertools.count)
        self._steps: dict[str, int] = defaultdict(int)
        self._changed: dict[int, Any] = {}
        self._loops: dict[str, _PendingTraining] = {}
        self._fitting: _PendingTraining | None = None
        # Where the batches of the innermost call go.
        self._fed: Batches | None = None
        self._calling = False
        # Whether one of Keras's own methods is running the model.
        self._in_keras = False
        self._unseen: set[tuple[int, int]] = set()
        for owner, name in ((keras.Model, "__init__"), (keras.Sequential, "add")):
            wrap(owner, name, self._change)
        for name in ("compile", "__call__"):
            owner = next(base for base in keras.Model.__mro__ if name in vars(base))
            wrap(owner, name, self._change if name == "compile" else self._call)
        wrap(keras.Layer, "stateless_call", self._stateless_call)
        wrap(Trainer, "fit", self._fit)
        wrap(Trainer, "train_on_batch", self._train_on_batch)
        for name in ("evaluate", "test_on_batch", "predict", "predict_on_batch"):
            wrap(Trainer, name, functools.partial(self._use, name))
        wrap(JAXEpochIterator, "_get_iterator", self._record_batches)
        wrap(keras.callbacks.CallbackList, "on_train_batch_end", self._step)
        wrap(keras.utils.Progbar, "update", _finished_only)

    def flush(self) -> None:
        changed, loops, self._changed, self._loops = self._changed, self._loops, {}, {}
        for model in changed.values():
            self._describe(model)
        for pending in loops.values():
            self._report(pending, {})

    def _name(self, model: Any) -> str:
        if model not in self._names:
            self._names[model] = str((*self._place(), next(self._named[self._place()])))
        return self._names[model]

    def _change(self, original: Original, model: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        self._changed[id(model)] = model
        return original(model, *args, **kwargs)

    def _describe(self, model: Any) -> None:
        # Sequential keeps a functional model inside, and a model may be left half made.
        with contextlib.suppress(AttributeError, TypeError, ValueError):
            if (blueprint := keras_blueprints.describe(model)).layers:
                self._channel.tell(NetworkBuilt(model=self._name(model), blueprint=blueprint))

    def _pending(self, model: Any) -> _PendingTraining:
        if self._channel.is_muted:
            raise RuntimeError("it trains a network")
        self._changed.pop(id(model), None)
        self._describe(model)
        return _PendingTraining(model)

    def _fit(self, original: Original, model: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        pending, outer = self._pending(model), self._fitting
        self._fitting = pending
        try:
            with self._feeding(pending.batches):
                return original(model, *args, **kwargs)
        finally:
            self._fitting = outer
            self._report(pending, getattr(getattr(model, "history", None), "history", {}))

    def _step(self, original: Original, callbacks: Any, batch: int, logs: Any = None) -> Any:
        __tracebackhide__ = True
        if pending := self._fitting:
            pending.logs.append(dict(logs or {}))
            self._steps[self._name(pending.model)] += pending.model.steps_per_execution
        return original(callbacks, batch, logs)

    def _train_on_batch(
        self, original: Original, model: Any, x: Any, y: Any = None, *args: Any, **kw: Any
    ) -> Any:
        __tracebackhide__ = True
        name = self._name(model)
        if name not in self._loops or self._channel.is_muted:
            self._loops[name] = self._pending(model)
        with self._feeding(None):
            result = original(model, x, y, *args, **kw)
        self._loops[name].batches.add(x, y)
        self._loops[name].logs.append(_metrics(model))
        self._steps[name] += 1
        return result

    def _stateless_call(self, original: Original, *args: Any, **kwargs: Any) -> Any:
        """A training loop that is written in JAX has to call this."""
        __tracebackhide__ = True
        if not self._in_keras:
            self._notice("it is run by a loop of its own")
        return original(*args, **kwargs)

    def _notice(self, detail: str) -> None:
        if self._place() not in self._unseen:
            self._unseen.add(self._place())
            self._channel.tell(Noticed(kind="unreplayable", detail=detail))

    def _report(self, pending: _PendingTraining, history: dict[str, Any]) -> None:
        if pending.logs and len(packed := pending.batches.packed()) != 2:
            self._notice("its batches are not one array of rows and one of labels")
        elif pending.logs:
            by_step = {name: [log.get(name) for log in pending.logs] for name in pending.logs[0]}
            progress = History(
                steps=len(pending.logs),
                batch_size=max(pending.batches.sizes.items(), key=lambda item: (item[1], item[0]))[0],
                by_epoch=_curves(_renamed(pending.model, history)),
                by_step=_curves(_renamed(pending.model, by_step)),
            )
            name = self._name(pending.model)
            claim = Trained(
                model=name, until=self._steps[name], X=packed[0][0], y=packed[1][0], progress=progress
            )
            self._channel.tell(claim, packed)

    def _use(self, method: str, original: Original, model: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        with self._feeding(batches := Batches()):
            result = original(model, *args, **kwargs)
        predicts = method.startswith("predict")
        if method.endswith("on_batch"):
            given = dict(zip("xy", args, strict=False)) | kwargs
            batches.add(given.get("x"), given.get("y"))
        self._read(model, batches, result if predicts else None)
        return result

    def _call(self, original: Original, layer: Any, *args: Any, **kwargs: Any) -> Any:
        """`model(X)`, on real rows and not as part of something else."""
        __tracebackhide__ = True
        if self._calling or not isinstance(layer, keras.Model):
            return original(layer, *args, **kwargs)
        self._calling = True
        try:
            result = original(layer, *args, **kwargs)
        finally:
            self._calling = False
        if args and isinstance(result, jax.Array) and not isinstance(result, jax.core.Tracer):
            (batches := Batches()).add(args[0])
            self._read(layer, batches, result)
        return result

    def _read(self, model: Any, batches: Batches, outputs: Any) -> None:
        if self._changed.pop(id(model), None) is not None:
            self._describe(model)
        if not (packed := batches.packed()):
            return
        name, X = self._name(model), packed[0][0]
        common: dict[str, Any] = {"model": name, "step": self._steps[name], "X": X}
        if outputs is None and packed[1:]:
            metrics = {key: float(value) for key, value in _metrics(model).items() if np.ndim(value) == 0}
            self._channel.tell(Read(**common, y=packed[1][0], metrics=metrics), packed)
        elif getattr(outputs, "ndim", 0) in (1, 2) and len(outputs) == X.shape[0]:
            self._channel.tell(Read(**common, answers=_answers(outputs)), packed)

    @contextlib.contextmanager
    def _feeding(self, batches: Batches | None) -> Iterator[None]:
        outer = self._fed, self._in_keras
        self._fed, self._in_keras = batches, True
        try:
            yield
        finally:
            self._fed, self._in_keras = outer

    def _record_batches(self, original: Original, epoch: Any) -> Iterator[Any]:
        def recorded(iterator: Iterator[Any]) -> Iterator[Any]:
            for data in iterator:
                for batch in _unstacked(data) if epoch.steps_per_execution > 1 else [data]:
                    if self._fed is not None:
                        self._fed.add(*keras.utils.unpack_x_y_sample_weight(batch)[:2])
                yield data

        return recorded(original(epoch))


def _answers(outputs: Any) -> Any:
    """Of several outputs, the largest one's position. A single output is kept as it is, in floats."""
    table = np.asarray(outputs).reshape(len(outputs), -1)
    return table[:, 0].astype("f8") if table.shape[1] == 1 else table.argmax(axis=1).astype("i4")


def _finished_only(original: Original, bar: Any, *args: Any, **kwargs: Any) -> Any:
    """A progress bar that is redrawn by the clock would differ in each run, and crowd out other output."""
    bar.interval = math.inf
    return original(bar, *args, **kwargs)


def _unstacked(data: Any) -> list[Any]:
    """With `steps_per_execution`, batches come stacked, except for a list of the last few."""
    if isinstance(data, list):
        return data
    count = len(keras.tree.flatten(data)[0])
    return [jax.tree.map(lambda stacked, i=i: stacked[i], data) for i in range(count)]


def _metrics(model: Any) -> dict[str, Any]:
    return _renamed(model, model.get_metrics_result())


def _renamed(model: Any, values: dict[str, Any]) -> dict[str, Any]:
    """Gives metrics the rubric's names, whatever the notebook called them."""
    metrics: list[Any] = []
    for group in model.metrics:
        metrics += getattr(group, "metrics", None) or [group]
    kinds = {metric.name: getattr(metric, "_fn", type(metric)) for metric in metrics}
    return {
        _METRICS.get(getattr(kinds.get(key), "__name__", ""), key): value for key, value in values.items()
    }


def _curves(columns: dict[str, Any]) -> Curves:
    curves = {}
    for name, values in columns.items():
        with contextlib.suppress(TypeError, ValueError):
            curves[str(name)] = np.array([float(value) for value in values])
    return curves
