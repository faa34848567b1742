"""How a notebook made its own target from the data set's: by a formula, or by merging classes."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from grader.records.codec import Array

Function = Callable[[Array], Array]
# Each with its inverse. With a scale and a shift, they cover other bases and standardising too.
FORMULAS: dict[str, tuple[Function, Function]] = {
    "rescaled": (np.asarray, np.asarray),
    "logarithm": (np.log, np.exp),
    "logarithm of one plus": (np.log1p, np.expm1),
    "square root": (np.sqrt, np.square),
}


class Formula(Struct, frozen=True, tag=True):
    """The model's target is `scale * function(label) + shift`."""

    name: str
    scale: float
    shift: float

    def apply(self, labels: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(self.scale * FORMULAS[self.name][0](labels) + self.shift)

    def undo(self, answers: Array) -> Array:
        with np.errstate(all="ignore"):
            return FORMULAS[self.name][1]((answers - self.shift) / self.scale)


class Merged(Struct, frozen=True, eq=False, tag=True):
    """The model's class is `classes[i]` for a label of `labels[i]`, and for those between two like ones."""

    labels: Array
    classes: Array

    def apply(self, labels: Array, side: int = 0) -> Array:
        """A label between two unlike ones goes with the lower, or with the higher if `side` is 1."""
        below = np.searchsorted(self.labels, labels, "right") - 1
        between = self.labels[below] != labels
        merged: Array = self.classes[np.clip(below + side * between, 0, len(self.classes) - 1)]
        return merged


Recoding = Formula | Merged
