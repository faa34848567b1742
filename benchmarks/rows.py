"""The table's rows. Each does its own untimed setup, and reuses what earlier rows left."""

import json
import shutil
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from benchmarks import classroom, homework, light, ours
from benchmarks.converted import ConvertedLab
from benchmarks.ours import GRADE, Course
from benchmarks.rivals import Assigned, Graded, Rivals
from benchmarks.stopwatch import Timing, timed
from grader.labs.lab import Lab
from grader.labs.solution import Solution

MB = 10**6


class Plan(Struct, frozen=True):
    """The seed, data and class sizes of one benchmark run."""

    seed: int
    quick: bool
    rows: int
    stand_in: bool
    sample: int = 4
    first: int = 6
    seeded: int = 30
    large: int = 300
    huge: int = 3000
    light: int = 100
    light_sample: int = 10


class Row(Struct, frozen=True):
    work: str
    measured: str
    result: str
    target: str = ""
    met: bool | None = None


@dataclass
class Benchmark:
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

    @cached_property
    def light_class(self) -> dict[str, homework.Student]:
        return homework.students(self.plan.seed, self.plan.light)

    @cached_property
    def one_light_student(self) -> tuple[ConvertedLab, Path]:
        # `grade check` fails if there is something to fix.
        assigned = self.rivals.assign_with_nbgrader(homework.students(self.plan.seed, 1, mistake_share=0))
        lab = ConvertedLab(self.work / "one", assigned.source)
        return lab, next(assigned.submissions.rglob("*.ipynb"))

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
        course = self.seeded()
        course.grade()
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


def nbgrader(benchmark: Benchmark) -> Row:
    seconds = benchmark.rivals.nbgrader(Solution.of(benchmark.lab), benchmark.students(benchmark.plan.sample))
    (benchmark.work / "nbgrader.json").write_text(json.dumps(seconds))
    times = ", ".join(f"{taken:.0f}" for taken in seconds.values())
    measured = f"{benchmark.notebook_seconds:.1f} s a notebook ({times})"
    return Row(f"nbgrader, autograde and feedback, {len(seconds)} notebooks", measured, "1x")


def nbclient(benchmark: Benchmark) -> Row:
    two = benchmark.students(2)
    seconds, theirs = benchmark.rivals.nbclient(two), sum(benchmark.baseline[name] for name in two)
    work = "Two single-threaded nbclient processes, no checks, the first two notebooks"
    return Row(work, f"{seconds / 2:.1f} s a notebook", f"{theirs / seconds:.1f}x")


def otter(benchmark: Benchmark) -> Row:
    seconds, theirs = benchmark.rivals.otter(benchmark.students(1)["s00"]), benchmark.baseline["s00"]
    return Row(
        "`otter run`, the first notebook",
        f"{seconds:.1f} s against {theirs:.0f} s",
        f"{theirs / seconds:.1f}x",
    )


def reference(benchmark: Benchmark) -> Row:
    benchmark.clear("cache")
    timing = benchmark.run_reference("reference")
    worth = timing.seconds / benchmark.notebook_seconds
    measured = f"{timing.seconds:.1f} s; cores {timing.idle:.0%} idle"
    return Row("The first-ever reference run", measured, f"{worth:.1f} notebooks", "at most 3", worth <= 3)


def first(benchmark: Benchmark) -> Row:
    # Fits that an earlier first pass left in the cache must not serve this one.
    if (benchmark.work / "first").exists():
        benchmark.clear("first", "cache")
    benchmark.run_reference("reference")
    course, count = benchmark.first(), benchmark.plan.first
    work = f"First pass, {count} notebooks with their own seeds, reference cached"
    return benchmark.against(work, course.grade(), count, 3, course.marks())


def resubmission(benchmark: Benchmark) -> Row:
    course = benchmark.first()
    course.grade()
    # A count that no earlier run has used, so that the cell's model is trained afresh.
    old, new = classroom.RESUBMISSION
    edit = old, new.format(501 + int(time.time()) % 10_000)
    course.hand_in({"s00": benchmark.students(1)["s00"].edited([edit], "the benchmark")})
    work = "A resubmission with one cell changed (TODO 5 trains anew)"
    return _ratio(work, course.grade(), benchmark.baseline["s00"], 10)


def seeded(benchmark: Benchmark) -> Row:
    benchmark.clear("seeded")
    course, count = benchmark.seeded(), benchmark.plan.seeded
    work = f"{count} notebooks with `--seed`, empty cache"
    return benchmark.against(work, course.grade(), count, 10, course.marks())


def rubric(benchmark: Benchmark) -> Row:
    course, count = benchmark.graded(), benchmark.plan.seeded
    ours.edit_rubric(benchmark.lab)
    return benchmark.against(f"A rubric edit, {count} students", course.grade(), count, 100)


def template(benchmark: Benchmark) -> Row:
    course, count = benchmark.graded(), benchmark.plan.seeded
    timing = course.grade(ours.edited_templates(benchmark.work / "templates"))
    return benchmark.against(f"A template edit, {count} students", timing, count, 100)


def unchanged(benchmark: Benchmark) -> Row:
    count = benchmark.plan.large
    timing = benchmark.graded().multiplied(benchmark.work / "large", count).grade()
    _require(f"{count} unchanged", timing)
    return Row(
        f"{count} students, nothing changed", "", f"{timing.seconds:.1f} s", "under 5 s", timing.seconds < 5
    )


def memory(benchmark: Benchmark) -> Row:
    count, again = benchmark.plan.huge, benchmark.plan.seeded
    course = benchmark.graded().multiplied(benchmark.work / "huge", count)
    for student in course.store.students()[:again]:
        course.store.report(student).unlink()
        course.store.report(student).with_name("result.json").unlink()
    timing = course.grade()
    _require(f"{count - again} unchanged", timing)
    benchmark.clear("huge")
    work, peak = f"The coordinator's peak memory, {count:,} students", timing.peak_bytes / MB
    measured = f"{again} of them judged again; {timing.seconds:.1f} s"
    return Row(work, measured, f"{peak:.0f} MB", "under 500 MB", peak < 500)


def stored(benchmark: Benchmark) -> Row:
    sizes = [size / MB for size in benchmark.graded().stored_bytes()]
    measured, most = f"mean {statistics.mean(sizes):.1f} MB", max(sizes)
    return Row("Stored per student, at most", measured, f"{most:.1f} MB", "under 10 MB", most < 10)


def demo(benchmark: Benchmark) -> Row:
    benchmark.clear("demo")
    cache = {"GRADER_CACHE_DIR": str(benchmark.work / "demo/cache")}
    timing = timed([GRADE, "demo", "--out", "demo/out"], benchmark.work, cache)
    measured = f"cores {timing.idle:.0%} idle"
    return Row("`grade demo`, cold", measured, f"{timing.seconds:.0f} s", "under 120 s", timing.seconds < 120)


def usage(benchmark: Benchmark) -> Row:
    seconds = statistics.median(timed([GRADE, "--help"], benchmark.work).seconds for _ in range(5))
    return Row("`grade --help`", "median of 5", f"{seconds:.2f} s", "under 0.3 s", seconds < 0.3)


def light_nbgrader(benchmark: Benchmark) -> Row:
    assigned = benchmark.rivals.assign_with_nbgrader(benchmark.light_class)
    theirs = benchmark.rivals.grade_with_nbgrader(assigned, benchmark.plan.light_sample)
    return _light_class(benchmark, "nbgrader", assigned, theirs)


def light_otter(benchmark: Benchmark) -> Row:
    assigned = benchmark.rivals.assign_with_otter(benchmark.light_class)
    theirs = benchmark.rivals.grade_with_otter(assigned, benchmark.plan.light_sample)
    return _light_class(benchmark, "Otter", assigned, theirs)


def _light_class(benchmark: Benchmark, tool: str, assigned: Assigned, theirs: Graded) -> Row:
    lab = ConvertedLab(benchmark.work / "converted", assigned.source)
    timing, points = lab.grade(assigned.submissions), lab.points()
    earned = {name: student.points for name, student in benchmark.light_class.items()}
    if points != earned or not theirs.points.items() <= points.items():
        raise RuntimeError(f"The class earned {earned}. We gave {points}, and {tool} {theirs.points}.")
    note = f"the same scores for the {len(theirs.points)} that {tool} graded"
    work = f"{len(points)} students on a light {tool} assignment, cold, against {tool}"
    return _ratio(work, timing, theirs.seconds, 10, note)


def single(benchmark: Benchmark) -> Row:
    lab, notebook = benchmark.one_light_student
    return _promptly("`grade` on one light notebook", lambda: lab.grade(notebook).seconds)


def check(benchmark: Benchmark) -> Row:
    lab, notebook = benchmark.one_light_student
    own = shutil.copy(notebook, lab.handout())
    return _promptly("`grade check` of a light lab", lambda: lab.check(Path(own)).seconds)


def single_rubric(benchmark: Benchmark) -> Row:
    work = "`grade` on one light notebook whose rubric recomputes its models"
    return _promptly(work, lambda: light.LightClass(benchmark.work / "light", [1]).grade())


def check_rubric(benchmark: Benchmark) -> Row:
    work = "`grade check` of a light lab whose rubric recomputes its models"
    return _promptly(work, lambda: light.LightClass(benchmark.work / "light", [1]).self_check())


def _promptly(work: str, measure: Callable[[], float]) -> Row:
    seconds = statistics.median(measure() for _ in range(3))
    return Row(f"{work}, cold", "median of 3", f"{seconds:.1f} s", "3 s", seconds <= 3)


def logs(benchmark: Benchmark) -> Row:
    course = light.LightClass(benchmark.work / "light", [1], saved_log=True)
    course.grade()
    benchmark.clear("light/out")
    seconds, _, peak = course.cost()
    work, result = "A notebook with 45 MB of saved log lines", f"{seconds:.1f} s, {peak / MB:.0f} MB"
    return Row(work, "all processes together", result, "10 s, 700 MB", seconds <= 10 and peak <= 700 * MB)


def package(benchmark: Benchmark) -> Row:
    course = light.LightClass(benchmark.work / "light", list(range(benchmark.plan.first)))
    course.grade()
    before = course.runs()
    course.install_a_package()
    seconds, again = course.grade(), len(course.runs() - before)
    work = f"An unrelated package is installed, {len(before)} light notebooks"
    return Row(work, f"{seconds:.1f} s", f"{again} run again", "none", not again)


def identical(benchmark: Benchmark) -> Row:
    course = light.LightClass(benchmark.work / "light", [1] * benchmark.plan.seeded)
    seconds, runs = course.grade(), len(course.runs())
    work = f"{benchmark.plan.seeded} students with identical light code, cold"
    return Row(work, f"{seconds:.1f} s", f"{runs} run", "1", runs == 1)


def _require(count: str, timing: Timing) -> None:
    if f" {count}" not in timing.output:
        raise RuntimeError(f"Expected {count}, but the grader said:\n{timing.output[-500:]}")


_ORDER = [nbgrader, reference, first, resubmission, seeded, rubric, stored, unchanged, memory, template]
_ORDER += [light_nbgrader, light_otter, single, check, single_rubric, check_rubric, logs, package, identical]
ROWS: dict[str, Callable[[Benchmark], Row]] = {
    row.__name__: row for row in [*_ORDER, usage, nbclient, otter, demo]
}
