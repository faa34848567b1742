"""Everything that a rubric may look at."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from msgspec.structs import replace

from grader.records.codec import Array
from grader.records.dataset import Dataset, Rows
from grader.records.notebook import Notebook
from grader.records.trace import Fit, Trace


class Recomputer(Protocol):
    """Computes what the notebook did not. Each answers NaN when it cannot."""

    def predict(self, fit: Fit, rows: Rows) -> Array: ...
    def learnt(self, fit: Fit, name: str, kind: str) -> Array: ...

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
    # Hashes of the lab's own lines, which tell the student's code from the stub's.
    lab_text: frozenset[str] = frozenset()
    # The names that the student set in the lab's tests and locked cells, where that code was not run.
    discarded: dict[int, frozenset[str]] = field(default_factory=dict)

    @cached_property
    def rows(self) -> list[Rows]:
        """The trace's tables, each knowing which rows of the data set are equal."""
        return [replace(rows, copies=self.dataset.copies) for rows in self.trace.rows]
