"""Edits a notebook together with its trace, as if it had been run so. Each edit returns a copy."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from grader.intake.statements import statements
from grader.records.notebook import Cell, Notebook, Output
from grader.records.trace import At, Figure, Trace
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.code import Code

# A trace's tables of events, each with the fields that are positions in itself or in an earlier table.
_TABLES: dict[str, dict[str, str]] = {
    "searches": {},
    "fits": {"after": "fits", "search": "searches"},
    "predictions": {"fit": "fits"},
    "folds": {"fit": "fits", "search": "searches"},
    "designs": {},
    "trainings": {"design": "designs"},
    "readings": {"design": "designs"},
    "figures": {},
    "calls": {},
    "files": {},
    "gaps": {},
}


def with_sources(attempt: Attempt, sources: Mapping[int, str]) -> Attempt:
    def edited(cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
        return tuple(replace(cell, source=sources.get(cell.number, cell.source)) for cell in cells)

    saved = replace(attempt.saved, cells=edited(attempt.saved.cells))
    trace = replace(attempt.trace, cells=edited(attempt.trace.cells))
    return dataclasses.replace(attempt, saved=saved, trace=trace)


def with_printed(attempt: Attempt, edit: Callable[[At, str], str]) -> Attempt:
    """`edit` gets each text that a statement put out."""
    cells = []
    for cell in attempt.trace.cells:
        outputs = list(cell.outputs)
        for position, output in enumerate(outputs):
            if output.kind not in ("png", "error"):
                outputs[position] = replace(output, text=edit(At(cell.number, output.step), output.text))
        cells.append(replace(cell, outputs=tuple(outputs)))
    return dataclasses.replace(attempt, trace=replace(attempt.trace, cells=tuple(cells)))


def with_statement(
    attempt: Attempt, number: int, source: str, printed: str = "", **events: Iterable[Any]
) -> Attempt:
    """Ends a cell with one more statement, which prints this and adds these events to the named tables."""
    at = At(number, sum(statement.at.cell == number for statement in statements(attempt.saved)))
    tables = {}
    for name, added in events.items():
        tables[name] = [*getattr(attempt.trace, name), *(replace(event, at=at) for event in added)]
    cells = {cell.number: cell for cell in attempt.trace.cells}
    if printed:
        outputs = (*cells[number].outputs, Output("stdout", f"{printed}\n", at.step))
        cells[number] = replace(cells[number], outputs=outputs)
    trace = _moved(replace(attempt.trace, cells=tuple(cells.values()), **tables), lambda at: at)
    longer = {number: f"{cells[number].source}\n{source}"}
    return with_sources(dataclasses.replace(attempt, trace=trace), longer)


def with_task_undone(attempt: Attempt, task: str, stub: Notebook) -> Attempt:
    """The task's cells are as in the stub. Other tasks keep all that does not use its models."""
    code = Code(attempt)
    section = code.section(task)
    left = [statement for statement in statements(stub) if statement.at.cell in section]
    kept: dict[At, At] = {}
    deleted = []
    for statement in code.statements:
        same = [s for s in left if (s.at.cell, s.source) == (statement.at.cell, statement.source)]
        if same:
            kept[statement.at] = same[0].at
            left.remove(same[0])
        elif statement.at.cell in section:
            deleted.append(statement)
    # The stub's own statements fail without the work that they use.
    for statement in code.depending_on(deleted):
        kept.pop(statement.at, None)
    trace = _moved(attempt.trace, lambda at: kept.get(at) if at.cell in section else at)
    # What a test would have found cannot be worked out from the trace.
    trace.trials = [trial for trial in trace.trials if not trial.test.startswith(f"{task}.")]
    sources = {cell.number: cell.source for cell in stub.cells if cell.number in section}
    return with_sources(dataclasses.replace(attempt, trace=trace), sources)


def _moved(trace: Trace, place: Callable[[At], At | None]) -> Trace:
    """Puts each event in its new place, in order. One without a place goes, with all that refers to it."""
    tables: dict[str, Any] = {name: [] for name in _TABLES}
    positions: dict[str, dict[int | None, int | None]] = {name: {None: None} for name in _TABLES}
    for name, references in _TABLES.items():
        for old, event in sorted(enumerate(getattr(trace, name)), key=lambda pair: pair[1].at):
            targets = {
                field: positions[to].get(getattr(event, field), -1) for field, to in references.items()
            }
            if (at := place(event.at)) and -1 not in targets.values():
                positions[name][old] = len(tables[name])
                tables[name].append(replace(event, at=at, **targets))
    tables["figures"] = [_renumbered(figure, positions["fits"]) for figure in tables["figures"]]
    cells = []
    for cell in trace.cells:
        placed = [(output, place(At(cell.number, output.step))) for output in cell.outputs]
        outputs = tuple(replace(output, step=at.step) for output, at in placed if at)
        failed = cell.incident and place(At(cell.number, cell.incident.step))
        cells.append(replace(cell, outputs=outputs, incident=cell.incident if failed else None))
    return replace(trace, cells=tuple(cells), **tables)


def _renumbered(figure: Figure, fits: Mapping[int | None, int | None]) -> Figure:
    panels = []
    for axes in figure.axes:
        pictures = [
            replace(picture, weights_of=tuple(fits[old] for old in picture.weights_of if old in fits))
            for picture in axes.pictures
        ]
        panels.append(replace(axes, pictures=tuple(pictures)))
    return replace(figure, axes=tuple(panels))
