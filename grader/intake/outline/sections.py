"""Finds each task's cells and each question's answer."""

import re
from collections import defaultdict

from grader.intake.outline.answers import written
from grader.intake.outline.headings import Boundary, firm_boundaries, loose_boundaries
from grader.intake.outline.layout import Layout
from grader.intake.outline.lines import SourceLine
from grader.intake.outline.sentences import HEADING
from grader.records.lab_summary import LabSummary
from grader.records.notebook import Notebook
from grader.records.outline import LabText, Outline

# Such as "(4 points)" or "(done)".
_ASIDE = re.compile(r"^\((?:\d+ \w+|[a-z]{3,10})\)(?:</\w+>|[*_]+(?=[\s:]|$))*[-–—:.\s]*")
_TITLE_WORDS = 4


def outline(notebook: Notebook, lab_summary: LabSummary, text: LabText) -> Outline:
    layout = Layout(notebook, lab_summary, text)
    firm = firm_boundaries(layout)
    loose = list(loose_boundaries(layout, firm))
    answers = _answers(layout, _merged(firm, loose, set()))
    blank = {each.id for each in lab_summary.questions if not answers.get(each.id)}
    more = _answers(layout, _merged(firm, loose, blank))
    return Outline(
        _sections(notebook, layout, firm),
        {each.id: more.get(each.id) or answers.get(each.id) for each in lab_summary.questions},
    )


def _sections(notebook: Notebook, layout: Layout, marks: list[Boundary]) -> dict[int, str]:
    starts = {layout.lines[mark.at].cell: mark.part.id for mark in marks if mark.part and mark.part.is_task}
    sections, task = {}, None
    for cell in notebook.cells:
        if task := starts.get(cell.number, task):
            sections[cell.number] = task
    return sections


def _merged(firm: list[Boundary], loose: list[Boundary], blank: set[str]) -> list[Boundary]:
    """Adds answers that stand elsewhere, under a line such as "Question 2:".

    Inside another answer, such a line counts only if its own question is `blank`.
    """
    marks, certain = [], {mark.at for mark in firm}
    under, elsewhere = None, False
    for mark in sorted([*firm, *loose], key=lambda each: each.at):
        if mark.at in certain:
            under, elsewhere = mark.part, False
        elif mark.part and mark.part != under and ((under and under.is_task) or mark.part.id in blank):
            elsewhere = True
        elif not elsewhere and not (mark.part and mark.part == under):
            continue
        marks.append(mark)
    return marks


def _answers(layout: Layout, marks: list[Boundary]) -> dict[str, str | None]:
    lines = layout.lines
    bodies: dict[str, list[SourceLine]] = defaultdict(list)
    # Words that are the answer only if there is no other: a heading's title, and what is above it.
    spare: dict[str, list[SourceLine]] = defaultdict(list)
    for index, mark in enumerate(marks):
        if not mark.naming or mark.naming.part.is_task:
            continue
        question, line = mark.naming.part.id, lines[mark.at]
        above = _above(lines, mark, marks[index - 1] if index else None)
        (bodies if mark.naming.placeholder or mark.is_text else spare)[question] += above
        if mark.is_text:
            bodies[question].append(line)
        elif not layout.knows(line.text, HEADING):
            rest = _ASIDE.sub("", mark.naming.rest)
            is_title = line.form == "heading" and not mark.naming.placeholder and _is_title(rest)
            (spare if is_title else bodies)[question].append(line._replace(text=rest, form="plain"))
        below = lines[mark.at + 1 : marks[index + 1].at if index + 1 < len(marks) else None]
        bodies[question] += below[1:] if below and below[0].form == "underline" else below
    return {
        each: written(bodies[each], layout.known) or written(spare[each], layout.known) for each in bodies
    }


def _above(lines: list[SourceLine], mark: Boundary, before: Boundary | None) -> list[SourceLine]:
    """What stands above a mark in its own cell, unless it is part of an earlier answer."""
    if before and before.part and not before.part.is_task:
        return []
    since = lines[before.at + 1 if before else 0 : mark.at]
    return [line for line in since if line.cell == lines[mark.at].cell]


def _is_title(rest: str) -> bool:
    return len(rest.split()) <= _TITLE_WORDS or rest.rstrip("*_ ").endswith("?")
