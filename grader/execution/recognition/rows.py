"""Recognises rows of the data set by their content, whatever their scale or type."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.execution.protocol import signatures, tables
from grader.execution.recognition.columns import Columns
from grader.execution.recognition.lineage import Lineage
from grader.execution.recognition.orders import Orders
from grader.records.codec import Array
from grader.records.dataset import Dataset, Rows

Scale = tuple[Array, Array]
_UNSCALED: Scale = (np.zeros(1), np.ones(1))
_SAMPLE, _GAP = 256, -1e6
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
        return np.asarray(np.where(np.isfinite(distance), rows[nearest % len(rows)], -1), np.int32)

    def coded(self, column: Any) -> Array:
        """A frame's column as numbers. Texts take those of the data set's column that has most of them."""
        if column.dtype.kind in "biuf":
            return np.asarray(column.to_numpy(float, na_value=np.nan))
        places, values = column.astype(str).where(column.notna()).factorize()
        readings = {at: [codes.get(text, np.nan) for text in values] for at, codes in self._codes.items()}
        names = self.dataset.columns
        best = max(
            readings, key=lambda at: (np.isfinite(readings[at]).sum(), names[at] == column.name), default=None
        )
        coded: Array = np.array([*(readings[best] if best is not None else [np.nan] * len(values)), np.nan])[
            places
        ]
        return coded

    @cached_property
    def _codes(self) -> dict[int, dict[str, int]]:
        return {
            at: {text: code for code, text in enumerate(texts)} for at, texts in self.dataset.texts.items()
        }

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
        return bool(self.width >= _WIDE) and not self.dataset.texts

    def _signature(self, X: Array) -> Array:
        if not self.wide:
            # A gap is a value of its own, in a column that has any.
            return np.nan_to_num(np.where(np.isnan(X), self._gaps, X / self._spread))
        with np.errstate(all="ignore"):
            parts = [_filled(X[start : start + 1024]) @ self._directions for start in range(0, len(X), 1024)]
            projected = np.concatenate(parts)
            unit: Array = projected / np.linalg.norm(projected, axis=1, keepdims=True)
            return np.nan_to_num(unit)

    @cached_property
    def _spread(self) -> Array:
        spread: Array = np.nanstd(self.dataset.features, axis=0)
        return np.where(spread > 0, spread, 1)

    @cached_property
    def _gaps(self) -> Array:
        return np.where(np.isnan(self.dataset.features).any(axis=0), _GAP, 0)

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
        self.orders = Orders(index.dataset)
        self.lineage = Lineage(self.orders)

    def expect(self, offset: Array, divisor: Array) -> None:
        """Suggests a scaling, column by column. It counts only if rows are found through it."""
        if offset.shape == divisor.shape == (self.index.width,):
            self._scales = [(offset, divisor), *self._scales[:15]]

    def rows(self, table: Any) -> Rows:
        """By whole rows, or else through a transformer, by their order, or by single columns."""
        numbers = (
            None if tables.is_sparse(table) and table.shape[1] != self.index.width else self._numbers(table)
        )
        rows = (
            self._whole_rows(numbers)
            if numbers is not None
            else Rows(np.full(table.shape[0], -1, np.int32), *_UNSCALED)
        )
        if self.index.dataset.texts:
            rows = replace(rows, columns=())
        followed, through = self.lineage.find(table) or (None, ())
        if not rows.known:
            rows = self._changed_rows(table, numbers, followed, rows)
        if not through and self.lineage and len(rows.distinct):
            through = self.lineage.behind(table, rows.index)
        sample = signatures.dense(table, np.unique(np.linspace(0, len(rows) - 1, _SAMPLE).astype(int)))
        spread = np.ma.masked_invalid(sample).std(axis=0).filled(0).max(initial=0)
        return self.placed(replace(rows, through=through, spread=float(spread)))

    def placed(self, rows: Rows) -> Rows:
        """With their labels, if equal rows have unequal ones and a selection says which these are."""
        dataset = self.index.dataset
        if not rows.known:
            return rows
        if not dataset.disputed:
            self.orders.remember(rows.index)
            return rows
        for positions in self.orders.candidates(len(rows)):
            if np.array_equal(dataset.canonical[positions], rows.index):
                self.orders.remember(positions)
                return replace(rows, labels=dataset.labels[positions])
        return rows

    def _changed_rows(self, table: Any, numbers: Any, followed: Array | None, partial: Rows) -> Rows:
        best = partial.index
        for found in self._guesses(table, numbers, followed):
            best = found.astype(np.int32) if (found >= 0).sum() > (best >= 0).sum() else best
            if (best >= 0).all():
                break
        if best is partial.index or not _mostly(best):
            return partial
        X = np.asarray(() if numbers is None else numbers)
        if X.shape[1:] == (self.index.width,) and X.dtype.kind in "biuf" and partial.columns != ():
            scale = self._fit_scale(X, best, by_column=True)
            if np.array_equal(self._through(X, scale), best):
                self.expect(*scale)
                return Rows(best, *scale, partial.dtype, partial.columns)
        return Rows(best, *_UNSCALED, columns=())

    def _guesses(self, table: Any, numbers: Any, followed: Array | None) -> Iterator[Array]:
        if followed is not None:
            yield followed
        if self.lineage and (joined := self.lineage.find_by_column(table)) is not None:
            yield joined
        if (positions := self.orders.find(table)) is not None:
            yield self.index.dataset.canonical[positions]
        if numbers is not None:
            yield self.index.columns.find(numbers)

    def _numbers(self, table: Any) -> Any:
        """The table with each text as the data set numbers it, and NaN for one that it lacks."""
        if tables.is_sparse(table):
            return table.toarray()
        if not hasattr(table, "columns") and table.dtype.kind in "biuf":
            return table
        import pandas as pd

        frame = (
            table if hasattr(table, "columns") else pd.DataFrame(table.reshape(len(table), -1))
        ).infer_objects()
        if all(dtype.kind in "biuf" and isinstance(dtype, np.dtype) for dtype in frame.dtypes):
            return (
                frame if hasattr(table, "columns") and frame.dtypes.nunique() == 1 else _floats(frame, table)
            )
        columns = [self.index.coded(column) for _, column in frame.items()]
        return _floats(pd.DataFrame(np.column_stack(columns), columns=frame.columns), table)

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


def _floats(frame: Any, table: Any) -> Any:
    return frame.astype(float) if hasattr(table, "columns") else frame.to_numpy(float)


def _filled(X: Array) -> Array:
    return np.nan_to_num(X, posinf=0, neginf=0) if X.dtype.kind == "f" and np.isnan(X.sum()) else X


def _mostly(index: Array) -> bool:
    return bool((index >= 0).mean() > 0.5)
