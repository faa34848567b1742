"""Whether models were trained on the right rows, rightly prepared."""

from dataclasses import replace
from functools import partial

import numpy as np

from grader.execution.protocol.estimator_settings import learning_steps
from grader.records.dataset import Rows
from grader.records.recoding import Merged
from grader.rubric.evidence.models import HARDLY_ANY, NEARLY_ALL
from grader.rubric.evidence.searches import Search
from grader.rubric.evidence.work import Work
from grader.rubric.expect.settings import Trained
from grader.rubric.expect.training import unseen
from grader.rubric.findings import Findings, Held, Note, Right, Wrong


def trains_on(
    work: Work,
    trained: Trained,
    training: Rows,
    test: Rows | None = None,
    choosing_on_test: float = 0,
    leaking: float = 0.5,
) -> Findings:
    """Uses these training rows, as many as the solution does, and none of the test rows.

    A search that picks its winner by the test rows loses the share `choosing_on_test`. Preprocessing that
    has learnt from the test rows loses the share `leaking`, unless the solution's has too.
    """
    rows, cell = trained.rows, trained.at.cell
    if isinstance(trained, Search) and trained.method == "held-out accuracy":
        held_out = trained.trials[0].validation[0]
        pooled = rows.at(np.concatenate([rows.index, held_out.index]))
        if pooled.share_in(training) >= NEARLY_ALL and not rows.same_as(training):
            rows = pooled
        elif test is None or held_out.overlap(test) > HARDLY_ANY:
            message = f"Cell {cell} chooses on test rows."
            advice = "That leaks: a score that helped to pick a model flatters it. Cross-validate instead."
            chosen = Wrong(message, advice, cell=cell, cost=choosing_on_test, once="chosen on test rows")
            yield chosen if choosing_on_test else Note(f"{message} {advice} It costs nothing here.")
    size = work.given("rows", len(rows))
    expected = f"the {size:,} training rows"
    wrong = partial(Wrong, cell=cell, expected=expected, once=("rows", rows.key))
    if test and not rows.same_as(training) and (share := rows.overlap(test)) > HARDLY_ANY:
        which = "test rows" if share >= NEARLY_ALL else f"rows, {share:.0%} of them test rows"
        found = f"{len(rows):,} {which}"
        advice = (
            "Test rows must stay unseen until the end, or they can't tell you how the model does on new data."
        )
        yield wrong(f"Cell {cell} trains on {found}.", advice, found=found)
    elif len(rows) != size or not rows.same_as(training):
        found = f"{len(rows):,} rows" if len(rows) != size else f"{size:,} other rows"
        advice = "Results can be compared only if they come from the same training rows."
        yield wrong(f"Cell {cell} trains on {found} instead of {expected}.", advice, found=found, cost=0.5)
    else:
        yield Right(f"Cell {cell} uses {expected}.", cell=cell)
    leak = _leak(work, trained, test) if test and rows.overlap(test) <= HARDLY_ANY else None
    if not work.usual("leaks", leak is not None) and leak:
        yield replace(leak, cost=leaking) if leaking else Note(f"{leak.message} {leak.advice}")
    yield from sound_data(work, trained)


def _leak(work: Work, trained: Trained, test: Rows) -> Wrong | None:
    advice = "That leaks the test rows into training. Split first, and learn from the training rows alone."
    for step in (work.run.fits[number] for number in trained.rows.through):
        if (kinds := learning_steps(step.fit.spec)) and step.rows.overlap(test) > HARDLY_ANY:
            message = f"Cell {step.at.cell} fits `{kinds[0]}` on rows that include the test rows."
            return Wrong(message, advice, cell=step.at.cell, once=("leak", step.at))
    offset, features = trained.rows.offset, work.dataset.features[: work.dataset.labelled]
    by_hand, cell = offset.size > 1 and not trained.rows.through, trained.at.cell
    if by_hand and np.allclose(offset, features.mean(axis=0), 1e-6, 1e-9):
        message = f"Cell {cell} trains on rows that were standardised with the test rows' values too."
        return Wrong(message, advice, cell=cell, once=("leak", None))
    return None


def sound_data(work: Work, trained: Trained) -> Findings:
    """The rows are the lab's, with their own labels, and scaled if the solution's are."""
    rows, cell = trained.rows, trained.at.cell
    divisor = work.given("divisor", float(rows.divisor[0]) if rows.divisor.size == 1 else None)
    merges = any(isinstance(model.fit.recoding, Merged) for model in trained.models)
    if merges > work.usual("merges classes", merges):
        message = f"Cell {cell} trains on classes of its own making, which the task may not ask for."
        yield Held(message, cause="A cell trains on merged classes", cell=cell)
    if not len(rows.distinct):
        yield unseen(cell, "trains on rows that were not recognised as the lab's data")
    elif any(model.fit.meanings is None for model in trained.models):
        message = f"Cell {cell} trains on labels that don't belong to their rows."
        advice = "Shuffle and slice the rows and the labels in the same way."
        yield Wrong(message, advice, cell=cell, once="labels")
    elif divisor in (None, 1) or rows.columns == () or any(model.parts for model in trained.models):
        yield Right("", cell=cell)
    elif (rows.divisor == 1).all():
        advice = f"Divide them by {divisor:g}: the task's settings suit inputs of that size."
        yield Wrong(f"Cell {cell} trains on unscaled values.", advice, cell=cell, cost=0.5, once="unscaled")
    elif (rows.divisor != divisor).any() or rows.offset.any():
        yield Note(f"The task divides by {divisor:g}. Your own scaling is accepted, and gives other numbers.")
    else:
        yield Right("", cell=cell)
