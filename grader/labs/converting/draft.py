"""A lab as it is read from a source notebook, before it is written."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grader.errors import UserError
from grader.labs import parts, solution_cells
from grader.labs.lab import QuestionEntry, TaskEntry
from grader.labs.solution_cells import PART, SolutionCell


@dataclass
class Draft:
    source: Path
    cells: list[SolutionCell] = field(default_factory=list)
    # Where each cell stands in the source, for messages.
    numbers: list[int] = field(default_factory=list)
    tasks: list[TaskEntry] = field(default_factory=list)
    questions: list[QuestionEntry] = field(default_factory=list)
    # More of lab.toml.
    settings: dict[str, Any] = field(default_factory=dict)
    requirements: list[str] = field(default_factory=list)
    # Files beside the source, by their paths from it. See `Lab` for the three kinds.
    public_files: list[str] = field(default_factory=list)
    secret_files: list[str] = field(default_factory=list)
    handed_in: list[str] = field(default_factory=list)
    # What the other tool puts in a student's notebook, and so is not the student's.
    given_text: list[str] = field(default_factory=list)
    given_code: list[str] = field(default_factory=list)
    # The output that was saved with each test that compares output, by its key.
    saved: dict[str, str] = field(default_factory=dict)
    # The other tool's limit for a cell, if it has one.
    cell_seconds: float | None = None
    # For the author: what is not as it was in the source.
    remarks: list[str] = field(default_factory=list)

    def add(self, cell: SolutionCell, number: int) -> None:
        if problem := solution_cells.flaw(cell):
            raise self.refusal(problem, number)
        if any(cell.id == other.id for other in self.cells):
            cell = replace(cell, id=f"{cell.id[:50]}-{len(self.cells)}")
        self.cells.append(cell)
        self.numbers.append(number)

    def refusal(self, problem: str, number: int | None = None) -> UserError:
        return UserError(
            f"{self.source}{f', cell {number}' if number else ''}: {problem}. No lab was written."
        )

    def tagged(self) -> list[SolutionCell]:
        """The cells, with a tag wherever their part changes."""
        cells, part = [], None
        for cell in self.cells:
            if cell.part != part:
                cell, part = replace(cell, tags=(*cell.tags, f"{PART}{cell.part or ''}")), cell.part
            cells.append(cell)
        return cells

    @property
    def title(self) -> str:
        """The first heading, unless it is a part's own."""
        first = parts.title(self.cells)
        return first if first and first == parts.without_points(first) else self.source.stem

    def title_above(self, position: int) -> str:
        """Less the points that it states, which may be those of several tasks."""
        return parts.without_points(parts.title(self.cells[position::-1], -1))
