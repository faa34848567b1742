"""What an instructor should look at in any lab. None of it changes points."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from grader.records.reference import Reference
from grader.records.results import Flag
from grader.rubric.causes import Causes
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.printed import Printed
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Work

# Another library version moves a score by a point or two, and seldom by this much.
_BEYOND_VERSIONS = 0.08
_RESULTS = {"error", "accuracy", "score"}


def about(run: Run, causes: Causes, reference: Reference) -> Iterator[Flag]:
    trace = run.attempt.trace
    yield from trace.flags
    if run.seed is not None and run.seed == reference.seed:
        yield Flag("default-id", f"The seed is still the lab's default, {run.seed}.")
    if first := next((f for f in causes.failures if f.only_here and f.incident.kind == "error"), None):
        here = ", ".join(f"{name} {version}" for name, version in trace.versions.items())
        theirs = f"Python {run.attempt.saved.python}" if run.attempt.saved.python else "unknown versions"
        message = f"Cell {first.cell} fails here ({first.text}), but no error was saved with it."
        yield Flag("fails-only-here", f"{message} It was saved with {theirs}, and run with {here}.")
    stopped = [(c.number, c.incident) for c in trace.cells if c.incident and c.incident.kind != "error"]
    for (kind, message), group in groupby(stopped, lambda pair: (pair[1].kind, pair[1].message)):
        yield Flag(kind.replace("_", "-"), f"Cell {next(group)[0]}: {message}")
    yield from _unproduced(run)


def unbacked(work: Work) -> Iterator[Flag]:
    """For a task whose work is missing: results that are printed all the same."""
    if not work.results() and (typed := _results(work.printed)):
        said = f"Cell {typed[0].at.cell} prints {typed[0].text} as a result"
        yield Flag("unsupported-number", f"{said}, with no model behind it.")


def _unproduced(run: Run) -> Iterator[Flag]:
    live = defaultdict(list)
    for number in _results(run.printed):
        live[number.at.cell, number.label.splits].append(number.value)
    clean = {cell.number for cell in run.attempt.trace.cells if not cell.incident}
    for number in _results(run.saved)[:2000]:
        margin = _BEYOND_VERSIONS * max(1, abs(number.value))
        values = live[number.at.cell, number.label.splits]
        if number.at.cell in clean and all(abs(number.value - value) > margin for value in values):
            said = f"Cell {number.at.cell} has a saved {min(number.label.metrics)} of {number.text}"
            yield Flag("saved-numbers", f"{said} that its code does not produce.")
            return


def _results(printed: Printed) -> list[Number]:
    return [n for n in printed.numbers if n.label.metrics and n.label.metrics <= _RESULTS and not n.whole]
