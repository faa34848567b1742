"""Recognises rows by single columns, when a notebook has dropped, added, moved or rescaled some."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from grader.records.codec import Array
from grader.records.dataset import Dataset

_MOST_STORED, _MOST_HELD = 200, 40
# A sample's lowest and highest values are looked for among so many of the data set's.
_ENDS = 24
# Fewer distinct values than this fit some scaling by chance.
_FEWEST_DISTINCT = 8


class Columns:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def find(self, table: Any) -> Array:
        """Each row's number in the data set, or -1. A column counts only if it fits in one way."""
        found = np.full(len(table), -1, np.int32)
        if self._dataset.image_shape or self._dataset.features.shape[1] > _MOST_STORED:
            return found
        # Rows with the same key agree in every column so far.
        keys = np.zeros(len(self._rows) + len(table), np.int64)
        stored, held = slice(len(self._rows)), slice(len(self._rows), None)
        columns = sorted(_numeric(table), key=lambda column: -len(np.unique(column)))[:_MOST_HELD]
        # An ambiguous column may be settled by later ones, so every column is tried twice.
        for column in columns * 2:
            fitting = []
            for codes in self._readings(column):
                refined = np.unique(keys * (codes.max() + 1) + codes, return_inverse=True)[1]
                if np.isin(refined[held], refined[stored]).all():
                    fitting.append(refined)
            if len(fitting) == 1:
                keys = fitting[0]
                owner = np.full(keys.max() + 1, -1, np.int32)
                owner[keys[stored]] = self._rows
                owner[np.bincount(keys[stored], minlength=len(owner)) != 1] = -1
                if ((found := owner[keys[held]]) >= 0).all():
                    break
        return found

    @cached_property
    def _rows(self) -> Array:
        return np.unique(self._dataset.canonical)

    @cached_property
    def _stored(self) -> list[tuple[Array, Array]]:
        """Each column's distinct values, and which of them each row has. A gap comes after the last."""
        columns = self._dataset.features[self._rows].astype(float).T
        distinct = [np.unique(column[np.isfinite(column)]) for column in columns]
        return [
            (v, np.searchsorted(v, column)) for v, column in zip(distinct, columns, strict=True) if len(v) > 1
        ]

    def _readings(self, column: Array) -> Iterator[Array]:
        """For each stored column that matches: the value codes of the stored rows, then of this column."""
        known = np.isfinite(column)
        own, places = np.unique(column[known], return_inverse=True)
        ways = [(stored, own) for stored in self._stored if len(own) and _is_among(own, stored[0]).all()]
        if not ways and len(own) >= _FEWEST_DISTINCT:
            ways = [(stored, scaled) for stored in self._stored for scaled in _rescaled(own, stored[0])]
        for (values, codes), scaled in ways:
            held = np.full(len(column), len(values))
            held[known] = _nearest(scaled, values)[places]
            yield np.concatenate([codes, held])


def _numeric(table: Any) -> Iterator[Array]:
    columns = (
        [column for _, column in table.items()]
        if hasattr(table, "columns")
        else table.reshape(len(table), -1).T
    )
    for column in columns[:_MOST_STORED]:
        with contextlib.suppress(TypeError, ValueError):
            yield np.asarray(column, float)


def _rescaled(own: Array, values: Array) -> Array:
    """Each linear rescaling of `own` whose values are all among `values`."""
    low, high = (grid.ravel() for grid in np.meshgrid(values[:_ENDS], values[-_ENDS:]))
    shares = (own - own[0]) / (own[-1] - own[0])
    keep: Any = (low < high) & (len(own) <= len(values))
    for sample in (shares[:: len(shares) // 4], shares):
        low, high = low[keep], high[keep]
        scaled = low[:, None] + np.outer(high - low, sample)
        keep = _is_among(scaled, values).all(axis=1)
    landed: Array = scaled[keep]
    return landed


def _nearest(own: Array, values: Array) -> Array:
    return np.searchsorted((values[1:] + values[:-1]) / 2, own)


def _is_among(own: Array, values: Array) -> Array:
    """Which of `own` are among `values`, to the precision of a 32-bit number."""
    lands: Array = np.abs(values[_nearest(own, values)] - own) <= 5e-7 * np.abs(values[[0, -1]]).max()
    return lands
