"""Finds each task's cells and each question's answer."""

import re
from collections import defaultdict

from grader.intake.answers import written
from grader.intake.headings import Headings, Mark
from grader.intake.labels import Labels
from grader.intake.lines import Line, lines_of
from grader.intake.sentences import HEADING, fingerprint, split, squashed
from grader.records.briefing import Briefing
from grader.records.notebook import Notebook
from grader.records.outline import LabText, Outline

_ASIDE = re.compile(r"^\((?:[^()]{0,20})\)(?:</\w+>|[*_]+(?=[\s:]|$))*[-–—:.\s]*")
_TITLE_WORDS = 4


def outline(notebook: Notebook, briefing: Briefing, text: LabText) -> Outline:
    lines, known = lines_of(notebook), known_text(briefing, text)
    headings = Headings(lines, Labels(briefing), known)
    answers = _answers(lines, headings.firm, known)
    # Answers gathered elsewhere, under a looser heading, count for questions that are otherwise blank.
    more = _answers(lines, _with_loose_marks(headings, answers), known)
    return Outline(
        _sections(notebook, lines, headings.firm),
        {each.id: more.get(each.id) or answers.get(each.id) for each in briefing.questions},
    )


def known_text(briefing: Briefing, text: LabText) -> frozenset[str]:
    prompts = {
        fingerprint(sentence, under)
        for question in briefing.questions
        for row in question.prompt.split("\n")
        for sentence in split(row)
        for under in ("", squashed(question.label))
    }
    return text.sentences | (prompts - {""})


def _sections(notebook: Notebook, lines: list[Line], marks: list[Mark]) -> dict[int, str]:
    starts = {lines[mark.at].cell: mark.part.id for mark in marks if mark.part and mark.part.is_task}
    sections, task = {}, None
    for cell in notebook.cells:
        if task := starts.get(cell.number, task):
            sections[cell.number] = task
    return sections


def _with_loose_marks(headings: Headings, answers: dict[str, str | None]) -> list[Mark]:
    firm = {mark.at for mark in headings.firm}
    marks, under, interrupted = [], None, False
    for mark in sorted([*headings.firm, *headings.possible], key=lambda each: each.at):
        if mark.at in firm:
            under, interrupted = mark.part, False
        elif mark.part and mark.part != under and answers.get(mark.part.id) and not interrupted:
            continue
        elif mark.part != under:
            interrupted = True
        marks.append(mark)
    return marks


def _answers(lines: list[Line], marks: list[Mark], known: frozenset[str]) -> dict[str, str | None]:
    bodies: dict[str, list[Line]] = defaultdict(list)
    spare: dict[str, list[Line]] = defaultdict(list)
    for index, mark in enumerate(marks):
        if not mark.naming or mark.naming.part.is_task:
            continue
        question, line = mark.naming.part.id, lines[mark.at]
        before = marks[index - 1] if index else None
        above = [] if before and before.part and not before.part.is_task else _above(lines, mark, before)
        (bodies if mark.naming.placeholder or mark.is_text else spare)[question] += above
        if mark.is_text or (mark.naming.placeholder and "[" in line.text[:12]):
            bodies[question].append(line)
        elif fingerprint(line.text, HEADING) not in known:
            rest = _ASIDE.sub("", mark.naming.rest)
            is_title = line.form == "heading" and not mark.naming.placeholder and _is_title(rest)
            (spare if is_title else bodies)[question].append(line._replace(text=rest, form="plain"))
        below = lines[mark.at + 1 : marks[index + 1].at if index + 1 < len(marks) else None]
        bodies[question] += below[1:] if below and below[0].form == "underline" else below
    return {
        question: written(bodies[question], known) or written(spare[question], known) for question in bodies
    }


def _above(lines: list[Line], mark: Mark, before: Mark | None) -> list[Line]:
    """What stands above a mark in its own cell."""
    since = lines[before.at + 1 if before else 0 : mark.at]
    return [line for line in since if line.cell == lines[mark.at].cell]


def _is_title(rest: str) -> bool:
    return len(rest.split()) <= _TITLE_WORDS or rest.rstrip("*_ ").endswith("?")
