"""Puts the lab's tests and locked cells back in a notebook, whatever the student did to them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from grader.intake.alignment import Alignment, align, lines
from grader.intake.statements import parse, statements
from grader.records.cell_tests import CellTest, Place, Plan
from grader.records.notebook import Cell, Notebook
from grader.records.outline import LabCell

# A test counts where it does best. More copies than this would only cost time.
_MOST_PLACES = 3


def restore(notebook: Notebook, lab: Sequence[LabCell]) -> Plan:
    if not lab:
        return Plan(notebook)
    alignment = align(notebook, lab)
    cells = {cell.number: cell for cell in notebook.cells}
    copies = _copies(notebook, lab, alignment)
    skipped = {cell.number for cell in notebook.cells if cell.ignored}
    discarded: dict[int, frozenset[str]] = {}
    tests: list[tuple[CellTest, Place]] = []
    for position, given in enumerate(lab):
        own = cells.get(alignment.found.get(position, 0))
        added = _added_names(own, given) if own and (given.test or given.locked) else frozenset()
        # A cell without the lab's id that holds the student's work too was merged, and has to run.
        if own and given.kind == "code" and (own.name == given.name or not added):
            discarded |= {own.number: added} if added else {}
            if given.test:
                copies[position] = sorted({*copies[position], own.number})
            elif given.locked:
                cells[own.number] = _locked(own, given)
            elif parse(own.source):
                cells[own.number] = replace(own, kind="code")
        if given.test:
            skipped.update(copies[position])
            places = [
                Place(
                    after=number, replaces=True, unedited=cells[number].source.split() == given.source.split()
                )
                for number in copies[position]
            ]
            places = places or _checks(notebook, given.test) or [_gap(notebook, lab, alignment, position)]
            tests += [(given.test, place) for place in places[-_MOST_PLACES:]]
        elif given.locked and not own:
            unscored = CellTest(
                task="", id=given.name, title="", points=0, source=given.source, public=given.source
            )
            tests.append((unscored, _gap(notebook, lab, alignment, position)))
    return Plan(replace(notebook, cells=tuple(cells.values())), frozenset(skipped), discarded, tuple(tests))


def _added_names(cell: Cell, given: LabCell) -> frozenset[str]:
    """The names that a student's copy of one of the lab's cells sets, and the lab's does not."""
    if cell.source == given.source:
        return frozenset()
    whole = given.test.source if given.test else given.source
    labs, own = (statements(Notebook((Cell(0, "code", text),))) for text in (whole, cell.source))
    return frozenset(name for s in own for name in s.binds) - {name for s in labs for name in s.binds}


def _locked(cell: Cell, given: LabCell) -> Cell:
    """What was saved with other code says nothing about the lab's."""
    return (
        cell
        if (cell.kind, cell.source) == ("code", given.source)
        else Cell(cell.number, "code", given.source)
    )


def _copies(notebook: Notebook, lab: Sequence[LabCell], alignment: Alignment) -> dict[int, list[int]]:
    """For each test, the further cells that hold just its code."""
    tests = {lines(cell.source, True): position for position, cell in enumerate(lab) if cell.test}
    taken = set(alignment.found.values())
    found = defaultdict(list)
    for cell in notebook.cells:
        if (
            cell.kind == "code"
            and cell.number not in taken
            and (own := lines(cell.source, True))
            and own in tests
        ):
            found[tests[own]].append(cell.number)
    return found


def _checks(notebook: Notebook, test: CellTest) -> list[Place]:
    """Otter's notebooks hold no tests. They call for a question's by its name."""
    call = re.compile(rf"""^[^#\n]*\.check\(\s*["']{re.escape(test.task)}["']""", re.MULTILINE)
    return [
        Place(after=cell.number)
        for cell in notebook.cells
        if cell.kind == "code" and call.search(cell.source)
    ]


def _gap(notebook: Notebook, lab: Sequence[LabCell], alignment: Alignment, position: int) -> Place:
    """For a cell that is not there: just before the lab's next cell, and after those of its own part."""
    following = (number for later, number in alignment.in_order.items() if later > position)
    own = [n for p, n in alignment.found.items() if p <= position and lab[p].part == lab[position].part]
    return Place(after=max([next(following, len(notebook.cells) + 1) - 1, *own]))
