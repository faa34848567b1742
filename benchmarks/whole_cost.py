"""The time and memory of commands, with every process that they start."""

import contextlib
import os
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.stopwatch import timed
from grader.execution.sandbox.libc import call


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    # Of all the processes together.
    peak_bytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.processor_seconds:.1f} s, {self.peak_bytes / 1e6:,.0f} MB"


def cost(commands: list[list[object]], at_once: int, folder: Path, environment: dict[str, str]) -> Cost:
    # PR_SET_CHILD_SUBREAPER: a process that outlives its parent is still counted.
    call("prctl", 36, 1, 0, 0, 0)
    used, began, peak = _processor_seconds(), time.perf_counter(), 0
    with ThreadPoolExecutor(at_once) as pool:
        runs = [pool.submit(timed, command, folder, environment) for command in commands]
        while not all(run.done() for run in runs):
            peak = max(peak, sum(map(_memory, psutil.Process().children(recursive=True))))
            time.sleep(0.1)
        for run in runs:
            run.result()
    return Cost(time.perf_counter() - began, _processor_seconds() - used, peak)


def _processor_seconds() -> float:
    """Of all the processes that were started from here, once they have ended."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _memory(process: psutil.Process) -> int:
    """Its proportional set size, so that shared pages count once; failing that, its resident size."""
    with contextlib.suppress(psutil.NoSuchProcess):
        try:
            return int(process.memory_full_info().pss)
        except psutil.AccessDenied:
            return int(process.memory_info().rss)
    return 0
