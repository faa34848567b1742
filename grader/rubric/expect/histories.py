"""Whether figures hold a Keras model's course of training."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from grader.records.codec import Array
from grader.rubric.evidence.networks import Network
from grader.rubric.evidence.plots import Curve, among, split_named
from grader.rubric.evidence.work import Work
from grader.rubric.expect.shown import plotted, unreadable
from grader.rubric.expect.training import NO_VALIDATION, failure, unknown_rows, unseen
from grader.rubric.findings import Findings, Held, Missing, Right, Wrong

Metric = Literal["loss", "accuracy"]
Split = Literal["training", "validation"]
# Values may have been rounded to four decimals, or added up in another order.
_ROUNDED, _SUMMED = 1e-4, 1e-5
_WIDEST_WINDOW = 200


def _curves(work: Work, network: Network, metric: Metric, split: Split) -> list[Curve]:
    """The curves drawn here that show this metric, at any epochs or steps."""
    curves = [curve for curve in work.curves if len(curve.values) > 1 and np.ptp(curve.series.x) > 0]
    pools = list(_pools(network, metric, split))
    return [curve for curve in curves if any(_drawn_from(curve.values, *pool) for pool in pools)]


def plots_history(work: Work, network: Network, metric: Metric, split: Split) -> Findings:
    """A curve of this metric, which its legend does not pass off as the other split's."""
    other: Split = "validation" if split == "training" else "training"
    curves, others = _curves(work, network, metric, split), _curves(work, network, metric, other)
    # One curve cannot be both, though a smoothed one may pass for either.
    curves = [c for c in curves if split == "validation" or others != [c] or _says(c) == split]
    if not curves:
        return [_unplotted(work, network, metric, split)]
    if right := [curve for curve in curves if _says(curve) != other]:
        return plotted(right, f"the {split} {metric}")
    cell = curves[0].at.cell
    message, once = f"Cell {cell} plots the {split} {metric}, but labels it as {other}.", ("swapped", cell)
    return [Wrong(message, "Check which curve goes with which label.", cell=cell, cost=0.5, once=once)]


def _unplotted(work: Work, network: Network, metric: Metric, split: Split) -> Wrong | Held:
    what = f"{split} {metric} of the network of cell {network.at.cell}"
    if not work.plots:
        return Missing(f"No figure shows the {what}.", "`fit` returns it in its history.")
    cell, once = work.plots[0].at.cell, failure(work, network)
    if network.diverged:
        return Wrong(f"There is no {what} to show, as its training failed.", cell=cell, once=once)
    if held := unknown_rows(network) or unreadable(work):
        return held
    if split == "validation" and not any(m.held_out and m.at <= network.at for m in network.measures):
        message = f"The network of cell {network.at.cell} has no {metric} on validation rows to plot."
        return Wrong(message, "Validate while you train.", cell=cell, once=NO_VALIDATION)
    for stale in work.run.networks:
        if stale.at < network.at and _curves(work, stale, metric, split):
            message = f"Cell {cell} plots the {split} {metric} of cell {stale.at.cell} in place of this one."
            advice = "Keep the history of each network under a name of its own."
            return Wrong(message, advice, cell=cell, once=("history", network.at, cell))
    advice = "Record it while the network trains, and check what each curve is drawn from."
    return Wrong(f"No curve shows the {what}.", advice, cell=cell, once=(what, cell))


def marks_minimum(work: Work, network: Network) -> Findings:
    """A point, a line, a band or a note stands at the lowest point of the plotted validation loss."""
    if not (curves := _curves(work, network, "loss", "validation")):
        if isinstance(why := _unplotted(work, network, "loss", "validation"), Held | Missing):
            return [why]
        # Whatever kept the curve from being drawn is charged once.
        marked = any(any(_marks(curve)) or curve.axes.spans for curve in work.curves) or network.diverged
        return [Wrong("There is no curve of the validation loss to mark.", once=why.once if marked else None)]
    for curve in curves:
        lowest, cell = int(np.nanargmin(curve.series.y)), curve.at.cell
        x, y, marks = curve.series.x[lowest], curve.series.y[lowest], list(_marks(curve))
        if any(abs(up - y) < _ROUNDED if np.isnan(at) else abs(at - x) < 1e-6 for at, up in marks):
            return [Right(f"Cell {cell} marks the lowest validation loss, {y:.4f}.", cell=cell)]
    if any(left <= x <= right or not _is_on_a_point(curve, left, right) for left, right in curve.axes.spans):
        return [unseen(cell, "draws a shape that may mark the lowest validation loss")]
    if not (places := [across for across, _ in marks if np.isfinite(across)]):
        message = f"Cell {cell} does not mark the lowest validation loss, {y:.4f} at {x:g}."
        return [Missing(message, "Find it with `np.argmin`, and draw a point or a line there.", cell=cell)]
    nearest = min(places, key=lambda across: abs(across - x))
    message = f"Cell {cell} has a mark at {nearest:g}, but the validation loss is lowest at {x:g}."
    advice = "Take `np.argmin` of the validation loss. It counts from 0, and your epochs may count from 1."
    return [Wrong(message, advice, cell=cell, found=f"{nearest:g}", expected=f"{x:g}", cost=0.5)]


def _marks(curve: Curve) -> Iterator[tuple[float, float]]:
    """Points, upright lines and bands by their place, and level lines as (NaN, height)."""
    yield from curve.axes.marks
    for left, right in curve.axes.spans:
        # A band is centred on its point, or shades what comes after or before it.
        if _is_on_a_point(curve, left, right) and right - left < np.ptp(curve.series.x):
            yield (left + right) / 2, np.nan
        yield from ((edge, np.nan) for edge in (left, right) if curve.series.x[0] < edge < curve.series.x[-1])
    for series in curve.axes.series:
        if series is not curve.series and len(series.x) <= 2 and np.isfinite(series.y[0]):
            level = series.kind == "line" and np.ptp(series.x) > 0
            if not level or np.ptp(series.y) == 0:
                yield np.nan if level else float(series.x[0]), float(series.y[0])


def _is_on_a_point(curve: Curve, left: float, right: float) -> bool:
    return bool(np.isclose(curve.series.x, (left + right) / 2).any())


def _says(curve: Curve) -> str | None:
    """By its legend alone: a title such as "Training history" may stand over either."""
    split = split_named(curve.series.label)
    return "validation" if split == "test" else split


def _pools(network: Network, metric: Metric, split: Split) -> Iterator[tuple[Array, float]]:
    """The values that an honest curve can be drawn from, and how closely."""
    measures = [made for made in network.measures if made.held_out == (split == "validation")]
    yield np.array([made.value(metric) for made in measures if not made.hidden]), _ROUNDED
    for values in network.curves(metric) if split == "training" else ():
        yield values, _ROUNDED
        yield from ((means, _SUMMED) for means in _smoothed(values))


def _smoothed(values: Array) -> Iterator[Array]:
    """The mean so far, moving means that may begin and end short, and the means of equal epochs."""
    sums = np.concatenate([[0], np.cumsum(values)])
    yield (so_far := sums[1:] / np.arange(1, len(sums)))
    for width in range(2, len(values) + 1):
        if width <= _WIDEST_WINDOW:
            tail = (sums[-1] - sums[-width:-1]) / np.arange(width - 1, 0, -1)
            yield np.concatenate([so_far[: width - 1], (sums[width:] - sums[:-width]) / width, tail])
        elif len(values) % width == 0:
            yield np.diff(sums[::width]) / width


def _drawn_from(drawn: Array, pool: Array, tolerance: float) -> bool:
    pool = pool[np.isfinite(pool)]
    # The ends of a long curve may have been padded.
    padding = len(drawn) // 10 if len(drawn) > 100 else 0
    for values in (drawn, drawn / 100) if drawn.max() > 1 else (drawn,):
        if len(pool) > 1 and (~among(values, pool, tolerance)).sum() <= padding:
            # A level line passes through one value, and shows no course.
            return bool(np.ptp(values) > 0 or len(values) > 2 or np.ptp(pool) == 0)
    return False
