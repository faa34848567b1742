"""Reads the solution's cells, and refuses any whose secrets could reach the stub."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.errors import UserError
from grader.labs import cell_test_headers, markers
from grader.records.notebook import text_of

# Cell tags. `part:ID` begins a task or question, and `part:` ends one.
PART, LOCKED, BEFORE_EACH = "part:", "locked", "before-each-cell"
_OTTER_BLOCK = re.compile(
    r"(?im)(\A|^[ \t]*```otter[ \t]*\n)#\s+(begin\s+(question|tests)|assignment\s+config)\s*$"
    r"|^```\n+BEGIN (QUESTION|ASSIGNMENT)$"
)
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from (\w[\w.]*) import |import (\w[\w., ]*))")


@dataclass(frozen=True)
class SolutionCell:
    id: str
    kind: str
    source: str
    tags: tuple[str, ...] = ()
    attachments: Any = None
    # The task or question that it belongs to.
    part: str | None = None

    @property
    def is_test(self) -> bool:
        return self.kind == "code" and cell_test_headers.is_test(self.source)

    @property
    def is_secret(self) -> bool:
        """Whether students get nothing of it."""
        if self.kind == "code" and (BEFORE_EACH in self.tags or cell_test_headers.is_hidden(self.source)):
            return True
        return bool(self.source.strip()) and not markers.without_secrets(self.source).strip()

    @property
    def has_solution(self) -> bool:
        return markers.has_solution(self.source, self.kind == "code")


def stored_cells(text: str, file: Path) -> list[dict[str, Any]]:
    """A notebook's cells as Jupyter stores them, each with its source as one text."""
    try:
        return [
            {
                **stored,
                "cell_type": stored["cell_type"],
                "source": text_of(stored.get("source")).replace("\r\n", "\n"),
                "metadata": dict(stored.get("metadata") or {}),
            }
            for stored in json.loads(text)["cells"]
        ]
    except (ValueError, LookupError, TypeError) as error:
        raise UserError(f"{file} is not a notebook: {error}") from None


def read(text: str, file: Path) -> list[SolutionCell]:
    cells = []
    for number, stored in enumerate(stored_cells(text, file), 1):
        tags = tuple(map(str, stored["metadata"].get("tags", ())))
        name = stored.get("id", f"cell-{number}")
        cell = SolutionCell(name, stored["cell_type"], stored["source"], tags, stored.get("attachments"))
        if is_foreign(stored) and not cell.has_solution:
            raise UserError(
                f"{file}, cell {number}, is in nbgrader's or Otter's format, so its answers could reach "
                "students. Convert the notebook with: grade new DIR --from NOTEBOOK"
            )
        if problem := flaw(cell):
            raise UserError(f"{file}, cell {number}: {problem}.")
        cells.append(cell)
    return cells


def imported(code: str) -> tuple[str, ...]:
    """The full names of the modules that the code imports."""
    names = [name for module, modules in _IMPORT.findall(code) for name in (module or modules).split(",")]
    return tuple(sorted({name.split()[0] for name in names if name.strip()}))


def is_otter_block(stored: dict[str, Any]) -> bool:
    return stored["cell_type"] != "code" and bool(_OTTER_BLOCK.search(stored["source"]))


def is_foreign(stored: dict[str, Any]) -> bool:
    """Whether another tool would keep this cell, or those after it, from students."""
    return is_otter_block(stored) or bool(stored["metadata"].get("nbgrader", {}).get("solution"))


def flaw(cell: SolutionCell) -> str:
    if markers.is_broken(cell.source):
        return "a BEGIN or END mark is misspelt or has no partner in this cell"
    if cell.kind == "code" and (problem := cell_test_headers.flaw(cell.source)):
        return problem
    if cell.has_solution and (cell.is_test or LOCKED in cell.tags):
        return "a test or a locked cell comes from the lab, so students cannot write a solution in it"
    return ""
