"""Figures, by the data in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grader.records.codec import Array
from grader.records.figures import Axes, Picture, Series
from grader.records.trace import At, Figure
from grader.rubric.evidence import vocabulary


@dataclass(frozen=True, eq=False)
class Curve:
    """One series, with where it is drawn."""

    plot: Plot
    axes: Axes
    series: Series

    @property
    def at(self) -> At:
        return self.plot.at

    @cached_property
    def values(self) -> Array:
        values: Array = self.series.y[np.isfinite(self.series.y)]
        return values

    @property
    def split(self) -> str | None:
        """What its legend calls it, or its panel if it has that to itself."""
        panel = [text for text in (self.axes.title, self.axes.ylabel) if len(text.split()) <= 4]
        return split_named(self.series.label or (" ".join(panel) if len(self.axes.series) == 1 else ""))

    def names(self, x: float) -> list[str]:
        """The texts that could say what stands at `x`. Panels may share their ticks."""
        ticks = [text for axes in self.plot.axes for place, text in axes.ticks if abs(place - x) < 0.5]
        return [*ticks, self.series.label, *self.axes.texts]

    def follows(self, values: Array) -> bool:
        """Whether it draws these values, or some of them: as they are, in logarithms or rescaled."""
        drawn = self.values
        if len(drawn) < min(len(values), 4) or not len(values):
            return False
        with np.errstate(all="ignore"):
            if any(among(form, values, 1e-6 * abs(form)).all() for form in (drawn, np.exp(drawn), 10**drawn)):
                return True
            # The same network, trained for longer, begins with the same curve.
            begins = len(values) >= 4 and np.array_equal(drawn[: len(values)], values)
            return begins or (len(drawn) == len(values) > 3 and np.corrcoef(drawn, values)[0, 1] > 1 - 1e-10)


@dataclass(frozen=True, eq=False)
class Plot:
    figure: Figure
    # The last line printed before it.
    lead: str

    @property
    def at(self) -> At:
        return self.figure.at

    @property
    def places(self) -> list[At]:
        return [self.at]

    @property
    def axes(self) -> tuple[Axes, ...]:
        return self.figure.axes

    @cached_property
    def curves(self) -> list[Curve]:
        return [Curve(self, axes, series) for axes in self.axes for series in axes.series]

    @property
    def pictures(self) -> list[Picture]:
        return [picture for axes in self.axes for picture in axes.pictures]

    @property
    def images(self) -> list[int]:
        """The rows of the data set that it shows."""
        return [picture.row for picture in self.pictures if picture.row is not None]

    @property
    def shows_weights(self) -> bool:
        return any(picture.weights_of for picture in self.pictures)


def among(values: Array, pool: Array, margin: Array | float) -> Array:
    """For each value, whether one of the pool is within the margin of it."""
    pool = np.sort(pool[np.isfinite(pool)])
    return np.searchsorted(pool, values + margin, "right") > np.searchsorted(pool, values - margin)


def split_named(text: str) -> str | None:
    """Whether the text is about "training" rows or "test" rows, which are any others."""
    named = {"training" if split == "training" else "test" for split in vocabulary.splits(text)}
    return named.pop() if len(named) == 1 else None


def captions(figure: Figure) -> Iterator[str]:
    yield figure.title
    for axes in figure.axes:
        yield from (axes.title, *axes.texts, *(series.label for series in axes.series))
