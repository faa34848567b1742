"""Says where a task is in a notebook. Each cell gets a line to search for, as editors hide its number."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from grader.intake.outline.sentences import code_fingerprint
from grader.records.notebook import Cell
from grader.records.results import StudentResult, TaskResult

_MOST_CELLS, _LONGEST_LINE = 4, 60


class Place(NamedTuple):
    # A line of each cell, by the cell's number.
    lines: dict[int, str]

    @property
    def first(self) -> int | None:
        return next(iter(self.lines), None)


def of(result: StudentResult, cells: Sequence[Cell], lab: Collection[str]) -> dict[str, Place]:
    """By task. `lab` holds the hashes of the lab's own lines."""
    lines = {cell.number: _lines(cell) for cell in cells if cell.kind == "code"}
    counts = Counter(line for own in lines.values() for line in set(own))

    def is_given(line: str) -> bool:
        return not (key := code_fingerprint(line)) or key in lab

    def rank(line: str) -> tuple[int, bool, bool]:
        return counts[line], not _is_todo(line), is_given(line)

    found = {}
    for task in result.tasks:
        named = [check.cell for check in task.checks if check.cell and check.status != "passed"]
        own = [number for number in task.cells if lines.get(number)]
        to_fill = [number for number in own if any(map(_is_todo, lines[number]))]
        written = [number for number in own if not all(map(is_given, lines[number]))]
        numbers = [number for number in named if lines.get(number)] or to_fill + written or own
        found[task.id] = Place(
            {number: min(lines[number], key=rank) for number in list(dict.fromkeys(numbers))[:_MOST_CELLS]}
            or _heading(task, cells)
        )
    return found


def _is_todo(line: str) -> bool:
    """Whether it is the comment that the lab leaves where the student is to write."""
    return line.startswith("# TODO")


def _lines(cell: Cell) -> list[str]:
    return [line.strip()[:_LONGEST_LINE] for line in cell.source.split("\n") if line.strip()]


def _heading(task: TaskResult, cells: Sequence[Cell]) -> dict[int, str]:
    pattern = re.compile(rf"(?im)^#+ *({re.escape(task.label)}\b.{{0,{_LONGEST_LINE}}})")
    found = ((cell.number, pattern.search(cell.source)) for cell in cells if cell.kind == "markdown")
    return next(({number: match[1].strip()} for number, match in found if match), {})
