"""What a notebook is compared with, to find the lab's parts and put its tests in."""

from msgspec.structs import replace

from grader.intake import notebooks
from grader.intake.outline import sentences
from grader.labs.solution import Solution
from grader.labs.solution_cells import LOCKED, imported
from grader.records.cell_tests import CellTest
from grader.records.outline import LabCell, LabText


def of(solution: Solution) -> LabText:
    lab, stub, tests = solution.lab, solution.stub(), solution.tests()
    given = {cell.id: cell.source for cell in stub.cells}
    cells = [
        LabCell(
            name=cell.id,
            kind=cell.kind,
            source=given.get(cell.id, ""),
            part=cell.part,
            locked=LOCKED in cell.tags and cell.kind == "code",
            test=tests.get(position),
        )
        for position, cell in enumerate(solution.cells)
    ]
    has_headings = lab.is_found_by_headings
    is_needed = not has_headings or any(cell.test or cell.locked for cell in cells)
    return LabText(
        frozenset({*sentences.hashes(notebooks.read(stub.ipynb())), *lab.earlier_editions()}),
        lab.settings.telltales,
        tuple(cells) if is_needed else (),
        has_headings,
        solution.before_each_cell,
        solution.imports,
    )


def for_students(text: LabText) -> LabText:
    """Without what is hidden."""
    cells = [replace(cell, test=cell.test and _public(cell.test)) for cell in text.cells]
    given = imported("\n".join(cell.source for cell in text.cells if cell.kind == "code"))
    return replace(text, cells=tuple(cells), before_each_cell="", imports=given)


def _public(test: CellTest) -> CellTest | None:
    """Passing the part that they can see says nothing about the points."""
    test = replace(test, secret_words=())
    if test.public is None or test.hidden_from is None:
        return test if test.public else None
    return replace(test, source=test.public, hidden_from=None, points=0, partial_credit=False)
