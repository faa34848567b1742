"""Runs notebooks through the real engine, on a small made-up data set."""

import atexit
import functools
import io
import re
import tempfile
import textwrap
from pathlib import Path

import numpy as np

from grader.execution import kernel
from grader.execution.recognition.rows import RowIndex
from grader.execution.replay import worker_process
from grader.execution.replay.cache import Cache
from grader.execution.replay.replayer import Replayer
from grader.execution.replay.verifier import Verifier
from grader.execution.runner import execute
from grader.execution.sandbox.launcher import Launcher
from grader.execution.sandbox.policy import Policy
from grader.records.codec import digest
from grader.records.dataset import Dataset
from grader.records.limits import Limits
from grader.records.notebook import Cell, Notebook
from grader.records.requests import Requests

CONFINED = Policy()
LOAD = """
import numpy as np, matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neural_network import MLPClassifier
with np.load("data/glyphs.npz") as stored:
    X, y = stored["X"] / 255, stored["y"]
X_train, y_train, X_test, y_test = X[:90], y[:90], X[90:], y[90:]
def mlp(**settings):
    return MLPClassifier(**{"hidden_layer_sizes": (4,), "max_iter": 5, "random_state": 1} | settings)
"""


def _glyphs():
    """150 noisy 8 by 8 pictures of three classes."""
    rng = np.random.default_rng(0)
    labels = np.arange(150) % 3
    inked = rng.random((150, 64)) < rng.uniform(0.2, 0.7, (3, 64))[labels]
    return Dataset((inked * rng.integers(1, 256, (150, 64))).astype(np.uint8), labels, (8, 8))


GLYPHS = _glyphs()


@functools.cache
def _folder():
    folder = tempfile.TemporaryDirectory(prefix="engine-")
    atexit.register(folder.cleanup)
    return Path(folder.name)


@functools.cache
def launcher():
    """One for the whole test run, as starting it takes seconds."""
    started = Launcher([kernel.MODULE, worker_process.MODULE], _folder() / "fonts")
    atexit.register(started.close)
    return started


def replayer(cache=None, policy=CONFINED, cores=1, **limits):
    return Replayer(Cache(cache or _folder() / "cache"), launcher(), policy, Limits(**limits), cores)


def notebook_of(*sources):
    return Notebook(tuple(Cell(i, "code", textwrap.dedent(each)) for i, each in enumerate(sources, 1)))


def percent_notebook(text):
    """A notebook from a script whose cells begin with `# %%`."""
    parts = re.findall(r"^# %%([^\n]*)\n(.*?)(?=^# %%|\Z)", text, re.M | re.S)
    cells = [
        ("markdown", re.sub(r"(?m)^# ?", "", body)) if "[markdown]" in head else ("code", body)
        for head, body in parts
    ]
    return Notebook(tuple(Cell(i, kind, body.strip()) for i, (kind, body) in enumerate(cells, 1)))


def trace_of(notebook, dataset, data_files, seed=None, policy=CONFINED, requests=None, **options):
    served = replayer(policy=policy, **options)
    verifier = Verifier(served, RowIndex(dataset), digest(dataset.features, dataset.labels))
    try:
        config = kernel.KernelConfig(
            launcher(), policy, served.limits, verifier, seed, data_files, requests or Requests()
        )
        verifier.trace.cells = execute(notebook, config)
    finally:
        served.close()
    return verifier.trace


def run(*sources, **options):
    """The trace of these cells, with GLYPHS as the data. Options are `seed`, `policy`, `cache` and limits."""
    stored = io.BytesIO()
    np.savez(stored, X=GLYPHS.features, y=GLYPHS.labels)
    return trace_of(notebook_of(*sources), GLYPHS, {"data/glyphs.npz": stored.getvalue()}, **options)


def printed(cell, kind="stdout"):
    return "".join(each.text for each in cell.outputs if each.kind == kind)


def incidents(trace):
    return {cell.number: cell.incident.kind for cell in trace.cells if cell.incident}
