"""Works out what a picture shows: a row of the data set, a model's weights, or a montage of either."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image

from grader.execution.recognition.rows import Recogniser
from grader.records.codec import Array
from grader.records.dataset import Dataset
from grader.records.figures import Picture

# A confusion matrix, say, is kept for the rubric to read.
_KEPT_PIXELS = 400
_MOST_TILES = 512
Weights = Callable[[], dict[int, Array]]


def identify(pixels: Array, recogniser: Recogniser, weights: Weights) -> list[Picture]:
    """`weights` gives each model's first layer, one unit to a row."""
    if pixels.ndim != 2 or not pixels.size:
        return []
    best: list[Picture] = []
    for tiles in _readings(np.nan_to_num(pixels.astype(float)), recogniser.index.dataset.image_shape):
        flat = tiles.reshape(len(tiles), -1)[:_MOST_TILES]
        flat = flat[flat.std(axis=1) > 0]
        if not len(flat):
            continue
        rows = recogniser.pictures(flat)
        found = [Picture(row=int(row)) for row in rows if row >= 0] or _among_weights(flat, weights())
        # A wrong reading of a montage can still line up with a few of its tiles.
        best = max(best, found, key=len)
        if len(found) == len(flat) and len(best) * 2 * flat.shape[1] > pixels.size:
            break
    best = best or _enlarged(pixels, recogniser.index.dataset, weights)
    return best or [Picture(pixels if pixels.size <= _KEPT_PIXELS else None)]


def _enlarged(pixels: Array, dataset: Dataset, weights: Weights) -> list[Picture]:
    """Resizing blurs a picture, so this one is known by its closest match."""
    height, width = dataset.image_shape or pixels.shape
    if len(pixels) <= height or len(pixels) * width != pixels.shape[1] * height:
        return []
    image = Image.fromarray(np.nan_to_num(pixels).astype(np.float32))
    tile = np.asarray(image.resize((width, height), Image.Resampling.BOX), float).reshape(1, -1)
    parts = np.array_split(dataset.features, len(dataset.features) // 1024 + 1)
    likeness = np.abs(np.concatenate([_standard(part) @ _standard(tile)[0] for part in parts]))
    if likeness.max() > 0.95:
        return [Picture(row=int(dataset.canonical[likeness.argmax()]))]
    return _among_weights(tile, weights())


def _readings(pixels: Array, shape: tuple[int, int] | None) -> Iterator[Array]:
    if shape is None:
        return
    for turned in (pixels, pixels.T, pixels[::-1]):
        if turned.shape[1] == math.prod(shape):
            yield turned
        for gap in range(9):
            for before, after in dict.fromkeys(
                [(0, 0), (gap, gap), (gap // 2, gap // 2), (0, gap), (gap, 0)]
            ):
                spans = [size - before - after + gap for size in turned.shape]
                if all(
                    span > 0 and span % (side + gap) == 0 for span, side in zip(spans, shape, strict=True)
                ):
                    windows = np.lib.stride_tricks.sliding_window_view(turned[before:, before:], shape)
                    yield windows[:: shape[0] + gap, :: shape[1] + gap].reshape(-1, *shape)


def _among_weights(tiles: Array, weights: dict[int, Array]) -> list[Picture]:
    fitting = {fit: units for fit, units in weights.items() if units.shape[1:] == tiles.shape[1:]}
    if not fitting:
        return []
    likeness = np.array([_likeness(tiles, units) for units in fitting.values()]).T
    # Clipping lowers the likeness a little. Models from one seed are alike, so only the best count.
    return [
        Picture(
            weights_of=tuple(fit for fit, value in zip(fitting, row, strict=True) if value > row.max() - 1e-7)
        )
        for row in likeness
        if row.max() > 0.9
    ]


def _likeness(tiles: Array, units: Array) -> Array:
    """Each tile's best correlation with a unit's weights, or with their magnitudes."""
    units = units.astype(float)
    best: Array = np.abs(_standard(tiles) @ _standard(np.vstack([units, np.abs(units)])).T).max(axis=1)
    return best


def _standard(rows: Array) -> Array:
    centred = rows - rows.mean(axis=1, keepdims=True)
    standard: Array = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
    return standard
