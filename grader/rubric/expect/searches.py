"""Whether a search compares enough, in the way that the task asks."""

import math
from itertools import pairwise
from statistics import fmean

from grader.execution.protocol import estimator_settings
from grader.records.dataset import Rows
from grader.records.results import Grid, GridRow
from grader.rubric.evidence.searches import Search, Sweep, Trial
from grader.rubric.evidence.work import Work
from grader.rubric.expect.settings import WrongSetting
from grader.rubric.findings import Findings, Right, Scores, Wrong
from grader.rubric.words import code, counted, listed, setting

_MOST_ROWS = 40


def compares(search: Search | Sweep, at_least: int) -> Findings:
    values, cell = search.values, search.at.cell
    tried = f"{counted(len(values), 'value')} of `{search.over}`"
    if len(set(values)) == 1:
        same = setting(search.over, values[0])
        message = f"Cell {cell} trains {len(search.models)} models, all with {same}."
        yield Wrong(message, "Pass the loop's variable to the model.", cell=cell)
    elif any(each.fit.after == one.number for one, each in pairwise(search.models)):
        message = f"Cell {cell} goes on training one model, so each value starts where the last one stopped."
        yield Wrong(message, "Make a new model for each value, without `warm_start`.", cell=cell)
    elif len(values) >= at_least:
        yield Right(f"Cell {cell} compares {tried}.", cell=cell)
    else:
        message = f"Cell {cell} compares only {tried}: {listed(map(code, values))}."
        advice, found = "With so few, you can't see a trend.", str(len(values))
        yield Wrong(message, advice, cell=cell, found=found, expected=f"at least {at_least}", cost=0.5)


def cross_validates(work: Work, search: Search, plain: bool = False) -> Findings:
    """With as many folds as the solution, and if `plain`, without stratifying them."""
    folds, cell = work.given("folds", search.folds), search.at.cell
    if search.method != "cross-validation":
        message = f"Cell {cell} compares them by {search.method}, not by cross-validation."
        advice = f"Use {folds} folds of the training rows, so that no one split decides."
        yield Wrong(message, advice, cell=cell, once=("method", search.method))
    elif search.folds != folds:
        found, expected = counted(search.folds, "fold"), counted(folds, "fold")
        message = f"Cell {cell} cross-validates with {found}, but the task asks for {folds}."
        once = ("folds", search.folds)
        yield Wrong(message, cell=cell, found=found, expected=expected, cost=0.5, once=once)
    elif plain and search.stratified:
        message = f"Cell {cell} uses stratified folds, but the task asks for a plain `KFold`."
        advice = f"For a classifier, `cv={folds}` means stratified folds. Pass a `KFold({folds})` as `cv`."
        yield Wrong(message, advice, cell=cell, found="`StratifiedKFold`", expected="`KFold`", cost=0.25)
    else:
        yield Right(f"It scores each on {folds} folds.", cell=cell)


def score_table(work: Work, search: Search, findings: Findings, rows: Rows | None = None) -> Findings:
    """Passes `findings` on, with the search's scores beside those it would get without its mistakes."""
    findings = list(findings)
    yield from findings
    slips = [found for found in findings if isinstance(found, WrongSetting)]
    changes = {slip.name: slip.value for slip in slips if slip.once not in work.ledger.charged}
    replayable = search.method == "cross-validation" and not any("." in name for name in changes)
    moved = rows is not None and not rows.same_as(search.rows)
    right_rows = search.rows if rows is None else search.rows.at(rows.index)

    def expected(trial: Trial) -> float:
        if not changes and not moved:
            return trial.score
        if not replayable or trial.scoring not in ("default", "accuracy"):
            return math.nan
        splitter = "StratifiedKFold" if search.stratified else "KFold"
        spec = estimator_settings.with_values(trial.spec, changes)
        return fmean(work.run.attempt.recomputer.cross_validate(spec, right_rows, splitter, search.folds))

    def table() -> Grid:
        names = sorted(search.varied, key=lambda name: (name != search.over, name))
        lines = []
        for trial in search.trials[:_MOST_ROWS]:
            values = ", ".join(code(trial.settings.get(name))[1:-1] for name in names)
            scores = _finite(trial.score), _finite(expected(trial))
            lines.append(GridRow(values, *scores, trial in search.best))
        return Grid(", ".join(names), tuple(lines))

    yield Scores(table)


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
