"""Assembles a student's result from the chosen notebook and its judgement."""

from msgspec.structs import replace

from grader.intake.notebook_choice import Choice
from grader.intake.outline.sections import outline
from grader.records.lab_summary import LabSummary
from grader.records.outline import LabText
from grader.records.results import Question, StudentResult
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
    answers = outline(chosen.notebook, lab, text).answers
    questions = tuple(
        Question(id=asked.id, label=asked.label, answer=answers.get(asked.id), max_points=asked.points)
        for asked in lab.questions
    )
    return replace(
        result,
        points=round(sum(task.points for task in judgement.tasks), 6),
        tasks=judgement.tasks,
        questions=questions,
        flags=(*result.flags, *judgement.flags),
        seed=judgement.seed,
    )
