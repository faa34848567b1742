"""Whether figures hold the right data. Pixels and colours never count."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import numpy as np

from grader.rubric.evidence import vocabulary
from grader.rubric.evidence.models import METRICS, Model
from grader.rubric.evidence.numbers import NUMBER, parse
from grader.rubric.evidence.plots import Curve
from grader.rubric.evidence.searches import Sweep
from grader.rubric.evidence.work import Work
from grader.rubric.expect.shown import figure_cell, plotted
from grader.rubric.findings import Findings, Held, Missing, Right, Wrong
from grader.rubric.words import code, counted, listed

Split = Literal["training", "test"]
# A curve, and the position of one of its points along the other axis.
Point = tuple[Curve, float]
_MOST_POINTS = 200


def plots_loss_curves(work: Work, models: Sequence[Model], over: str = "", at_least: int = 1) -> Findings:
    """The curve of one of these models, or with `over`, of `at_least` that differ in that setting."""
    drawn = {
        model.settings.get(over): curve
        for model in models
        for curve in work.curves
        if curve.follows(np.array(model.fit.loss_curve))
    }
    curves = list(drawn.values())
    cell = curves[0].at.cell if curves else figure_cell(work)
    if len(drawn) >= at_least:
        which = f"curves of {counted(len(drawn), 'value')} of `{over}`" if over else "curve of this model"
        yield from plotted(curves, f"the loss {which}")
    elif drawn:
        message = f"Cell {cell} plots a loss curve only for {listed(map(code, drawn))}."
        advice = "Train a model for each value, and plot that model's own curve inside the loop."
        found, cost = counted(len(drawn), "curve"), 0.5 if 2 * len(drawn) >= at_least else 0.75
        yield Wrong(message, advice, cell=cell, found=found, expected=str(at_least), cost=cost)
    elif others := [m for m in work.run.models for c in work.curves if c.follows(np.array(m.fit.loss_curve))]:
        message = f"Cell {cell} plots the loss curve of {work.run.describe(others[-1])}."
        yield Wrong(message, "Plot `loss_curve_` of the model that this task trains.", cell=cell)
    else:
        missing = f"The figure in cell {cell} holds no model's loss curve."
        advice = "After `fit`, a network has its loss per epoch in `loss_curve_`."
        yield Missing(missing if cell else "No loss curve is plotted.", advice, cell=cell)


def plots_accuracies(work: Work, sweep: Sweep, split: Split) -> Findings:
    """Every model's accuracy on its training rows, or on test rows."""
    other: Split = "test" if split == "training" else "training"
    found = {model: _points(work, model, split) for model in sweep.models}
    curves = [curve for points in found.values() for curve, _ in points]
    cell = curves[0].at.cell if curves else figure_cell(work)
    expected = _figures(sweep, split)
    enough = len({point for points in found.values() for point in points}) >= len(found)
    if all(found.values()) and enough:
        if mislabelled := _mislabelled(work, sweep, split):
            yield mislabelled
        elif all(any(curve.split != other for curve, _ in points) for points in found.values()):
            yield from plotted(curves, f"the {split} accuracy of all {len(found)} models")
        else:
            message = f"Cell {cell} plots the {split} accuracies, but labels them as {other}."
            yield Wrong(message, "Check which list goes with which label.", cell=cell, cost=0.5)
    elif all(any(curve.split == split for curve, _ in _points(work, model, other)) for model in found):
        message = f"What cell {cell} plots as the {split} accuracy is the {other} accuracy."
        yield Wrong(message, f"Plot the scores on the {split} rows there.", cell=cell, expected=expected)
    else:
        absent = listed(code(model.settings[sweep.over]) for model, points in found.items() if not points)
        which = f" of {absent}" if any(found.values()) and not all(found.values()) else ""
        advice = f"Score each model on the {split} rows, and plot those scores."
        yield Missing(f"No figure shows the {split} accuracy{which}.", advice, cell=cell, expected=expected)


def plots_against_size(work: Work, sweep: Sweep) -> Findings:
    """Each plotted accuracy stands at its own model's number of parameters."""
    found = [(model, _points(work, model, split)) for model in sweep.models for split in get_args(Split)]
    drawn = [(model, points) for model, points in found if points]
    counts = ", ".join(f"{model.fit.parameter_count:,}" for model in sweep.models)
    if not drawn:
        yield Missing("No accuracy is plotted.", expected=counts)
        return
    cell = drawn[0][1][0][0].at.cell
    if all(any(_stands_at(*point, model.fit.parameter_count) for point in points) for model, points in drawn):
        yield Right("Each accuracy stands at its model's number of parameters.", cell=cell)
    else:
        message = f"Cell {cell} does not plot each accuracy at its own model's number of parameters."
        advice = "Use the counts as x values or tick labels, in the same order as the accuracies."
        yield Wrong(message, advice, cell=cell, expected=counts)


def shows_weights(work: Work, models: Sequence[Model], name: str) -> Findings:
    """First-layer weights of one of these models, which messages call `name`."""
    numbers = {model.number for model in models}
    shown = [(plot, each.weights_of) for plot in work.plots for each in plot.pictures if each.weights_of]
    if right := [plot for plot, owners in shown if numbers.intersection(owners)]:
        cell = right[0].at.cell
        yield Right(f"Cell {cell} shows the weights of {counted(len(right), 'unit')} of {name}.", cell=cell)
    elif shown:
        cell = shown[0][0].at.cell
        whose = listed(dict.fromkeys(work.run.describe(_likeliest(work, owners)) for _, owners in shown))
        message = f"Cell {cell} does not show the weights of {name}, only those of {whose}."
        advice = "A variable that a later loop reuses no longer holds your model."
        yield Wrong(message, f"{advice} Give each model a name of its own.", cell=cell)
    else:
        yield Missing(f"No figure shows the weights of {name}.")


def _likeliest(work: Work, owners: tuple[int, ...]) -> Model:
    models = (work.run.fits[number] for number in owners)
    return max(models, key=lambda model: (model in work.run.owners, model.number))


def _mislabelled(work: Work, sweep: Sweep, split: Split) -> Wrong | Held | None:
    """Errors carry the same information as accuracies, unless one is passed off as the other."""
    for metric, other in (("accuracy", "error"), ("error", "accuracy")):
        if all(_points(work, model, split, (metric,)) for model in sweep.models):
            drawn = [curve for curve, _ in _points(work, sweep.models[0], split, (metric,))]
            labels = [vocabulary.label(c.series.label, c.axes.ylabel, c.axes.title) for c in drawn]
            cell = drawn[0].at.cell
            is_denied = not any(label.allows(metric) for label in labels)
            if is_denied and any(other in label.metrics for label in labels):
                message = f"Cell {cell} plots the {split} {metric}, but labels it as the {other}."
                return Wrong(message, "The error is one minus the accuracy.", cell=cell, cost=0.5)
            if metric == "error" and not any(label.metrics or label.is_understood for label in labels):
                message = f"Cell {cell} plots the error, and its label was not understood."
                return Held(message, cell=cell, cost=0.5)
            return None
    return None


def _points(work: Work, model: Model, split: Split, metrics: Sequence[str] = ()) -> list[Point]:
    results = [result for result in model.results if result.split == split]
    values = [result.value(metric) for result in results for metric in metrics or METRICS[model.task]]
    # Percentages and rounded figures carry the same information.
    forms = [scale * value for value in values for scale in (1, 100)]
    wanted = np.array([round(form, digits) for form in forms for digits in range(0 if form > 1 else 2, 10)])
    return [(curve, x) for curve, x, y in _drawn(work) if np.isclose(wanted, y, rtol=1e-6).any()]


def _drawn(work: Work) -> Iterator[tuple[Curve, float, float]]:
    for curve in work.curves:
        x, y = curve.series.x[:_MOST_POINTS].tolist(), curve.series.y[:_MOST_POINTS].tolist()
        on_x = "acc" in curve.axes.xlabel.lower() and "acc" not in curve.axes.ylabel.lower()
        sideways = on_x and max(y) > 100
        yield from ((curve, *pair) for pair in zip(*((y, x) if sideways else (x, y)), strict=True))


def _stands_at(curve: Curve, x: float, count: int) -> bool:
    # Leaving the biases out of the count changes it by less than this.
    is_near = any(math.isclose(x, each, rel_tol=0.006) for each in (count, count / 1000))
    if is_near or math.isclose(x, math.log10(count)):
        return True
    for name in curve.names(x):
        for match in NUMBER.finditer(text := re.sub(r"(?<=\d)[,_'](?=\d{3}\b)", "", name)):
            number, scale = parse(match), 1000 if text[match.end() :].lower().startswith("k") else 1
            if abs(number.value * scale - count) <= max(number.tolerance * scale, 0.006 * count):
                return True
    return False


def _figures(sweep: Sweep, split: Split) -> str:
    scores = [[each.score for each in model.results if each.split == split] for model in sweep.models]
    return ", ".join(f"{each[0]:.4f}" for each in scores) if all(scores) else ""
