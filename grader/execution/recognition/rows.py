"""Recognises rows of the data set by their content, whatever their scale or type."""

from functools import cached_property
from typing import Any

import numpy as np

from grader.execution.recognition.columns import Columns
from grader.records.codec import Array
from grader.records.dataset import Dataset, Rows

Scale = tuple[Array, Array]
_UNSCALED: Scale = (np.zeros(1), np.ones(1))
_SAMPLE = 256
# With fewer columns than this, a row's shape alone does not identify it.
_WIDE = 32


class RowIndex:
    """Finds rows through a few projections of each. For wide rows these ignore offset and scale."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.columns = Columns(dataset)
        self.width = dataset.features.shape[1]
        directions = np.random.default_rng(0).normal(size=(self.width, 8))
        self._directions = directions - directions.mean(axis=0)

    def find(self, X: Array) -> Array:
        """Each row's number in the data set, or -1."""
        rows, tree = self._tree
        distance, nearest = tree.query(self._signature(X), distance_upper_bound=4e-3 if self.wide else 1e-4)
        return np.where(np.isfinite(distance), rows[nearest % len(rows)], -1).astype(np.int32)

    def find_by_background(self, X: Array) -> Array:
        """For pictures scaled pixel by pixel: which pixels are blank survives any such scaling."""
        return self.find_by_ink(X.min(axis=0) < X)

    def find_by_ink(self, inked: Array) -> Array:
        columns, rows = self._backgrounds
        masks = np.packbits(inked[:, columns], axis=1)
        return np.array([rows.get(mask.tobytes(), -1) for mask in masks], np.int32)

    @cached_property
    def blank(self) -> float:
        """The highest value of a blank pixel: a little above the background, to allow for rounding."""
        lowest, highest = float(self.dataset.features.min()), float(self.dataset.features.max())
        return lowest + (highest - lowest) / 1000

    @property
    def wide(self) -> bool:
        return bool(self.width >= _WIDE)

    def _signature(self, X: Array) -> Array:
        if not self.wide:
            return np.nan_to_num(X / self._spread)
        with np.errstate(all="ignore"):
            parts = [X[start : start + 1024] @ self._directions for start in range(0, len(X), 1024)]
            projected = np.concatenate(parts)
            unit: Array = projected / np.linalg.norm(projected, axis=1, keepdims=True)
            return np.nan_to_num(unit)

    @cached_property
    def _spread(self) -> Array:
        spread: Array = np.nanstd(self.dataset.features, axis=0)
        return np.where(spread > 0, spread, 1)

    @cached_property
    def _tree(self) -> tuple[Array, Any]:
        from scipy.spatial import KDTree

        rows = np.unique(self.dataset.canonical)
        return rows, KDTree(self._signature(self.dataset.features)[rows])

    @cached_property
    def _backgrounds(self) -> tuple[Array, dict[bytes, int]]:
        inked = self.dataset.features > self.dataset.features.min()
        columns = np.flatnonzero(np.abs(inked.mean(axis=0) - 0.45) < 0.35)
        masks = np.packbits(inked[:, columns], axis=1)
        return columns, {mask.tobytes(): row for mask, row in zip(masks, self.dataset.canonical, strict=True)}


class Recogniser:
    """Recognises one notebook's tables. A scaling found in one is tried on the next."""

    def __init__(self, index: RowIndex) -> None:
        self.index = index
        self._scales: list[Scale] = []
        self._projections: list[tuple[Array, Array]] = []

    def expect(self, offset: Array, divisor: Array) -> None:
        """Suggests a scaling, column by column. It counts only if rows are found through it."""
        if offset.shape == divisor.shape == (self.index.width,):
            self._scales = [(offset, divisor), *self._scales[:15]]

    def expect_projection(self, matrix: Array, shift: Array) -> None:
        """Suggests that rows became `X @ matrix + shift`. It too counts only if they are found so."""
        if shift.ndim == 1 and matrix.shape == (self.index.width, len(shift)):
            self._projections = [(matrix, shift), *self._projections[:7]]

    def rows(self, table: Any) -> Rows:
        rows = self._whole_rows(table)
        if rows.known:
            return rows
        X = np.asarray(table)
        numeric = X.ndim == 2 and X.dtype.kind in "biuf"
        found = self._projected(X) if numeric else None
        found = self.index.columns.find(table) if found is None else found
        if not _mostly(found) or (found >= 0).sum() <= (rows.index >= 0).sum():
            return rows
        if numeric and X.shape[1] == self.index.width:
            scale = self._fit_scale(X, found, by_column=True)
            if np.array_equal(self._through(X, scale), found):
                self.expect(*scale)
                return Rows(found, *scale, rows.dtype, rows.columns)
        return Rows(found, *_UNSCALED, columns=())

    def _projected(self, X: Array) -> Array | None:
        stored = self.index.dataset
        # Pictures are often divided by their brightest value.
        brightest = np.zeros(1), stored.features.max(keepdims=True).ravel().astype(float)
        for matrix, shift in (
            projection for projection in self._projections if len(projection[1]) == X.shape[1]
        ):
            for offset, divisor in [*self._scales[:3], _UNSCALED, brightest]:
                weights = matrix / divisor[:, None]
                view = stored.features @ weights + shift - (offset[:, None] * weights).sum(axis=0)
                if _mostly(found := RowIndex(Dataset(view, stored.labels)).find(X)):
                    return np.where(found >= 0, stored.canonical[found], -1).astype(np.int32)
        return None

    def _whole_rows(self, table: Any) -> Rows:
        columns = tuple(table.columns) if hasattr(table, "columns") else None
        X = np.asarray(table)
        X = X.reshape(len(X), -1)
        if X.dtype.kind not in "biuf" or X.shape[1] != self.index.width:
            return Rows(np.full(len(X), -1, np.int32), *_UNSCALED)
        index, scale = self._identify(X)
        return Rows(index, *scale, X.dtype.str, columns)

    def pictures(self, X: Array) -> Array:
        """The row that each picture shows, or -1. Black on white is the same picture."""
        found: Array = np.maximum(self.index.find(X), self.index.find(-X))
        for scale in self._scales if (found < 0).all() else ():
            found = np.maximum(found, self._through(X, scale))
        return found

    def _undone(self, X: Array, scale: Scale) -> Array:
        """A pixel that never varies may have been divided by a deviation of 0."""
        finite = np.nan_to_num(X, posinf=0, neginf=0) if self.index.dataset.image_shape else X
        stored: Array = finite * scale[1] + scale[0]
        return stored

    def _through(self, X: Array, scale: Scale) -> Array:
        stored = self._undone(X, scale)
        found = self.index.find(stored)
        # Standardising wipes out a pixel that is blank in all the training rows, and inked in a few others.
        if self.index.dataset.image_shape and (found < 0).any():
            found[found < 0] = self.index.find_by_ink(stored[found < 0] > self.index.blank)
        return found

    def _identify(self, X: Array) -> tuple[Array, Scale]:
        index = self.index.find(X)
        if _mostly(index):
            return index, self._fit_scale(X, index, by_column=False)
        for offset, divisor in self._scales:
            if _mostly(self.index.find(self._undone(X[:_SAMPLE], (offset, divisor)))):
                return self._through(X, (offset, divisor)), (offset, divisor)
        if self.index.dataset.image_shape and _mostly(inked := self.index.find_by_background(X)):
            scale = self._fit_scale(X, inked, by_column=True)
            self.expect(*scale)
            return inked, scale
        return index, _UNSCALED

    def _fit_scale(self, X: Array, index: Array, by_column: bool) -> Scale:
        known = np.flatnonzero(index >= 0)[: 8192 if by_column else _SAMPLE]
        shape = (len(known), -1) if by_column else (-1, 1)
        held = np.nan_to_num(X[known].reshape(shape).astype(float))
        stored = np.nan_to_num(self.index.dataset.features[index[known]].reshape(shape).astype(float))
        spread = held.std(axis=0)
        divisor = np.divide(stored.std(axis=0), spread, out=np.ones_like(spread), where=spread > 1e-12)
        offset = stored.mean(axis=0) - divisor * held.mean(axis=0)
        if by_column:
            return offset, np.where(divisor > 0, divisor, 1)
        # Rounding recovers the 255 that was typed, so that the rows can be rebuilt to the last bit.
        return offset.round(3) + 0.0, np.array([float(f"{divisor[0]:.5g}") or 1])


def _mostly(index: Array) -> bool:
    return bool((index >= 0).mean() > 0.5)
