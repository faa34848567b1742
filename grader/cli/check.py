"""`grade check`: a student's own run of the lab's public checks, from a handout alone."""

import contextlib
import io
import os
import sys
import warnings
from pathlib import Path

from msgspec.structs import replace

from grader.cli import terminal
from grader.errors import UserError
from grader.execution.sandbox.policy import Policy
from grader.grading import machine, selfcheck, student_result
from grader.grading.notebook_runner import NotebookRunner
from grader.intake import handed_in_files, notebook_choice, notebooks
from grader.labs import handout
from grader.labs.recipe import Data
from grader.records.codec import digest
from grader.records.notebook import Notebook
from grader.records.submission import Upload
from grader.records.trace import Trace
from grader.report.selfcheck_summary import SelfCheck
from grader.report.status import held_points
from grader.report.student_page import student_page
from grader.report.warm_up import warm_up
from grader.rubric import judging, loading
from grader.store import files

_LISTED = 25


def check(notebook: Path, /, *, out: Path | None = None) -> int:
    """
    Args:
        notebook: Your notebook, in the unzipped handout.
        out: The page to write. By default, NAME.check.html beside the notebook.
    """
    # On Windows, output that is piped has a code page that lacks most characters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    page = out or notebook.parent / f"{notebook.stem}.check.html"
    with terminal.progress() as progress:
        progress(0, 1, "Running your notebook from the top")
        found = check_notebook(notebook, page)
    for heading, style, remarks in (
        ("To fix", "bold red", found.problems),
        ("The grader could not judge", "bold yellow", found.unseen),
        ("Worth a look", "bold", found.notes),
        ("Not checked here", "bold", found.not_checked),
    ):
        if remarks:
            terminal.say(f"{heading}:", style)
        for advice in remarks[:_LISTED]:
            terminal.say(f"  {advice.where}: {advice.message}")
        if len(remarks) > _LISTED:
            terminal.say(f"  The page lists {len(remarks) - _LISTED} more.")
    if not found.problems and not found.unseen:
        terminal.say("Nothing to fix was found.", "bold green")
    terminal.say(found.score)
    terminal.say(found.caveat, "yellow")
    terminal.say(f"Open {page}")
    return 1 if found.problems else 0


def check_notebook(file: Path, page: Path) -> SelfCheck:
    if page.suffix.lower() != ".html":
        raise UserError(f"--out takes the name of an .html file, not {page}.")
    upload = read_upload(file)
    folder = handout.find([file.parent, Path()])
    lab, given = handout.read(folder)
    chosen = notebook_choice.choose([upload], lab.lab_summary, lab.text)
    if chosen.notebook is None:
        raise UserError(f"{file} would not be graded. {chosen.reason}")
    notebook = replace(chosen.notebook, attachments=handed_in_files.on_disk(file, lab.limits))
    judgement, trace = _judge(lab, given, folder, notebook)
    result = student_result.assemble(file.stem, lab.lab_summary, lab.text, chosen, judgement)
    public = round(sum(task.max_points for task in result.tasks), 2)
    cells, lacking = trace.cells, selfcheck.lacking(lab, result, trace)
    found = SelfCheck(
        problems=tuple(selfcheck.problems(lab, result, cells, lacking)),
        not_checked=tuple(selfcheck.not_checked(lab)),
        unchecked=lab.unchecked,
        lacking=lacking,
        notes=tuple(selfcheck.notes(lab, result, cells)),
        unseen=tuple(selfcheck.unseen(result, cells)),
        held=round(sum(map(held_points, result.tasks)), 2),
        points=round(sum(task.points for task in result.tasks), 2),
        public=public,
        private=max(0, round(sum(task.points for task in lab.lab_summary.tasks) - public, 2)),
        written=sum(question.points for question in lab.lab_summary.questions),
    )
    files.write(page, student_page(result, cells, lab.lab_summary, self_check=found).encode())
    return found


def read_upload(file: Path) -> Upload:
    if not file.is_file():
        raise UserError(f"{file} is not a file. Give the path of a notebook.")
    with file.open("rb") as stream:
        return Upload(file.name, stream.read(notebooks.NOTEBOOK_BYTES + 1))


def _judge(
    lab: handout.Handout, given: dict[str, bytes], folder: Path, notebook: Notebook
) -> tuple[judging.Judgement, Trace]:
    lab_summary, limits = lab.lab_summary, lab.limits
    checks = [folder / name for name in given if name == handout.CHECKS]
    data = Data(lab.dataset, {name: content for name, content in given.items() if name != handout.CHECKS})
    rubric = loading.load(checks, [task.id for task in lab_summary.tasks], lab.text.tests)
    # The notebook is the student's own. Where it can be confined, it fails here as it would in grading.
    policy = Policy() if machine.can_confine() else None
    # On Windows, ZeroMQ says that it starts a thread of its own.
    warnings.filterwarnings("ignore", "Proactor event loop")
    # On macOS, Python reports the locks of a kernel that was ended, as it removes them.
    if not machine.can_confine():
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    runner = NotebookRunner(
        lab_summary, rubric, lab.text, lambda: data, digest(lab.files, lab.dataset), policy
    )
    with contextlib.closing(runner):
        runner.preload()
        warm_up(students=1)
        cache_key = runner.cache_key(notebook, limits, None)
        trace = runner.recall(notebook, limits, cache_key)
        try:
            with loading.blaming(checks):
                judgement, trace = runner.assess(
                    notebook,
                    trace,
                    limits,
                    None,
                    lambda work: judging.judge(rubric, lab_summary, work, lab.reference),
                )
        except UserError as error:
            raise UserError(
                f"The lab's checks failed, not your notebook. Tell your instructor:\n{error}"
            ) from error
        runner.keep(trace, cache_key)
    return judgement, trace
