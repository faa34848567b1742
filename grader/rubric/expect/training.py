"""Whether a Keras model was trained and validated on the right rows, and how well it learnt."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from grader.records.dataset import Rows
from grader.rubric.evidence.models import HARDLY_ANY, Result
from grader.rubric.evidence.networks import Measure, Network
from grader.rubric.evidence.work import Work
from grader.rubric.findings import Findings, Right, Wrong

# Begins the `once` of each mistake that can spoil a network's results.
CAUSE = "network"


def caused(findings: Findings, cause: str) -> Findings:
    """Makes these the mistake `cause`, which later checks then don't charge again.

    The ready-made checks know "scale", "standardise", "labels" and "validation".
    """
    return [replace(each, once=(CAUSE, cause)) if isinstance(each, Wrong) else each for each in findings]


def excuse(work: Work) -> Hashable:
    """The `once` for a poor result: an earlier mistake that explains it, if there is any."""
    causes = [key for key in work.ledger.charged if isinstance(key, tuple) and key[0] == CAUSE]
    return min(causes, key=str, default=(CAUSE, "poor"))


def learns_from(
    work: Work, network: Network, batch_size: int | None = None, standardised: bool = False
) -> Findings:
    """The lab's rows with their own labels, scaled, and at least half as many as the solution's."""
    rows, cell = network.rows, network.at.cell
    size = work.given("rows", len(rows))
    wrongs = []
    if not len(rows):
        message = f"Cell {cell} trains on rows that are not the lab's data."
        wrongs.append(Wrong(message, "Check how they were prepared.", cell=cell, once=excuse(work)))
    elif not all(each.labelled for each in network.trainings):
        message = f"Cell {cell} trains on labels that don't belong to their rows."
        advice = "Encode, shuffle and slice the rows and the labels in the same way."
        wrongs.append(Wrong(message, advice, cell=cell, once=(CAUSE, "labels")))
    elif len(rows) < size / 2:
        message = f"Cell {cell} trains on only {len(rows):,} different rows."
        advice, once = "Use all the training rows, and a new batch at each step.", (CAUSE, "few rows")
        wrongs.append(
            Wrong(
                message, advice, cell=cell, found=f"{len(rows):,}", expected=f"{size:,}", cost=0.5, once=once
            )
        )
    kinds = {each.kind for each in network.blueprint.layers}
    if len(rows) and "Normalization" not in kinds:
        if standardised and not _is_standard(work, rows):
            message, once = f"Cell {cell} trains on rows that are not standardised.", (CAUSE, "standardise")
            wrongs.append(
                Wrong(message, "Give each column mean 0 and deviation 1.", cell=cell, cost=0.5, once=once)
            )
        elif (rows.divisor == 1).all() and "Rescaling" not in kinds:
            message, once = f"Cell {cell} trains on unscaled values.", (CAUSE, "scale")
            wrongs.append(
                Wrong(message, "The task's settings suit values from 0 to 1.", cell=cell, cost=0.5, once=once)
            )
    if batch_size and network.batch_size != batch_size:
        found, once = str(network.batch_size), (CAUSE, f"batches of {network.batch_size}")
        message = f"Cell {cell} trains on batches of {found}, but the task has {batch_size}."
        wrongs.append(Wrong(message, cell=cell, found=found, expected=str(batch_size), cost=0.5, once=once))
    return wrongs or [
        Right(f"Cell {cell} trains on {len(rows):,} rows, {network.batch_size} at a time.", cell=cell)
    ]


def _is_standard(work: Work, rows: Rows) -> bool:
    values = rows.at(rows.index[:: max(1, len(rows) // 2000)]).values(work.dataset).astype(float)
    spread = values.std(axis=0)
    return bool(abs(values.mean()) < 0.1 and 0.8 < np.median(spread[spread >= np.median(spread)]) < 1.25)


def validation(network: Network) -> Measure | None:
    """The largest set of rows that it was measured on and not trained on, at its latest."""
    held_out = [each for each in network.measures if each.held_out and not np.isnan(each.accuracy)]
    held_out = held_out or [each for each in network.measures if each.held_out]
    return max(held_out, key=lambda each: (len(each.rows.distinct), each.step), default=None)


def validates(network: Network) -> Findings:
    """While it trains, it is measured on rows that it is not trained on."""
    cell = network.at.cell
    during = [each for each in network.measures if each.at <= network.at and each.step and not each.hidden]
    if not during:
        advice = "Pass `validation_data` to `fit`, or evaluate inside your loop."
        return [
            Wrong(
                f"Cell {cell} does not validate while it trains.",
                advice,
                cell=cell,
                once=(CAUSE, "validation"),
            )
        ]
    if not (held_out := [each for each in during if each.held_out]):
        seen = min(each.seen for each in during)
        share = "its own training rows" if seen > 1 - HARDLY_ANY else f"rows of which it trains on {seen:.0%}"
        advice = "Only rows that the network never learns from can show overfitting."
        return [Wrong(f"Cell {cell} validates on {share}.", advice, cell=cell, once=(CAUSE, "validation"))]
    if not any(each.labelled for each in held_out):
        message = f"Cell {cell} validates against labels that don't belong to their rows."
        return [Wrong(message, "Slice the rows and the labels alike.", cell=cell, once=(CAUSE, "labels"))]
    if not any(_scaled_alike(each.rows, network.rows) for each in held_out):
        message = f"Cell {cell} validates on rows that are not scaled like its training rows."
        return [
            Wrong(message, "Prepare every row in the same way.", cell=cell, cost=0.5, once=(CAUSE, "unalike"))
        ]
    return [
        Right(
            f"It is validated on {max(len(each.rows.distinct) for each in held_out):,} other rows.", cell=cell
        )
    ]


def _scaled_alike(one: Rows, other: Rows) -> bool:
    by_column = one.divisor.size > 1
    return by_column == (other.divisor.size > 1) and (
        by_column or 0.5 < one.divisor[0] / other.divisor[0] < 2
    )


def accurate(work: Work, accuracy: float, what: str, cell: int, margin: float) -> Findings:
    """Within `margin` of the solution's accuracy. One that an earlier mistake explains costs nothing more."""
    least = work.given("accuracy", accuracy) - margin
    if accuracy >= least:
        return [
            Right(
                f"{what} is {accuracy:.1%}.",
                cell=cell,
                found=f"{accuracy:.4f}",
                expected=f"{least:.2f} or more",
            )
        ]
    return [
        Wrong(
            f"{what} is {accuracy:.1%}, well below the solution's.",
            "Check that all rows are prepared alike, and train for as long as the task suggests.",
            cell=cell,
            found=f"{accuracy:.4f}",
            expected=f"{least:.2f} or more",
            cost=0.5 if accuracy >= least - 2 * margin else 1,
            once=excuse(work),
        )
    ]


def prints_accuracy(work: Work, results: Sequence[Measure | Result], what: str) -> Findings:
    """The accuracy, or the error, of any of these results. Messages call it `what`."""
    results = [each for each in results if not np.isnan(each.accuracy)]
    numbers = [each for each in work.printed.numbers if each.quantity not in ("time", "setting")]
    for result in results:
        for number in numbers:
            as_error = number.quantity == "error"
            if number.at >= result.at and number.shows(
                1 - result.accuracy if as_error else result.accuracy, 1e-6
            ):
                cell, expected = number.at.cell, f"{result.accuracy:.4f}"
                return [Right(f"Cell {cell} prints {what}.", cell=cell, found=number.text, expected=expected)]
    expected = f"{results[-1].accuracy:.4f}" if results else ""
    advice = "Compute it on all the validation rows once training has ended, and print it."
    return [Wrong(f"{what[0].upper()}{what[1:]} is not printed.", advice, expected=expected)]
