"""nbgrader, Otter and plain nbclient, in an environment of their own with our numerical libraries."""

import csv
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
import tomllib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from benchmarks import homework
from benchmarks.homework import NOTEBOOK, Student
from benchmarks.stopwatch import Timing, timed
from grader.labs.solution import Solution

TOOLS = ("nbgrader==0.9.6", "otter-grader==7.0.0")
_SHARED = ("numpy", "scipy", "scikit-learn", "matplotlib", "pandas", "ipykernel", "nbclient")
_ASSERTS: dict[str, str] = tomllib.loads(Path(__file__).with_name("asserts.toml").read_text(encoding="utf-8"))
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
NBCLIENT = "import nbclient, nbformat, sys; nbclient.execute(nbformat.read(sys.argv[1], 4), timeout=None)"


class Assigned(NamedTuple):
    """The light assignment as a tool has set it, and what the class handed in."""

    source: Path
    submissions: Path


class Graded(NamedTuple):
    """A tool's time for the whole class, and the points of the sample that it graded."""

    seconds: float
    points: dict[str, float]


class Rivals:
    """Each measurement leaves out the setting up of the assignment, and fails if a notebook does."""

    def __init__(self, venv: Path, work: Path, data: Path) -> None:
        self._bin, self._work, self._data = venv / "bin", work, data
        if not (self._bin / "python").exists():
            subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        pins = [f"{name}=={metadata.version(name)}" for name in _SHARED]
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", *TOOLS, *pins]
        self._run(self._fresh("install"), "python", *install)

    def nbgrader(self, solution: Solution, sample: Mapping[str, Solution]) -> dict[str, float]:
        """Seconds by student, which add up to one `autograde` and one `generate_feedback` of them all."""
        course = self._fresh("nbgrader")
        (course / "nbgrader_config.py").write_text("c.ExecutePreprocessor.timeout = 600\n")
        shutil.copytree(self._data, course / "source/lab/data")
        (course / "source/lab/lab.ipynb").write_text(for_nbgrader(solution.answered({})))
        self._run(course, "nbgrader", "generate_assignment", "lab")
        for name, work in sample.items():
            folder = course / "submitted" / name / "lab"
            folder.mkdir(parents=True)
            (folder / "lab.ipynb").write_text(for_nbgrader(work.submitted({})))
        last = time.time()
        total = self._run(course, "nbgrader", "autograde", "lab").seconds
        total += self._run(course, "nbgrader", "generate_feedback", "lab").seconds
        _require_passes("nbgrader", list(self._nbgrader_points(course).values()), course)
        ends = {name: (course / "autograded" / name / "lab/lab.ipynb").stat().st_mtime for name in sample}
        own = {}
        for name in sorted(ends, key=ends.__getitem__):
            own[name], last = ends[name] - last, ends[name]
        return {name: own[name] + (total - sum(own.values())) / len(own) for name in sample}

    def otter(self, work: Solution) -> float:
        folder = self._fresh("otter")
        shutil.copytree(self._data, folder / "data")
        (folder / "tests").mkdir()
        for task, code in _ASSERTS.items():
            # Otter hands a test the notebook's variables as `env`.
            body = textwrap.indent(f"exec({code!r}, env)", "    ")
            (folder / "tests" / f"{task}.py").write_text(
                f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {task!r}\n"
                f"@test_case(points=1)\ndef test(env):\n{body}\n"
            )
        (folder / "lab.ipynb").write_bytes(work.submitted({}).ipynb())
        self._run(folder, "otter", "generate", "data")
        seconds = self._run(folder, "otter", "run", "lab.ipynb").seconds
        _require_passes("Otter", [_otter_points(folder)], folder)
        return seconds

    def nbclient(self, sample: Mapping[str, Solution]) -> float:
        """Seconds to run the notebooks on two single-threaded processes, if both stayed busy to the end."""
        folder = self._fresh("nbclient")
        shutil.copytree(self._data, folder / "data")

        def run(name: str) -> float:
            (folder / f"{name}.ipynb").write_bytes(sample[name].submitted({}).ipynb())
            return self._run(folder, "python", "-c", NBCLIENT, f"{name}.ipynb", **ONE_THREAD).seconds

        with ThreadPoolExecutor(2) as two:
            return sum(two.map(run, sample)) / 2

    def assign_with_nbgrader(self, students: Mapping[str, Student]) -> Assigned:
        course = self._fresh("nbgrader-light")
        source = course / "source/lab" / NOTEBOOK
        source.parent.mkdir(parents=True)
        source.write_text(homework.for_nbgrader())
        self._run(course, "nbgrader", "generate_assignment", "lab")
        for name, student in students.items():
            folder = course / "class" / name / "lab"
            folder.mkdir(parents=True)
            (folder / NOTEBOOK).write_text(student.notebook(course / "release/lab" / NOTEBOOK))
        return Assigned(source, course / "class")

    def grade_with_nbgrader(self, assigned: Assigned, sample: int) -> Graded:
        """It grades one student and then the sample, so that its start-up is counted once."""
        course, folders = assigned.submissions.parent, sorted(assigned.submissions.iterdir())

        def seconds(batch: list[Path]) -> float:
            shutil.rmtree(course / "submitted", ignore_errors=True)
            for folder in batch:
                shutil.copytree(folder, course / "submitted" / folder.name)
            steps = ("autograde", "generate_feedback")
            return sum(self._run(course, "nbgrader", step, "lab").seconds for step in steps)

        one, more = seconds(folders[:1]), seconds(folders[1:sample])
        return Graded(one + (more - one) / (sample - 2) * (len(folders) - 1), self._nbgrader_points(course))

    def assign_with_otter(self, students: Mapping[str, Student]) -> Assigned:
        course = self._fresh("otter-light")
        source = course / "source" / NOTEBOOK
        source.parent.mkdir()
        source.write_text(homework.for_otter())
        self._run(source.parent, "otter", "assign", "--no-pdfs", "--no-run-tests", NOTEBOOK, "../dist")
        (course / "class").mkdir()
        for name, student in students.items():
            (course / "class" / f"{name}.ipynb").write_text(
                student.notebook(course / "dist/student" / NOTEBOOK)
            )
        return Assigned(source, course / "class")

    def grade_with_otter(self, assigned: Assigned, sample: int) -> Graded:
        """`otter run` on both cores at once, which is what `otter grade` does inside Docker."""
        course, files = assigned.submissions.parent, sorted(assigned.submissions.iterdir())
        [autograder] = (course / "dist/autograder").glob("*.zip")

        def run(file: Path) -> tuple[float, float]:
            folder = course / "graded" / file.stem
            folder.mkdir(parents=True)
            seconds = self._run(
                folder, "otter", "run", "-a", str(autograder), str(file), **ONE_THREAD
            ).seconds
            return seconds, _otter_points(folder)

        with ThreadPoolExecutor(2) as two:
            seconds, points = zip(*two.map(run, files[:sample]), strict=True)
        names = [file.stem for file in files[:sample]]
        return Graded(sum(seconds) / 2 / sample * len(files), dict(zip(names, points, strict=True)))

    def _nbgrader_points(self, course: Path) -> dict[str, float]:
        self._run(course, "nbgrader", "export")
        with (course / "grades.csv").open() as sheet:
            return {row["student_id"]: float(row["score"]) for row in csv.DictReader(sheet)}

    def _fresh(self, name: str) -> Path:
        folder = self._work / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def _run(self, folder: Path, program: str, *arguments: str, **environment: str) -> Timing:
        path = f"{self._bin}{os.pathsep}{os.environ['PATH']}"
        # A kernel that the user has registered as python3 must not stand in for this environment's.
        own = {"PATH": path, "JUPYTER_DATA_DIR": str(self._work / "jupyter")}
        return timed([self._bin / program, *arguments], folder, own | environment)


def for_nbgrader(work: Solution) -> str:
    """The same cells, each open to the student, with a test cell after the last code of each task."""
    notebook = json.loads(work.ipynb())
    last = {cell.part: cell.id for cell in work.cells if cell.kind == "code"}
    tested = {last[task]: task for task in _ASSERTS}
    cells = []
    for cell in notebook["cells"]:
        is_code = cell["cell_type"] == "code"
        cells.append(homework.marked(cell, cell["id"], solution=True) if is_code else cell)
        if task := tested.get(cell["id"]):
            test = cell | {"id": f"test-{task}", "source": _ASSERTS[task]}
            cells.append(homework.marked(test, f"test-{task}", grade=True, locked=True, points=1))
    return json.dumps(notebook | {"cells": cells})


def _otter_points(folder: Path) -> float:
    tests = json.loads((folder / "results.json").read_text())["tests"]
    return float(sum(test.get("score", 0) for test in tests))


def _require_passes(tool: str, scores: list[float], folder: Path) -> None:
    """A notebook that broke early would make its tool look fast. A poor seed may cost one test."""
    if not scores or min(scores) < len(_ASSERTS) - 1:
        raise RuntimeError(f"{tool} passed {scores} of {len(_ASSERTS)} tests. Look in {folder}.")
