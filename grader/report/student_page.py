"""The page that a student receives."""

from collections.abc import Iterator, Sequence

from grader.records.lab_summary import LabSummary
from grader.records.notebook import Cell
from grader.records.results import StudentResult, TaskResult
from grader.report import causes, places
from grader.report.html.outputs import readable
from grader.report.html.pictures import Gallery, pasted
from grader.report.html.templates import render
from grader.report.html.typesetter import Typesetter
from grader.report.selfcheck_summary import SelfCheck
from grader.report.status import held, pending


def student_page(
    result: StudentResult, cells: Sequence[Cell], lab_summary: LabSummary, self_check: SelfCheck | None = None
) -> str:
    """`cells` is the executed notebook, which is empty when the result is not graded."""
    by_number = {cell.number: cell for cell in cells}
    figures = {task.id: list(figures_of(task, by_number)) for task in result.tasks}
    references = {task.id: task.figures for task in lab_summary.tasks}
    pngs = [
        *(png for drawn in figures.values() for _, png in drawn),
        *(png for drawn in references.values() for png in drawn),
        *(png for question in result.questions for png in pasted(question.answer or "")),
        *(png for cell in cells for png in _pngs(cell)),
    ]
    return render(
        "student",
        result=result,
        self_check=self_check,
        title=lab_summary.title,
        data_credit=lab_summary.data_credit,
        stand_in_data=result.stand_in_data or lab_summary.stand_in_data,
        # The template gets the prompts alone, so that it can't show a marker's guide.
        prompts={question.id: question.prompt for question in lab_summary.questions},
        pending=pending(result),
        held=held(result),
        holds=causes.holds(result),
        repeats=causes.repeats(result),
        losses=causes.losses(result),
        lost_in=causes.lost_in,
        blocker=causes.blocker,
        notes=causes.notes(result),
        places=places.of(result, cells, set(lab_summary.own_text)),
        cells=by_number,
        interrupted=[cell for cell in cells if cell.incident and cell.incident.kind != "error"],
        figures=figures,
        references=references,
        gallery=Gallery(pngs),
        typeset=Typesetter(),
        readable=readable,
        pasted=pasted,
    )


def figures_of(task: TaskResult, cells: dict[int, Cell]) -> Iterator[tuple[int, str]]:
    for number, index in task.figures:
        outputs = cells[number].outputs if number in cells else ()
        if 0 <= index < len(outputs) and outputs[index].kind == "png":
            yield number, outputs[index].text


def _pngs(cell: Cell) -> Iterator[str]:
    yield from pasted(cell.source)
    for output in cell.outputs:
        yield from [output.text] if output.kind == "png" else pasted(output.text)
