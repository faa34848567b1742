"""Relates a model's own labels (numbers, names or one-hot rows) to the data set's."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from grader.records.codec import Array
from grader.records.dataset import Dataset

# A few rows may have been taken for others that differ only by rounding.
_MOST_ODD = 0.02


def meanings(y: Any, index: Array, dataset: Dataset) -> dict[str, float] | None:
    """What each label in `y` stands for: empty if for itself, and None if `y` is not these rows' labels."""
    own = _flat(y)
    if own.shape != index.shape:
        return None
    if own.dtype.kind in "biuf" and _odd(own, index, dataset) < _MOST_ODD * len(index):
        return {}
    # Otherwise the classes have other names. Equal rows with unequal labels share out their votes.
    votes: dict[str, Counter[float]] = defaultdict(Counter)
    for label, row in zip(own.astype(str).tolist(), index.tolist(), strict=True):
        possible = dataset.disputed.get(row) or [dataset.labels[row].item()]
        for true, count in Counter(possible).items():
            votes[label][true] += count / len(possible)  # type: ignore[assignment]
    if len(votes) >= len(index) / 2:
        return None
    from scipy.optimize import linear_sum_assignment

    truths = sorted({true for counts in votes.values() for true in counts})
    table = np.array([[counts[true] for true in truths] for counts in votes.values()], float)
    pairs = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    found = {list(votes)[label]: float(truths[true]) for label, true in pairs}
    return found if _odd(translate(own, found), index, dataset) < _MOST_ODD * len(index) else None


def agree(y: Any, meaning: dict[str, float], index: Array, dataset: Dataset) -> bool:
    """Whether `y` holds these rows' labels."""
    own = translate(y, meaning)
    return own.shape == index.shape and _odd(own, index, dataset) <= 2 + _MOST_ODD * len(index)


def _odd(own: Array, index: Array, dataset: Dataset) -> int:
    """How many of the labels no row like theirs has. Equal rows may have several, each so many times."""
    disputed = np.isin(index, list(dataset.disputed))
    odd = int((~np.isclose(own, dataset.labels[index], rtol=1e-5))[~disputed].sum())
    given = Counter(zip(index[disputed].tolist(), own[disputed].tolist(), strict=True))
    sizes = Counter(index[disputed].tolist())
    for (row, label), count in given.items():
        possible = dataset.disputed[row]
        # A sample that takes rows more than once, as to balance classes, may exceed any count.
        most = int(np.isclose(possible, label, rtol=1e-5).sum())
        odd += 0 if most and sizes[row] > len(possible) else max(count - most, 0)
    return odd


def translate(predicted: Any, meaning: dict[str, float] | None) -> Array:
    own = _flat(predicted)
    if meaning or own.dtype.kind not in "biuf":
        return np.array(
            [(meaning or {}).get(label, np.nan) for label in own.astype(str).tolist()], np.float32
        )
    return own


def _flat(y: Any) -> Array:
    array = np.asarray(y)
    array = array.reshape(len(array), -1)
    if array.shape[1] == 1 or array.dtype.kind not in "biuf":
        return array[:, 0]
    return np.where(array.sum(axis=1) == 1, array.argmax(axis=1), np.nan)
