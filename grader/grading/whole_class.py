"""Grades a class into an output folder. Whatever is already there and still right is kept."""

import contextlib
import importlib.util
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.errors import UserError
from grader.grading import machine, preload
from grader.grading.class_update import ClassUpdate, record_delays
from grader.grading.coordinator import Coordinator, Progress
from grader.grading.jobs import HANDLER, GradingConfig
from grader.grading.process_pool import Pool, Workers
from grader.intake.discovery import discover
from grader.labs import data_files
from grader.labs.lab import Lab
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution
from grader.lms import any_roster
from grader.records.codec import dumps
from grader.records.results import StudentResult
from grader.report import class_flags, late_penalty, status, totals
from grader.report.publish import publish
from grader.store.decisions import Key, Removed
from grader.store.folder import Store
from grader.store.marks_database import MarksDatabase


@dataclass(frozen=True, kw_only=True)
class Options:
    data: Path | None = None
    jobs: int | None = None
    seed: int | None = None
    # Fields of `Limits`, in place of the lab's own.
    limits: Mapping[str, float] = field(default_factory=dict)
    sandbox: bool = True
    # The address of a Dask scheduler, whose workers then do the grading.
    scheduler: str | None = None
    late: late_penalty.Rules = field(default_factory=late_penalty.Rules)
    # Moodle's grading worksheet or Canvas's gradebook.
    roster: Path | None = None
    remove: Sequence[str] = ()
    # The submissions belong with those in the output folder, however unlike them they are.
    same_class: bool = False
    # The ids of students whose notebooks are run again, even if nothing has changed.
    rerun: Sequence[str] = ()
    progress: Progress = lambda *_: None


@dataclass(frozen=True)
class Summary:
    store: Store
    # Every result in the folder. Of these, `unchanged` needed no work and `kept` were not in this run.
    results: list[StudentResult]
    unchanged: int
    kept: int
    stand_in_data: bool
    data_folder: Path | None = None
    # What the instructor should know: headings, each with the students it is about.
    notes: Mapping[str, list[str]] = field(default_factory=dict)
    tells_lateness: bool = False


def grade(path: Path, lab: Lab, out: Path, options: Options) -> Summary:
    if options.scheduler is not None:
        _check_cluster(options)
    elif options.sandbox:
        machine.require_confinement()
    recipe = Recipe(lab)
    nearby = [path / "data", path.resolve().parent / "data"]
    submissions = discover(
        path, _not_students(path, out, recipe, [*nearby, *filter(None, [options.data])], lab)
    )
    lab_summary = Solution.of(lab).lab_summary()
    Store(out).require_room(lab_summary)
    roster = any_roster.read(options.roster, lab_summary) if options.roster else None
    options.progress(0, len(submissions), "Getting the data")
    source = data_files.obtain(recipe, options.data, nearby, machine.cache_folder() / "data")
    lab_summary = replace(lab_summary, stand_in_data=source.stand_in)
    limits = replace(lab.settings.limits, **options.limits)
    config = GradingConfig.of(lab, source.files, options.sandbox, hidden=(path, out))
    config = replace(config, limits=limits, seed=options.seed, most_cores=options.jobs)

    store = Store(out)
    database = MarksDatabase(store.marks)
    with store.locked():
        store.claim(lab_summary)
        store.tidy()
        update = ClassUpdate(store, lab_summary, submissions, roster)
        if not options.same_class:
            update.require_same_class()
        submissions, find = update.submissions, update.register.find
        rerun, present = set(map(find, options.rerun)), {submission.student for submission in submissions}
        if absent := rerun - present:
            raise UserError(f"--rerun: {path} does not hold the work that was graded for {min(absent)}.")
        decided = late_penalty.decisions(options.late, late_penalty.penalty(database), find)
        decided |= {Key("removed", find(name)): Removed() for name in options.remove}
        update.save(limits, is_whole=path.suffix.lower() != ".ipynb")
        database.ensure(decided)
        with contextlib.closing(_workers(lab, config, options)) as pool:
            coordinator = Coordinator(config, lab_summary, store, pool, options.progress)
            unchanged = coordinator.grade(submissions, rerun)
        class_flags.update(store, coordinator.basis, options.seed is None, lab.settings.default_seed)
        if roster:
            stored = totals.all_marked(store.results(), database)
            record_delays(database, roster.match([result for result in stored if not result.removed]))
        results = publish(store)
    if unchanged < len(submissions):
        machine.trim_cache()
    kept = sum(result.student not in present and not status.is_absent(result) for result in results)
    return Summary(
        store, results, unchanged, kept, source.stand_in, source.folder, update.notes, update.tells_lateness()
    )


def _check_cluster(options: Options) -> None:
    if importlib.util.find_spec("distributed") is None:
        raise UserError("--scheduler needs Dask. In the grader's folder, run: pip install '.[cluster]'")
    if options.jobs:
        raise UserError("Leave out --jobs: on a cluster, each thread of each worker runs one notebook.")


def _workers(lab: Lab, config: GradingConfig, options: Options) -> Workers:
    if options.scheduler is None:
        start = preload.for_workers(preload.modules(bool(lab.rubric_files), Solution.of(lab).imports))
        return Pool(HANDLER, dumps(config), options.jobs or machine.default_jobs(), start)
    from grader.grading.dask_cluster import Cluster

    return Cluster(options.scheduler, dumps(config))


def _not_students(path: Path, out: Path, recipe: Recipe, data: list[Path], lab: Lab) -> list[Path]:
    """The instructor's own paths inside the submissions folder. They must not include any student's work."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Give a folder of submissions, a zip or one notebook.")
    home, target = path.resolve(), out.resolve()
    over = home == target or home.is_relative_to(target / "students")
    if over or (home in target.parents and _holds_work(target)):
        raise UserError(f"The results would be written over the submissions in {path}. Choose another --out.")
    aside = [target, lab.public, lab.private]
    for named in data:
        for folder in (named, named / "data"):
            if found := data_files.data_files(recipe, folder.resolve()):
                aside += found if folder.resolve() == home or _holds_work(folder) else [folder.resolve()]
    return [place for place in aside if home in place.parents]


def _holds_work(path: Path) -> bool:
    return any(file.suffix.lower() in (".ipynb", ".zip") for file in [path, *path.rglob("*")])
