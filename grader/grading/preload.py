"""Starts on the slow imports early, and once for all the processes that need them."""

import contextlib
import importlib
import sys

from grader.errors import UserError
from grader.execution.sandbox.launcher import Launcher
from grader.grading import machine

# By name, as importing them here would take seconds.
KERNEL, REPLAY_WORKER = "grader.execution.recorder.main", "grader.execution.replay.worker_main"
# To run a notebook, recognise its rows and judge it.
_FOR_GRADING = ("grader.execution.runner", "pandas", "scipy.spatial", "sklearn.metrics")


def launcher(fork: bool = sys.platform == "linux") -> Launcher:
    return Launcher([KERNEL, REPLAY_WORKER], machine.cache_folder() / "fonts", fork)


def libraries() -> None:
    """For a process that is about to start workers. The fork server does its own imports meanwhile."""
    # Whoever needs the cache reports its fault. It is made here so that it is private from the start.
    with contextlib.suppress(UserError):
        machine.cache()
        launcher().preload()
    own_libraries()


def own_libraries() -> None:
    # A library of the wrong version is named when a notebook needs it.
    with contextlib.suppress(ImportError):
        for module in _FOR_GRADING:
            importlib.import_module(module)
