"""Works out which task or question each of the solution's cells belongs to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.errors import UserError
from grader.labs import cell_test_headers, markers
from grader.labs.solution_cells import PART, SolutionCell

_POINTS = re.compile(r"\s*[(\[](\d*\.?\d+) points?[)\]]", re.IGNORECASE)
_FENCED = re.compile(r"^(```|~~~).*?^\1", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Part:
    """A task or question of a lab that lists none in lab.toml."""

    id: str
    label: str
    title: str
    points: float
    is_task: bool


def heading(label: str, text: str) -> re.Match[str] | None:
    return re.search(rf"^#+[ \t]*{re.escape(label)}(?!\w|\.\d).*$", text, re.MULTILINE | re.IGNORECASE)


def without_heading(label: str, text: str) -> str:
    """Less a heading that gives only the label and the points, which pages show themselves."""
    return re.sub(rf"(?im)^#+[ \t]*{re.escape(label)}(?:{_POINTS.pattern})?[ \t]*$", "", text).strip()


def title(cells: Sequence[SolutionCell], which: int = 0) -> str:
    """A heading of the first cell that has any: its first, or its last."""
    return next((titles[which] for cell in cells if (titles := headings(cell))), "")


def headings(cell: SolutionCell) -> list[str]:
    text = _FENCED.sub("", markers.with_answer(cell.source, "")) if cell.kind == "markdown" else ""
    return re.findall(r"^#+[ \t]+(.*\S)", text, re.MULTILINE)


def without_points(title: str) -> str:
    return _POINTS.sub("", title)


def is_tagged(cells: Sequence[SolutionCell]) -> bool:
    return any(tag.startswith(PART) for cell in cells for tag in cell.tags)


def by_tags(cells: Sequence[SolutionCell]) -> list[SolutionCell]:
    placed, part = [], None
    for cell in cells:
        for tag in cell.tags:
            part = (tag.removeprefix(PART) or None) if tag.startswith(PART) else part
        placed.append(replace(cell, part=part))
    return placed


def by_labels(cells: Sequence[SolutionCell], labels: Mapping[str, str]) -> list[SolutionCell]:
    placed, part = [], None
    for cell in cells:
        if cell.kind == "markdown":
            found = [(at.start(), id) for id, label in labels.items() if (at := heading(label, cell.source))]
            part = max(found)[1] if found else part
        placed.append(replace(cell, part=part))
    return placed


def by_headings(cells: Sequence[SolutionCell], file: Path) -> tuple[list[Part], list[SolutionCell]]:
    """A heading over tests is a task, and one that states points over a model answer is a question."""
    parts: list[Part] = []
    placed: list[SolutionCell] = []
    for title, section in _sections(cells):
        tests = [cell_test_headers.parse(cell.source, "", 0) for cell in section if cell.is_test]
        stated, title = _POINTS.search(title), without_points(title)
        is_written = any(cell.has_solution and cell.kind != "code" for cell in section)
        if is_written and (tests or not stated):
            raise UserError(
                f"{file}: the model answer under {title!r} needs a heading of its own, with no test under "
                "it, that gives its points, as in: ## Question 1 (2 points)"
            )
        if not tests and not (stated and any(cell.has_solution for cell in section)):
            placed += section
            continue
        count = sum(part.is_task == bool(tests) for part in parts) + 1
        label, colon, rest = title.partition(":")
        if not colon and not re.search(r"\d$", label):
            label, rest = f"{'Task' if tests else 'Question'} {count}", title
        name = re.sub(r"\W+", "-", (label if colon else title or label).lower()).strip("-")
        points = float(stated[1]) if stated else sum(test.points for test in tests)
        parts.append(Part(name, label.strip(), rest.strip(), points, bool(tests)))
        placed += [replace(cell, part=name) for cell in section]
    return parts, placed


def _sections(cells: Sequence[SolutionCell]) -> list[tuple[str, list[SolutionCell]]]:
    """The cells under each heading. One over tests and no work, such as "Tests", goes with the work above."""
    sections: list[tuple[str, list[SolutionCell]]] = [("", [])]
    for cell in cells:
        if titles := headings(cell):
            sections.append((titles[-1], []))
        sections[-1][1].append(cell)
    joined = sections[:1]
    for title, section in sections[1:]:
        only_tests = any(cell.is_test for cell in section) and not any(cell.has_solution for cell in section)
        if only_tests and any(cell.has_solution and cell.kind == "code" for cell in joined[-1][1]):
            joined[-1][1].extend(section)
        else:
            joined.append((title, section))
    return joined
