"""A lab's data, and the rows of it that a notebook used."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from grader.records.codec import Array


@dataclass(frozen=True)
class Dataset:
    """Every row that a notebook can load, as stored, with its true label or target if it has one.

    It takes a data frame with columns of any type, and labels of any type. It keeps both as numbers: texts
    and classes are numbered in sorted order, and gaps are NaN. `frame` and `classes` give them back.
    """

    features: Array
    labels: Array = field(default_factory=lambda: np.empty(0))
    # Set when each row is a picture.
    image_shape: tuple[int, int] | None = None
    # How many of the last rows a notebook gets without their labels.
    hidden: int = 0
    # These are filled in from what is given: the columns' names, each text column's texts by its position,
    # and the labels' names if they are not numbers.
    columns: tuple[str, ...] = ()
    text_columns: tuple[tuple[int, tuple[str, ...]], ...] = ()
    classes: tuple[str, ...] = ()
    has_labels: bool = True

    def __post_init__(self) -> None:
        fields = vars(self)
        if not _is_numeric(self.features):
            fields["features"], fields["columns"], texts = _as_numbers(self.features)
            fields["text_columns"] = tuple(texts.items())
        if self.labels is None or not len(self.labels):
            fields["labels"], fields["has_labels"] = np.zeros(len(self.features), int), False
        elif not _is_numeric(self.labels):
            numbers, _, names = _as_numbers(self.labels)
            numbers = numbers if np.isnan(numbers).any() or (numbers % 1).any() else numbers.astype(int)
            fields["labels"], fields["classes"] = numbers, names.get(0, ())
        if self.labels.shape[1:] == (1,):
            fields["labels"] = self.labels[:, 0]

    @cached_property
    def texts(self) -> dict[int, tuple[str, ...]]:
        """Not a field, because a handout stores only dictionaries whose keys are strings."""
        return dict(self.text_columns)

    @cached_property
    def frame(self) -> Any:
        """The features as a data frame, with their names and texts. Dates are texts."""
        import pandas as pd

        frame = pd.DataFrame(self.features, columns=list(self.columns) or None)
        for position, texts in self.texts.items():
            frame.isetitem(position, frame.iloc[:, position].map(dict(enumerate(texts))))
        return frame

    @property
    def labelled(self) -> int:
        return len(self.labels) - self.hidden

    @cached_property
    def canonical(self) -> Array:
        """For each row, the first row with the same content. Content is all that tells rows apart."""
        first: dict[bytes, int] = {}
        return np.array([first.setdefault(row.tobytes(), i) for i, row in enumerate(self.features)], np.int32)

    @cached_property
    def copies(self) -> Array:
        """For each row that is the first with its content, how many rows have that content."""
        return np.bincount(self.canonical, minlength=len(self.canonical))

    @cached_property
    def disputed(self) -> dict[int, list[float]]:
        """The labels of each group of equal rows that don't all have the same, by the group's first row."""
        if self.labels.ndim > 1:
            return {}
        groups = self.canonical[self.labels != self.labels[self.canonical]]
        found: dict[int, list[float]] = {}
        for row in np.flatnonzero(np.isin(self.canonical, groups)):
            found.setdefault(int(self.canonical[row]), []).append(self.labels[row].item())
        return found


def _is_numeric(table: Any) -> bool:
    return isinstance(table, np.ndarray) and table.dtype.kind in "biuf"


def _as_numbers(table: Any) -> tuple[Array, tuple[str, ...], dict[int, tuple[str, ...]]]:
    """A table as numbers, with its columns' names and each text column's texts."""
    import pandas as pd

    frame = pd.DataFrame(table).infer_objects()
    texts: dict[int, tuple[str, ...]] = {}
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes):
        return np.ascontiguousarray(frame.to_numpy(np.result_type(*frame.dtypes))), _names(frame), texts
    numbers = np.empty(frame.shape)
    for position, (_, column) in enumerate(frame.items()):
        column = column.astype(object).infer_objects() if column.dtype == "category" else column
        if column.dtype.kind in "biuf":
            numbers[:, position] = column.to_numpy(float, na_value=np.nan)
        else:
            codes, values = pd.factorize(column.astype(str).where(column.notna()), sort=True)
            numbers[:, position], texts[position] = np.where(codes < 0, np.nan, codes), tuple(values)
    return numbers, _names(frame), texts


def _names(frame: Any) -> tuple[str, ...]:
    return tuple(map(str, frame.columns))


class Rows(Struct, frozen=True, eq=False, dict=True):
    """Rows of the data set, as a notebook held them: `(features[index] - offset) / divisor`.

    `index` is -1 for a row that is not in the data set. `offset` and `divisor` hold one number, or
    one per column. `columns` is empty if the notebook changed them, so that the rows can't be rebuilt.
    """

    index: Array
    offset: Array
    divisor: Array
    dtype: str = "<f8"
    columns: tuple[str | int, ...] | None = None
    # `Dataset.copies`, which is not stored with a trace. Without it, no two rows are taken to be equal.
    copies: Array | None = None
    # Their true labels, if their positions are known and not only their content.
    labels: Array | None = None
    # The fitted transformers that they have been through, by their positions among a trace's fits.
    through: tuple[int, ...] = ()
    # The largest standard deviation of a column of numbers, as the notebook held them.
    spread: float = 0

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def distinct(self) -> Array:
        return np.unique(self.index[self.index >= 0])

    @property
    def known(self) -> bool:
        return bool((self.index >= 0).all())

    @cached_property
    def counts(self) -> Array:
        """How many rows of the data set each of `distinct` stands for. A row taken twice counts once."""
        counts: Array = np.unique(self.index[self.index >= 0], return_counts=True)[1]
        return np.minimum(counts, self._copies(self.distinct))

    def share_in(self, other: Rows) -> float:
        """The fraction of these rows that are also in `other`, or equal to one that is."""
        _, own, theirs = self._shared(other)
        return float(np.minimum(own, theirs).sum() / max(self.counts.sum(), 1))

    def overlap(self, other: Rows) -> float:
        """The fraction of these rows that must be in `other`, as equal rows of the data set are too few."""
        if len(self.distinct) and self.same_as(other):
            return 1.0
        rows, own, theirs = self._shared(other)
        return float(np.maximum(own + theirs - self._copies(rows), 0).sum() / max(self.counts.sum(), 1))

    def same_as(self, other: Rows) -> bool:
        """Whether these are the same rows, in any order and at any scale."""
        return self.key == other.key

    @cached_property
    def key(self) -> bytes:
        """Equal for rows that are `same_as` each other."""
        return np.repeat(self.distinct, self.counts).astype(np.int32).tobytes()

    def at(self, index: Array, labels: Array | None = None) -> Rows:
        """Other rows, at the same scale."""
        return replace(self, index=np.asarray(index, np.int32), labels=labels)

    def _shared(self, other: Rows) -> tuple[Array, Array, Array]:
        own = np.isin(self.distinct, other.distinct, assume_unique=True, kind="table")
        rows = self.distinct[own]
        return rows, self.counts[own], other.counts[np.searchsorted(other.distinct, rows)]

    def _copies(self, rows: Array) -> Array:
        return np.ones(len(rows), int) if self.copies is None else self.copies[rows]

    def values(self, dataset: Dataset) -> Array:
        scaled: Array = (dataset.features[self.index] - self.offset) / self.divisor
        return scaled.astype(self.dtype, copy=False)
