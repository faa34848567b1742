"""Gathers the batches that a Keras model is fed, whether they come from arrays or from a generator."""

import contextlib
from collections import Counter
from typing import Any

import numpy as np

from grader.execution.protocol import tables

_MOST_BYTES = 2**29


class Batches:
    """With `distinct`, a row is kept once however many epochs show it."""

    def __init__(self, distinct: bool = False) -> None:
        self._distinct, self._bytes = distinct, 0
        self._seen: set[int] = set()
        self._parts: tuple[list[Any], list[Any]] = ([], [])
        self.sizes: Counter[int] = Counter()

    def add(self, X: Any, y: Any = None) -> None:
        with contextlib.suppress(TypeError, ValueError, IndexError):
            given = [_array(part) for part in (X, y) if part is not None]
            self.sizes[len(given[0])] += 1
            if self._bytes < _MOST_BYTES and (new := self._new(given[0])):
                for parts, kept in zip(self._parts, [array[new] for array in given], strict=False):
                    parts.append(kept)
                    self._bytes += kept.nbytes

    def packed(self) -> list[tuple[tables.Table, tables.Content]]:
        """The rows, and then their labels if they had any. Empty if they make no table."""
        try:
            return [tables.pack(np.concatenate(parts)) for parts in self._parts if parts]
        except ValueError, tables.Unsupported:
            return []

    def _new(self, X: Any) -> list[int]:
        if not self._distinct:
            return list(range(len(X)))
        rows = {hash(row.tobytes()): i for i, row in enumerate(X)}
        new = [i for key, i in rows.items() if key not in self._seen]
        self._seen.update(rows)
        return new


def _array(value: Any) -> Any:
    """A model with one input or output may still be given a list or a dictionary of one."""
    if isinstance(value, list | tuple | dict) and len(value) == 1:
        (value,) = value.values() if isinstance(value, dict) else value
    return np.asarray(value)
