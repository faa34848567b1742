"""An instructor's folder, used through the real commands and pages. Only running notebooks is made up."""

import contextlib
import csv
import io
import json
from concurrent.futures import Future
from pathlib import Path

import pytest
import report_samples as samples
import tiny_lab
from marking_samples import Marker
from msgspec.structs import replace

from grader.cli import main
from grader.grading import machine, whole_class
from grader.grading.jobs import JobResult, SolutionJob, SolutionRun, StudentJob
from grader.labs.solution import Solution
from grader.records.codec import dumps, loads
from grader.records.notebook import Notebook
from grader.records.reference import Reference
from grader.store import files
from grader.store.folder import Cells, Store

DAMAGED = b"{"


def work(points=3, answer="They overfit.", cell=1):
    """A notebook that earns these points of 3 for one task and 2 for the other. Its answer is worth 4."""
    return json.dumps({"cells": [], "points": points, "answer": answer, "cell": cell}).encode()


class Grading:
    """Stands in for the pool and the cache. A notebook says what it earns."""

    size = 1

    def __init__(self, lab_summary):
        self.solution = SolutionRun(Reference(), lab_summary)

    def get(self, _):
        return files.pack(self.solution)

    def submit(self, packed):
        job, future = loads(packed, SolutionJob | StudentJob), Future()
        about = {
            "student": job.student,
            "sender": job.sender,
            "inputs": job.inputs,
            "lab": "tiny",
            "max_points": 9,
        }
        reply = JobResult(result=samples.ungraded(**about))
        if job.uploads[0].content.startswith(b'{"cells"'):
            said = json.loads(job.uploads[0].content)
            depth = samples.check(id="depth", points=said["points"], message=f"Cell {said['cell']} grows it.")
            tree = replace(samples.task(depth), id="tree")
            line = replace(samples.task(samples.check(points=2, max_points=2)), id="line")
            questions = (samples.question(id="why", answer=said["answer"]),)
            result = samples.result(tree, line, questions=questions, **about)
            reply = JobResult(result=result, cells=files.pack(Cells(Notebook(()), ())))
        future.set_result(dumps(reply))
        return future

    def close(self):
        pass


class Term:
    store = Store(Path("graded"))

    def run(self, *arguments, status=0):
        """Returns what was said."""
        said = io.StringIO()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            assert main(list(map(str, arguments))) == status, said.getvalue()
        return said.getvalue()

    def grade(self, path, *options, status=0):
        return self.run(path, "--lab", "lab", "--data", "data", "--no-sandbox", *options, status=status)

    def mail(self, name, content, *options):
        Path("mail").mkdir(exist_ok=True)
        (file := Path("mail", f"{name}.ipynb")).write_bytes(content)
        return self.grade(file, *options)

    def export(self, site, *options, status=0):
        system = type(site).__name__.lower()
        said = self.run("export", system, site.sheet(), "--to", "upload", *options, status=status)
        if status == 0:
            site.take()
        return said

    @property
    def marker(self):
        return Marker(self.store)

    def answer(self, student):
        marker = self.marker
        return marker.open(f"/questions/why/{marker.session.alias(student)}")

    def mark_all(self, points):
        for answer in self.marker.session.answers("why"):
            self.answer(answer.key.student).send("points", points=str(points))

    def rows(self):
        return {
            row["student"]: row
            for row in csv.DictReader(self.store.sheet.read_text("utf-8-sig").splitlines())
        }

    def points(self):
        return {
            student: float(row["points"]) if row["points"] else None for student, row in self.rows().items()
        }

    def files(self):
        return {file: file.read_bytes() for file in self.store.folder.rglob("[!.]*") if file.is_file()}


@contextlib.contextmanager
def term_in(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("COLUMNS", "200")
        tiny_lab.write_data(Path("data"))
        grading = Grading(Solution.of(tiny_lab.write(Path("lab"))).lab_summary())
        patch.setattr(whole_class, "Pool", lambda *_: grading)
        patch.setattr(machine, "cache", lambda: grading)
        patch.setattr(machine, "trim_cache", lambda: None)
        yield Term()
