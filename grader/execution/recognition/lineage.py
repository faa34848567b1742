"""Follows rows through fitted transformers, by what the replay of each gave."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.execution.protocol import signatures
from grader.execution.protocol.signatures import Signature
from grader.execution.recognition.orders import Orders
from grader.records.codec import Array
from grader.records.dataset import Rows

_REMEMBERED, _SAMPLE, _FEWEST_VARIED = 40, 200, 5
# Of the largest value: a notebook may keep the output as 32-bit numbers.
_CLOSE = 2e-6


@dataclass(frozen=True)
class _Output:
    signature: Signature
    # The rows that went in, and all the fits that they have now been through.
    rows: Rows
    through: tuple[int, ...]


class Lineage:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._outputs: deque[_Output] = deque(maxlen=_REMEMBERED)

    def __bool__(self) -> bool:
        return bool(self._outputs)

    def add(self, fit: int, rows: Rows, signature: Signature) -> None:
        if len(signature.rows) == len(rows):
            self._outputs.appendleft(_Output(signature, rows, (*rows.through, fit)))

    def find(self, table: Any) -> tuple[Array, tuple[int, ...]] | None:
        """The rows of a table that is some transformer's output, or rows of it, and the fits behind it."""
        outputs = [output for output in self._outputs if table.shape[1:] == (output.signature.width,)]
        if not outputs or (own := signatures.project(table)) is None:
            return None
        close = _CLOSE * max(float(np.abs(own).max()), 1e-9)
        for output in outputs:
            for part in self._orders.parts(len(output.rows), len(own)):
                if np.allclose(output.signature.rows[part], own, rtol=0, atol=close):
                    return output.rows.index[part], output.through
        for output in outputs:
            if (index := _nearest(own, output, close)) is not None:
                return index, output.through
        return None

    def find_by_column(self, table: Any) -> Array | None:
        """The rows of a table that has a column of some transformer's output, among others."""
        sample, own = _sample(table)
        for output in self._outputs:
            for part in self._orders.parts(len(output.rows), table.shape[0]):
                if _shares_column(own, output.signature.columns[part[sample]]):
                    index: Array = output.rows.index[part]
                    return index
        return None

    def behind(self, table: Any, index: Array) -> tuple[int, ...]:
        """The fits whose output is among the columns of a table with these rows."""
        (sample, own), through = _sample(table), set[int]()
        for output in self._outputs:
            if np.isin(index[sample], output.rows.distinct).all():
                order = np.argsort(output.rows.index)
                places = order[np.searchsorted(output.rows.index, index[sample], sorter=order)]
                if _shares_column(own, output.signature.columns[places]):
                    through.update(output.through)
        return tuple(sorted(through))


def _sample(table: Any) -> tuple[Array, Array]:
    sample = np.unique(np.linspace(0, table.shape[0] - 1, _SAMPLE).astype(int))
    return sample, signatures.dense(table, sample)


def _shares_column(own: Array, kept: Array) -> bool:
    """A column that is nearly constant could be shared by chance."""
    for column in kept.T:
        varied = len(column) - np.unique(column, return_counts=True)[1].max() >= _FEWEST_VARIED
        if varied and np.isclose(own, column[:, None], _CLOSE, 1e-9).all(axis=0).any():
            return True
    return False


def _nearest(own: Array, output: _Output, close: float) -> Array | None:
    """A row is -1 if the transformer made several alike."""
    from scipy.spatial import KDTree

    distances, places = KDTree(output.signature.rows).query(own, k=2, distance_upper_bound=2 * close)
    if not np.isfinite(distances[:, 0]).all():
        return None
    first, second = np.append(output.rows.index, -1)[places].T
    return np.asarray(np.where(np.isfinite(distances[:, 1]) & (first != second), -1, first))
