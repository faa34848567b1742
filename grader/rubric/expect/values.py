"""Whether several values are shown: what a model has learnt, a sweep's scores, or a table of results."""

from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.records.codec import Array
from grader.rubric.evidence.models import Model
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.plots import Curve, among
from grader.rubric.evidence.printed import Printed
from grader.rubric.evidence.searches import Sweep
from grader.rubric.evidence.work import Work
from grader.rubric.expect.shown import plotted
from grader.rubric.findings import Finding, Findings, Held, Missing, Right, Wrong
from grader.rubric.matching import Figures, Reading, fitting, unless_by_chance


def shows_values(work: Work, values: ArrayLike, what: str, at_least: int | None = None) -> Findings:
    """All of these are printed or plotted, in any order, or `at_least` so many of them."""
    wanted = np.ravel(values).astype(float)
    return _shows(work, [wanted], what, at_least or len(wanted))


def shows_learnt(work: Work, model: Model, name: str, at_least: int | None = None) -> Findings:
    """An attribute such as "coef_". Shares may be summed up, and a component may have either sign."""
    learnt, what, cell = model.learnt(name).astype(float), f"the model's `{name}`", model.at.cell
    if np.isnan(learnt).all():
        return [Held(f"The model of cell {cell} has no `{name}` to compare with.", cell=cell)]
    values = learnt.ravel()
    forms = [values]
    if name.startswith("explained_variance"):
        forms.append(np.cumsum(values))
    if name == "components_":
        signed = [max(row, -row, key=lambda row: _count(work, work.printed, row)[0]) for row in learnt]
        forms.append(np.concatenate(signed))
    return _shows(work, forms, what, min(at_least or len(values), len(values)))


def _shows(work: Work, forms: list[Array], what: str, at_least: int) -> Findings:
    def known() -> Figures:
        return Figures(map(Reading, np.concatenate(forms).tolist()), str)

    return unless_by_chance(Printed(work.printed.lines), known, partial(_judged, work, forms, what, at_least))


def _judged(work: Work, forms: list[Array], what: str, at_least: int, printed: Printed) -> list[Finding]:
    count, cell = max((_count(work, printed, values) for values in forms), key=lambda found: found[0])
    if count >= at_least:
        return [Right(f"Cell {cell} shows {what}.", cell=cell)]
    # NumPy and pandas leave out the middle of a long table.
    if count and any("..." in line.text for line in work.printed.lines):
        return [Held(f"Cell {cell} shows {count} values of {what}, and may cut off the rest.", cell=cell)]
    expected = _first_few(forms[0])
    if 2 * count >= at_least:
        message = f"Cell {cell} shows only {count} values of {what}, of {at_least}."
        return [Wrong(message, cell=cell, expected=expected, cost=0.5)]
    return [Missing(f"No cell prints or plots {what}.", expected=expected)]


def _count(work: Work, printed: Printed, values: Array) -> tuple[int, int | None]:
    """How many of the values are printed, or are drawn in one figure, and in which cell."""
    found = [fitting(printed, Reading(value)) or _whole(printed, value) for value in values.tolist()]
    cells = [numbers[-1].at.cell for numbers in found if numbers]
    counts: list[tuple[int, int | None]] = [(len(cells), max(cells, key=cells.count, default=None))]
    for plot in work.plots:
        pixels = [picture.pixels.ravel() for picture in plot.pictures if picture.pixels is not None]
        drawn = np.concatenate([[], *pixels, *(a for c in plot.curves for a in (c.series.x, c.series.y))])
        counts += [(int(_among(scale * values, drawn).sum()), plot.at.cell) for scale in (1, 100)]
    return max(counts, key=lambda each: each[0])


def _whole(printed: Printed, value: float) -> list[Number]:
    return [number for number in printed.near(value) if number.value == value]


def _among(values: Array, drawn: Array) -> Array:
    """They may have been rounded to three digits. A curve of many points passes near any value, though."""
    share = 6e-3 if np.isfinite(drawn).sum() <= 4 * len(values) + 20 else 1e-6
    return among(values, drawn, share * np.maximum(np.abs(values), np.abs(values).max() / 10))


def plots_sweep(work: Work, sweep: Sweep, of: str | Callable[[Model], float], what: str = "") -> Findings:
    """Each model's value against the setting: "inertia_", "silhouette" or any function of it."""
    what, cell = what or (of.rstrip("_") if isinstance(of, str) else "value"), sweep.at.cell
    every = np.array([m.learnt(of)[0] if isinstance(of, str) else of(m) for m in sweep.models], float)
    values, settings = every[np.isfinite(every)], list(compress(sweep.values, np.isfinite(every)))
    if not len(values):
        return [Held(f"The {what} of the models of cell {cell} could not be recomputed.", cell=cell)]
    for curve in work.curves:
        if _among(values, curve.series.y).all():
            if _stands_at(curve, values, settings):
                return plotted([curve], f"the {what} of all {len(values)} models")
            message = f"Cell {curve.at.cell} plots each {what}, but not at its own value of `{sweep.over}`."
            return [Wrong(message, "Pass the values that you tried as x.", cell=curve.at.cell, cost=0.5)]
    message = f"No figure shows the {what} of each model."
    return [Missing(message, "Plot it against the setting.", expected=_first_few(every))]


def _stands_at(curve: Curve, values: Array, settings: list[Any]) -> bool:
    """Whether each value is drawn at its own setting, if that can be told."""
    if len(set(values)) < len(values) or not all(isinstance(setting, int | float) for setting in settings):
        return True
    places = [curve.series.x[np.nanargmin(np.abs(curve.series.y - value))] for value in values]
    named = all(str(setting) in curve.names(x) for setting, x in zip(settings, places, strict=True))
    at_settings = any(np.allclose(x, settings) for x in (places, np.power(10, np.minimum(places, 99))))
    return at_settings or (named and curve.series.kind == "bars")


def _first_few(values: Array) -> str:
    return ", ".join(f"{value:.4g}" for value in values[:5]) + (", …" if len(values) > 5 else "")


def finds_clusters(model: Model, clusters: ArrayLike, at_least: float = 1) -> Findings:
    """It groups its rows as these labels do, one for each row of the data set, whatever it calls each group.

    `at_least` is the adjusted Rand index that will do.
    """
    from sklearn.metrics import adjusted_rand_score

    cell = model.at.cell
    if not model.predictions:
        return [Held(f"The clusters of cell {cell} could not be tied to the lab's rows.", cell=cell)]
    result = model.predictions[0]
    agreement = adjusted_rand_score(np.asarray(clusters)[result.rows.index], result.answers)
    if agreement >= at_least - 1e-9:
        return [Right(f"Cell {cell} finds those clusters.", cell=cell)]
    problem = f"are not those expected: their adjusted Rand index is {agreement:.2f}"
    advice = "Check how the rows were prepared, and each setting."
    return [Wrong(f"The clusters of cell {cell} {problem}.", advice, cell=cell)]
