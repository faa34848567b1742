"""Relates a model's own labels (numbers, names or one-hot rows) to the data set's."""

from typing import Any

import numpy as np

from grader.records.codec import Array
from grader.records.dataset import Dataset, Rows
from grader.records.recoding import FORMULAS, Formula, Merged, Recoding

# A few rows may have been taken for others that differ only by rounding.
_MOST_ODD = 0.02
# So many rows for each change of class are no coincidence.
_FEWEST = 8


def read(y: Any, rows: Rows, dataset: Dataset) -> tuple[dict[str, float] | None, Recoding | None]:
    """What a model's labels stand for, and how they were made if they are not the data set's, renamed."""
    known = rows.index >= 0
    if not known.any():
        return None, None
    if (found := meanings(np.asarray(y)[known], rows.index[known], dataset)) is not None:
        return found, None
    plain = known if rows.labels is not None else known & ~np.isin(rows.index, list(dataset.disputed))
    own, truth = _flat(y)[plain], (dataset.labels[rows.index] if rows.labels is None else rows.labels)[plain]
    if truth.ndim > 1 or len(own) < _FEWEST:
        return None, None
    names, numeric = np.unique(own if own.dtype.kind in "biuf" else own.astype(str)), own.dtype.kind in "biuf"
    named = {} if numeric else {str(name): float(code) for code, name in enumerate(names)}
    recoding = (_formula(own.astype(float), truth) if numeric and len(names) > 2 else None) or _merged(
        translate(own, named), truth
    )
    return (named, recoding) if recoding else (None, None)


def _formula(own: Array, truth: Array) -> Formula | None:
    for name, (function, _) in FORMULAS.items():
        with np.errstate(all="ignore"):
            plain = function(truth.astype(float))
        if np.isfinite(plain).all() and np.isfinite(own).all() and np.ptp(plain):
            scale, shift = np.polyfit(plain, own, 1)
            if np.allclose(scale * plain + shift, own, rtol=1e-5, atol=1e-6 * np.ptp(own)):
                return Formula(name, float(scale), float(shift))
    return None


def _merged(own: Array, truth: Array) -> Merged | None:
    """Each label must have one class, and the classes must change too seldom for that to be chance."""
    labels, first, places = np.unique(truth, return_index=True, return_inverse=True)
    classes = own[first].astype(float)
    changes = np.flatnonzero(np.diff(classes))
    if not np.array_equal(classes[places], own) or not 0 < len(changes) <= len(own) / _FEWEST:
        return None
    kept = np.unique([0, *changes, *(changes + 1), len(labels) - 1])
    return Merged(labels[kept].astype(float), classes[kept])


def meanings(y: Any, index: Array, dataset: Dataset) -> dict[str, float] | None:
    """What each label in `y` stands for: empty if for itself, and None if `y` is not these rows' labels."""
    if dataset.labels.ndim > 1:
        own = np.asarray(y)
        return (
            {}
            if own.shape == dataset.labels[index].shape and np.allclose(own, dataset.labels[index])
            else None
        )
    own = _flat(y)
    if own.shape != index.shape:
        return None
    if own.dtype.kind in "biuf" and _odd(own, index, dataset) < _MOST_ODD * len(index):
        return {}
    # Otherwise the classes have other names, which are numbered as they first appear.
    names: dict[str, int] = {}
    codes = [names.setdefault(name, len(names)) for name in own.astype(str).tolist()]
    if len(names) >= len(index) / 2:
        return None
    from scipy.optimize import linear_sum_assignment

    truths, votes = _votes(np.array(codes), index, dataset)
    pairs = zip(*linear_sum_assignment(votes, maximize=True), strict=True)
    found = {list(names)[label]: float(truths[true]) for label, true in pairs}
    return found if _odd(translate(own, found), index, dataset) < _MOST_ODD * len(index) else None


def _votes(codes: Array, index: Array, dataset: Dataset) -> tuple[Array, Array]:
    """The true labels, and how many rows with each code have each. Equal rows share out their votes."""
    from scipy.sparse import csr_array

    size, alike = len(dataset.labels), np.isin(dataset.canonical, index)
    truths, places = np.unique(dataset.labels[alike], return_inverse=True)
    given = csr_array((1 / dataset.copies[index], (codes, index)), (codes.max() + 1, size))
    stored = csr_array((np.ones(len(places)), (dataset.canonical[alike], places)), (size, len(truths)))
    return truths, (given @ stored).toarray()


def agree(y: Any, meaning: dict[str, float], index: Array, dataset: Dataset) -> bool:
    """Whether `y` holds these rows' labels."""
    if dataset.labels.ndim > 1:
        return meanings(y, index, dataset) is not None
    own = translate(y, meaning)
    return own.shape == index.shape and _odd(own, index, dataset) <= 2 + _MOST_ODD * len(index)


def _odd(own: Array, index: Array, dataset: Dataset) -> int:
    """How many of the labels no row like theirs has. Equal rows may have several, each so many times."""
    disputed = np.isin(index, list(dataset.disputed))
    odd = int((~np.isclose(own, dataset.labels[index], rtol=1e-5))[~disputed].sum())
    counted = disputed & np.isfinite(own)
    # Complex numbers sort by their real part, which is the row, and then by the label.
    given, counts = np.unique(index[counted] + 1j * own[counted].astype(float), return_counts=True)
    possible = np.isin(dataset.canonical, index[counted]) & np.isfinite(dataset.labels)
    stored = np.sort(dataset.canonical[possible] + 1j * dataset.labels[possible].astype(float))
    close, rows = 1j * (1e-8 + 1e-5 * np.abs(given.imag)), given.real.astype(int)
    most = np.searchsorted(stored, given + close, "right") - np.searchsorted(stored, given - close)
    # A sample that takes rows more than once, as to balance classes, may exceed any count.
    resampled = (most > 0) & (np.bincount(index[disputed])[rows] > dataset.copies[rows])
    return odd + int((disputed & ~counted).sum() + np.maximum(counts - most, 0)[~resampled].sum())


def translate(predicted: Any, meaning: dict[str, float] | None, targets: int = 1) -> Array:
    own = _flat(predicted) if targets == 1 else np.asarray(predicted)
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
