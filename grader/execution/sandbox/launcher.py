"""Starts kernels and workers, each with a scratch folder and a private connection."""

import contextlib
import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import msgspec
import psutil

from grader.errors import MachineFault
from grader.execution.sandbox.forkserver import SpawnRequest, run_child
from grader.execution.sandbox.policy import Policy

_SETTINGS = {
    **dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
    ),
    # XLA, which JAX computes with, would take every core, and its sums would depend on how many there are.
    "NPROC": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    # Otherwise LightGBM has joblib count the physical cores, which fails here and prints a traceback.
    "LOKY_MAX_CPU_COUNT": "1",
    "JAX_PLATFORMS": "cpu",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PIP_NO_INDEX": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    # Minibatch training frees and allocates the same arrays at every step; keep them in the heap.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
}
# All that children learn of the instructor's environment: how to find and tune the numerical libraries.
INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "NPY_DISABLE_CPU_FEATURES")
# A dying process closes its connection a moment before it is seen to be dead. This allows for a busy machine.
_DYING_POLLS, _POLL_SECONDS = 200, 0.01


@dataclass
class Child:
    process: psutil.Process
    connection: Any
    _end: Callable[[], int | None] | None

    def alive(self) -> bool:
        try:
            return self._end is not None and self.process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def is_suspended(self) -> bool:
        try:
            return self.process.status() == psutil.STATUS_STOPPED
        except psutil.Error:
            return False

    def exit_code(self) -> int | None:
        """Of a child that seems to have died without `end`. None if it is still running."""
        for _ in range(_DYING_POLLS):
            if not self.alive():
                end, self._end = self._end, None
                return end() if end else None
            time.sleep(_POLL_SECONDS)
        return None

    def end(self) -> None:
        """Kills it and everything that it started."""
        end, self._end = self._end, None
        if end:
            end()


class Launcher:
    """Forks children from the fork server on Linux, and starts them afresh elsewhere."""

    def __init__(self, modules: list[str], font_cache: Path, fork: bool = sys.platform == "linux") -> None:
        self._modules = modules
        self._environment = _SETTINGS | {"MPLCONFIGDIR": str(font_cache)}
        self._fork = fork
        self._lock = threading.Lock()
        self._forkserver: subprocess.Popen[bytes] | None = None

    def scratch(self) -> "tempfile.TemporaryDirectory[str]":
        self.warm()
        parent = self._folder if self._fork else _short_temp()
        return tempfile.TemporaryDirectory(prefix="", dir=parent, ignore_cleanup_errors=True)

    def warm(self) -> None:
        """Starts the fork server if it is not running, without waiting for it."""
        with self._lock:
            if not self._fork or (self._forkserver and self._forkserver.poll() is None):
                return
            self._folder = tempfile.mkdtemp(prefix="grader-", dir=_short_temp())
            self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
            path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
            command = ["-P", "-m", "grader.execution.sandbox.forkserver", str(theirs.fileno()), self._folder]
            with theirs:
                self._forkserver = subprocess.Popen(
                    [sys.executable, *command, *self._modules],
                    env=self._environment | inherited | {"PATH": path},
                    cwd=self._folder,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )

    def start(self, module: str, argument: bytes, scratch: str, policy: Policy | None) -> Child:
        child = (self._forked if self._fork else self._spawn)(SpawnRequest(module, scratch, policy))
        # A child that failed to start is noticed by whoever waits for its first message.
        with contextlib.suppress(ConnectionError):
            child.connection.send_bytes(argument)
        return child

    def close(self) -> None:
        if self._forkserver:
            self._control.close()
            self._forkserver.wait()
            self._forkserver = None

    def _ask(self, request: bytes, descriptors: list[int]) -> int:
        with self._lock, contextlib.suppress(ConnectionError):
            socket.send_fds(self._control, [request], descriptors)
            if reply := self._control.recv(32):
                return int(reply)
        raise MachineFault("The process that starts kernels has stopped.")

    def _forked(self, spawn: SpawnRequest) -> Child:
        ours, theirs = socket.socketpair()
        with theirs:
            pid = self._ask(msgspec.msgpack.encode(spawn), [theirs.fileno()])
        return Child(psutil.Process(pid), Connection(ours.detach()), lambda: self._ask(b"%d" % pid, []))

    def _spawn(self, spawn: SpawnRequest) -> Child:
        os.environ.update(self._environment)
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        started = context.Process(target=run_child, args=(spawn, theirs))
        started.start()
        theirs.close()
        process = psutil.Process(started.pid)

        def end() -> int | None:
            with contextlib.suppress(psutil.Error):
                for descendant in process.children(recursive=True):
                    descendant.kill()
            started.kill()
            started.join()
            return started.exitcode

        return Child(process, ours, end)


def _short_temp() -> str:
    """A socket's path has about a hundred characters to fit in."""
    usual = tempfile.gettempdir()
    return usual if len(usual) < 50 or sys.platform == "win32" else "/tmp"
