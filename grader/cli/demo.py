"""`grade demo`: writes a small class and stand-in data, and grades them as any class is graded."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from grader.cli import terminal
from grader.cli.options import Jobs, LabName, Out
from grader.errors import UserError
from grader.grading import machine
from grader.grading.whole_class import Options, Summary, grade
from grader.labs.lab import Lab, locate
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution
from grader.labs.variants import demo_class
from grader.store import files
from grader.store.folder import Store


def demo(*, lab: LabName = None, out: Out = Path("demo"), jobs: Jobs = None) -> None:
    with terminal.progress() as progress:
        summary = grade_demo(locate(lab), out, Options(jobs=jobs, progress=progress))
    terminal.show(summary)


def grade_demo(lab: Lab, out: Path, options: Options) -> Summary:
    return grade_samples(demo_class(lab), lab, out, options)


def grade_samples(notebooks: Mapping[str, bytes], lab: Lab, out: Path, options: Options) -> Summary:
    """Grades notebooks made from the solution, on stand-in data by default, and unconfined if need be."""
    folder, store = out / "sample-submissions", Store(out)
    with store.locked():
        if others := {*store.students(), *(file.stem for file in folder.glob("[!.]*"))} - {*notebooks}:
            raise UserError(
                f"{out} holds work of {min(others)}, which is not a sample. Choose another --out."
            )
        store.claim(Solution.of(lab).lab_summary())
    beside = lab.handed_in()
    for name, content in notebooks.items():
        own = folder / name if beside else folder
        for path, file in (beside | {f"{name}.ipynb": content}).items():
            files.write(own / path, file)
    data, recipe = options.data, Recipe(lab)
    if data is None and recipe.has_stand_in:
        data = out / "stand-in-data"
        for name, content in recipe.stand_in().items():
            files.write(data / name, content)
    return grade(folder, lab, out, replace(options, data=data, sandbox=machine.can_confine()))
