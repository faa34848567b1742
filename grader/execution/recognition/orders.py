"""Recognises a table by the order of its rows, however its columns were filled, encoded or binned.

A frame's index and a splitter's parts suggest which rows a table holds. One is taken only if a column
of the table goes with one of the data set's at those very rows.
"""

import re
import zlib
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from grader.execution.protocol import signatures, tables
from grader.records.codec import Array
from grader.records.dataset import Dataset

_SAMPLE, _REMEMBERED, _DEPTH = 300, 200, 3
# A rank correlation counts from here on, if it is also so many standard errors from 0.
_LIKE, _STANDARD_ERRORS = 0.75, 4.8
# A column in which fewer rows differ from the commonest value can agree with another by chance.
_VARIED = 0.1
_MOST_LEVELS, _WORD_BUCKETS, _MOST_COLUMNS = 30, 24, 300


class Orders:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._known: deque[Array] = deque(maxlen=_REMEMBERED)
        self._selections: deque[tuple[int, Array]] = deque(maxlen=_REMEMBERED)

    def suggest(self, size: int, part: Array) -> None:
        """`part` was picked from some table of `size` rows, or from the data set if that is 0."""
        whole = size or len(self._dataset.labels)
        # An index may count from 1.
        for positions in [part] if size else [part, part - 1]:
            if positions.ndim == 1 and len(positions) and positions.min() >= 0 and positions.max() < whole:
                self._selections.append((whole, positions))

    def remember(self, positions: Array) -> None:
        self._known.append(positions)

    def parts(self, size: int, count: int) -> Iterator[Array]:
        """The ways in which `count` rows may have been picked from `size`, the latest first."""
        yield from (part for whole, part in reversed(self._selections) if (whole, len(part)) == (size, count))
        if count <= size:
            yield from (np.arange(count), np.arange(size - count, size))

    def candidates(self, count: int, depth: int = _DEPTH) -> list[Array]:
        """The positions in the data set that a table of so many rows may have."""
        size = len(self._dataset.labels)
        found = [*self.parts(size, count), *(rows for rows in reversed(self._known) if len(rows) == count)]
        parents = {whole for whole, part in self._selections if len(part) == count} | {count}
        for whole in parents - {count} if depth else ():
            found += [
                rows[part] for rows in self.candidates(whole, depth - 1) for part in self.parts(whole, count)
            ]
        return list({rows.astype(np.int32).tobytes(): rows for rows in found}.values())[:_REMEMBERED]

    def find(self, table: Any) -> Array | None:
        count = table.shape[0]
        sample = np.unique(np.linspace(0, count - 1, _SAMPLE).astype(int))
        own = _ranked(_described(tables.take(table, sample)))
        least, best, found = max(_LIKE, _STANDARD_ERRORS / len(sample) ** 0.5), 0.0, None
        for positions in self.candidates(count) if own.size and least <= 1 else ():
            likeness = np.abs(own.T @ _ranked(self._stored(positions[sample]))).max(axis=1, initial=0)
            if (score := likeness[likeness >= least].sum()) > best:
                best, found = score, positions
        return found

    def _stored(self, positions: Array) -> Array:
        dataset, columns = self._dataset, [np.empty((len(positions), 0))]
        for column in self._telling:
            values = dataset.features[positions, column].astype(float)
            if (texts := dataset.texts.get(column)) is None:
                columns.append(values[:, None])
            elif len(texts) <= _MOST_LEVELS:
                columns += [values[:, None], values[:, None] == np.arange(len(texts))]
            else:
                columns += [values[:, None], _words(["" if np.isnan(v) else texts[int(v)] for v in values])]
        return np.hstack(columns)

    @cached_property
    def _telling(self) -> list[int]:
        """A column that the data set is sorted by would go with any rows that are in order."""
        features = self._dataset.features
        rows = np.unique(np.linspace(0, len(features) - 1, _SAMPLE).astype(int))
        columns = range(0, features.shape[1], features.shape[1] // _MOST_COLUMNS + 1)
        trend = _ranked(rows[:, None].astype(float))
        return [
            c
            for c in columns
            if not (np.abs(trend.T @ _ranked(features[rows, c][:, None].astype(float))) > 0.5).any()
        ]


def _described(table: Any) -> Array:
    """Its numbers, and its texts as numbers."""
    columns = [signatures.dense(table)]
    if not tables.is_sparse(table):
        cells = np.asarray(table).reshape(len(table), -1)
        for column in cells.T[:_MOST_COLUMNS] if cells.dtype.kind in "OU" else ():
            texts = column.astype(str)
            levels = np.unique(texts)
            columns.append(
                texts[:, None] == levels if len(levels) <= _MOST_LEVELS else _words(texts.tolist())
            )
    return np.hstack(columns)


def _words(texts: list[str]) -> Array:
    """Each text's words, counted in a few buckets. Cleaning a text changes these only a little."""
    counts = np.zeros((len(texts), _WORD_BUCKETS + 1))
    for row, text in enumerate(texts):
        buckets = [
            zlib.crc32(word.encode()) % _WORD_BUCKETS for word in re.findall(r"[^\W_]+", text[:5000].lower())
        ]
        counts[row] = [*np.bincount(buckets, minlength=_WORD_BUCKETS), len(buckets)]
    return counts


def _ranked(table: Array) -> Array:
    """Each column that varies enough as ranks of unit length, so that products are rank correlations."""
    columns = []
    for column in table.T:
        known = np.isfinite(column)
        _, places, counts = np.unique(column[known], return_inverse=True, return_counts=True)
        if known.sum() - counts.max(initial=0) >= _VARIED * len(column):
            ranks = np.zeros(len(column))
            ranks[known] = (counts.cumsum() - counts / 2)[places] - known.sum() / 2
            columns.append(ranks / np.linalg.norm(ranks))
    return np.reshape(columns, (-1, len(table))).T
