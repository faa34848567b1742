"""Starts on the slow imports early, and once for all the processes that need them."""

import contextlib
import importlib
import sys

from grader.errors import UserError
from grader.execution.sandbox.launcher import Launcher
from grader.grading import machine

# By name, as importing them here would take seconds.
KERNEL, REPLAY_WORKER = "grader.execution.recorder.main", "grader.execution.replay.worker_main"
# Each worker would import these for its first notebook.
_FOR_WORKERS = ("grader.execution.runner", "pandas", "scipy.spatial", "sklearn.metrics")


def launcher(fork: bool = sys.platform == "linux") -> Launcher:
    return Launcher([KERNEL, REPLAY_WORKER], machine.cache_folder() / "fonts", fork)


def for_kernels() -> None:
    """Returns at once. The fork server imports on another core."""
    # Whoever needs the cache reports its fault. It is made here so that it is private from the start.
    with contextlib.suppress(UserError):
        machine.cache()
        launcher().preload()


def for_workers() -> None:
    for_kernels()
    # A library of the wrong version is named when a notebook needs it.
    with contextlib.suppress(ImportError):
        for module in _FOR_WORKERS:
            importlib.import_module(module)
