"""Outlines a notebook whose lab has no headings to go by. A cell belongs where the lab's last cell does."""

from grader.intake.alignment import align, lines
from grader.intake.outline.answers import written
from grader.intake.outline.lines import lines_of
from grader.intake.outline.sentences import fingerprint
from grader.records.lab_summary import LabSummary
from grader.records.notebook import Cell, Notebook
from grader.records.outline import LabText, Outline

_OTTERS_END = "<!-- END QUESTION -->"


def outline(notebook: Notebook, lab: LabSummary, text: LabText) -> Outline:
    given = {number: text.cells[position] for position, number in align(notebook, text.cells).found.items()}
    tasks = {task.id for task in lab.tasks}
    under: dict[str | None, list[Cell]] = {question.id: [] for question in lab.questions}
    sections, part = {}, None
    for cell in notebook.cells:
        if cell.number in given:
            part = given[cell.number].part
        elif cell.source.startswith(_OTTERS_END):
            part = None
        if part in tasks:
            sections[cell.number] = part
        elif part in under:
            under[part].append(cell)
    known = text.sentences.union(*(lines(cell.source, False) for cell in text.cells))
    answers, code = {}, {}
    for question in lab.questions:
        cells = tuple(under[question.id])
        own = [line for line in lines_of(Notebook(cells)) if fingerprint(line.text) not in known]
        answers[question.id] = written([line for line in own if not line.in_code], text.sentences)
        numbers = [cell.number for cell in cells if cell.kind == "code" and _is_written(cell, known)]
        if numbers:
            code[question.id] = tuple(numbers)
    return Outline(sections, answers, code)


def _is_written(cell: Cell, known: frozenset[str]) -> bool:
    """Whether it holds code of the student's, or a comment, in which some give their answer."""
    comments = lines("\n".join(row for row in cell.source.split("\n") if row.lstrip().startswith("#")), False)
    return not (lines(cell.source, True) | comments) <= known
