"""Whether a printed MSE, RMSE, MAE or R² is the model's own, and if not, which slip it is."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import numpy as np

from grader.records.results import Flag
from grader.rubric.evidence import metrics
from grader.rubric.evidence.labels import Split
from grader.rubric.evidence.metrics import Metric
from grader.rubric.evidence.models import HARDLY_ANY, Model, Result
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.printed import Line, Printed
from grader.rubric.evidence.searches import Search
from grader.rubric.evidence.work import Work
from grader.rubric.findings import Findings, Note, Right, Wrong

_METRICS: tuple[Metric, ...] = get_args(Metric)
_HOW: dict[Metric, str] = {
    "MSE": "mean_squared_error",
    "RMSE": "root_mean_squared_error",
    "MAE": "mean_absolute_error",
    "R²": "r2_score",
}


def prints_metric(work: Work, model: Model, metric: Metric, split: Split) -> Findings:
    """A regressor's MSE, RMSE, MAE or R² on its training rows, or on test rows."""
    if metric not in _METRICS:
        raise ValueError(f"{metric!r} is not one of {', '.join(_METRICS)}")
    results = scored(model, split)
    printed = [number for line in work.printed.since(model.at).lines for number in joined(line)]
    numbers = [n for n in printed if n.split in (split, None) and n.quantity not in ("time", "setting")]
    claims = [n for n in numbers if n.metric == metric and not (n.whole and abs(n.value) < 10)]
    right = [(n, r) for r in results for n in [*claims, *numbers] if _is_true(n, r, metric)]
    # A comparison may print other models' figures too.
    false = [n for n in claims if n.split and not _source(work, n, metric)]
    if right and (right[0][0] in claims or not false):
        return _accept(*right[0], metric, split)
    ours = results[0] if results else None
    expected = _text(ours, metric) if ours else ""
    for number in sorted(claims, key=lambda number: (number.split is None, number.best)):
        if slip := _slip(work, model, number, metric, split):
            why, advice, cost = slip
            cell, truth = number.at.cell, f" This model's is {expected}." if ours else ""
            message = f"Cell {cell} prints a {split} {metric} of {number.text}, {why}.{truth}"
            wrong = Wrong(message, advice, cell=cell, found=number.text, expected=expected, cost=cost)
            flag = Flag(
                "unsupported-number",
                f"Cell {cell} prints {number.text}, which no model of the notebook gets.",
            )
            return [wrong] if cost < 1 or _source(work, number, metric) else [wrong, flag]
    advice = f"Print `{_HOW[metric]}(y, model.predict(X))` for the {split} rows."
    return [
        Wrong(f"The model's {split} {metric} is not printed.", advice, cell=model.at.cell, expected=expected)
    ]


def scored(model: Model, split: Split) -> list[Result]:
    """What it predicted for these rows. Those that hold none of its training rows come first."""
    found = sorted(
        (each for each in model.results if each.split == split), key=lambda each: each.seen > HARDLY_ANY
    )
    if found or split == "training":
        return found or [model.on(model.rows)]
    # A model that was trained on every row has seen its test rows too.
    saw_all = len(model.rows) >= model.attempt.dataset.labelled
    return [each for each in model.results if saw_all and len(each.rows) < len(model.rows)]


def as_scores(printed: Printed, search: Search) -> Printed:
    """Reads an error as the score of a search that negates one. The root of an MSE counts as that MSE."""
    scoring = search.trials[0].scoring

    def read(number: Number) -> Number:
        if number.metric and number.quantity not in ("time", "setting"):
            number = replace(number, quantity="score", whole=number.whole and abs(number.value) < 10)
        if not scoring.startswith("neg_"):
            return number
        size, tolerance = abs(number.value), number.tolerance
        if scoring == "neg_mean_squared_error" and number.metric == "RMSE":
            size, tolerance = size**2, tolerance * (2 * size + tolerance)
        # Not a share, so one minus it means nothing.
        quantity = "loss" if number.quantity in ("error", "score") else number.quantity
        return replace(number, value=size, tolerance=tolerance, quantity=quantity)

    if scoring in ("default", "accuracy") and not any(number.metric for number in printed.numbers):
        return printed
    return Printed(tuple(replace(each, numbers=tuple(map(read, joined(each)))) for each in printed.lines))


def joined(line: Line, always: bool = False) -> list[Number]:
    """A metric such as 3,012.45 is one number."""
    numbers: list[Number] = []
    for number in line.numbers:
        last = numbers[-1] if numbers else number
        text = f"{last.text},{number.text}"
        grouped = re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?", text) and text in line.text
        if numbers and grouped and (always or last.metric):
            value = float(text.replace(",", ""))
            numbers[-1] = replace(
                last, text=text, value=value, tolerance=number.tolerance, whole=number.whole
            )
        else:
            numbers.append(number)
    return numbers


def _is_true(number: Number, result: Result, metric: Metric) -> bool:
    return _shows(number, metrics.value(metric, result.truth, result.answers), metric, _doubt(result, metric))


def _shows(number: Number, value: float, metric: Metric, doubt: float = 0) -> bool:
    """Without a label, only several digits are more than a coincidence."""
    coarsest = max(0.05 * abs(value), 0.05 * (metric == "R²")) if number.metric else 0.005 * abs(value)
    if metric == "R²":
        coarsest = max(coarsest, 0.0051)
    scales = (1, 100) if metric == "R²" and not number.percent else (1,)
    return any(
        (number.tolerance <= coarsest * scale or abs(number.value - value) < 1e-9)
        # 32-bit sums differ in their seventh digit.
        and abs(number.value - value * scale)
        <= number.tolerance + scale * (doubt + 1e-5 * abs(value)) + 1e-12
        for scale in scales
    )


def _doubt(result: Result, metric: Metric) -> float:
    """Identical rows with different targets can't be told apart, so a metric is only this exact."""
    if not result.slack:
        return 0
    dataset, truth = result.model.attempt.dataset, result.truth.astype(float)
    low, high = dataset.labels.astype(float), dataset.labels.astype(float)
    np.minimum.at(low, dataset.canonical, dataset.labels)
    np.maximum.at(high, dataset.canonical, dataset.labels)
    low, high = low[result.rows.index], high[result.rows.index]
    nearest = np.clip(result.answers, low, high) - result.answers
    farthest = np.maximum(np.abs(low - result.answers), np.abs(high - result.answers))
    # Moving each target changes their standard deviation by no more than this.
    shift, spread = float(np.sqrt(np.mean((high - low) ** 2))), float(truth.std())
    ends = [
        metrics.of_errors(metric, nearest, (spread + shift) ** 2),
        metrics.of_errors(metric, farthest, max(spread - shift, 1e-9) ** 2),
    ]
    return max(abs(end - metrics.value(metric, truth, result.answers)) for end in ends)


def _source(work: Work, number: Number, metric: Metric) -> Result | None:
    """The latest result that this number is a true figure of."""
    results = [each for model in work.run.models for each in model.results if each.at <= number.at]
    fitting = [each for each in results if _is_true(number, each, metric)]
    return max(fitting, key=lambda each: each.at, default=None)


def _accept(number: Number, result: Result, metric: Metric, split: Split) -> Iterator[Right | Note | Wrong]:
    cell = number.at.cell
    message = f"Cell {cell} prints the model's {metric} on {len(result.rows):,} {split} rows."
    yield Right(message, cell=cell, found=number.text, expected=_text(result, metric))
    if number.metric not in (metric, None):
        yield Note(f"It is labelled as the {number.metric}, but it is the {metric}.")
    if split == "test" and result.seen > HARDLY_ANY:
        yield leak(result, cell)


def leak(result: Result, cell: int) -> Wrong:
    message = f"Cell {cell} tests on rows of which {result.seen:.0%} were used to train this model."
    advice = "That makes the model look better than it is. Use only the rows that were held out."
    # Training on them is the mistake that `trains_on` charges.
    cause, rows = ("rows", result.model.rows) if result.split == "training" else ("overlap", result.rows)
    return Wrong(message, advice, cell=cell, cost=0.5, once=(cause, rows.distinct.tobytes()))


def _slip(
    work: Work, model: Model, number: Number, metric: Metric, split: Split
) -> tuple[str, str, float] | None:
    """Why it is not the model's figure, what to do, and the cost. None if it never claimed to be."""
    for result in scored(model, split):
        for other in _METRICS:
            if other != metric and _is_true(number, result, other):
                return f"which is the {other}", f"The {metric} is what `{_HOW[metric]}` returns.", 0.5
        if metric == "R²" and _shows(number, metrics.value(metric, result.answers, result.truth), metric):
            return "which comes from swapping its arguments", "`r2_score` takes the true values first.", 0.5
        if _shows(
            replace(number, value=-number.value), metrics.value(metric, result.truth, result.answers), metric
        ):
            return "which has the wrong sign", "A `neg_` scorer returns the error negated.", 0.5
    source = _source(work, number, metric)
    if source and source.model is model:
        advice = "Check which rows go with which label."
        return (f"which is its figure on the {source.split} rows", advice, 0.5) if number.split else None
    if source:
        return (
            f"which belongs to {work.run.describe(source.model)}",
            "Score the model that this task asks for.",
            1,
        )
    if number.best and not number.split:
        return None
    advice = f"Compute it from the model's predictions for the {split} rows, and their own targets."
    return "which no model of yours gets", advice, 1


def _text(result: Result, metric: Metric) -> str:
    return f"{metrics.value(metric, result.truth, result.answers):.6g}"
