"""Grades a class into an output folder. Whatever is already there and still right is kept."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.errors import UserError
from grader.intake.discovery import discover
from grader.labs import sources
from grader.labs.lab import Lab
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution
from grader.records.codec import digest, dumps
from grader.records.results import Result
from grader.sandbox.policy import Policy
from grader.store.folder import Store
from grader.workflows import class_flags, machine
from grader.workflows.coordinator import Coordinator, Progress
from grader.workflows.jobs import HANDLER, Kit
from grader.workflows.pool import Pool
from grader.workflows.publishing import publish


@dataclass(frozen=True, kw_only=True)
class Options:
    data: Path | None = None
    jobs: int | None = None
    seed: int | None = None
    # Fields of `Limits`, in place of the lab's own.
    limits: Mapping[str, float] = field(default_factory=dict)
    sandbox: bool = True
    progress: Progress = lambda *_: None


@dataclass(frozen=True)
class Summary:
    store: Store
    # All that the folder holds. Of these, `unchanged` needed no work and `kept` were not in this run's input.
    results: list[Result]
    unchanged: int
    kept: int
    stand_in_data: bool


def grade(path: Path, lab: Lab, out: Path, options: Options) -> Summary:
    if options.sandbox:
        machine.require_confinement()
    if not path.exists():
        raise UserError(f"{path} does not exist. Give a folder of submissions, a zip or one notebook.")
    home = path.resolve()
    if home == out.resolve() or home.is_relative_to(out.resolve() / "students"):
        raise UserError(f"The results would be written over the submissions in {path}. Choose another --out.")
    recipe = Recipe(lab)
    nearby = [
        folder for folder in (home / "data", home.parent / "data") if sources.holds_data(recipe, folder)
    ]
    not_students = [out, *nearby, *([options.data] if options.data else []), lab.public, lab.private]
    submissions = discover(path, [each for each in map(Path.resolve, not_students) if home in each.parents])

    briefing = Solution.of(lab).briefing()
    options.progress(0, len(submissions), "Getting the data")
    source = sources.obtain(recipe, options.data, nearby, machine.cache_folder() / "data")
    briefing = replace(briefing, stand_in_data=source.stand_in)
    limits = replace(lab.settings.limits, **options.limits)
    hidden = tuple(str(each.resolve()) for each in (lab.private, path, out))
    kit = Kit(
        lab=lab.name,
        lab_files=lab.files(),
        lab_root=str(lab.root),
        data=source.files,
        data_name=digest(recipe.name, source.files),
        limits=limits,
        seed=options.seed,
        policy=Policy(hidden=hidden) if options.sandbox else None,
        most_cores=options.jobs,
    )

    store = Store(out)
    with store.locked():
        store.claim(briefing)
        store.tidy()
        with contextlib.closing(Pool(HANDLER, dumps(kit), options.jobs or machine.default_jobs())) as pool:
            coordinator = Coordinator(kit, briefing, store, pool, options.progress)
            unchanged = coordinator.grade(submissions)
        class_flags.update(store, coordinator.basis, options.seed is None, lab.settings.default_seed)
        results = publish(store)
    if unchanged < len(submissions):
        machine.cache().trim()
    return Summary(store, results, unchanged, len(results) - len(submissions), source.stand_in)
