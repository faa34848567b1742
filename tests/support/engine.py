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
from grader.execution.replay.cache import Cache
from grader.execution.replay.replayer import Replayer
from grader.execution.replay.verifier import Verifier
from grader.execution.runner import execute
from grader.execution.sandbox.launcher import Launcher
from grader.execution.sandbox.policy import Policy
from grader.grading import preload
from grader.records.cell_tests import Plan
from grader.records.codec import digest
from grader.records.dataset import Dataset
from grader.records.limits import Limits
from grader.records.notebook import Cell, Notebook
from grader.records.requests import Requests
from grader.records.trace import Trace
from grader.store.files import pack, unpack

CONFINED = Policy()
# Set by conftest.py. A script that imports this module gets a cache of its own.
shared_cache = None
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
    started = Launcher([preload.KERNEL, *preload.FOR_MODELS], _folder() / "fonts")
    atexit.register(started.close)
    return started


def _cache(folder=None):
    return Cache(folder or shared_cache or _folder() / "cache")


def replayer(cache=None, policy=CONFINED, cores=1, libraries=(), **limits):
    return Replayer(_cache(cache), launcher(), policy, Limits(**limits), cores, libraries)


def notebook_of(*sources):
    return Notebook(tuple(Cell(i, "code", textwrap.dedent(text)) for i, text in enumerate(sources, 1)))


def percent_notebook(text):
    """A notebook from a script whose cells begin with `# %%`."""
    parts = re.findall(r"^# %%([^\n]*)\n(.*?)(?=^# %%|\Z)", text, re.M | re.S)
    cells = [
        ("markdown", re.sub(r"(?m)^# ?", "", body)) if "[markdown]" in head else ("code", body)
        for head, body in parts
    ]
    return Notebook(tuple(Cell(i, kind, body.strip()) for i, (kind, body) in enumerate(cells, 1)))


def trace_of(notebook, dataset, data_files, seed=None, policy=CONFINED, requests=None, **options):
    requests = requests or Requests()
    served = replayer(policy=policy, libraries=requests.libraries, **options)
    verifier = Verifier(served, RowIndex(dataset), digest(dataset.features, dataset.labels))
    try:
        config = kernel.KernelConfig(launcher(), policy, served.limits, verifier, seed, data_files, requests)
        verifier.trace.cells = execute(Plan(notebook), config)[0]
    finally:
        served.close()
    return verifier.trace


def recorded_trace(notebook, dataset, data_files, **options):
    """Like `trace_of`, but a notebook runs once in a test run. It is for tests that only judge a trace.

    Each caller gets its own copy, as judging adds to it.
    """
    code = [(cell.number, cell.source) for cell in notebook.cells if cell.kind == "code"]
    data = [dataset.features, dataset.labels, dataset.image_shape, dataset.hidden, data_files]
    cache, key = _cache(), digest("trace", code, data, options)
    with cache.lock(key):
        packed = cache.get(key)
        if packed is None:
            packed = pack(trace_of(notebook, dataset, data_files, **options))
            cache.put(key, packed)
    trace = unpack(packed, Trace)
    ran = {cell.number: cell for cell in trace.cells if cell.kind == "code"}
    trace.cells = tuple(ran.get(cell.number, cell) for cell in notebook.cells)
    return trace


@functools.cache
def _glyph_files():
    stored = io.BytesIO()
    np.savez(stored, X=GLYPHS.features, y=GLYPHS.labels)
    return {"data/glyphs.npz": stored.getvalue()}


def run_saved(*cells, **options):
    """Like `run`, for cells with what was saved in them."""
    return trace_of(Notebook(cells), GLYPHS, dict(_glyph_files()), **options)


def run(*sources, **options):
    """The trace of these cells, with GLYPHS as the data. Options are `seed`, `policy`, `cache` and limits."""
    return trace_of(notebook_of(*sources), GLYPHS, dict(_glyph_files()), **options)


def recorded(*sources, **options):
    """Like `run`, through `recorded_trace`."""
    return recorded_trace(notebook_of(*sources), GLYPHS, dict(_glyph_files()), **options)


def printed(cell, kind="stdout"):
    return "".join(output.text for output in cell.outputs if output.kind == kind)


def incidents(trace):
    return {cell.number: cell.incident.kind for cell in trace.cells if cell.incident}
