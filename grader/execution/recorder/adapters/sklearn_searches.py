"""Reports cross-validation fold by fold, whichever search or helper runs it."""

import contextlib
import itertools
import math
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.model_selection import _search, _validation, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, parallel

from grader.execution.protocol import estimator_spec, model_state, tables
from grader.execution.protocol.messages import (
    Noticed,
    Planned,
    Scored,
    SearchBegan,
    SearchEnded,
)
from grader.execution.recorder.adapters.sklearn_models import Estimators
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import wrap
from grader.execution.recorder.seeds import Seeds
from grader.records.codec import digest

_MOST_PLANNED = 2000
_NAMED_SCORERS = {name: metrics.get_scorer(name) for name in metrics.get_scorer_names()}


class Searches:
    def __init__(self, channel: Channel, estimators: Estimators, seeds: Seeds) -> None:
        self._channel, self._estimators, self._seeds = channel, estimators, seeds
        self._results: weakref.WeakKeyDictionary[Any, dict[str, str]] = weakref.WeakKeyDictionary()
        self._metric, self._calls = "score", 0
        wrap(_search.BaseSearchCV, "fit", self._search)
        wrap(_validation, "_fit_and_score", self._fold)
        _search._fit_and_score = _validation._fit_and_score
        wrap(parallel.Parallel, "__call__", self._plan)

    def notice_edits(self) -> None:
        for search, before in list(self._results.items()):
            self._results[search] = now = _summary(search)
            for name in before:
                if now[name] != before[name]:
                    self._channel.tell(Noticed(kind="edited-results", detail=name))

    def _search(self, original: Callable[..., Any], search: Any, X: Any, y: Any = None, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if self._estimators.context.inside_model or self._estimators.context.in_fold:
            return original(search, X, y, **kwargs)
        self._estimators.before_fit()
        splitter = type(search.cv).__name__
        with contextlib.suppress(Exception):
            if search.cv is None or isinstance(search.cv, int | np.integer):
                splitter = type(check_cv(search.cv, y, classifier=is_classifier(search.estimator))).__name__
        self._metric = search.refit if isinstance(search.refit, str) else "score"
        self._channel.tell(SearchBegan(kind=type(search).__name__, splitter=splitter))
        try:
            result = original(search, X, y, **kwargs)
        finally:
            self._channel.tell(SearchEnded())
        self._results[search] = _summary(search)
        return result

    def _fold(self, original: Callable[..., Any], model: Any, X: Any, y: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        context = self._estimators.context
        if context.inside_model or context.in_fold:
            return original(model, X, y, **options)
        context.in_fold = True
        try:
            result = original(model, X, y, **options)
        finally:
            context.in_fold = False
        with contextlib.suppress(tables.Unsupported):
            self._report_fold(model, X, y, options, result)
        return result

    def _report_fold(
        self, model: Any, X: Any, y: Any, options: dict[str, Any], result: dict[str, Any]
    ) -> None:
        scorer, score = options["scorer"], result["test_scores"]
        if scorers := getattr(scorer, "_scorers", None):
            name = self._metric if self._metric in scorers else next(iter(scorers))
            scorer, score = scorers[name], score[name] if isinstance(score, dict) else score
        if y is None or isinstance(score, dict):
            return
        training, held_out = (_safe_indexing(X, options[part]) for part in ("train", "test"))
        failed = bool(result["fit_error"])
        self._estimators.selections.notice(held_out)
        while not failed and _seen_step_by_step(model):
            for _, step in model.steps[:-1]:
                held_out = step.transform(held_out) if hasattr(step, "transform") else held_out
            model = model[-1]
        packed = [tables.pack(table) for table in (training, held_out, _safe_indexing(y, options["test"]))]
        with self._seeds.forced_on(model):
            spec = estimator_spec.write(model)
        claim = Scored(
            spec=spec,
            state=None if failed else model_state.fingerprints(model),
            training=packed[0][0],
            X=packed[1][0],
            y=packed[2][0],
            scoring="custom" if options["score_params"] else _scoring(scorer),
            score=math.nan if failed else float(score),
            call=self._calls,
        )
        if estimator_spec.stages(spec):
            self._channel.tell(claim, packed)

    def _plan(self, original: Callable[..., Any], runner: Any, tasks: Iterable[Any]) -> Any:
        __tracebackhide__ = True
        context = self._estimators.context
        self._calls += not (context.inside_model or context.in_fold)
        tasks = iter(tasks)
        coming = list(itertools.islice(tasks, 1))
        with contextlib.suppress(tables.Unsupported, ValueError, TypeError):
            if coming and self._planned(*coming[0]):
                coming += itertools.islice(tasks, _MOST_PLANNED)
                fits = tuple(filter(None, itertools.starmap(self._planned, coming)))
                packed = [tables.pack(table) for table in coming[0][1][1:3]]
                self._channel.tell(Planned(X=packed[0][0], y=packed[1][0], fits=fits), packed)
        return original(runner, itertools.chain(coming, tasks))

    def _planned(self, function: Any, args: Any, options: Any) -> tuple[Any, Any] | None:
        """The fit that a task will ask for, if it does not depend on the tasks before it."""
        if getattr(function, "__name__", "") != "_fit_and_score" or self._estimators.context.inside_model:
            return None
        model = clone(args[0]).set_params(**clone(options["parameters"] or {}, safe=False))
        if options["fit_params"] or not self._estimators.delegable(model):
            return None
        with self._seeds.forced_on(model):
            spec = estimator_spec.write(model)
        return (spec, np.asarray(options["train"])) if estimator_spec.is_seeded(spec) else None


def _seen_step_by_step(model: Any) -> bool:
    """Whether this is a pipeline with a student's own step. Then only its last step is reported."""
    try:
        estimator_spec.write(model)
    except tables.Unsupported:
        return isinstance(model, Pipeline)
    return False


def _scoring(scorer: Any) -> str | None:
    if type(scorer).__name__ == "_PassthroughScorer":
        return None
    for name, known in _NAMED_SCORERS.items():
        if all(
            getattr(scorer, part, None) == getattr(known, part)
            for part in ("_score_func", "_sign", "_kwargs")
        ):
            return str(name)
    return "custom"


def _summary(search: Any) -> dict[str, str]:
    """The results to watch for edits. Notebooks add their next settings to `best_params_`, so not that."""
    means = getattr(search, "cv_results_", {}).get("mean_test_score", ())
    # Sorting the scores in place changes no result.
    return {
        "cv_results_": digest(sorted(map(str, means))),
        "best_score_": str(vars(search).get("best_score_")),
    }
