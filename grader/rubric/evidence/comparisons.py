"""Finds the searches and sweeps in a notebook's work, whether a search class made them or a loop."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.execution.protocol import estimator_settings
from grader.execution.protocol.estimator_settings import Settings, plain
from grader.records.codec import dumps
from grader.records.trace import Fold
from grader.rubric.evidence.models import HARDLY_ANY, METRICS, Model, Result
from grader.rubric.evidence.searches import Search, Sweep, Trial

if TYPE_CHECKING:
    from grader.rubric.evidence.work import Work


def sweeps(work: Work, over: str) -> list[Sweep]:
    def key(model: Model) -> Hashable:
        return _others(model.settings, over), model.rows.key

    models = [model for model in work.models() if model not in work.run.refits.values()]
    models += [m for m in work.run.transformers if m.at in work.places and work.run.fits[m.number] is m]
    groups = _grouped((key(model), model) for model in models if model.settings.lists(over))
    runs = [run for group in groups for run in _runs(group, over, work)]
    if not runs and work is not work.whole:
        fits = [m for m in work.run.fits if m.at in work.places and m.settings.lists(over)]
        fits = [m for m in fits if not m.fit.in_fold and m.task != "transformation"]
        runs = [loop for loop in _grouped(((m.at, key(m)), m) for m in fits) if _is_botched(loop, over)]
    return sorted((Sweep(over, run) for run in runs), key=lambda each: each.at)


def _is_botched(loop: list[Model], over: str) -> bool:
    """A loop that forgets to pass its variable on, or that never starts its model afresh."""
    values = len({model.settings[over] for model in loop})
    return len(loop) > 2 and values == (1 if loop[-1].fit.after is None else len(loop))


def searches(work: Work, over: str) -> list[Search]:
    """The soundest come last: by training rows, then by held-out rows, then cross-validated."""
    swept = [sweep for sweep in sweeps(work, over) if METRICS[sweep.models[0].task]]
    found = [search for sweep in swept for search in _by_training_loss(work, sweep)]
    scored = [search for sweep in swept for search in _by_accuracy(work, sweep)]
    found += sorted(scored, key=lambda search: -search.trials[0].validation[0].overlap(search.rows))
    folded = list(_cross_validated(work, over))
    # One fold is a held-out set, as with `PredefinedSplit`.
    found += [replace(each, method="held-out accuracy") for each in folded if each.folds == 1]
    return [*found, *_folded_by_hand(scored), *folded]


def cross_validations(work: Work, *kinds: str) -> list[Search]:
    """Those made here, of any model or of these scikit-learn classes. Each is a search of one trial."""
    folds = [each for each in work.run.attempt.trace.folds if each.at in work.places and each.search is None]
    found = [Search(work, "", "cross-validation", [_trial(work, each)]) for each in by_call(folds)]
    return [each for each in found if each.kind in kinds or not kinds]


def by_call(folds: list[Fold]) -> Iterator[list[Fold]]:
    """The folds of each cross-validation. Like ones in one loop also count together."""
    for _, group in groupby(folds, _candidate):
        calls = _grouped((fold.call, fold) for fold in group)
        yield from [[fold for call in calls for fold in call]] * (len(calls) > 1) + calls


def _cross_validated(work: Work, over: str) -> Iterator[Search]:
    run, loose = work.run, []
    folds = [fold for fold in run.attempt.trace.folds if fold.at in work.places]
    for search, group in groupby(folds, lambda fold: fold.search):
        # Each round of a halving search is a call. A candidate stands as it did in the last that it reached.
        calls = _grouped((None if search is None else fold.call, fold) for fold in group)
        rounds = [_trials(work, call, over) for call in calls]
        trials = list({key: trial for part in rounds for key, trial in part.items()}.values())
        halving = search is not None and run.attempt.trace.searches[search].kind.startswith("Halving")
        finalists = list(rounds[-1].values()) if halving else []
        if search is not None and len({trial.settings[over] for trial in trials}) > 1:
            yield Search(work, over, "cross-validation", trials, run.refits.get(search), finalists)
        elif search is None or len(trials) == 1:
            loose += trials
    for alike in _grouped(((_others(each.settings, over), each.scoring), each) for each in loose):
        yield from (Search(work, over, "cross-validation", trials) for trials in _runs(alike, over, work))


def _trials(work: Work, folds: list[Fold], over: str) -> dict[Hashable, Trial]:
    """Those that have this setting, by their candidate."""
    groups = _grouped((_candidate(fold), fold) for fold in folds)
    trials = {_candidate(group[0]): _trial(work, group) for group in groups}
    return {key: trial for key, trial in trials.items() if trial.settings.lists(over)}


def _candidate(fold: Fold) -> Hashable:
    return fold.at, dumps(fold.spec), fold.scoring


def _trial(work: Work, folds: list[Fold]) -> Trial:
    rows, first = work.run.attempt.rows, folds[0]
    folds = list({fold.validation: fold for fold in folds}.values())
    return Trial(
        first.at,
        first.spec,
        [fold.score for fold in folds],
        [rows[fold.training] for fold in folds],
        [rows[fold.validation] for fold in folds],
        [work.run.fits[fold.fit] for fold in folds if fold.fit is not None],
        first.scoring,
    )


def _by_training_loss(work: Work, sweep: Sweep) -> Iterator[Search]:
    if all(model.fit.loss_curve for model in sweep.models):
        for pick in (min, lambda curve: curve[-1]):
            trials = [Trial(m.at, m.spec, [pick(m.fit.loss_curve)], [m.rows], [], [m]) for m in sweep.models]
            yield Search(work, sweep.over, "training loss", trials)


def _by_accuracy(work: Work, sweep: Sweep) -> Iterator[Search]:
    scored = (result for model in sweep.models for result in model.results if result.at in work.places)
    for results in _grouped((result.rows.key, result) for result in scored):
        each: dict[Model, Result] = {result.model: result for result in results}
        if len(each) == len(sweep.models):
            trials = [Trial(m.at, m.spec, [r.score], [m.rows], [r.rows], [m]) for m, r in each.items()]
            held_out = results[0].split == "test"
            yield Search(work, sweep.over, "held-out accuracy" if held_out else "training accuracy", trials)


def _folded_by_hand(scored: list[Search]) -> Iterator[Search]:
    """Sweeps that each held out a different part of the same rows."""

    def key(search: Search) -> Hashable:
        pooled = search.rows.at(np.concatenate([search.rows.index, search.trials[0].validation[0].index]))
        return _others(search.settings, search.over), tuple(search.values), pooled.key

    held_out = [each for each in scored if each.trials[0].validation[0].overlap(each.rows) <= HARDLY_ANY]
    for folds in _grouped((key(search), search) for search in held_out):
        if len(folds) > 1:
            trials = [reduce(_pooled, parts) for parts in zip(*(fold.trials for fold in folds), strict=True)]
            yield replace(folds[0], method="cross-validation", trials=trials)


def _pooled(one: Trial, other: Trial) -> Trial:
    """One candidate with the folds of both."""
    rows = one.training + other.training, one.validation + other.validation
    return Trial(one.at, one.spec, one.scores + other.scores, *rows, one.models + other.models)


def _runs(alike: list[Any], over: str, work: Work) -> list[list[Any]]:
    """Each loop is a comparison, and so are neighbouring statements until one tries a value again."""
    loops: list[dict[Any, Any]] = []
    joined: list[list[dict[Any, Any]]] = [[]]
    for _, group in groupby(alike, lambda each: each.at):
        batch: dict[Any, Any] = {}
        for each in group:
            batch.setdefault(each.settings[over], each)
        loops += [batch] * (len(batch) > 1)
        if any(batch.keys() & earlier.keys() for earlier in joined[-1]):
            joined.append([])
        joined[-1].append(batch)
    if work is work.whole:
        # Across tasks, models are also alike by chance.
        joined = [run for run in joined if len(run) > 2 and all(len(batch) == 1 for batch in run)]
    merged = [[each for batch in run for each in batch.values()] for run in joined if len(run) > 1]
    return [*(list(batch.values()) for batch in loops), *merged]


def _others(given: Settings, over: str) -> Hashable:
    free = estimator_settings.INCIDENTAL
    return tuple(item for item in given.items() if item[0] != over and plain(item[0]) not in free)


def _grouped(pairs: Iterable[tuple[Hashable, Any]]) -> list[list[Any]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return list(groups.values())
