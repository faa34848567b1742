"""Builds the students' handout. Nothing is copied in by folder: each file in it is named here."""

import dataclasses
from pathlib import Path

from jinja2 import StrictUndefined, Template
from msgspec.structs import replace

from grader import bundled
from grader.errors import UserError
from grader.intake import notebooks
from grader.labs import handout, sources
from grader.labs.lab import Lab, read_text
from grader.labs.recipe import Recipe
from grader.records.codec import digest, dumps
from grader.records.reference import Reference
from grader.records.results import Task
from grader.replay import platform
from grader.rubric import judging, loading
from grader.rubric.attempt import Attempt
from grader.rubric.scheme import Rubric
from grader.store import files
from grader.workflows import student_copy
from grader.workshop import machine, reference
from grader.workshop.deductions import deductions
from grader.workshop.shop import Workshop, opened


@dataclasses.dataclass(frozen=True)
class Release:
    files: tuple[str, ...]
    # The points that the self-check can judge, of all that the lab is worth.
    public_points: float
    max_points: float
    stand_in_data: bool


def release(lab: Lab, data: Path | None, out: Path) -> Release:
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise UserError(f"--out takes the name of a zip file, such as {lab.name}.zip, not {out}.")
    if any(out.resolve().is_relative_to(half.resolve()) for half in (lab.public, lab.private)):
        raise UserError(f"{out} would become part of the lab. Choose an --out outside its folders.")
    recipe = Recipe(lab)
    source = sources.obtain(recipe, data, [Path("data")], machine.cache_folder() / "data")
    with opened(lab, source, machine.can_confine()) as shop:
        whole = reference.standard(shop).reference
        checks = [file for file in shop.lab.rubric_files if file.parent == shop.lab.public]
        public = loading.load(checks, [task.id for task in shop.briefing.tasks])
        given = {**shop.data.files, **({handout.CHECKS: checks[0].read_bytes()} if checks else {})}
        stub = shop.solution.stub().ipynb()
        manifest = handout.Handout(
            briefing=replace(
                shop.briefing, questions=tuple(replace(each, guide="") for each in shop.briefing.questions)
            ),
            reference=_public_part(whole, public),
            limits=lab.settings.limits,
            text=shop.text,
            stub=notebooks.read(stub),
            needs_figure=_needing_figures(shop, whole),
            dataset=recipe.for_students(shop.data, source.files),
            files={name: digest(content) for name, content in given.items()},
            versions=platform.versions(),
        )
        points = _rehearse(shop, public, manifest)
    wheel_name, wheel = student_copy.wheel()
    requirements = [
        "# The versions that grading uses.",
        *student_copy.pins([lab.settings.extra]),
        f"./{handout.FOLDER}/{wheel_name}",
    ]
    contents = {
        lab.stub.name: stub,
        "README.md": _readme(manifest, points).encode(),
        "requirements.txt": "\n".join([*requirements, ""]).encode(),
        **given,
        handout.MANIFEST: dumps(manifest),
        f"{handout.FOLDER}/{wheel_name}": wheel,
    }
    files.write(out, student_copy.zipped(contents))
    return Release(tuple(contents), points, manifest.briefing.max_points, source.stand_in)


def _public_part(whole: Reference, public: Rubric) -> Reference:
    names = tuple(f"{task.id}.{check.name}." for task in public.tasks.values() for check in task.checks)
    return replace(whole, given={key: value for key, value in whole.given.items() if key.startswith(names)})


def _rehearse(shop: Workshop, public: Rubric, manifest: handout.Handout) -> float:
    """The public points, all of which the solution must earn on what a handout holds."""

    def judged(attempt: Attempt) -> tuple[Task, ...]:
        attempt = dataclasses.replace(attempt, dataset=manifest.dataset)
        return judging.judge(public, manifest.briefing, attempt, manifest.reference).tasks

    tasks = reference.assess(shop, judged)[0]
    if lost := [f"  {line}" for task in tasks for line in deductions(task)]:
        heading = "The solution would fail its self-check. Move checks that need private data to rubric.py:"
        raise UserError("\n".join([heading, *lost]))
    return round(sum(task.max_points for task in tasks), 2)


def _needing_figures(shop: Workshop, whole: Reference) -> tuple[str, ...]:
    """A solution may draw more than its tasks ask for, so it is judged again without its figures."""

    def short(attempt: Attempt) -> tuple[str, ...]:
        blind = dataclasses.replace(attempt, trace=replace(attempt.trace, figures=[]))
        tasks = judging.judge(shop.rubric, shop.briefing, blind, whole).tasks
        drawing = {
            task.id
            for task in judging.judge(shop.rubric, shop.briefing, attempt, whole).tasks
            if task.figures
        }
        return tuple(task.id for task in tasks if task.id in drawing and task.points < task.max_points)

    return reference.assess(shop, short)[0]


def _readme(manifest: handout.Handout, public_points: float) -> str:
    template: Template = Template(
        read_text(bundled.TEMPLATES / "handout.md"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    python = manifest.versions["Python"].rpartition(".")[0]
    return template.render(lab=manifest.briefing, limits=manifest.limits, python=python, public=public_points)
