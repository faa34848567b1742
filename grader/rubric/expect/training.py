"""Whether a Keras model was trained and validated on the right rows."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from grader.records.dataset import Rows
from grader.rubric.evidence import layers
from grader.rubric.evidence.models import NEARLY_ALL, Model
from grader.rubric.evidence.networks import Network
from grader.rubric.evidence.work import Work
from grader.rubric.findings import Findings, Held, Right, Wrong

# Begins the `once` of each mistake that can spoil a network's results.
CAUSE = "network"
NO_VALIDATION = (CAUSE, "validation")


def caused(findings: Findings, cause: str) -> Findings:
    """Makes these the mistake `cause`, which later checks then don't charge again.

    The ready-made checks know "scale", "standardise", "labels", "few rows" and "validation".
    """
    return [replace(each, once=(CAUSE, cause)) if isinstance(each, Wrong) else each for each in findings]


def flaw(work: Work, model: Model) -> Hashable:
    """The `once` of a mistake that an earlier check of this very model found, and that can spoil it."""
    found = (once for subject, once in work.ledger.flaws if subject is model and once != NO_VALIDATION)
    return next((once for once in found if isinstance(once, tuple) and once[0] == CAUSE), None)


def failure(work: Work, network: Network) -> Hashable:
    """The `once` for all that follows from a network's training having failed."""
    return flaw(work, network) or (CAUSE, "failed", network.at)


def learns_from(
    work: Work, network: Network, batch_size: int | None = None, standardised: bool = False
) -> Findings:
    """The lab's rows with their own labels, scaled, and at least half as many as the solution's."""
    rows, cell = network.rows, network.at.cell
    wrongs = [*_wrong_rows(work, network), *(_wrong_scale(work, network, standardised) if len(rows) else ())]
    if batch_size and (own := network.batch_size) != batch_size:
        message = f"Cell {cell} trains on batches of {own}, but the task has {batch_size}."
        advice = "Unless it is given a `batch_size`, `fit` takes 32." * (own == 32)
        found, expected, once = str(own), str(batch_size), ("batch size", own)
        wrongs.append(Wrong(message, advice, cell=cell, found=found, expected=expected, cost=0.5, once=once))
    return wrongs or [
        Right(f"Cell {cell} trains on {len(rows):,} rows, {network.batch_size} at a time.", cell=cell)
    ]


def _wrong_rows(work: Work, network: Network) -> Iterator[Wrong | Held]:
    count, cell = len(network.rows), network.at.cell
    size = work.given("rows", count)
    if not count:
        message = f"Cell {cell} trains on rows that were not recognised as the lab's data."
        yield Held(message, cause="A cell trains on rows that were not recognised", cell=cell)
    elif not all(each.labelled for each in network.trainings):
        message = f"Cell {cell} trains on labels that don't belong to their rows."
        advice = "Encode, shuffle and slice the rows and the labels in the same way."
        yield Wrong(message, advice, cell=cell, once=(CAUSE, "labels"))
    elif count < size / 2:
        yield Wrong(
            f"Cell {cell} trains on only {count:,} different rows.",
            "Use all the training rows, and a new batch at each step.",
            cell=cell,
            found=f"{count:,}",
            expected=f"{size:,}",
            cost=0.5,
            once=(CAUSE, "few rows"),
        )


def _wrong_scale(work: Work, network: Network, standardised: bool) -> Iterator[Wrong]:
    cell = network.at.cell
    if standardised and not is_standardised(network):
        problem, cause = "trains on rows that are not standardised", "standardise"
        advice = "Give each column mean 0 and deviation 1."
    elif not is_scaled(network):
        problem, cause = "trains on unscaled values", "scale"
        advice = "The task's settings suit values from 0 to 1."
    elif network.diverged and network.rows.divisor.size > 1:
        problem, cause = "trains with a loss of NaN, so the network learns nothing", "standardise"
        advice = (
            "A column that never changes has a deviation of 0, and 0 / 0 is NaN. Leave such columns at 0."
        )
    else:
        if network.diverged:
            advice = "Look for NaN in the inputs, and check the learning rate."
            yield Wrong(
                f"The loss in cell {cell} becomes NaN.", advice, cell=cell, once=failure(work, network)
            )
        return
    yield Wrong(f"Cell {cell} {problem}.", advice, cell=cell, cost=0.5, once=(CAUSE, cause))


def is_scaled(network: Network) -> bool:
    """Whether its rows are not as the files have them, or it rescales them itself."""
    return bool(len(network.rows)) and bool(
        (network.rows.divisor != 1).any() or layers.rescalers(network.blueprint)
    )


def is_standardised(network: Network) -> bool:
    """Whether each column of its rows has mean 0 and deviation 1, if it varies."""
    rows = network.rows
    if "Normalization" in layers.rescalers(network.blueprint):
        return True
    if rows.divisor.size == 1:
        return False
    sample = rows.at(rows.index[:: max(1, len(rows) // 2000)])
    values = sample.values(network.attempt.dataset).astype(float)
    spread = values.std(axis=0)
    return bool(abs(values.mean()) < 0.1 and 0.8 < np.median(spread[spread >= np.median(spread)]) < 1.25)


def validates(network: Network) -> Findings:
    """While it trains, it is measured on rows that it is not trained on."""
    cell = network.at.cell
    during = [each for each in network.measures if each.at <= network.at and each.step and not each.hidden]
    held_out = [each for each in during if each.held_out]
    if not len(network.rows):
        yield Held(f"The validation rows of cell {cell} were not recognised.", cell=cell)
    elif not during:
        advice = "Pass `validation_data` to `fit`, or evaluate inside your loop."
        yield Wrong(f"Cell {cell} does not validate while it trains.", advice, cell=cell, once=NO_VALIDATION)
    elif not held_out:
        seen = min(each.seen for each in during)
        share = "its own training rows" if seen >= NEARLY_ALL else f"rows of which it trains on {seen:.0%}"
        advice = "Only rows that the network never learns from can show overfitting. Use the validation rows."
        yield Wrong(f"Cell {cell} validates on {share}.", advice, cell=cell, once=NO_VALIDATION)
    elif not any(each.labelled for each in held_out):
        message = f"Cell {cell} validates against labels that don't belong to their rows."
        yield Wrong(message, "Slice the rows and the labels alike.", cell=cell, once=(CAUSE, "labels"))
    elif not any(scaled_alike(each.rows, network.rows) for each in held_out):
        message = f"Cell {cell} validates on rows that are not scaled like its training rows."
        yield Wrong(message, "Prepare every row in the same way.", cell=cell, cost=0.5, once="scaled unalike")
    else:
        size = max(len(each.rows.distinct) for each in held_out)
        yield Right(f"It is validated on {size:,} other rows.", cell=cell)


def scaled_alike(one: Rows, other: Rows) -> bool:
    by_column = one.divisor.size > 1
    return by_column == (other.divisor.size > 1) and (
        by_column or 0.5 < one.divisor[0] / other.divisor[0] < 2
    )
