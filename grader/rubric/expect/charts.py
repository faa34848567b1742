"""Whether figures hold the right class counts, function, captions or confusion matrix."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.figures import Axes
from grader.rubric.evidence.models import HARDLY_ANY, NEARLY_ALL, Model, Result
from grader.rubric.evidence.networks import Network
from grader.rubric.evidence.plots import Plot
from grader.rubric.evidence.work import Work
from grader.rubric.expect.plots import labelled
from grader.rubric.expect.training import NO_VALIDATION
from grader.rubric.findings import Findings, Missing, Right, Wrong
from grader.rubric.words import counted

_WHOLE = re.compile(r"(?<![\d.])\d{1,9}(?:\.0)?(?!\.?\d| ?%)")


def plots_class_counts(work: Work, rows: Rows) -> Findings:
    """How many of these rows each class has, or its share of them, in any order of the classes."""
    classes, counts = np.unique(work.dataset.labels[rows.index], return_counts=True)
    expected = ", ".join(map(str, counts))
    for plot in work.plots:
        for axes in plot.axes:
            # seaborn draws each colour's bars as a series of their own.
            bars = [each.y[each.y > 0] for each in axes.series if each.kind == "bars"]
            for drawn in [*(each.y for each in axes.series), np.concatenate([[], *bars])]:
                if len(drawn) == len(counts) and _in_proportion(np.sort(drawn), np.sort(counts)):
                    yield Right(
                        f"Cell {plot.at.cell} plots the size of all {len(classes)} classes.",
                        cell=plot.at.cell,
                    )
                    yield from labelled([each for each in plot.curves if each.axes is axes])
                    return
    cell = next((each.plot.at.cell for each in work.curves), None)
    message = (
        f"What cell {cell} plots is not the size of each class."
        if cell
        else "The classes' sizes are not plotted."
    )
    yield Missing(
        message,
        "Count the labels of all the rows, and draw a bar for each class.",
        cell=cell,
        expected=expected,
    )


def _in_proportion(drawn: Array, counts: Array) -> bool:
    shares = drawn / max(drawn.sum(), 1e-9)
    return bool(
        np.allclose(shares, counts / counts.sum(), rtol=0, atol=0.4 / counts.sum())
        or (drawn.sum() < 101 and np.allclose(shares, counts / counts.sum(), rtol=0, atol=6e-4))
    )


def plots_function(work: Work, function: Callable[[Array], Array], what: str) -> Findings:
    """A curve of this function, on both sides of 0."""
    curves = [each for each in work.curves if len(each.values) > 2]
    for curve in curves:
        x, cell = curve.series.x, curve.plot.at.cell
        if x.min() < 0 < x.max() and np.allclose(curve.series.y, function(x), atol=1e-5):
            return [Right(f"Cell {cell} plots {what}.", cell=cell), *labelled([curve])]
    if not curves:
        return [Missing(f"No figure shows {what}.")]
    cell, advice = curves[0].plot.at.cell, "Plot its values against its inputs, both negative and positive."
    return [Wrong(f"What cell {cell} plots is not {what} around 0.", advice, cell=cell, once=what)]


def captions_images(
    work: Work, readings: Sequence[Mapping[int, float]], what: str, at_least: int
) -> Findings:
    """Images of the data set, each captioned with the number that one of `readings` has for its row."""
    plots = [plot for plot in work.plots if plot.images]
    if not plots:
        return [
            Missing(
                "No image of the data set is shown.",
                "Reshape a row to its picture, and draw it with `imshow`.",
            )
        ]
    cell = plots[0].at.cell
    captionings = [[each for plot in plots for each in _captioned(work, plot)], _announced(work, plots)]
    right = max(
        (
            [each.get(row) in numbers for row, numbers in shown if numbers]
            for each in readings
            for shown in captionings
        ),
        key=sum,
        default=[],
    )
    # A caption may hold other numbers too, so a few are right by chance.
    if sum(right) >= at_least and sum(right) >= 0.8 * len(right):
        return [Right(f"Cell {cell} shows {counted(sum(right), 'image')} with {what}.", cell=cell)]
    advice = "Title each image, and take the image and its title from the same row."
    if right and all(right):
        message = f"Cell {cell} shows only {counted(len(right), 'image')} with {what}."
        return [Wrong(message, cell=cell, found=str(len(right)), expected=f"{at_least} or more", cost=0.5)]
    problem = f"{right.count(False)} of the {len(right)} captions don't give" if right else "no caption gives"
    return [Wrong(f"In cell {cell}, {problem} {what}.", advice, cell=cell, cost=0.75)]


def _captioned(work: Work, plot: Plot) -> Iterator[tuple[int, list[float]]]:
    """Each image's row, and the whole numbers that caption it. One caption may list those of many."""
    panels = [
        (axes, rows) for axes in plot.axes if (rows := [p.row for p in axes.pictures if p.row is not None])
    ]
    printed = " ".join(line.text for line in work.printed.lines if line.at.cell == plot.at.cell)
    own = [_numbers(_caption(axes)) for axes, _ in panels]
    if not any(own) and len(plot.images) == 1:
        own = [_numbers(f"{plot.figure.title} {plot.lead}")]
    for texts in [] if any(own) else [plot.figure.title, plot.lead, printed]:
        if len(listing := _numbers(texts)) == len(plot.images):
            yield from ((row, [number]) for row, number in zip(plot.images, listing, strict=True))
            return
    for (_, rows), numbers in zip(panels, own, strict=True):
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
    return [float(each) for each in _WHOLE.findall(text)]


def plots_confusions(work: Work, trained: Model) -> Findings:
    """Its confusion matrix on rows that it was not trained on."""
    drawn = [(plot, each.pixels) for plot in work.plots for each in plot.pictures if each.pixels is not None]
    answered = sorted(
        (each for each in trained.results if each.answers is not None), key=lambda each: each.seen
    )
    for result in answered:
        for plot, pixels in drawn:
            if not any(_shows(pixels, form) for form in _forms(work, result)):
                continue
            cell, size = plot.at.cell, f"{len(result.rows):,}"
            if result.seen <= HARDLY_ANY:
                return [Right(f"Cell {cell} shows the confusions on {size} validation rows.", cell=cell)]
            share = (
                "training rows"
                if result.seen >= NEARLY_ALL
                else f"rows, {result.seen:.0%} of them trained on"
            )
            message = f"The confusion matrix of cell {cell} counts {size} {share}."
            advice = "A model makes few mistakes on rows that it has learnt. Predict the validation rows."
            unvalidated = isinstance(trained, Network) and not any(m.held_out for m in trained.measures)
            once = NO_VALIDATION if unvalidated else None
            return [
                Wrong(
                    message, advice, cell=cell, found="training rows", expected="validation rows", once=once
                )
            ]
    if not drawn:
        return [
            Missing("No confusion matrix is drawn.", "`ConfusionMatrixDisplay.from_predictions` draws one.")
        ]
    cell = drawn[0][0].at.cell
    advice = "Count this model's predictions on the validation rows against those rows' own labels."
    return [Wrong(f"The matrix of cell {cell} does not hold this model's confusions.", advice, cell=cell)]


def _forms(work: Work, result: Result) -> Iterator[Array]:
    """Counts, shares and logarithms, with or without the diagonal, either way round."""
    classes = np.unique(work.dataset.labels)
    counts = (result.truth == classes[:, None]).astype(float) @ (
        np.asarray(result.answers)[:, None] == classes
    )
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
    roundings = [form, *(form.round(digits) for digits in range(5))]
    return any(np.allclose(pixels[shown], each[shown], rtol=1e-5, atol=1e-6) for each in roundings)
