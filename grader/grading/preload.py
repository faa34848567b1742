"""Starts on the slow imports early, and once for all the processes that need them."""

import contextlib
import importlib
import sys
from collections.abc import Sequence

from grader.errors import UserError
from grader.execution.sandbox.launcher import Launcher
from grader.grading import machine

# By name, as importing them here would take seconds.
KERNEL, REPLAY_WORKER = "grader.execution.recorder.main", "grader.execution.replay.worker_main"
# For kernels whose models are recorded. Every other notebook gets only what the lab's code imports.
FOR_MODELS = ("grader.execution.recorder.models", REPLAY_WORKER, "seaborn")
# To recognise rows and judge models.
_FOR_RUBRICS = ("pandas", "scipy.spatial", "sklearn.metrics")
# These start no thread when they are imported, which would keep a kernel from being confined.
_SAFE_TO_FORK = ("matplotlib", "numpy", "pandas", "scipy", "seaborn", "sklearn")


def modules(has_rubric: bool, imports: Sequence[str]) -> tuple[str, ...]:
    """What kernels are forked with."""
    return (
        FOR_MODELS if has_rubric else tuple(name for name in imports if name.split(".")[0] in _SAFE_TO_FORK)
    )


def launcher(fork: bool = sys.platform == "linux", names: Sequence[str] = FOR_MODELS) -> Launcher:
    return Launcher([KERNEL, *names], machine.cache_folder() / "fonts", fork)


def libraries(names: Sequence[str] = FOR_MODELS) -> None:
    """For a process that is about to start workers. The fork server does its own imports meanwhile."""
    # Whoever needs the cache reports its fault. It is made here so that it is private from the start.
    with contextlib.suppress(UserError):
        machine.cache()
        launcher(names=names).preload()
    own_libraries(names)


def own_libraries(names: Sequence[str]) -> None:
    # A library of the wrong version is named when a notebook needs it.
    with contextlib.suppress(ImportError):
        for module in ("grader.execution.runner", *(_FOR_RUBRICS if names == FOR_MODELS else ())):
            importlib.import_module(module)
