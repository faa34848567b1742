"""Whether figures hold the right class counts, function, captions or confusion matrix."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.figures import Axes
from grader.rubric.evidence.models import HARDLY_ANY, NEARLY_ALL, Model, Result
from grader.rubric.evidence.networks import Network
from grader.rubric.evidence.plots import Plot
from grader.rubric.evidence.work import Work
from grader.rubric.expect.shown import plotted, unreadable
from grader.rubric.expect.training import NO_VALIDATION, unknown_rows, unseen
from grader.rubric.findings import Findings, Held, Missing, Right, Wrong
from grader.rubric.words import counted

ByRow = Mapping[int, float]
_WHOLE = re.compile(r"(?<![\d.])\d{1,9}(?:\.0)?(?!\.?\d| ?%)")
_UNKNOWN_IMAGES = "shows images that were not recognised as the lab's"


def plots_class_counts(work: Work, rows: Rows) -> Findings:
    """How many of these rows each class has, or its share of them, in any order of the classes."""
    counts = np.unique(work.dataset.labels[rows.index], return_counts=True)[1]
    for curve in work.curves:
        # seaborn draws each colour's bars as a series of their own.
        bars = [series.y[series.y > 0] for series in curve.axes.series if series.kind == "bars"]
        for drawn in (curve.series.y, np.concatenate([[], *bars])):
            if len(drawn) == len(counts) and _in_proportion(np.sort(drawn), np.sort(counts)):
                return plotted([curve], f"the size of all {len(counts)} classes")
    advice = "Count the labels of all the rows, and draw a bar for each class."
    return [_undrawn(work, "the size of each class", advice, expected=", ".join(map(str, counts)))]


def _undrawn(work: Work, what: str, advice: str, expected: str = "", once: str | None = None) -> Wrong | Held:
    if not work.curves:
        return unreadable(work) or Missing(f"No figure shows {what}.", advice)
    cell = work.curves[0].at.cell
    message = f"What cell {cell} plots is not {what}."
    return unreadable(work) or Wrong(message, advice, cell=cell, expected=expected, once=once)


def _in_proportion(drawn: Array, counts: Array) -> bool:
    shares = drawn / max(drawn.sum(), 1e-9)
    # Counts are exact, but shares and percentages may be rounded.
    tolerance = max(0.4 / counts.sum(), 6e-4 if drawn.sum() < 101 else 0)
    return bool(np.allclose(shares, counts / counts.sum(), rtol=0, atol=tolerance))


def plots_function(work: Work, function: Callable[[Array], Array], what: str) -> Findings:
    """A curve of this function, on both sides of 0."""
    for curve in work.curves:
        x, y = curve.series.x, curve.series.y
        if len(x) > 2 and x.min() < 0 < x.max() and np.allclose(y, function(x), atol=1e-5):
            return plotted([curve], what)
    return [_undrawn(work, what, "Plot its values against inputs on both sides of 0.", once=what)]


def captions_images(work: Work, readings: Sequence[ByRow], what: str, at_least: int) -> Findings:
    """Images of the data set, each captioned with the number that one of `readings` has for its row."""
    if not (plots := [plot for plot in work.plots if plot.images]):
        cells = [plot.at.cell for plot in work.plots if plot.pictures]
        missing = Missing("No image is shown.", "Reshape a row to its picture, and draw it with `imshow`.")
        return [unseen(cells[0], _UNKNOWN_IMAGES) if cells else missing]
    cell, right = plots[0].at.cell, list[bool]()
    for shown in ([pair for plot in plots for pair in _captioned(work, plot)], _announced(work, plots)):
        for reading in readings:
            fits = [reading.get(row) in numbers for row, numbers in shown if numbers]
            right = fits if sum(fits) > sum(right) or not right else right
    # A caption may hold other numbers too, so a few are right by chance.
    if sum(right) >= at_least and sum(right) >= 0.8 * len(right):
        return [Right(f"Cell {cell} shows {counted(sum(right), 'image')} with {what}.", cell=cell)]
    if all(right) and any(picture.row is None for plot in plots for picture in plot.pictures):
        return [unseen(cell, _UNKNOWN_IMAGES)]
    if right and all(right):
        message = f"Cell {cell} shows only {counted(len(right), 'image')} with {what}."
        return [Wrong(message, cell=cell, found=str(len(right)), expected=f"{at_least} or more", cost=0.5)]
    words = {_caption(axes).strip() for plot in plots for axes in plot.axes if axes.pictures}
    if len(words) > 1 and not any(map(_numbers, words)):
        return [unseen(cell, "captions its images in words that the grader could not read", cost=0.75)]
    problem = f"{right.count(False)} of the {len(right)} captions don't give" if right else "no caption gives"
    advice = "Title each image, and take the image and its title from the same row."
    return [Wrong(f"In cell {cell}, {problem} {what}.", advice, cell=cell, cost=0.75)]


def _captioned(work: Work, plot: Plot) -> Iterator[tuple[int, list[float]]]:
    """Each image's row, and the whole numbers that caption it. One caption may list those of many."""
    panels = [[picture.row for picture in axes.pictures if picture.row is not None] for axes in plot.axes]
    printed = " ".join(line.text for line in work.printed.lines if line.at.cell == plot.at.cell)
    own = [_numbers(_caption(axes)) if rows else [] for axes, rows in zip(plot.axes, panels, strict=True)]
    if not any(own) and len(plot.images) == 1:
        own = [_numbers(f"{plot.figure.title} {plot.lead}") for _ in panels]
    for texts in [] if any(own) else [plot.figure.title, plot.lead, printed]:
        if len(listing := _numbers(texts)) == len(plot.images):
            yield from ((row, [number]) for row, number in zip(plot.images, listing, strict=True))
            return
    for rows, numbers in zip(panels, own, strict=True):
        one_each = len(rows) == len(numbers)
        yield from ((row, [numbers[i]] if one_each else numbers) for i, row in enumerate(rows))


def _announced(work: Work, plots: list[Plot]) -> list[tuple[int, list[float]]]:
    """A loop may print a line about each image that it draws."""
    rows, places = [row for plot in plots for row in plot.images], {plot.at for plot in plots}
    lines = [numbers for line in work.printed.lines if line.at in places and (numbers := _numbers(line.text))]
    return list(zip(rows, lines, strict=True)) if len(rows) == len(lines) else []


def _caption(axes: Axes) -> str:
    return " ".join([axes.title, axes.xlabel, axes.ylabel, *axes.texts])


def _numbers(text: str) -> list[float]:
    return [float(digits) for digits in _WHOLE.findall(text)]


def plots_confusions(work: Work, trained: Model) -> Findings:
    """Its confusion matrix on rows that it was not trained on."""
    drawn = [(plot, p.pixels) for plot in work.plots for p in plot.pictures if p.pixels is not None]
    answered = [result for result in trained.results if result.answers is not None and not result.hidden]
    for result, (plot, pixels) in product(sorted(answered, key=lambda result: result.seen), drawn):
        if len(trained.rows.distinct) and any(_shows(pixels, form) for form in _forms(work, result)):
            cell, size, seen = plot.at.cell, f"{len(result.rows):,}", result.seen
            if seen <= HARDLY_ANY:
                return [Right(f"Cell {cell} shows the confusions on {size} validation rows.", cell=cell)]
            share = "training rows" if seen >= NEARLY_ALL else f"rows, {seen:.0%} of them trained on"
            message = f"The confusion matrix of cell {cell} counts {size} {share}."
            advice = "A model makes few mistakes on rows that it has learnt. Predict the validation rows."
            unvalidated = isinstance(trained, Network) and not any(m.held_out for m in trained.measures)
            return [Wrong(message, advice, cell=cell, once=NO_VALIDATION if unvalidated else None)]
    if not drawn:
        advice = "`ConfusionMatrixDisplay.from_predictions` draws one."
        return [unreadable(work) or Missing("No confusion matrix is drawn.", advice)]
    cell = drawn[0][0].at.cell
    message = f"The matrix of cell {cell} does not hold this model's confusions."
    advice = "Count this model's predictions on the validation rows against those rows' own labels."
    return [unknown_rows(trained) or Wrong(message, advice, cell=cell)]


def _forms(work: Work, result: Result) -> Iterator[Array]:
    """Counts, shares and logarithms, with or without the diagonal, either way round."""
    classes = np.unique(work.dataset.labels)
    counts = (result.truth == classes[:, None]).astype(float) @ (result.answers[:, None] == classes)
    for matrix in (counts, counts * (1 - np.eye(len(classes)))):
        totals = [whole.sum(axis, keepdims=True) for whole in (counts, matrix) for axis in (0, 1, None)]
        shares = [scale * matrix / np.maximum(total, 1) for total in totals for scale in (1, 100)]
        for form in (matrix, np.log1p(matrix), np.log10(1 + matrix), np.sqrt(matrix), *shares):
            yield from (form, form.T, form[::-1], form.T[::-1])


def _shows(pixels: Array, form: Array) -> bool:
    """Masked cells don't count, and shares may have been rounded."""
    shown = np.isfinite(pixels)
    if pixels.shape != form.shape or not shown.any() or not pixels[shown].any():
        return False
    roundings = [form, *map(form.round, range(5))]
    return any(np.allclose(pixels[shown], rounded[shown], rtol=1e-5, atol=1e-6) for rounded in roundings)
