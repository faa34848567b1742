"""Finds each task's cells and each question's answer."""

import re
from collections import defaultdict

from grader.intake.outline import by_cells
from grader.intake.outline.answers import written
from grader.intake.outline.headings import Boundary, firm_boundaries, loose_boundaries
from grader.intake.outline.layout import Layout
from grader.intake.outline.lines import SourceLine
from grader.intake.outline.sentences import HEADING, code_lines
from grader.records.lab_summary import LabSummary
from grader.records.notebook import Notebook
from grader.records.outline import LabText, Outline

# Such as "(4 points)" or "(done)".
_ASIDE = re.compile(r"^\((?:\d+ \w+|[a-z]{3,10})\)(?:</\w+>|[*_]+(?=[\s:]|$))*[-–—:.\s]*")
_TITLE_WORDS = 4


def outline(notebook: Notebook, lab: LabSummary, text: LabText) -> Outline:
    if not text.has_headings:
        return by_cells.outline(notebook, lab, text)
    layout = Layout(notebook, lab, text)
    firm = firm_boundaries(layout)
    loose = list(loose_boundaries(layout, firm))
    answers = _answers(layout, _merged(firm, loose, set()))
    blank = {question.id for question in lab.questions if not answers.get(question.id)}
    boundaries = _merged(firm, loose, blank)
    more = _answers(layout, boundaries)
    return Outline(
        _sections(notebook, layout, firm),
        {question.id: more.get(question.id) or answers.get(question.id) for question in lab.questions},
        _code(notebook, layout, boundaries),
    )


def _code(notebook: Notebook, layout: Layout, boundaries: list[Boundary]) -> dict[str, tuple[int, ...]]:
    cells = {cell.number: cell for cell in notebook.cells}
    starts = {boundary.at: boundary for boundary in boundaries}
    found: dict[str, tuple[int, ...]] = {}
    under = None
    for at, line in enumerate(layout.lines):
        if at in starts:
            under = starts[at].item
        # A cell that only prints words counts too, as its output may fill them in.
        if under and not under.is_task and line.in_code and line.cell not in found.get(under.id, ()):
            own_lines = code_lines(Notebook((cells[line.cell],))).keys() - layout.known - {""}
            if own_lines:
                found[under.id] = (*found.get(under.id, ()), line.cell)
    return found


def _sections(notebook: Notebook, layout: Layout, boundaries: list[Boundary]) -> dict[int, str]:
    starts = {
        layout.lines[boundary.at].cell: boundary.item.id
        for boundary in boundaries
        if boundary.item and boundary.item.is_task
    }
    sections, task = {}, None
    for cell in notebook.cells:
        if task := starts.get(cell.number, task):
            sections[cell.number] = task
    return sections


def _merged(firm: list[Boundary], loose: list[Boundary], blank: set[str]) -> list[Boundary]:
    """Adds answers that stand elsewhere, under a line such as "Question 2:".

    Inside another answer, such a line counts only if its own question is `blank`.
    """
    boundaries, certain = [], {boundary.at for boundary in firm}
    under, elsewhere = None, False
    for boundary in sorted([*firm, *loose], key=lambda boundary: boundary.at):
        if boundary.at in certain:
            under, elsewhere = boundary.item, False
        elif (
            boundary.item
            and boundary.item != under
            and ((under and under.is_task) or boundary.item.id in blank)
        ):
            elsewhere = True
        elif not elsewhere and not (boundary.item and boundary.item == under):
            continue
        boundaries.append(boundary)
    return boundaries


def _answers(layout: Layout, boundaries: list[Boundary]) -> dict[str, str | None]:
    lines = layout.lines
    bodies: dict[str, list[SourceLine]] = defaultdict(list)
    # Words that are the answer only if there is no other: a heading's title, what is above it, and what
    # the notebook prints at its very end, such as "done".
    spare: dict[str, list[SourceLine]] = defaultdict(list)
    for index, boundary in enumerate(boundaries):
        if not boundary.mention or boundary.mention.item.is_task:
            continue
        question, line = boundary.mention.item.id, lines[boundary.at]
        above = _above(lines, boundary, boundaries[index - 1] if index else None)
        (bodies if boundary.mention.placeholder or boundary.is_text else spare)[question] += above
        if boundary.is_text:
            bodies[question].append(line)
        elif not layout.knows(line.text, HEADING):
            rest = _ASIDE.sub("", boundary.mention.rest)
            is_title = line.form == "heading" and not boundary.mention.placeholder and _is_title(rest)
            (spare if is_title else bodies)[question].append(line._replace(text=rest, form="plain"))
        below = lines[boundary.at + 1 : boundaries[index + 1].at if index + 1 < len(boundaries) else None]
        if index + 1 == len(boundaries):
            end = max((at + 1 for at, last in enumerate(below) if not last.printed), default=0)
            spare[question] += below[end:]
            below = below[:end]
        bodies[question] += below[1:] if below and below[0].form == "underline" else below
    return {
        question: written(bodies[question], layout.known) or written(spare[question], layout.known)
        for question in bodies
    }


def _above(lines: list[SourceLine], boundary: Boundary, before: Boundary | None) -> list[SourceLine]:
    """What stands above a boundary in its own cell, unless it is part of an earlier answer."""
    if before and before.item and not before.item.is_task:
        return []
    since = lines[before.at + 1 if before else 0 : boundary.at]
    return [line for line in since if line.cell == lines[boundary.at].cell]


def _is_title(rest: str) -> bool:
    return len(rest.split()) <= _TITLE_WORDS or rest.rstrip("*_ ").endswith("?")
