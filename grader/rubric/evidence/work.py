"""What a notebook did for one task. This is all that a rubric sees."""

import copy
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from grader.execution.protocol.estimator_settings import plain
from grader.records.codec import Array
from grader.records.dataset import Dataset, Rows
from grader.records.trace import At, Design, File
from grader.rubric.evidence import comparisons, functions
from grader.rubric.evidence.functions import Function, Probe
from grader.rubric.evidence.models import Model, Result
from grader.rubric.evidence.networks import Network
from grader.rubric.evidence.plots import Curve, Plot
from grader.rubric.evidence.printed import Printed
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.searches import Method, Search, Sweep


@dataclass(frozen=True)
class Ledger:
    """What one check knows beyond the notebook: the solution's values, and the mistakes already charged."""

    check: str = ""
    given: dict[str, Any] = field(default_factory=dict)
    learning: bool = False
    charged: frozenset[Hashable] = frozenset()
    # Each mistake that earlier checks found, with a subject that they looked at.
    flaws: tuple[tuple[object, Hashable], ...] = ()
    asked: Counter[str] = field(default_factory=Counter)


class Work:
    def __init__(self, run: Run, places: frozenset[At], whole: Work | None = None) -> None:
        self.run, self.places, self.ledger = run, places, Ledger()
        # The work of the whole notebook.
        self.whole: Work = whole or self
        self.printed: Printed = run.printed.where(self.places.__contains__)
        self.plots: list[Plot] = [plot for plot in run.plots if plot.at in self.places]
        self._searches: dict[str, list[Search]] = {}

    def under(self, ledger: Ledger) -> Work:
        work = copy.copy(self)
        work.ledger = ledger
        return work

    @property
    def seed(self) -> int | None:
        return self.run.seed

    @property
    def dataset(self) -> Dataset:
        return self.run.attempt.dataset

    def given[T](self, name: str, own: T) -> T:
        """What the solution has in place of `own`, which is plain data. Ask on every path through a check."""
        key = f"{self.ledger.check}.{name}"
        if self.ledger.learning:
            self.ledger.given[key] = own
        if key not in self.ledger.given:
            raise LookupError(f"the solution's run never reached `work.given` for {key}")
        value: T = _frozen(self.ledger.given[key])
        return value

    def usual[T](self, name: str, own: T) -> T:
        """Like `given`, for a ready-made check that may be called any number of times, or on other paths."""
        self.ledger.asked[name] += 1
        try:
            return self.given(f"{name} {self.ledger.asked[name]}", own)
        except LookupError:
            return own

    def rows(self, index: Iterable[int] | Array) -> Rows:
        """Rows of the data set, by their position in its files."""
        positions, dataset = np.fromiter(index, int), self.dataset
        index, labels = dataset.canonical[positions], dataset.labels[positions]
        return Rows(index, np.zeros(1), np.ones(1), copies=dataset.copies, labels=labels)

    def models(self, *kinds: str) -> list[Model]:
        """The models fitted here that are of these classes. With none named, all but transformers."""
        models = [*self.run.transformers, *self.run.models] if kinds else self.run.models
        return [m for m in models if m.at in self.places and (m.kind in kinds or not kinds)]

    def results(self, *kinds: str) -> list[Result]:
        """What models predicted here, wherever they were trained."""
        models = self.whole.models(*kinds)
        return [result for model in models for result in model.results if result.at in self.places]

    def measured(self, model: Model, metric: str, split: str) -> float:
        """A score that the notebook took: here on the most rows, or else its first. NaN if it took none."""
        kind = "training" if split == "training" else "test"
        found = [made for made in model.results if made.split == kind and made.labelled and not made.hidden]
        if here := [made for made in found if made.at in self.places]:
            return max(here, key=lambda made: len(made.rows)).value(metric)
        return min(found, key=lambda made: (made.at, -len(made.rows))).value(metric) if found else np.nan

    @property
    def networks(self) -> list[Network]:
        """The Keras models trained here."""
        return [each for each in self.run.networks if each.at in self.places]

    @property
    def designs(self) -> list[Design]:
        """The Keras models built or compiled here, trained or not."""
        return [each for each in self.run.attempt.trace.designs if each.at in self.places]

    def functions(self, probe: Probe) -> list[Function]:
        """The functions defined here that can take the probe's arguments, and call nothing forbidden."""
        tried = functions.tried(self.run.attempt.trace, probe)
        return [found for found in tried if found.at in self.places and not found.uses(probe, directly=True)]

    def files(self, name: str) -> list[File]:
        """Each version written here of a file that a task collects."""
        return [each for each in self.run.attempt.trace.files if each.name == name and each.at in self.places]

    def sweeps(self, over: str) -> list[Sweep]:
        """Groups of models, trained on the same rows, that differ in this setting."""
        return [sweep for name in self._names(over) for sweep in comparisons.sweeps(self, name)]

    def searches(self, over: str, *methods: Method) -> list[Search]:
        """Comparisons of a setting's values, by any method or by these."""
        if over not in self._searches:
            names = self._names(over)
            self._searches[over] = [found for name in names for found in comparisons.searches(self, name)]
        return [search for search in self._searches[over] if search.method in methods or not methods]

    def _names(self, setting: str) -> list[str]:
        """Several steps of a pipeline may have a setting of this name, and any may be the one varied."""
        names = [name for name in self.run.setting_names if plain(name) == plain(setting)]
        return [name for name in names if "." not in setting or name in (setting, plain(setting))]

    @property
    def curves(self) -> list[Curve]:
        return [curve for plot in self.plots for curve in plot.curves]

    @cached_property
    def cells(self) -> tuple[int, ...]:
        return tuple(sorted({at.cell for at in self.places}))

    @property
    def saved(self) -> Printed:
        """What these cells showed when the notebook was handed in."""
        return self.run.saved.where(lambda at: at.cell in self.cells)

    @property
    def shown(self) -> tuple[tuple[int, int], ...]:
        """Its figures among the notebook's outputs, as (cell, position)."""
        found, own = [], {at.cell for at in self.places}
        for cell in (cell for cell in self.run.attempt.trace.cells if cell.number in own):
            pngs = {i: At(cell.number, out.step) for i, out in enumerate(cell.outputs) if out.kind == "png"}
            drawn = [plot.at for plot in self.run.plots if plot.at.cell == cell.number]
            # A figure belongs where it was drawn, which may be long before it is shown.
            places = drawn if len(drawn) == len(pngs) else list(pngs.values())
            found += [(cell.number, i) for i, at in zip(pngs, places, strict=True) if at in self.places]
        return tuple(found)


def _frozen(value: Any) -> Any:
    """JSON turns tuples into lists."""
    if isinstance(value, dict):
        return {key: _frozen(each) for key, each in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
