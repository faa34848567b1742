"""What an instructor should look at in any lab. None of it changes points."""

from collections.abc import Iterator
from itertools import groupby

from grader.records.notebook import Cell
from grader.records.reference import Reference
from grader.records.results import Flag
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.printed import Printed
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Work

# Another library version moves a score by a point or two, and seldom by this much.
_BEYOND_VERSIONS = 0.08


def about(run: Run, reference: Reference) -> Iterator[Flag]:
    yield from run.attempt.trace.flags
    if run.seed is not None and run.seed == reference.seed:
        yield Flag("default-id", f"The seed is still the lab's default, {run.seed}.")
    saved = {cell.number: cell for cell in run.attempt.saved.cells}
    cells = run.attempt.trace.cells
    for cell in cells:
        if cell.incident and cell.incident.kind == "error" and _ran_cleanly(saved.get(cell.number)):
            here = ", ".join(f"{name} {version}" for name, version in run.attempt.trace.versions.items())
            theirs = f"Python {run.attempt.saved.python}" if run.attempt.saved.python else "unknown versions"
            message = (
                f"Cell {cell.number} fails here ({cell.incident.message}), but its saved output is clean."
            )
            yield Flag(
                "fails-only-here",
                f"{message} It was saved with {theirs}{_announced(run)}, and run with {here}.",
            )
    stopped = [(c.number, c.incident) for c in cells if c.incident and c.incident.kind != "error"]
    for incident, group in groupby(stopped, lambda pair: pair[1]):
        yield Flag(incident.kind.replace("_", "-"), f"Cell {next(group)[0]}: {incident.message}")
    yield from _unproduced(run)


def unbacked(work: Work) -> Iterator[Flag]:
    """For a task whose work is missing: results that are printed all the same."""
    if not work.results() and (typed := _results_by_cell(work.printed)):
        cell, (number, *_) = next(iter(typed.items()))
        yield Flag(
            "unsupported-number", f"Cell {cell} prints {number.text} as a result, with no model behind it."
        )


def _ran_cleanly(cell: Cell | None) -> bool:
    return bool(cell and cell.outputs and all(output.kind != "error" for output in cell.outputs))


def _announced(run: Run) -> str:
    """A notebook records its Python, but its scikit-learn only if it prints it."""
    lines = (line.text for line in run.saved.lines)
    return next((f" ({text[:60].strip()})" for text in lines if "learn" in text and "version" in text), "")


def _unproduced(run: Run) -> Iterator[Flag]:
    live, saved = _results_by_cell(run.printed), _results_by_cell(run.saved)
    clean = {cell.number for cell in run.attempt.trace.cells if not cell.incident}
    odd = [
        (cell, number)
        for cell, numbers in saved.items()
        for number in numbers
        if cell in clean and not _near(number, live.get(cell, []))
    ]
    if odd:
        cell, number = odd[0]
        more = f", and {len(odd) - 1} more like it" if odd[1:] else ""
        message = (
            f"Cell {cell} has a saved {number.quantity} of "
            f"{number.text} that its code does not produce{more}."
        )
        yield Flag("saved-numbers", message)


def _results_by_cell(printed: Printed) -> dict[int, list[Number]]:
    results = [n for n in printed.numbers if n.quantity in ("error", "accuracy", "score") and not n.whole]
    return {cell: list(numbers)[:200] for cell, numbers in groupby(results, lambda number: number.at.cell)}


def _near(number: Number, live: list[Number]) -> bool:
    margin = _BEYOND_VERSIONS * max(1, abs(number.value))
    return any(abs(number.value - each.value) <= margin for each in live if each.split == number.split)
