"""Starts kernels and workers, each with a scratch folder and a private connection."""

import contextlib
import multiprocessing
import os
import select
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
from grader.execution.sandbox import forkserver
from grader.execution.sandbox.forkserver import ServerRequest, SpawnRequest, run_child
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

type Address = tuple[socket.socket | None, dict[str, str]]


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


class ForkServer:
    """The one that this process, its forks and those that `join` it share. It ends when they all have."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._control: socket.socket | None = None
        self._environment: dict[str, str] = {}

    def address(self) -> Address:
        """For the arguments of a process that `multiprocessing` starts."""
        return self._control, self._environment

    def join(self, address: Address) -> None:
        self._control, self._environment = address

    def send(self, request: ServerRequest, descriptors: list[int], settings: dict[str, str]) -> None:
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        environment = settings | inherited | {"PATH": path}
        with self._lock:
            if self._control is None or _has_ended(self._control) or environment != self._environment:
                self._control, self._environment = self._start(environment), environment
            socket.send_fds(self._control, [msgspec.msgpack.encode(request)], descriptors)

    def _start(self, environment: dict[str, str]) -> socket.socket:
        if self._control:
            self._control.close()
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", forkserver.__name__, str(theirs.fileno())],
                env=environment,
                # Matplotlib would read settings from the instructor's folder.
                cwd=Path(forkserver.__file__).parent,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        return ours


FORK_SERVER = ForkServer()


class Launcher:
    """Forks children from the fork server on Linux, and starts them afresh elsewhere."""

    def __init__(self, modules: list[str], font_cache: Path, fork: bool = sys.platform == "linux") -> None:
        self._modules = modules
        self._environment = _SETTINGS | {"MPLCONFIGDIR": str(font_cache)}
        self._fork = fork
        self._lock = threading.Lock()
        self._control: socket.socket | None = None

    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        self.warm()
        parent = self._folder if self._fork else _short_temp()
        return tempfile.TemporaryDirectory(prefix="", dir=parent, ignore_cleanup_errors=True)

    def preload(self) -> None:
        """Has the fork server start on its imports, for the launchers of this process and of its forks."""
        if self._fork:
            FORK_SERVER.send(ServerRequest(self._modules), [], self._environment)

    def warm(self) -> None:
        """Asks for a server of its own if none is running, without waiting for it."""
        with self._lock:
            if not self._fork or (self._control and not _has_ended(self._control)):
                return
            self._folder = tempfile.mkdtemp(prefix="grader-", dir=_short_temp())
            self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                request = ServerRequest(self._modules, self._folder)
                FORK_SERVER.send(request, [theirs.fileno()], self._environment)

    def start(self, module: str, argument: bytes, scratch: str, policy: Policy | None) -> Child:
        child = (self._forked if self._fork else self._spawn)(SpawnRequest(module, scratch, policy))
        # A child that failed to start is noticed by whoever waits for its first message.
        with contextlib.suppress(ConnectionError):
            child.connection.send_bytes(argument)
        return child

    def close(self) -> None:
        control, self._control = self._control, None
        if control:
            with control, contextlib.suppress(ConnectionError):
                control.shutdown(socket.SHUT_WR)
                while control.recv(32):
                    pass

    def _ask(self, request: bytes, descriptors: list[int]) -> int:
        with self._lock, contextlib.suppress(ConnectionError):
            assert self._control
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


def _has_ended(control: socket.socket) -> bool:
    """Whether the process at its other end has."""
    poll = select.poll()
    poll.register(control, select.POLLHUP)
    return bool(poll.poll(0))


def _short_temp() -> str:
    """A socket's path has about a hundred characters to fit in."""
    usual = tempfile.gettempdir()
    return usual if len(usual) < 50 or sys.platform == "win32" else "/tmp"
