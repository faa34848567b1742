"""A lab of a few tasks on the wine data, and the means to grade notebooks of it in this process."""

import functools
import tempfile
from pathlib import Path

import engine
from msgspec.structs import replace
from sklearn.datasets import load_wine

from grader.execution.replay.recompute import Recomputer
from grader.intake.outline import sentences
from grader.records.dataset import Dataset
from grader.records.lab_summary import LabSummary, TaskSummary
from grader.records.notebook import Cell, Notebook, Output
from grader.rubric import judging, loading
from grader.rubric.attempt import Attempt

SETUP = """\
import numpy as np, pandas as pd, matplotlib.pyplot as plt
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier as KNN
plt.rcParams["figure.dpi"] = 10
X, y = load_wine(return_X_y=True)
Xa, Xb, ya, yb = train_test_split(X, y, test_size=0.4, random_state=3)
plt.hist(y); plt.show()"""
SOLUTION = {
    "near": "one = KNN(1).fit(Xa, ya)\nprint('Test error:', 1 - one.score(Xb, yb))",
    "far": "many = KNN(40).fit(Xa, ya)\nprint('Test error:', 1 - many.score(Xb, yb))",
    "again": "print('Training accuracy:', many.score(Xa, ya))",
    "sweep": "ks = [3, 9, 60]\nplt.plot(ks, [KNN(k).fit(Xa, ya).score(Xb, yb) for k in ks])"
    "; plt.ylabel('accuracy')",
    "draw": "plt.plot(X[0]); plt.show()",
}
RUBRIC = """
from sklearn.model_selection import train_test_split
from grader.rubric import Right, Task, expect

near, far, again, sweep, draw = map(Task, ["near", "far", "again", "sweep", "draw"])

def setup(work, model):
    parts = train_test_split(range(178), test_size=0.4, random_state=3)
    yield from expect.trains_on(work, model, *map(work.rows, parts))
    yield from expect.given_settings(work, model)

@near.subject("No model is trained.")
def one(work): return work.models()
@near.check("Trains", points=1)
def near_setup(work, one): return setup(work, one)
@near.check("Prints", points=1)
def near_error(work, one): return expect.prints_error(work, one, "test")
@far.subject("No model is trained.")
def many(work): return work.models()
@far.check("Trains", points=1)
def far_setup(work, many): return setup(work, many)
@far.check("Prints", points=1)
def far_error(work, many): return expect.prints_error(work, many, "test")
@again.subject("No model is scored.")
def scored(work): return [result.model for result in work.results()]
@again.check("Prints", points=1)
def accuracy(work, scored): return expect.prints_score(work, scored, "training")
@sweep.subject("No models are compared.")
def models(work): return work.sweeps("n_neighbors")
@sweep.check("Plots", points=1)
def curve(work, models): return expect.plots_accuracies(work, models, "test")
@draw.subject("No figure is drawn.")
def figure(work): return work.plots
@draw.check("Draws", points=1)
def drawn(figure): return Right("It does.", cell=figure.at.cell)
"""
STUB = "# TODO: your code here"
WINE = Dataset(*load_wine(return_X_y=True))


class SmallLab:
    def __init__(self, solution=SOLUTION, rubric=RUBRIC, setup=SETUP, dataset=WINE, files=None):
        self.solution, self.setup, self.dataset, self.files = solution, setup, dataset, files or {}
        self.source = rubric
        tasks = tuple(TaskSummary(id=name, label=name, title="", points=4) for name in solution)
        self.summary = LabSummary(name="small", title="Small", tasks=tasks, questions=())

    @functools.cached_property
    def rubric(self):
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "rubric.py")).write_text(self.source, "utf-8")
            return loading.load([file], list(self.solution))

    @functools.cached_property
    def reference(self):
        return self._using({}, False, lambda attempt: judging.learn(self.rubric, self.summary, attempt))

    def grade(self, saved=False, **code):
        """The solution, with this code in place of a task's or the setup's. A list gives several cells.

        If `saved`, every cell looks as if it ran cleanly. A cell that begins with "raw:" is not a code cell.
        """
        reference = self.reference
        return self._using(
            code, saved, lambda attempt: judging.judge(self.rubric, self.summary, attempt, reference)
        )

    def outcomes(self, saved=False, **code):
        """For each task that is short of its points, whether that is final, and what its checks say."""
        found = {}
        for task in self.grade(saved, **code).tasks:
            if short := [check for check in task.checks if check.status != "passed"]:
                kind = "held" if all(check.hold for check in short) else "lost"
                found[task.id] = kind, " ".join(check.message for check in short).strip()
        return found

    def _using(self, code, saved, use):
        cells, sections = [], {}
        for task, sources in ({"setup": self.setup} | self.solution | code).items():
            for source in [sources] if isinstance(sources, str) else sources:
                number, kind = len(cells) + 1, "markdown" if source.startswith("raw:") else "code"
                outputs = (Output("stdout", ""),) if saved else ()
                cells.append(
                    Cell(number, kind, source.removeprefix("raw:"), outputs, count=number if saved else None)
                )
                sections |= {} if task == "setup" else {number: task}
        notebook = Notebook(tuple(cells))
        trace = replace(
            engine.recorded_trace(notebook, self.dataset, self.files, requests=self.rubric.requests),
            replays={},
        )
        given = sentences.hashes(Notebook((Cell(1, "code", self.setup),)))
        replayer = engine.replayer()
        try:
            recomputer = Recomputer(replayer, self.dataset, trace)
            return use(Attempt(trace, notebook, sections, self.dataset, recomputer, given))
        finally:
            replayer.close()
