"""Reports the data in each figure as it is rendered, whichever library drew it on matplotlib or Pillow."""

import contextlib
import itertools
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.collections import LineCollection, PathCollection, PolyCollection, QuadMesh
from matplotlib.colors import to_rgba
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from PIL.Image import Image

from grader.execution.protocol.messages import Drawn
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import wrap
from grader.records.codec import Array
from grader.records.figures import Axes, Picture, Series

_MOST_POINTS, _MOST_PIXELS, _MOST_MARKS = 20_000, 1_000_000, 100


class Figures:
    def __init__(self, channel: Channel, place: Callable[[], tuple[int, int]]) -> None:
        self._channel, self._place = channel, place
        self._created: weakref.WeakKeyDictionary[Figure, tuple[int, int]] = weakref.WeakKeyDictionary()
        wrap(Figure, "__init__", self._create)
        wrap(FigureCanvasBase, "print_figure", self._render)
        wrap(Image, "_repr_png_", self._display)

    def _create(self, original: Callable[..., None], figure: Figure, *args: Any, **kwargs: Any) -> None:
        original(figure, *args, **kwargs)
        self._created[figure] = self._place()

    def _render(
        self, original: Callable[..., Any], canvas: FigureCanvasBase, *args: Any, **kwargs: Any
    ) -> Any:
        __tracebackhide__ = True
        result = original(canvas, *args, **kwargs)
        figure = canvas.figure
        cell, step = self._created.get(figure, (None, None))
        axes = tuple(_axes(subplot) for subplot in figure.axes if subplot.get_label() != "<colorbar>")
        title = " ".join(text.get_text() for text in figure.texts)
        self._channel.tell(Drawn(title=title, axes=axes, step=step if cell == self._place()[0] else None))
        return result

    def _display(self, original: Callable[..., Any], image: Image) -> Any:
        if image.width * image.height <= _MOST_PIXELS:
            axes = Axes(pictures=(Picture(np.asarray(image.convert("F"))),))
            self._channel.tell(Drawn(title="", axes=(axes,), step=None))
        return original(image)


def _axes(axes: Any) -> Axes:
    meshes = [collection for collection in axes.collections if isinstance(collection, QuadMesh)]
    pixels = [
        _numbers(artist.get_array()) for artist in [*axes.images, *meshes] if artist.get_array() is not None
    ]
    grey = [image[..., :3].mean(axis=2) if image.ndim == 3 else image for image in pixels]
    series = []
    for kind, x, y, artist in _drawn(axes):
        with contextlib.suppress(TypeError, ValueError):
            series.append(
                Series(kind, _numbers(x)[:_MOST_POINTS], _numbers(y)[:_MOST_POINTS], _label(axes, artist))
            )
    sideways = any(getattr(container, "orientation", "") == "horizontal" for container in axes.containers)
    along, across = (axes.yaxis, axes.xaxis) if sideways else (axes.xaxis, axes.yaxis)
    # Ticks are slow to lay out, and say nothing on a picture.
    ticks = zip(along.get_majorticklocs(), along.get_majorticklabels(), strict=False) if series else ()
    return Axes(
        title=" ".join(filter(None, (axes.get_title(side) for side in ("left", "center", "right")))),
        xlabel=along.get_label_text(),
        ylabel=across.get_label_text(),
        ticks=tuple((float(place), label.get_text()) for place, label in ticks),
        texts=tuple(text.get_text() for text in axes.texts[:500]),
        marks=tuple(itertools.islice(_marks(axes), _MOST_MARKS)) if series else (),
        spans=tuple(itertools.islice(_spans(axes), _MOST_MARKS)) if series else (),
        series=tuple(drawn for drawn in series if len(drawn.y) and drawn.x.shape == drawn.y.shape),
        pictures=tuple(Picture(image.astype(np.float32)) for image in grey if image.size <= _MOST_PIXELS),
    )


def _drawn(axes: Any) -> Iterator[tuple[Any, ...]]:
    for line in axes.lines:
        if line.get_visible():
            yield "points" if line.get_linestyle() == "None" else "line", *line.get_xydata().T, line
    for collection in axes.collections:
        if isinstance(collection, PathCollection):
            yield "points", *np.reshape(collection.get_offsets(), (-1, 2)).T, collection
        elif isinstance(collection, LineCollection):
            yield from (
                ("line", *part.T, collection) for part in collection.get_segments()[:100] if len(part) > 2
            )
    for container in axes.containers:
        if isinstance(container, BarContainer) and container.patches:
            side = int(container.orientation == "horizontal")
            lengths = [bar.get_width() if side else bar.get_height() for bar in container]
            yield "bars", [bar.get_center()[side] for bar in container], lengths, container


def _marks(axes: Any) -> Iterator[tuple[float, float]]:
    places = [getattr(text, "xy", text.get_position()) for text in axes.texts]
    places += [patch.get_center() for patch in axes.patches if isinstance(patch, Ellipse)]
    for collection in axes.collections:
        if isinstance(collection, LineCollection):
            places += [
                (part[0, 0], np.nan)
                for part in collection.get_segments()
                if len(part) == 2 and part[0, 0] == part[1, 0]
            ]
    for line in axes.lines:
        if isinstance(every := line.get_markevery(), list):
            with contextlib.suppress(IndexError):
                places += list(line.get_xydata()[every])
    for place in places:
        with contextlib.suppress(TypeError, ValueError):
            yield float(place[0]), float(place[1])


def _spans(axes: Any) -> Iterator[tuple[float, float]]:
    bars = {bar for container in axes.containers if isinstance(container, BarContainer) for bar in container}
    shapes = [(patch.get_path(), patch) for patch in axes.patches if patch not in bars]
    for collection in axes.collections:
        if isinstance(collection, PolyCollection | LineCollection):
            shapes += [(path, collection) for path in collection.get_paths()]
    for path, artist in shapes:
        if len(path.vertices):
            x = (artist.get_transform() - axes.transData).transform(path.vertices)[:, 0]
            yield float(x.min()), float(x.max())


def _label(axes: Any, artist: Any) -> str:
    """What the legend calls it. seaborn labels stand-ins of the same colour, not the data itself."""
    legend = axes.get_legend()
    entries = list(zip(legend.legend_handles, legend.get_texts(), strict=False)) if legend else []
    alike = [text.get_text() for handle, text in entries if _colour(handle) == _colour(artist) is not None]
    own = str(artist.get_label() or "_")
    if not own.startswith("_"):
        return own
    return alike[0] if len(alike) == 1 else ""


def _colour(artist: Any) -> tuple[float, ...] | None:
    artist = artist.patches[0] if isinstance(artist, BarContainer) else artist
    try:
        return to_rgba(artist.get_color() if hasattr(artist, "get_color") else artist.get_facecolor())[:3]
    except AttributeError, ValueError, TypeError:
        return None


def _numbers(values: Any) -> Array:
    return np.asarray(np.ma.filled(np.ma.asarray(values, float), np.nan))
