"""Whether a figure's points are a regressor's residuals or predictions, in any order."""

from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np

from grader.records.codec import Array
from grader.rubric.evidence.models import Model, Result
from grader.rubric.evidence.plots import Curve
from grader.rubric.evidence.work import Work
from grader.rubric.expect.scores import Split
from grader.rubric.expect.shown import Finder, figure_cell, plotted, shown, unreadable
from grader.rubric.findings import Findings, Missing, Note, Wrong

# The ways to draw a result, each as (x, y).
Forms = Callable[[Result], Iterator[tuple[Array, Array]]]
# scikit-learn's own display draws a sample of this many.
_ENOUGH = 1000


def plots_residuals(work: Work, model: Model, split: str | Split) -> Findings:
    """Each row's residual against its prediction. Either sign counts, and so do standardised residuals."""
    slips: dict[str, Forms] = {
        "the residuals against the true values": lambda r: ((r.truth, errors) for errors in _errors(r)),
        "the predictions against the true values": _predictions,
        "the size of each residual, without its sign": _unsigned,
        "the residuals in row order": lambda r: ((np.arange(len(errors)), errors) for errors in _errors(r)),
    }
    advice = "Put the predictions on the x axis, and the true values less the predictions on the y axis."
    return _plots(work, model, split, "residuals against the predictions", _residuals, slips, advice)


def plots_predictions(work: Work, model: Model, split: str | Split) -> Findings:
    """Each row's prediction against its true value, either way round."""
    slips: dict[str, Forms] = {"the residuals": _residuals}
    advice = "Put the true values on one axis, and the predictions on the other."
    return _plots(work, model, split, "predictions against the true values", _predictions, slips, advice)


def plots_points(work: Work, x: Array, y: Array, what: str) -> Findings:
    """Some figure holds these points, either way round. Messages call them `what`."""
    if curve := _drawn(work, np.asarray(x, float), np.asarray(y, float)):
        return [*plotted([curve], what), *_as_points(curve)]
    return [unreadable(work) or Missing(f"No figure shows {what}.", cell=figure_cell(work))]


def _plots(
    work: Work,
    model: Model,
    split: str | Split,
    what: str,
    forms: Forms,
    slips: dict[str, Forms],
    advice: str,
) -> Findings:
    def finder(forms: Forms) -> Finder:
        return lambda result: _first_drawn(work, forms(result), result.unsettled)

    if not (cell := figure_cell(work)):
        return [Missing(f"No figure is drawn. Plot the {split} {what}.", advice)]
    known = []
    for instead, slip in slips.items():
        known.append((finder(slip), Wrong(f"plots {instead}, not the {what}", advice, cost=0.5)))
    findings = shown(work, model, split, what, finder(forms), known, _as_points)
    if isinstance(findings[0], Missing):
        message = f"The figure in cell {cell} does not hold the {split} {what}."
        return [unreadable(work) or Wrong(message, advice, cell=cell)]
    return findings


def _as_points(curve: Curve) -> Findings:
    if curve.series.kind == "line":
        yield Note("Draw the rows as separate points: a line suggests an order that they don't have.")


def _first_drawn(work: Work, forms: Iterator[tuple[Array, Array]], slack: float) -> Curve | None:
    return next(filter(None, (_drawn(work, x, y, slack) for x, y in forms)), None)


def _drawn(work: Work, x: Array, y: Array, slack: float = 0) -> Curve | None:
    """A series or a panel that holds these points, but for a share of `slack`. It may hold others too."""
    wanted = np.column_stack([x, y]).astype(float)
    if not len(wanted) or not np.isfinite(wanted).all():
        return None
    from scipy.spatial import KDTree

    # Rounded values still land within a small part of the figure.
    unit = np.maximum(np.ptp(wanted, axis=0), 1e-9)
    for curve, points in _clouds(work):
        points = points[np.isfinite(points).all(axis=1)]
        for each in (points, points[:, ::-1]) if len(points) >= min(len(wanted), _ENOUGH) else ():
            near = KDTree(each / unit).query(wanted / unit, distance_upper_bound=2e-3)[0] < np.inf
            own = KDTree(wanted / unit).query(each / unit, distance_upper_bound=1e-5)[0] < np.inf
            if near.mean() >= 1 - slack - 1e-9 or (len(each) >= _ENOUGH and own.mean() >= 1 - slack - 1e-9):
                return curve
    return None


def _clouds(work: Work) -> Iterator[tuple[Curve, Array]]:
    """The points of each series, and then of each panel, since groups of rows may be drawn one by one."""
    panels = [list(group) for _, group in groupby(work.curves, lambda curve: id(curve.axes))]
    for curves in [*([curve] for curve in work.curves), *(panel for panel in panels if len(panel) > 1)]:
        yield curves[0], np.vstack([np.column_stack([each.series.x, each.series.y]) for each in curves])


def _errors(result: Result) -> Iterator[Array]:
    errors = result.truth.astype(float) - result.answers
    for each in (errors, -errors):
        yield each
        for spread in filter(None, (each.std(), each.std(ddof=1))):
            yield from (each / spread, (each - each.mean()) / spread)


def _residuals(result: Result) -> Iterator[tuple[Array, Array]]:
    x = result.answers.astype(float)
    yield from ((x, each) for each in _errors(result))
    if np.isfinite(x).all() and np.ptp(x):
        # seaborn's `residplot` first takes out the trend.
        errors = result.truth - x
        level = errors - np.polynomial.Polynomial.fit(x, errors, 1)(x)
        yield from ((x, level), (x, -level))


def _unsigned(result: Result) -> Iterator[tuple[Array, Array]]:
    return ((result.answers, np.abs(result.truth - result.answers) ** power) for power in (1, 2))


def _predictions(result: Result) -> Iterator[tuple[Array, Array]]:
    yield result.truth, result.answers
