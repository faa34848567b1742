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
from typing import Any

from benchmarks.stopwatch import Timing, timed
from grader.labs.solution import Solution

TOOLS = ("nbgrader==0.9.6", "otter-grader==7.0.0")
_SHARED = ("numpy", "scipy", "scikit-learn", "matplotlib", "pandas", "ipykernel", "nbclient")
_ASSERTS: dict[str, str] = tomllib.loads(Path(__file__).with_name("asserts.toml").read_text(encoding="utf-8"))
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
NBCLIENT = "import nbclient, nbformat, sys; nbclient.execute(nbformat.read(sys.argv[1], 4), timeout=None)"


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
        self._run(course, "nbgrader", "export")
        with (course / "grades.csv").open() as sheet:
            _require_passes("nbgrader", [float(row["score"]) for row in csv.DictReader(sheet)], course)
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
        tests = json.loads((folder / "results.json").read_text())["tests"]
        _require_passes("Otter", [sum(test.get("score", 0) for test in tests)], folder)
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
        cells.append(_marked(cell, solution=True) if cell["cell_type"] == "code" else cell)
        if task := tested.get(cell["id"]):
            test = cell | {"id": f"test-{task}", "source": _ASSERTS[task]}
            cells.append(_marked(test, grade=True, locked=True, points=1))
    return json.dumps(notebook | {"cells": cells})


def _marked(cell: dict[str, Any], **marks: object) -> dict[str, Any]:
    plain = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    return cell | {"metadata": {"nbgrader": {"grade_id": cell["id"], **plain, **marks}}}


def _require_passes(tool: str, scores: list[float], folder: Path) -> None:
    """A notebook that broke early would make its tool look fast. A poor seed may cost one test."""
    if not scores or min(scores) < len(_ASSERTS) - 1:
        raise RuntimeError(f"{tool} passed {scores} of {len(_ASSERTS)} tests. Look in {folder}.")
