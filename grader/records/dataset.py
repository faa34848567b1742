"""A lab's data, and the rows of it that a notebook used."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import Struct

from grader.records.codec import Array


@dataclass(frozen=True)
class Dataset:
    """Every row that a notebook can load, as stored, with its true label or target."""

    features: Array
    labels: Array
    # Set when each row is a picture.
    image_shape: tuple[int, int] | None = None
    # How many of the last rows a notebook gets without their labels.
    hidden: int = 0

    @property
    def labelled(self) -> int:
        return len(self.labels) - self.hidden

    @cached_property
    def canonical(self) -> Array:
        """For each row, the first row with the same content. Content is all that tells rows apart."""
        first: dict[bytes, int] = {}
        return np.array([first.setdefault(row.tobytes(), i) for i, row in enumerate(self.features)], np.int32)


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

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def distinct(self) -> Array:
        return np.unique(self.index[self.index >= 0])

    @property
    def known(self) -> bool:
        return bool((self.index >= 0).all())

    def share_in(self, other: "Rows") -> float:
        """The fraction of these rows that are also in `other`."""
        shared = np.isin(self.distinct, other.distinct, assume_unique=True, kind="table")
        return float(shared.mean()) if len(shared) else 0.0

    def same_as(self, other: "Rows") -> bool:
        """Whether these are the same rows, in any order and at any scale."""
        return np.array_equal(self.distinct, other.distinct)

    def at(self, index: Array) -> "Rows":
        """Other rows, at the same scale."""
        return Rows(np.asarray(index, np.int32), self.offset, self.divisor, self.dtype, self.columns)

    def values(self, dataset: Dataset) -> Array:
        scaled: Array = (dataset.features[self.index] - self.offset) / self.divisor
        return scaled.astype(self.dtype, copy=False)
