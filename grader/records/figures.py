"""The data inside a figure."""

from typing import Literal

from msgspec import Struct

from grader.records.codec import Array


class Series(Struct, frozen=True, eq=False):
    """A line, a set of points or a set of bars. For bars, `y` is their length, whichever way they lie."""

    kind: Literal["line", "points", "bars"]
    x: Array
    y: Array
    label: str = ""


class Picture(Struct, frozen=True, eq=False):
    """An image or a heat map, or one tile of a montage.

    The probe sends `pixels`. The grader fills in what they show, and keeps only small ones.
    """

    pixels: Array | None = None
    # The row of the data set that this is.
    row: int | None = None
    # The models, by number, that have this among their first-layer weights.
    weights_of: tuple[int, ...] = ()


class Axes(Struct, frozen=True, eq=False, kw_only=True):
    title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    ticks: tuple[tuple[float, str], ...] = ()
    texts: tuple[str, ...] = ()
    # Where a note, a circle or an upright line points. `y` is NaN for a line.
    marks: tuple[tuple[float, float], ...] = ()
    # From where to where each band, arrow or other shape reaches, along the x axis.
    spans: tuple[tuple[float, float], ...] = ()
    series: tuple[Series, ...] = ()
    pictures: tuple[Picture, ...] = ()
