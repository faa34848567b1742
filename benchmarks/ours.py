"""Runs `grade` as a user would, on classes that are kept in the work folder."""

import os
import shutil
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from msgspec.structs import replace

from benchmarks.stopwatch import Timing, timed
from grader import bundled
from grader.labs.lab import Lab
from grader.labs.solution import Solution
from grader.report.publish import ReportWriter
from grader.store.folder import Store

GRADE = Path(sys.executable).with_name("grade")
_WITH_TEMPLATES = (
    "import pathlib, sys; from grader import bundled; bundled.TEMPLATES = pathlib.Path(sys.argv.pop(1)); "
    "from grader.cli import main; sys.exit(main())"
)


@dataclass(frozen=True)
class Course:
    """A folder of submissions with its results."""

    folder: Path
    lab: Lab
    data: Path
    cache: Path
    seed: int | None = None

    @property
    def store(self) -> Store:
        return Store(self.folder / "out")

    def notebook(self, student: str) -> Path:
        return self.folder / "class" / student / "lab.ipynb"

    def hand_in(self, students: Mapping[str, Solution]) -> None:
        for name, work in students.items():
            self.notebook(name).parent.mkdir(parents=True, exist_ok=True)
            self.notebook(name).write_bytes(work.submitted({}).ipynb())

    def grade(self, templates: Path | None = None) -> Timing:
        program = [sys.executable, "-c", _WITH_TEMPLATES, templates] if templates else [GRADE]
        options = ["--lab", self.lab.root, "--data", self.data, "--out", self.store.folder]
        if self.seed is not None:
            options += ["--seed", self.seed]
        timing = timed([*program, "class", *options], self.folder, {"GRADER_CACHE_DIR": str(self.cache)})
        if failed := [result.student for result in self.store.results() if result.status == "grader_error"]:
            raise RuntimeError(f"The grader failed on {failed[0]}. Look in {self.store.folder}.")
        return timing

    def marks(self) -> str:
        results = list(self.store.results())
        full = sum(result.points == sum(task.max_points for task in result.tasks) for result in results)
        return f"{full} of {len(results)} earn every point"

    def stored_bytes(self) -> list[int]:
        folders = [self.store.report(student).parent for student in self.store.students()]
        return [sum(file.stat().st_size for file in folder.iterdir()) for folder in folders]

    def multiplied(self, folder: Path, count: int) -> Course:
        """A graded class of copies of these students. Its reports are stubs that count as up to date."""
        shutil.rmtree(folder, ignore_errors=True)
        large = Course(folder, self.lab, self.data, self.cache, self.seed)
        results = list(self.store.results())
        shutil.copytree(self.store.folder, large.store.folder, ignore=shutil.ignore_patterns("students"))
        writer = ReportWriter(large.store)
        with (
            mock.patch("os.fsync"),
            mock.patch("grader.report.student_page.student_page", return_value=""),
            mock.patch.object(Store, "cells"),
        ):
            for number in range(count):
                result, name = results[number % len(results)], f"copy{number:04}"
                for place, copy in [(self.notebook, large.notebook), (self.store.trace, large.store.trace)]:
                    shutil.copytree(place(result.student).parent, copy(name).parent, copy_function=os.link)
                result = replace(result, student=name)
                large.store.save(result)
                writer.report(result)
        return large


def edit_rubric(lab: Lab) -> None:
    file = lab.private / "rubric.py"
    text = file.read_text(encoding="utf-8")
    file.write_text(text.replace('.check("', f'.check("({time.time_ns()}) ', 1), encoding="utf-8")


def edited_templates(folder: Path) -> Path:
    shutil.copytree(bundled.TEMPLATES, folder, dirs_exist_ok=True)
    with (folder / "student.css").open("a") as style:
        style.write(f"/* {time.time_ns()} */\n")
    return folder
