"""How a lab is recognised in a notebook, and where its parts were found."""

from msgspec import Struct

from grader.records.cell_tests import CellTest


class LabCell(Struct, frozen=True, kw_only=True):
    """One of the lab's cells, as students got it."""

    name: str
    kind: str
    # Empty if they did not get it.
    source: str
    # The task or question that it belongs to.
    part: str | None = None
    # It runs as the lab has it, whatever a student does to it.
    locked: bool = False
    test: CellTest | None = None


class LabText(Struct, frozen=True):
    # Short hashes of the lab's own sentences and headings, in every edition.
    sentences: frozenset[str]
    # Regular expressions. Code that matches all of them is this lab, even with all text removed.
    telltales: tuple[str, ...] = ()
    # Only if the lab has cells of its own to run, or its parts have no headings to find them by.
    cells: tuple[LabCell, ...] = ()
    has_headings: bool = True
    # Code that runs before each cell, such as a seed.
    before_each_cell: str = ""
    # The modules that its code imports.
    imports: tuple[str, ...] = ()

    @property
    def tests(self) -> list[CellTest]:
        return [cell.test for cell in self.cells if cell.test]


class Outline(Struct, frozen=True):
    # The id of the task that each cell, by number, stands under.
    sections: dict[int, str]
    # Each question's answer in Markdown, by id.
    answers: dict[str, str | None]
    # The code cells under each question that hold a line of the student's own, by id.
    code: dict[str, tuple[int, ...]]
