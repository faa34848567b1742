"""What the checks of figures and tables share: finding where a result is shown, and saying so."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from grader.rubric.evidence.models import HARDLY_ANY, Model, Result
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.plots import Curve, Plot
from grader.rubric.evidence.printed import Line
from grader.rubric.evidence.work import Work
from grader.rubric.expect.scores import Split, leak, scored
from grader.rubric.expect.training import unseen
from grader.rubric.findings import Finding, Findings, Held, Missing, Note, Right, Wrong

# Where something is shown of a result, if it is.
Finder = Callable[[Result], Curve | Plot | Line | Number | None]


def shown(
    work: Work,
    model: Model,
    split: str | Split,
    what: str,
    find: Finder,
    slips: Sequence[tuple[Finder, Wrong | Held]] = (),
    remarks: Callable[[Curve], Findings] = lambda _: (),
) -> list[Finding]:
    """The model's `what` on these rows. The message of each known slip follows "Cell 3"."""
    results = [result for result in scored(work, model, split) if result.is_answered]
    for result in results:
        if place := find(result):
            cell, rows = place.at.cell, f"{len(result.rows):,} {split} rows"
            right = Right(f"Cell {cell} shows the model's {what} on {rows}.", cell=cell)
            leaks = [leak(result, cell)] if str(split) != "training" and result.seen > HARDLY_ANY else []
            notes = [*remarks(place), *labelled([place])] if isinstance(place, Curve) else []
            return [right, *notes, *leaks]
    for find_slip, slip in slips:
        if place := next(filter(None, map(find_slip, results)), None):
            return [replace(slip, message=f"Cell {place.at.cell} {slip.message}.", cell=place.at.cell)]
    others = [other for other in work.run.models if other.task == model.task and other is not model]
    for result in (result for other in [model, *others] for result in other.results):
        if result.is_answered and result not in results and (place := find(result)):
            cell, own = place.at.cell, result.model is model
            which = "other" if result.split == str(split) else f"the {result.split}"
            whose = f"{which} rows, not the {split} rows" if own else work.run.describe(result.model)
            advice = f"Use the predictions of the model that this task asks for, on the {split} rows."
            message = f"Cell {cell} shows the {what} of {whose}."
            return [Wrong(message, advice, cell=cell, cost=0.5 if own else 1)]
    if model.has_unknown_rows:
        return [Held(f"The model predicts rows that were not recognised, so its {what} cannot be checked.")]
    return [Missing(f"The model's {what} on the {split} rows is not shown.", cell=model.at.cell)]


def plotted(curves: list[Curve], what: str) -> list[Finding]:
    cell = curves[0].at.cell
    return [Right(f"Cell {cell} plots {what}.", cell=cell), *labelled(curves)]


def labelled(curves: list[Curve]) -> Findings:
    for panels in dict.fromkeys(curve.plot.axes for curve in curves):
        if not any(axes.xlabel for axes in panels) or not any(axes.ylabel or axes.title for axes in panels):
            yield Note("Label both axes, so that the figure can be read without the code.")
    shared = [curve for curve in curves if sum(len(series.y) > 2 for series in curve.axes.series) > 1]
    if shared and not any(series.label for curve in shared for series in curve.axes.series):
        yield Note("Add a legend, so that a reader can tell the curves apart.")


def unreadable(work: Work) -> Held | None:
    """For a panel without a line, a point, a bar or an image, such as a pie or a shaded area."""
    cells = [plot.at.cell for plot in work.plots for axes in plot.axes if not (axes.series or axes.pictures)]
    return unseen(cells[0], "draws a figure that the grader could not read") if cells else None


def figure_cell(work: Work) -> int | None:
    return work.plots[0].at.cell if work.plots else None
