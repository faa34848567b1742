"""The table's rows. Each sets up what it needs, untimed, which is free if the row before has just run."""

import json
import shutil
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from benchmarks import classroom, ours
from benchmarks.ours import GRADE, Course
from benchmarks.rivals import Rivals
from benchmarks.stopwatch import Timing, timed
from grader.labs.lab import Lab
from grader.labs.solution import Solution

MB = 10**6


class Plan(Struct, frozen=True):
    """What all of a table's rows have in common."""

    seed: int
    quick: bool
    rows: int
    stand_in: bool
    sample: int
    first: int
    seeded: int
    large: int
    huge: int


class Row(Struct, frozen=True):
    work: str
    measured: str
    result: str
    target: str = ""
    met: bool | None = None


@dataclass
class Bench:
    plan: Plan
    work: Path
    lab: Lab
    venv: Path

    @cached_property
    def rivals(self) -> Rivals:
        return Rivals(self.venv, self.work / "rivals", self.work / "data")

    @property
    def baseline(self) -> dict[str, float]:
        """nbgrader's seconds for each student of the sample."""
        return dict(json.loads((self.work / "nbgrader.json").read_text()))

    @property
    def notebook_seconds(self) -> float:
        return statistics.mean(self.baseline.values())

    def students(self, count: int) -> dict[str, Solution]:
        return classroom.students(self.lab, self.plan.seed, count, self.plan.quick)

    def course(self, name: str, count: int, cache: str = "cache", seed: int | None = None) -> Course:
        course = Course(self.work / name, self.lab, self.work / "data", self.work / cache, seed)
        course.hand_in(self.students(count))
        return course

    def first(self) -> Course:
        return self.course("first", self.plan.first)

    def seeded(self) -> Course:
        return self.course("seeded", self.plan.seeded, "seeded/cache", self.plan.seed)

    def graded(self) -> Course:
        (course := self.seeded()).grade()
        return course

    def clear(self, *names: str) -> None:
        for name in names:
            shutil.rmtree(self.work / name, ignore_errors=True)

    def run_reference(self, name: str) -> Timing:
        """Grading an empty file runs the solution and nothing else."""
        self.clear(name)
        course = self.course(name, 1)
        course.notebook("s00").write_bytes(b"")
        return course.grade()

    def against(self, work: str, timing: Timing, count: int, target: float, note: str = "") -> Row:
        return _ratio(work, timing, count * self.notebook_seconds, target, note)


def _ratio(work: str, timing: Timing, theirs: float, target: float, note: str = "") -> Row:
    measured = f"{timing.seconds:.1f} s against {theirs:.0f} s; cores {timing.idle:.0%} idle"
    ratio = theirs / timing.seconds
    return Row(
        work, f"{measured}; {note}" if note else measured, f"{ratio:.1f}x", f"{target:g}x", ratio >= target
    )


def nbgrader(config: Bench) -> Row:
    seconds = config.rivals.nbgrader(Solution.of(config.lab), config.students(config.plan.sample))
    (config.work / "nbgrader.json").write_text(json.dumps(seconds))
    each = ", ".join(f"{one:.0f}" for one in seconds.values())
    measured = f"{config.notebook_seconds:.1f} s a notebook ({each})"
    return Row(f"nbgrader, autograde and feedback, {len(seconds)} notebooks", measured, "1x")


def nbclient(config: Bench) -> Row:
    seconds = config.rivals.nbclient(config.students(count := config.plan.sample))
    work = f"Two single-threaded nbclient processes, no checks, the same {count}"
    return Row(work, f"{seconds / count:.1f} s a notebook", f"{sum(config.baseline.values()) / seconds:.1f}x")


def otter(config: Bench) -> Row:
    seconds, theirs = config.rivals.otter(config.students(1)["s00"]), config.baseline["s00"]
    return Row(
        "`otter run`, the first notebook",
        f"{seconds:.1f} s against {theirs:.0f} s",
        f"{theirs / seconds:.1f}x",
    )


def reference(config: Bench) -> Row:
    config.clear("cache")
    timing = config.run_reference("reference")
    worth = timing.seconds / config.notebook_seconds
    measured = f"{timing.seconds:.1f} s; cores {timing.idle:.0%} idle"
    return Row("The first-ever reference run", measured, f"{worth:.1f} notebooks", "at most 3", worth <= 3)


def first(config: Bench) -> Row:
    # Fits that an earlier first pass left in the cache must not serve this one.
    if (config.work / "first").exists():
        config.clear("first", "cache")
    config.run_reference("reference")
    course, count = config.first(), config.plan.first
    work = f"First pass, {count} notebooks with their own seeds, reference cached"
    return config.against(work, course.grade(), count, 2.2, course.marks())


def resubmission(config: Bench) -> Row:
    course = config.first()
    course.grade()
    # A count that no earlier run has used, so that the cell's model is trained afresh.
    old, new = classroom.RESUBMISSION
    edit = old, new.format(501 + int(time.time()) % 10_000)
    course.hand_in({"s00": config.students(1)["s00"].edited([edit], "the benchmark")})
    work = "A resubmission with one cell changed (TODO 5 trains anew)"
    return _ratio(work, course.grade(), config.baseline["s00"], 8)


def seeded(config: Bench) -> Row:
    config.clear("seeded")
    course, count = config.seeded(), config.plan.seeded
    work = f"{count} notebooks with `--seed`, empty cache"
    return config.against(work, course.grade(), count, 10, course.marks())


def rubric(config: Bench) -> Row:
    course, count = config.graded(), config.plan.seeded
    ours.edit_rubric(config.lab)
    return config.against(f"A rubric edit, {count} students", course.grade(), count, 100)


def template(config: Bench) -> Row:
    course, count = config.graded(), config.plan.seeded
    timing = course.grade(ours.edited_templates(config.work / "templates"))
    return config.against(f"A template edit, {count} students", timing, count, 100)


def unchanged(config: Bench) -> Row:
    timing = config.graded().multiplied(config.work / "large", count := config.plan.large).grade()
    _require(f"{count} unchanged", timing)
    return Row(
        f"{count} students, nothing changed", "", f"{timing.seconds:.1f} s", "under 5 s", timing.seconds < 5
    )


def memory(config: Bench) -> Row:
    course = config.graded().multiplied(config.work / "huge", count := config.plan.huge)
    for student in course.store.students()[: (again := config.plan.seeded)]:
        (course.store.report(student)).unlink()
        (course.store.report(student).with_name("result.json")).unlink()
    timing = course.grade()
    _require(f"{count - again} unchanged", timing)
    config.clear("huge")
    work, peak = f"The coordinator's peak memory, {count:,} students", timing.peak_bytes / MB
    measured = f"{again} of them judged again; {timing.seconds:.1f} s"
    return Row(work, measured, f"{peak:.0f} MB", "under 500 MB", peak < 500)


def stored(config: Bench) -> Row:
    sizes = [size / MB for size in config.graded().stored_bytes()]
    measured, most = f"mean {statistics.mean(sizes):.1f} MB", max(sizes)
    return Row("Stored per student, at most", measured, f"{most:.1f} MB", "under 10 MB", most < 10)


def demo(config: Bench) -> Row:
    config.clear("demo")
    cache = {"GRADER_CACHE_DIR": str(config.work / "demo/cache")}
    timing = timed([GRADE, "demo", "--out", "demo/out"], config.work, cache)
    measured = f"cores {timing.idle:.0%} idle"
    return Row("`grade demo`, cold", measured, f"{timing.seconds:.0f} s", "under 120 s", timing.seconds < 120)


def usage(config: Bench) -> Row:
    seconds = statistics.median(timed([GRADE, "--help"], config.work).seconds for _ in range(5))
    return Row("`grade --help`", "median of 5", f"{seconds:.2f} s", "under 0.3 s", seconds < 0.3)


def _require(count: str, timing: Timing) -> None:
    if f" {count}" not in timing.output:
        raise RuntimeError(f"Expected {count}, but the grader said:\n{timing.output[-500:]}")


_ORDER = [nbgrader, reference, first, resubmission, seeded, rubric, stored, unchanged, memory, template]
ROWS: dict[str, Callable[[Bench], Row]] = {
    row.__name__: row for row in [*_ORDER, usage, nbclient, otter, demo]
}
