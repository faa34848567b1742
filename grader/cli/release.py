"""`grade release`: builds the students' handout. Each file is named here, so none gets in by accident."""

import contextlib
import dataclasses
from pathlib import Path

from jinja2 import StrictUndefined, Template
from msgspec.structs import replace

from grader import bundled
from grader.cli import terminal
from grader.cli.options import LabName
from grader.errors import UserError
from grader.execution.replay import platform
from grader.grading import lab_text, machine, private_checks, solution_run
from grader.grading.deductions import deductions
from grader.grading.lab_grader import LabGrader, opened
from grader.grading.notebook_runner import NotebookRunner
from grader.intake import notebooks
from grader.labs import data_files, handout, student_wheel
from grader.labs.lab import Lab, locate, read_text
from grader.labs.recipe import Data, Recipe
from grader.records.codec import digest, dumps
from grader.records.reference import Reference
from grader.records.results import TaskResult
from grader.records.unchecked import Unchecked
from grader.rubric import cell_tests, judging, loading
from grader.rubric.attempt import Attempt
from grader.rubric.scheme import Rubric
from grader.store import files


@dataclasses.dataclass(frozen=True)
class Release:
    files: tuple[str, ...]
    # The points that the self-check can judge, of all that the lab is worth.
    public_points: float
    max_points: float
    stand_in_data: bool


def release(*, out: Path, lab: LabName = None, data: Path | None = None) -> None:
    """
    Args:
        out: The zip file to write.
        data: The folder with the lab's data. By default, data/ here, or a download.
    """
    with terminal.progress() as progress:
        progress(0, 1, "Running the solution")
        made = build_handout(locate(lab), data, out)
    terminal.say(f"Wrote {out}", "bold")
    for name in made.files:
        terminal.say(f"  {name}")
    terminal.say(f"Its self-check judges {made.public_points:g} of the lab's {made.max_points:g} points.")
    if made.stand_in_data:
        terminal.say("It holds stand-in data, so it is not for a real class.", "yellow")


def build_handout(lab: Lab, data: Path | None, out: Path) -> Release:
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise UserError(f"--out takes the name of a zip file, such as {lab.name}.zip, not {out}.")
    if any(out.resolve().is_relative_to(half.resolve()) for half in (lab.public, lab.private)):
        raise UserError(f"{out} would become part of the lab. Choose an --out outside its folders.")
    recipe = Recipe(lab)
    source = data_files.obtain(recipe, data, [Path("data")], machine.cache_folder() / "data")
    with opened(lab, source, machine.can_confine()) as grader:
        reference = solution_run.run_solution(grader).reference
        checks = [file for file in grader.lab.rubric_files if file.parent == grader.lab.public]
        text, secret = lab_text.for_students(grader.text), lab.notebook_files(secret=True)
        public = loading.load(checks, [task.id for task in grader.lab_summary.tasks], text.tests)
        beside = {name: content for name, content in grader.data.files.items() if name not in secret}
        beside |= lab.notebook_files(secret=False)
        given = beside | ({handout.CHECKS: checks[0].read_bytes()} if checks else {})
        stub = grader.solution.stub().ipynb()
        manifest = handout.Handout(
            lab_summary=replace(
                grader.lab_summary,
                questions=tuple(replace(question, guide="") for question in grader.lab_summary.questions),
            ),
            reference=_public_part(reference, public),
            limits=lab.settings.limits,
            text=text,
            stub=notebooks.read(stub),
            unchecked=_unchecked(grader, reference, public),
            dataset=recipe.for_students(grader.data, source.files),
            files={name: digest(content) for name, content in given.items()},
            versions=platform.versions(lab.settings.libraries),
        )
        manifest, points = _self_checked(grader, public, manifest, beside)
    wheel_name, wheel = student_wheel.wheel()
    requirements = [
        "# The versions that grading uses.",
        *student_wheel.pins(lab.settings),
        f"./{handout.FOLDER}/{wheel_name}",
    ]
    contents = {
        lab.stub.name: stub,
        "README.md": _readme(manifest, points, lab.settings.extra).encode(),
        "requirements.txt": "\n".join([*requirements, ""]).encode(),
        **given,
        handout.MANIFEST: dumps(manifest),
        f"{handout.FOLDER}/{wheel_name}": wheel,
    }
    files.write(out, student_wheel.zipped(contents))
    return Release(tuple(contents), points, manifest.lab_summary.max_points, source.stand_in)


def _public_part(reference: Reference, public: Rubric) -> Reference:
    names = tuple(f"{task.id}.{check.name}." for task in public.tasks.values() for check in task.checks)
    given = {key: value for key, value in reference.given.items() if key.startswith(names)}
    return replace(reference, given=given, shown={})


def _self_checked(
    grader: LabGrader, public: Rubric, manifest: handout.Handout, beside: dict[str, bytes]
) -> tuple[handout.Handout, float]:
    """Checks that the solution passes its self-check on the handout's data.

    Returns the manifest, with what the public tests put out there, and the public points.
    """

    def judged(attempt: Attempt) -> tuple[Reference, tuple[TaskResult, ...]]:
        attempt = dataclasses.replace(attempt, dataset=manifest.dataset)
        reference = replace(manifest.reference, shown=cell_tests.shown(attempt.trace, manifest.text.tests))
        return reference, judging.judge(public, manifest.lab_summary, attempt, reference).tasks

    if grader.text.tests:
        # Hidden tests, secret files and a secret seed have shaped the solution's usual run.
        data, limits = Data(manifest.dataset, beside), manifest.limits
        runner = NotebookRunner(
            grader.lab_summary, public, manifest.text, lambda: data, digest(beside), grader.policy
        )
        with contextlib.closing(runner):
            notebook = grader.solution_notebook(grader.solution.submitted({}))
            reference, tasks = runner.assess(
                notebook, runner.run(notebook, limits, None), limits, None, judged
            )[0]
    else:
        reference, tasks = solution_run.assess(grader, judged)[0]
    if lost := [f"  {line}" for task in tasks for line in deductions(task)]:
        heading = (
            "The solution would fail its self-check. Hide the checks that need private data or a hidden test:"
        )
        raise UserError("\n".join([heading, *lost]))
    return replace(manifest, reference=reference), round(sum(task.max_points for task in tasks), 2)


def _unchecked(grader: LabGrader, reference: Reference, public: Rubric) -> tuple[Unchecked, ...]:
    def judged(attempt: Attempt) -> tuple[TaskResult, ...]:
        return judging.judge(grader.rubric, grader.lab_summary, attempt, reference).tasks

    return solution_run.assess(grader, lambda attempt: private_checks.needs(attempt, judged, public))[0]


def _readme(manifest: handout.Handout, public_points: float, extra: str) -> str:
    template: Template = Template(
        read_text(bundled.TEMPLATES / "handout.md"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    python = manifest.versions["Python"].rpartition(".")[0]
    return template.render(
        lab=manifest.lab_summary, limits=manifest.limits, python=python, public=public_points, extra=extra
    )
