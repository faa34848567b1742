"""Reports every fit and prediction, and has the grader compute the plain ones."""

import contextlib
import functools
import inspect
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, get_args

import numpy as np
import sklearn
from msgspec.structs import replace
from scipy.sparse import issparse, vstack
from sklearn.base import BaseEstimator
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from grader.execution.protocol import estimator_spec, model_state, tables
from grader.execution.protocol.messages import (
    FitJob,
    FitMethod,
    Fitted,
    Method,
    Noticed,
    Predicted,
    Rescaled,
    State,
    WantFit,
)
from grader.execution.recorder.adapters.sklearn_classes import ESTIMATORS, SUPERVISED
from grader.execution.recorder.adapters.sklearn_selections import Selections
from grader.execution.recorder.adapters.sklearn_side_effects import SideEffects
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import wrap
from grader.execution.recorder.seeds import Seeds
from grader.records.codec import digest

_SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)
# Smaller predictions are made here and reported together, so that a loop over rows stays quick.
_WORTH_ASKING = 32
# Fewer rows than this are examples, which are not followed through a transformer.
_WORTH_FOLLOWING = 5
Packed = tuple[tables.Table, tables.Content]


class _Context(threading.local):
    # Calls that a model makes while it fits or predicts are not reported.
    inside_model = False
    in_fold = False


class Estimators:
    def __init__(self, channel: Channel, seeds: Seeds) -> None:
        self.context = _Context()
        # Cleared once the notebook has changed scikit-learn, so that its change takes effect.
        self.stock = True
        self.before_fit: Callable[[], None] = lambda: None
        self._channel, self._seeds, self._effects = channel, seeds, SideEffects()
        self._defaults = _configuration()
        self._small: dict[str, tuple[State, Any, list[Any]]] = {}
        self.selections = Selections(channel, lambda: self.context.inside_model)
        self._watched: set[type] = set()
        for kind in ESTIMATORS:
            self.watch(kind)
        # Any other model scores by calling its own `predict`.
        wrap(Pipeline, "score", functools.partial(self._predict, "predict"))

    def watch(self, kind: type) -> None:
        """Reports the fits and predictions of this class from now on."""
        for owner in set(kind.__mro__) - self._watched:
            self._watched.add(owner)
            for name in vars(owner).keys() & set(get_args(FitMethod)):
                wrap(owner, name, functools.partial(self._fit, name))
            for method in set(get_args(Method)).intersection(vars(owner)):
                wrap(owner, method, functools.partial(self._predict, method))

    def flush(self) -> None:
        """Reports the small predictions made since the last call."""
        waiting, self._small = self._small, {}
        for learnt, spec, parts in waiting.values():
            with contextlib.suppress(tables.Unsupported, ValueError):
                packed = tables.pack(_joined(parts))
                self._channel.tell(Predicted(state=learnt, spec=spec, X=packed[0]), [packed])

    def delegable(self, model: Any) -> bool:
        """Whether a worker would do exactly what this process would, and change no object but the model."""
        if not self.stock or _configuration() != self._defaults or vars(model).get("_skl_callbacks"):
            return False
        if type(model) is Pipeline:
            plain = model.memory is None and not model.verbose and _is_supervised(model)
            return plain and all(map(_stands_alone, _steps(model)))
        return type(model) in SUPERVISED and _stands_alone(model)

    def _fit(self, method: Any, original: Callable[..., Any], model: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if self.context.inside_model or not _is_model(model):
            return original(model, *args, **kwargs)
        if not self.context.in_fold:
            self.before_fit()
        with self._seeds.forced_on(model):
            job, packed = self._describe(model, method, original, args, kwargs)
            if job is None:
                # A pipeline's own steps are then seen one by one.
                return original(model, *args, **kwargs)
            resumes = method == "partial_fit" or _starts_warm(job.spec)
            after = model_state.fingerprints(model) if resumes and hasattr(model, "n_features_in_") else None
            plain = method == "fit" and after is None and self.delegable(model)
            began, result = time.monotonic(), model
            if outcome := self._channel.tell(WantFit(job=job), packed) if plain else None:
                _copy_fitted_state(model, pickle.loads(outcome.payload))
            else:
                before = np.random.get_state()
                with self._inside_model():
                    result = original(model, *args, **kwargs)
                # Some steps draw random numbers although no setting says so.
                if job.rng is None and digest(before) != digest(np.random.get_state()):
                    job = replace(job, rng=estimator_spec.write(before))
        if isinstance(model, _SCALERS):
            zero, one = model.inverse_transform(np.outer([0.0, 1.0], np.ones(model.n_features_in_)))
            self._channel.tell(Rescaled(offset=zero, divisor=one - zero))
        learnt = model_state.fingerprints(model)
        self._channel.tell(Fitted(job=job, state=learnt, after=after, in_fold=self.context.in_fold), packed)
        if outcome:
            self._effects.apply(outcome, began)
        return result

    def _describe(
        self, model: Any, method: Any, original: Callable[..., Any], args: Any, kwargs: Any
    ) -> tuple[FitJob | None, list[Packed]]:
        try:
            X, y, given = _arguments(original, model, args, kwargs)
        except TypeError:
            return None, []  # The real call will say what is wrong with it.
        try:
            self.selections.notice(X)
            packed = [tables.pack(table) for table in (X, y) if table is not None]
            spec, extra = estimator_spec.write(model), estimator_spec.write(given) if given else None
        except tables.Unsupported as error:
            if not isinstance(model, Pipeline) and not hasattr(model, "transform"):
                self._channel.tell(Noticed(kind="unreplayable", detail=f"it is given a {error}"))
            return None, []
        rng = None if estimator_spec.is_seeded(spec) else estimator_spec.write(np.random.get_state())
        labels = None if y is None else packed[1][0]
        return FitJob(spec=spec, X=packed[0][0], y=labels, method=method, arguments=extra, rng=rng), packed

    def _predict(
        self, method: Method, original: Callable[..., Any], model: Any, *args: Any, **kwargs: Any
    ) -> Any:
        __tracebackhide__ = True
        if self.context.inside_model or self.context.in_fold or not _is_model(model):
            return original(model, *args, **kwargs)
        try:
            X = args[0] if args else kwargs["X"]
            spec, packed = estimator_spec.write(model), tables.pack(X)
        except KeyError, tables.Unsupported:
            self.selections.notice(args[0] if args else None)
            return original(model, *args, **kwargs)
        self.selections.notice(X)
        learnt, transforms = model_state.fingerprints(model), method == "transform"
        large = packed[0].shape[0] >= (_WORTH_ASKING if method == "predict" else _WORTH_FOLLOWING)
        # Wrong shapes and unfitted models go to the real call, for its own error.
        fits = packed[0].shape[1:] == (vars(model).get("n_features_in_"),)
        asked = (
            packed[0].shape[0] >= _WORTH_ASKING
            and not transforms
            and fits
            and len(args) + len(kwargs) == 1
            and self.delegable(model)
            and "Dummy" not in spec[2]
        )
        claim = Predicted(state=learnt, spec=spec, X=packed[0], want=asked, method=method)
        began = time.monotonic()
        if asked and (outcome := self._channel.tell(claim, [packed])) and outcome.table:
            self._effects.apply(outcome, began)
            return tables.unpack(outcome.table, bytearray(outcome.payload))
        with self._inside_model():
            result = original(model, *args, **kwargs)
        if not large and not transforms:
            parts = self._small.setdefault(digest(learnt, spec), (learnt, spec, []))[2]
            parts.append(tables.unpack(packed[0], bytes(packed[1])))
        elif large and not asked:
            self._channel.tell(claim, [packed])
        return result

    @contextlib.contextmanager
    def _inside_model(self) -> Iterator[None]:
        self.context.inside_model = True
        try:
            yield
        finally:
            self.context.inside_model = False


def _starts_warm(spec: Any) -> bool:
    return any(
        estimator_spec.read(arguments.get("warm_start")) for *_, arguments in estimator_spec.stages(spec)
    )


def _is_model(model: Any) -> bool:
    """Any estimator but a search, which is reported fold by fold."""
    if isinstance(model, Pipeline):
        return bool(model.steps) and _is_model(model.steps[-1][1])
    if isinstance(model, BaseSearchCV) or (kind := estimator_spec.stock_class(model)) is None:
        return False
    return kind in ESTIMATORS or estimator_spec.is_library_estimator(kind)


def _is_supervised(model: Any) -> bool:
    return _is_supervised(model.steps[-1][1]) if isinstance(model, Pipeline) else type(model) in SUPERVISED


def _arguments(
    original: Callable[..., Any], model: Any, args: Any, kwargs: Any
) -> tuple[Any, Any, dict[str, Any]]:
    """The rows, the labels, and any others. Vectorisers have a name of their own for the rows."""
    signature = inspect.signature(original)
    signature.bind(model, *args, **kwargs)
    _, rows, *names = signature.parameters
    given = dict(zip([rows, *names], args, strict=False)) | kwargs
    if given.get(rows) is None:
        raise TypeError(rows)
    return (
        given.pop(rows),
        given.pop("y", None),
        {k: value for k, value in given.items() if value is not None},
    )


def _steps(pipeline: Pipeline) -> list[Any]:
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]


def _stands_alone(step: Any) -> bool:
    """Whether its class is stock, and fitting it changes nothing that the notebook may also hold."""
    stock = type(step) is estimator_spec.stock_class(step) and not estimator_spec.is_library_estimator(
        type(step)
    )
    if not stock or vars(step).get("_skl_callbacks"):
        return False
    given = step.get_params()
    shared = any(isinstance(value, BaseEstimator | np.random.RandomState) for value in given.values())
    return not shared and given.get("copy", True) is not False


def _copy_fitted_state(model: Any, trained: Any) -> None:
    if isinstance(model, Pipeline):
        for step, fitted in zip(_steps(model), _steps(trained), strict=True):
            _copy_fitted_state(step, fitted)
    elif "n_features_in_" in vars(model):
        for name in model_state.learnt(model):
            del vars(model)[name]
    vars(model).update(model_state.learnt(trained))


def _configuration() -> dict[str, Any]:
    return dict(sklearn.get_config()) | np.geterr() | {"display": None, "print_changed_only": None}


def _joined(parts: list[Any]) -> Any:
    if hasattr(parts[0], "columns"):
        import pandas as pd

        return pd.concat(parts)
    return vstack(parts) if issparse(parts[0]) else np.concatenate(parts)
