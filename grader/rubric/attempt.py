"""Everything that a rubric may look at."""

from dataclasses import dataclass
from typing import Any, Protocol

from grader.records.codec import Array
from grader.records.dataset import Dataset, Rows
from grader.records.notebook import Notebook
from grader.records.trace import Fit, Trace


class Recomputer(Protocol):
    """Computes what the notebook did not. Both answer NaN when they cannot."""

    def predict(self, fit: Fit, rows: Rows) -> Array: ...
    def cross_validate(self, spec: Any, rows: Rows, splitter: str, folds: int) -> Array: ...


@dataclass(frozen=True)
class Attempt:
    trace: Trace
    # As handed in, with the outputs that were saved in it.
    saved: Notebook
    # The task whose heading each cell stands under.
    sections: dict[int, str]
    dataset: Dataset
    recomputer: Recomputer
