"""Assembles a student's result from the chosen notebook and its judgement."""

import textwrap
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.intake.notebook_choice import Choice
from grader.intake.outline import linked_pictures
from grader.intake.outline.sections import outline
from grader.records.codec import digest
from grader.records.lab_summary import LabSummary, QuestionSummary
from grader.records.notebook import Notebook
from grader.records.outline import LabText, Outline
from grader.records.results import EARLIER_WORK, Flag, Question, StudentResult, TaskResult

if TYPE_CHECKING:
    from grader.rubric.judging import Judgement


def assemble(
    student: str, lab: LabSummary, text: LabText, chosen: Choice, judgement: Judgement | None
) -> StudentResult:
    """Builds the result. `judgement` is None if no notebook could be graded."""
    result = StudentResult(
        student=student,
        status=chosen.status,
        reason=chosen.reason,
        file=chosen.file,
        flags=chosen.flags,
        max_points=lab.max_points,
        lab=lab.name,
        stand_in_data=lab.stand_in_data,
    )
    if judgement is None or chosen.notebook is None:
        return result
    found = outline(chosen.notebook, lab, text)
    sources = [cell.source for cell in chosen.notebook.cells if cell.kind == "code"]
    code = digest([source for source in sources if source.strip()])[:12]
    return replace(
        result,
        points=round(sum(task.points for task in judgement.tasks), 6),
        tasks=tuple(_held_for(code, task) for task in judgement.tasks),
        questions=tuple(
            _aided(_question(asked, found, chosen.notebook), asked, judgement) for asked in lab.questions
        ),
        flags=(*result.flags, *judgement.flags),
        seed=judgement.seed,
    )


def standing(before: StudentResult | None, new: StudentResult) -> StudentResult:
    """The result to store. Files that cannot be graded do not take away the grade of earlier ones."""
    if before is None or before.status != "graded" or new.status in ("graded", "grader_error"):
        return new
    # With the same files, it is the lab that has changed.
    if before.inputs.partition("-")[2] == new.inputs.partition("-")[2]:
        return new
    flag = Flag(EARLIER_WORK, f"The grade is for earlier work, as the newest cannot be graded. {new.reason}")
    return replace(before, flags=(flag, *(other for other in before.flags if other.id != EARLIER_WORK)))


def _question(asked: QuestionSummary, found: Outline, notebook: Notebook) -> Question:
    answer, cells = found.answers.get(asked.id), found.code.get(asked.id, ())
    answer = answer and linked_pictures.inlined(answer, notebook.attachments)
    question = Question(id=asked.id, label=asked.label, answer=answer, max_points=asked.points, cells=cells)
    if answer or not cells:
        return question
    code = "\n\n".join(cell.source.strip("\n") for cell in notebook.cells if cell.number in cells)
    # Indented, it is a Markdown code block whatever it holds.
    return replace(question, answer=textwrap.indent(code, "    "), only_code=True)


def _aided(question: Question, asked: QuestionSummary, judgement: Judgement) -> Question:
    """Adds what helps a marker. A question that names no tasks is about all of them."""
    tasks = [task for task in judgement.tasks if task.id in asked.tasks or not asked.tasks]
    question = replace(question, facts=tuple(f for task in tasks for f in judgement.facts.get(task.id, ())))
    if not (judgement.numbers and question.answer) or question.only_code:
        return question
    cells = {*question.cells, *(cell for task in tasks for cell in task.cells)}
    quotes = judgement.numbers.quoted_in(question.answer, [task.id for task in tasks], cells)
    return replace(question, quotes=quotes)


def _held_for(code: str, task: TaskResult) -> TaskResult:
    checks = [
        replace(check, hold=replace(check.hold, code=code)) if check.hold else check for check in task.checks
    ]
    return replace(task, checks=tuple(checks))
