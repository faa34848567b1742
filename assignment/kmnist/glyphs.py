"""Stand-in data for the K-MNIST lab: brush-like kana, drawn without a download.

The images have the real set's shape and roughly its difficulty, so demos and tests behave as a class would.
They are imitations, and say nothing about real handwriting.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

Floats = NDArray[np.float64]

SIDE = 28

# Each kana has a modern form and two invented cursive ones, since a real class mixes unrelated shapes.
# Spaces separate strokes. A stroke passes through "xy" points on a 10 x 10 grid, with y pointing down.
FORMS = (
    (
        "12-32-52 30-34-38-28-17-35-65-77-68-58 72-83-94",
        "13-43 31-35-18 61-73-54-66-88 57-69",
        "30-42-24-54-37-68-86-74",
    ),
    (
        "22-42-71 24-54-83 40-53-76-56 27-38-59-79",
        "50-31-62-33-74-35-66-48-69",
        "21-71 50-54 14-84 36-66-47-39-79",
    ),
    ("12-52-92 60-63-66-46-45-65-67-49", "21-24-27 13-43 61-83-55-77-59", "31-61-43-24-74-56-38-68-89"),
    ("13-42-72-94-86-67-47", "13-15-26 42-45 72-84-77-49", "22-15-34-52-55-73-85-68"),
    (
        "12-32-52 40-33-16 72-83-94 64-67-59-38-57-88",
        "50-32-14 42-63-94 35-65 56-59-38-78",
        "31-61-34-65-57-39-28-57-88",
    ),
    ("21-14-17-29 43-63-93 70-74-78-59-48-67-99", "33-25-07 53-74-97", "12-24-18 41-72-44-75-48-78-96"),
    (
        "22-52-82 24-54-84 50-54-58-39-28-47-89",
        "12-52-92 42-35-18 45-75-77-59",
        "21-14-27 41-81 61-54-46-76-88-59",
    ),
    ("14-43-72-94-75-65 51-62 21-35-59", "16-44-73-85-66 30-33-37-58-98", "21-71-43-25 45-75-47-29-79"),
    ("30-34-39 13-33-25-17-44-62-73-77-88-97", "21-42-24-28 51-55-68-96", "31-71-44-74-46 12-15-28-58-99"),
    ("22-42-71 50-33-24-44-56 84-56-47-59-89", "31-61 40-44-25-18 44-73-65-58-88", "22-61-43-15-84-56-59-38"),
)
FORM_SHARES = (0.6, 0.25, 0.15)

# How much one hand differs from the next. These set the difficulty; lengths are in pixels.
SHIFT = 0.8
SLANT = 0.1
WOBBLE = 0.7
WARP = 0.7

_SCALE = 2.6
_SPACING = 0.9
_CHUNK = 500


def draw(count: int, seed: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Returns `count` images as rows of 784 pixels, ink bright on a background of 0, and their labels."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(count) % len(FORMS)).astype(np.uint8)
    forms = rng.choice(len(FORM_SHARES), size=count, p=FORM_SHARES)
    images = np.zeros((count, SIDE * SIDE), dtype=np.uint8)
    for label, kana in enumerate(FORMS):
        for number, form in enumerate(kana):
            rows = np.flatnonzero((labels == label) & (forms == number))
            for start in range(0, len(rows), _CHUNK):
                chunk = rows[start : start + _CHUNK]
                points, ink = _write(form, len(chunk), rng)
                images[chunk] = _brush(_distort(points, rng), ink, rng)
    return images, labels


def _write(form: str, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Traces a form `count` times: points around the origin, and the ink left at each."""
    # A hurried writer keeps the brush on the paper between strokes.
    trail = rng.uniform(0.3, 0.8, (count, 1)) * (rng.random((count, 1)) < 0.5)
    paths: list[Floats] = []
    inks: list[Floats] = []
    for stroke in form.split():
        knots = (np.array([[int(x), int(y)] for x, y in map(tuple, stroke.split("-"))]) - 4.5) * _SCALE
        along = np.concatenate([[0.0], np.linalg.norm(np.diff(knots, axis=0), axis=1).cumsum()])
        steps = np.linspace(0, along[-1], round(along[-1] / _SPACING) + 1)
        shaky = knots + rng.normal(0, WOBBLE, (count, len(knots), 2)) + rng.normal(0, WOBBLE, (count, 1, 2))
        path = CubicSpline(along, shaky, axis=1, bc_type="natural")(steps)
        if paths:
            hop = np.linspace(paths[-1][:, -1], path[:, 0], 12, axis=1)
            paths.append(hop)
            inks.append(trail * np.linalg.norm(hop[:, 1] - hop[:, 0], axis=1, keepdims=True) * np.ones(12))
        paths.append(path)
        pressure = np.linspace(rng.uniform(0.9, 1.5, count), rng.uniform(0.5, 1.2, count), len(steps), axis=1)
        inks.append(pressure * _SPACING)
    return np.concatenate(paths, axis=1), np.concatenate(inks, axis=1)


def _distort(points: Floats, rng: np.random.Generator) -> Floats:
    """Bends, slants and moves each glyph as a whole, into pixel coordinates."""
    count = len(points)
    waves = points @ rng.normal(0, 0.18, (count, 2, 2)) + rng.uniform(0, 2 * np.pi, (count, 1, 2))
    bent = points + np.sin(waves) * rng.normal(0, WARP, (count, 1, 2))
    slanted = bent @ (0.95 * np.eye(2) + rng.normal(0, SLANT, (count, 2, 2)))
    placed: Floats = slanted + rng.normal((SIDE - 1) / 2, SHIFT, (count, 1, 2))
    return placed


def _brush(points: Floats, ink: Floats, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Stamps a round brush at every point. A Gaussian is separable, so one matrix product paints a glyph."""
    count = len(points)
    width = rng.uniform(0.6, 1.15, (count, 1, 1))
    across, down = (np.exp(-0.5 * ((points[..., [axis]] - np.arange(SIDE)) / width) ** 2) for axis in (0, 1))
    wet = (down * ink[..., None]).transpose(0, 2, 1) @ across / (width * np.sqrt(2 * np.pi))
    grain = rng.uniform(0.85, 1.15, wet.shape)
    # The offset cuts off the Gaussian's tails, which leaves the paper exactly 0.
    pixels: NDArray[np.uint8] = np.rint(255 * np.clip(1.5 * wet * grain - 0.2, 0, 1)).astype(np.uint8)
    return pixels.reshape(count, SIDE * SIDE)
