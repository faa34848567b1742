"""Relates a model's own labels (numbers, names or one-hot rows) to the data set's."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from grader.records.codec import Array


def meanings(y: Any, truth: Array) -> dict[str, float] | None:
    """What each label in `y` stands for: empty if for itself, and None if `y` is not these rows' labels."""
    own = _flat(y)
    if own.shape != truth.shape:
        return None
    # Not every one, as identical rows may be labelled differently.
    if own.dtype.kind in "biuf" and np.isclose(own, truth, rtol=1e-5).mean() > 0.98:
        return {}
    votes: dict[str, Counter[float]] = defaultdict(Counter)
    for label, true in zip(own.astype(str).tolist(), truth.tolist(), strict=True):
        votes[label][true] += 1
    found = {label: float(counts.most_common(1)[0][0]) for label, counts in votes.items()}
    agreeing = sum(max(counts.values()) for counts in votes.values()) / len(truth)
    renamed = agreeing > 0.98 and len(set(found.values())) == len(found) < len(truth) / 2
    return found if renamed else None


def agree(y: Any, meaning: dict[str, float], truth: Array) -> bool:
    """Whether `y` holds these rows' labels, but for the few that identical rows can explain."""
    own = translate(y, meaning)
    return own.shape == truth.shape and int((~np.isclose(own, truth, rtol=1e-5)).sum()) <= 2 + len(truth) / 50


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
