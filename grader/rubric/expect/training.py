"""Whether a Keras model was trained and validated on the right rows."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from grader.records.dataset import Rows
from grader.rubric.evidence import layers
from grader.rubric.evidence.models import NEARLY_ALL, Model
from grader.rubric.evidence.networks import Network
from grader.rubric.evidence.work import Work
from grader.rubric.findings import Finding, Findings, Held, Missing, Right, Wrong

# Begins the `once` of each mistake that can spoil a network's results.
CAUSE = "network"
NO_VALIDATION = (CAUSE, "validation")
_UNKNOWN_ROWS = "uses rows that were not recognised as the lab's data"
# Inputs span about 1 when scaled, and a few when standardised. A slip with pixels is a factor of 255.
_WIDEST_SPAN = 20


def unseen(cell: int, what: str, cost: float = 1) -> Held:
    return Held(f"Cell {cell} {what}.", cause=f"A cell {what}", cell=cell, cost=cost)


def caused(findings: Findings, cause: str) -> Findings:
    """Makes these the mistake `cause`, which later checks then don't charge again."""
    return [replace(found, once=(CAUSE, cause)) if isinstance(found, Wrong) else found for found in findings]


def unknown_rows(model: Model) -> Held | None:
    is_known = len(model.rows.distinct) and not model.has_unknown_rows
    return None if is_known else unseen(model.at.cell, _UNKNOWN_ROWS)


def flaw(work: Work, model: Model) -> Hashable:
    """The `once` of a mistake that can spoil this very model, found in it now or before it was trained on."""
    trainings = model.trainings if isinstance(model, Network) else []
    for subject, once in work.ledger.flaws:
        is_its_own = subject is model or (isinstance(subject, Network) and subject.trainings[-1] in trainings)
        if is_its_own and isinstance(once, tuple) and once[0] == CAUSE and once != NO_VALIDATION:
            return once
    return None


def failure(work: Work, network: Network) -> Hashable:
    """The `once` for all that follows from a network's training having failed."""
    return flaw(work, network) or (CAUSE, "failed", network.at)


def learns_from(
    work: Work, network: Network, batch_size: int | None = None, standardised: bool = False
) -> Findings:
    """The lab's rows with their own labels, scaled, and at least half as many as the solution's."""
    count, own, cell = len(network.rows), network.batch_size, network.at.cell
    findings = [*_wrong_rows(work, network), *(_wrong_scale(work, network, standardised) if count else ())]
    if batch_size and own != batch_size:
        message = f"Cell {cell} trains on batches of {own}, but the task has {batch_size}."
        advice = "Unless it is given a `batch_size`, `fit` takes 32." if own == 32 else ""
        findings.append(Wrong(message, advice, cell=cell, cost=0.5, once=("batch size", own)))
    return findings or [Right(f"Cell {cell} trains on {count:,} rows, {own} at a time.", cell=cell)]


def _wrong_rows(work: Work, network: Network) -> Iterator[Finding]:
    count, cell = len(network.rows), network.at.cell
    size = work.given("rows", count)
    if not count or (count < size / 2 and not network.attempt.rows[network.fit.rows].known):
        yield unseen(cell, _UNKNOWN_ROWS)
    elif network.fit.meanings is None and network.task == "regression":
        yield unseen(cell, "trains on targets that are not the lab's, though they may be made from those")
    elif network.fit.meanings is None:
        message = f"Cell {cell} trains on labels that don't belong to their rows."
        advice = "Encode, shuffle and slice the rows and the labels in the same way."
        yield Wrong(message, advice, cell=cell, once=(CAUSE, "labels"))
    elif count < size / 2:
        message = f"Cell {cell} trains on only {count:,} different rows, where the solution has {size:,}."
        advice = "Use all the training rows, and a new batch at each step."
        yield Wrong(message, advice, cell=cell, cost=0.5, once=(CAUSE, "few rows"))


def _wrong_scale(work: Work, network: Network, standardised: bool) -> Iterator[Finding]:
    cell, span = network.at.cell, _span(network)
    wrong = partial(Wrong, cell=cell, cost=0.5, once=(CAUSE, "standardise"))
    unscaled = not (is_standardised(network) if standardised else is_scaled(network))
    if np.isnan(span) or (unscaled and layers.has_own_code(network.blueprint)):
        yield unseen(cell, "prepares its rows in a way that the grader could not follow", cost=0.5)
    elif unscaled and standardised:
        advice = "Give each column mean 0 and deviation 1."
        yield wrong(f"Cell {cell} trains on rows that are not standardised.", advice)
    elif unscaled:
        values = "unscaled values" if span > 1 else "values that are too small, as if scaled twice"
        advice = f"They span {span:.3g}, and the task's settings suit values from 0 to 1."
        yield wrong(f"Cell {cell} trains on {values}.", advice, once=(CAUSE, "scale"))
    elif network.diverged and network.rows.divisor.size > 1:
        advice = "A constant column has a deviation of 0, and 0 / 0 is NaN. Leave such columns at 0."
        yield wrong(f"Cell {cell} trains with a loss of NaN, so the network learns nothing.", advice)
    elif network.diverged:
        advice = "Look for NaN in the inputs, and check the learning rate."
        yield wrong(f"The loss in cell {cell} becomes NaN.", advice, cost=1, once=failure(work, network))


def _span(network: Network) -> float:
    """The range of the values that its first weights get: 1 if set column by column, and NaN if unknown."""
    rows, rescalers = network.rows, layers.rescalers(network.blueprint)
    if any(part.kind == "Normalization" for part in rescalers):
        return 1
    scales = [part.settings.get("scale") for part in rescalers]
    factors = [scale if isinstance(scale, int | float) else np.nan for scale in scales]
    own = 1 if rows.divisor.size > 1 else float(np.ptp(network.attempt.dataset.features)) / rows.divisor[0]
    return float(abs(own * np.prod(factors))) if len(rows) and rows.columns != () else np.nan


def is_scaled(network: Network) -> bool:
    """Whether its inputs are seen to be of about the size of 1, once it has rescaled them itself."""
    return 1 / _WIDEST_SPAN < _span(network) < _WIDEST_SPAN


def is_standardised(network: Network) -> bool:
    """Whether each column of its rows has mean 0 and deviation 1, if it varies."""
    rows = network.rows
    if any(part.kind == "Normalization" for part in layers.rescalers(network.blueprint)):
        return True
    if rows.divisor.size == 1 or not is_scaled(network):
        return False
    values = rows.at(rows.index[:: max(1, len(rows) // 2000)]).values(network.attempt.dataset).astype(float)
    spread = values.std(axis=0)
    return bool(abs(values.mean()) < 0.1 and 0.8 < np.median(spread[spread >= np.median(spread)]) < 1.25)


def validates(network: Network) -> Findings:
    """While it trains, it is measured on rows that it is not trained on."""
    cell = network.at.cell
    during = [made for made in network.measures if made.at <= network.at and made.step and not made.hidden]
    held_out = [made for made in during if made.held_out]
    if not len(network.rows) or (network.has_unknown_rows and not held_out):
        yield unseen(cell, _UNKNOWN_ROWS)
    elif not during:
        advice = "Pass `validation_data` to `fit`, or evaluate inside your loop."
        yield Missing(f"Cell {cell} trains without validating.", advice, cell=cell, once=NO_VALIDATION)
    elif not held_out:
        seen = min(made.seen for made in during)
        share = "its own training rows" if seen >= NEARLY_ALL else f"rows of which it trains on {seen:.0%}"
        advice = "Only rows that the network never learns from can show overfitting. Use the validation rows."
        yield Wrong(f"Cell {cell} validates on {share}.", advice, cell=cell, once=NO_VALIDATION)
    elif not any(made.labelled for made in held_out) and network.task == "classification":
        message = f"Cell {cell} validates against labels that don't belong to their rows."
        yield Wrong(message, "Slice the rows and the labels alike.", cell=cell, once=(CAUSE, "labels"))
    elif not any(scaled_alike(made.rows, network.rows) for made in held_out):
        yield unalike(cell, "validates on rows that are not scaled like its training rows")
    else:
        size = max(len(made.rows.distinct) for made in held_out)
        yield Right(f"It is validated on {size:,} other rows.", cell=cell)


def scaled_alike(one: Rows, other: Rows) -> bool:
    """True unless they are seen to differ."""
    if () in (one.columns, other.columns) or min(one.divisor.size, other.divisor.size) > 1:
        return True
    return one.divisor.size == other.divisor.size and bool(0.5 < one.divisor[0] / other.divisor[0] < 2)


def unalike(cell: int, what: str) -> Wrong:
    advice = "Prepare every row in the same way."
    return Wrong(f"Cell {cell} {what}.", advice, cell=cell, cost=0.5, once="scaled unalike")
