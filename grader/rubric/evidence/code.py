"""A notebook's code: which of it is the student's, and which statements depend on which."""

from collections.abc import Iterable
from functools import cached_property

from grader.intake.outline.sentences import code_lines
from grader.intake.statements import Statement, statements
from grader.records.notebook import Cell, Notebook
from grader.records.trace import At
from grader.rubric.attempt import Attempt


class Code:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self.statements = statements(attempt.saved)
        self.imports = {name: package for s in self.statements for name, package in s.imports}

    @cached_property
    def given(self) -> frozenset[At]:
        """The statements that the lab wrote."""
        return frozenset(s.at for s in self.statements if self._is_given(s.source))

    def _is_given(self, source: str) -> bool:
        lines = code_lines(Notebook((Cell(0, "code", source),)))
        lab = self._attempt.lab_text
        return all(key in lab or line in ("pass", "...") for key, line in lines.items() if key)

    def is_written(self, cells: Iterable[int]) -> bool:
        """Whether the student wrote any code in these cells."""
        return not self._written.isdisjoint(cells)

    @cached_property
    def _written(self) -> set[int]:
        return {s.at.cell for s in self.statements if s.at not in self.given}

    def section(self, task: str) -> list[int]:
        """The code cells under a task's heading."""
        cells, sections = self._attempt.saved.cells, self._attempt.sections
        return [cell.number for cell in cells if cell.kind == "code" and sections.get(cell.number) == task]

    def is_untouched(self, task: str) -> bool:
        return bool(cells := self.section(task)) and not self.is_written(cells)

    def depending_on(self, sources: Iterable[Statement]) -> list[Statement]:
        """The later statements that use what these set or change, directly or not."""
        origins, found = {id(statement) for statement in sources}, []
        affected: set[str] = set()
        # What each of the notebook's functions reads when it is called.
        reached: dict[str, frozenset[str]] = {}
        for statement in self.statements:
            reads = statement.reads.union(*(reached.get(name, ()) for name in statement.reads))
            if statement.defines:
                reached |= dict.fromkeys(statement.binds, reads)
            depends = not statement.defines and not affected.isdisjoint(reads)
            if depends and id(statement) not in origins:
                found.append(statement)
            if depends or id(statement) in origins:
                affected |= statement.binds | (statement.changes - self.imports.keys())
            else:
                affected -= statement.binds
        return found
