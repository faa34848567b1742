"""Starts on the slow imports early, and once for all the processes that need them."""

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Sequence

from grader.errors import UserError
from grader.execution.sandbox.launcher import FORK_SERVER, Address, Launcher
from grader.grading import machine

# By name, as importing them here would take seconds.
KERNEL, REPLAY_WORKER = "grader.execution.recorder.main", "grader.execution.replay.worker_main"
_FIRST_FIT = "grader.execution.recorder.sklearn_first_use"
# For kernels whose models are recorded. Every other notebook gets only what the lab's code imports.
FOR_MODELS = ("grader.execution.recorder.models", REPLAY_WORKER, "seaborn", _FIRST_FIT)
# To recognise rows and judge models.
_FOR_RUBRICS = ("pandas", "scipy.spatial", "sklearn.metrics")
# These start no thread when they are imported, which would keep a kernel from being confined.
_SAFE_TO_FORK = ("matplotlib", "numpy", "pandas", "scipy", "seaborn", "sklearn")


def modules(has_rubric: bool, imports: Sequence[str]) -> tuple[str, ...]:
    """What kernels are forked with."""
    if has_rubric:
        return FOR_MODELS
    names = tuple(name for name in imports if name.split(".")[0] in _SAFE_TO_FORK)
    return (*names, _FIRST_FIT) if any(name.startswith("sklearn") for name in names) else names


def launcher(fork: bool = sys.platform == "linux", names: Sequence[str] = FOR_MODELS) -> Launcher:
    return Launcher([KERNEL, *names], machine.cache_folder() / "fonts", fork)


def start_fork_server(names: Sequence[str] = ()) -> None:
    """Does not wait for its imports. They are the longest step of a short run, so they begin first."""
    # Whoever needs the cache reports its fault. It is made here so that it is private from the start.
    with contextlib.suppress(UserError):
        machine.cache()
        launcher(names=names).preload()


def for_workers(names: Sequence[str] = FOR_MODELS) -> Callable[[], None]:
    """What a process calls before it forks workers. They share this one's fork server, if it has one."""
    return functools.partial(_before_forking, FORK_SERVER.address(), names)


def _before_forking(address: Address, names: Sequence[str]) -> None:
    FORK_SERVER.join(address)
    start_fork_server(names)
    own_libraries(names)


def own_libraries(names: Sequence[str]) -> None:
    # A library of the wrong version is named when a notebook needs it.
    with contextlib.suppress(ImportError):
        for module in ("grader.execution.runner", *(_FOR_RUBRICS if names == FOR_MODELS else ())):
            importlib.import_module(module)
