"""A student's own check: grading's run and the lab's public checks, from a handout alone."""

import contextlib
import os
import warnings
from pathlib import Path

from msgspec.structs import replace

from grader.errors import UserError
from grader.intake import choice, notebooks, outline
from grader.labs import handout
from grader.labs.recipe import Data
from grader.records.codec import digest
from grader.records.notebook import Cell, Notebook
from grader.records.results import Question, Result, Task
from grader.records.submission import Upload
from grader.report.self_check import SelfCheck
from grader.report.student import student_page
from grader.rubric import judging, loading
from grader.sandbox.policy import Policy
from grader.store import files
from grader.workflows import accidents
from grader.workshop import machine
from grader.workshop.rig import Rig


def check(file: Path, page: Path) -> SelfCheck:
    if page.suffix.lower() != ".html":
        raise UserError(f"--out takes the name of an .html file, not {page}.")
    upload = read_upload(file)
    folder = handout.find([file.parent, Path()])
    lab, given = handout.read(folder)
    chosen = choice.choose([upload], lab.briefing, lab.text)
    if chosen.notebook is None:
        raise UserError(f"{file} would not be graded. {chosen.reason}")
    result, cells = _judge(lab, given, folder, chosen.notebook)
    public = round(sum(task.max_points for task in result.tasks), 2)
    found = SelfCheck(
        problems=tuple(accidents.problems(lab, result, cells)),
        notes=tuple(accidents.notes(lab, result, cells)),
        points=round(sum(task.points for task in result.tasks), 2),
        public=public,
        private=max(0, round(sum(task.points for task in lab.briefing.tasks) - public, 2)),
        written=sum(each.points for each in lab.briefing.questions),
    )
    tasks = tuple(map(_with_caveat, result.tasks, (task.points for task in lab.briefing.tasks)))
    result = replace(result, student=file.stem, file=file.name, tasks=tasks)
    files.write(page, student_page(result, cells, lab.briefing, self_check=found).encode())
    return found


def read_upload(file: Path) -> Upload:
    if not file.is_file():
        raise UserError(f"{file} is not a file. Give the path of a notebook.")
    with file.open("rb") as stream:
        return Upload(file.name, stream.read(notebooks.NOTEBOOK_BYTES + 1))


def _judge(
    lab: handout.Handout, given: dict[str, bytes], folder: Path, notebook: Notebook
) -> tuple[Result, tuple[Cell, ...]]:
    briefing, limits = lab.briefing, lab.limits
    checks = [folder / name for name in given if name == handout.CHECKS]
    data = Data(lab.dataset, {name: each for name, each in given.items() if name != handout.CHECKS})
    rubric = loading.load(checks, [task.id for task in briefing.tasks])
    # The notebook is the student's own. Where it can be confined, it fails here as it would in grading.
    policy = Policy() if machine.can_confine() else None
    # On Windows, ZeroMQ says that it starts a thread of its own.
    warnings.filterwarnings("ignore", "Proactor event loop")
    # On macOS, Python reports the locks of a kernel that was ended, as it removes them.
    if not machine.can_confine():
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    rig = Rig(briefing, rubric, lab.text, lambda: data, digest(lab.files, lab.dataset), policy)
    with contextlib.closing(rig):
        stamp = rig.stamp(notebook, limits, None)
        trace = rig.recall(notebook, limits, stamp)
        try:
            with loading.blaming(checks):
                judgement, trace = rig.assess(
                    notebook,
                    trace,
                    limits,
                    None,
                    lambda work: judging.judge(rubric, briefing, work, lab.reference),
                )
        except UserError as error:
            raise UserError(
                f"The lab's checks failed, not your notebook. Tell your instructor:\n{error}"
            ) from error
        rig.keep(trace, stamp)
    answers = outline.outline(notebook, briefing, lab.text).answers
    result = Result(
        student="",
        status="graded",
        max_points=briefing.max_points,
        tasks=judgement.tasks,
        questions=tuple(
            Question(id=each.id, label=each.label, answer=answers.get(each.id), max_points=each.points)
            for each in briefing.questions
        ),
        flags=judgement.flags,
        seed=judgement.seed,
    )
    return result, trace.cells


def _with_caveat(task: Task, worth: float) -> Task:
    if (unseen := round(worth - task.max_points, 2)) <= 0:
        return task
    return replace(task, label=f"{task.label} · {unseen:g} of its {worth:g} points not checked here")
