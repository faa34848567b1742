"""Worker processes that each call one function on bytes. One that dies is replaced, and harms no other."""

import contextlib
import gc
import multiprocessing
import os
import pkgutil
import queue
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

_CONTEXT = multiprocessing.get_context("spawn")
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class WorkerDied(Exception):
    pass


class Workers(Protocol):
    """Runs jobs and returns their results: a `Pool`, or a Dask cluster."""

    @property
    def size(self) -> int: ...

    def submit(self, job: bytes) -> Future[bytes]: ...

    def close(self) -> None: ...


class Pool:
    """Calls `function(shared, job)`, named as "module:name". Workers start when one is first needed.

    On Linux they are forked from one process, and share whatever `preload()` has imported there.
    """

    def __init__(
        self, function: str, shared: bytes, size: int, preload: Callable[[], None] | None = None
    ) -> None:
        self.size = size
        self._function, self._shared, self._preload = function, shared, preload
        self._threads = ThreadPoolExecutor(size)
        self._idle: queue.LifoQueue[tuple[Any, Any] | None] = queue.LifoQueue()
        self._started: list[Any] = []
        self._unused: list[tuple[Any, Any]] = []
        self._starting = threading.Lock()
        # Nothing is ever sent. Workers end when it closes, which it also does when this process is killed.
        self._their_parent_pipe, self._parent_pipe = _CONTEXT.Pipe(duplex=False)
        for _ in range(size):
            self._idle.put(None)

    def submit(self, job: bytes) -> Future[bytes]:
        return self._threads.submit(self._call, job)

    def close(self) -> None:
        with self._starting:
            self._parent_pipe.close()
        for process in self._started:
            process.join(2)
            process.kill()
        self._threads.shutdown(cancel_futures=True)

    def _call(self, job: bytes) -> bytes:
        worker = self._idle.get()
        try:
            # A worker may have died through no fault of this job, so the job gets a second one.
            for attempt in range(2):
                fresh = worker is None
                process, connection = worker = worker or self._new_worker(alone=attempt > 0)
                with contextlib.suppress(EOFError, OSError):
                    for message in [self._shared, job] if fresh else [job]:
                        connection.send_bytes(message)
                    return bytes(connection.recv_bytes())
                worker = None
                connection.close()
            process.join(2)
            raise WorkerDied(f"The process that graded it died twice (exit code {process.exitcode}).")
        finally:
            self._idle.put(worker)

    def _new_worker(self, alone: bool) -> tuple[Any, Any]:
        """One that is started `alone` is a process of ours, whose exit code can be read."""
        with self._starting:
            if self._parent_pipe.closed:
                raise WorkerDied("Grading was stopped.")
            if not self._started and sys.platform == "linux":
                self._unused = self._start(self.size)
            return (self._start(1) if alone or not self._unused else self._unused).pop(0)

    def _start(self, count: int) -> list[tuple[Any, Any]]:
        ours, theirs = zip(*(_CONTEXT.Pipe() for _ in range(count)), strict=True)
        arguments = self._function, self._preload, theirs, self._their_parent_pipe
        process = _CONTEXT.Process(target=_start_workers, args=arguments)
        process.start()
        for connection in theirs:
            connection.close()
        self._started.append(process)
        return [(process, connection) for connection in ours]


def _start_workers(
    function: str, preload: Callable[[], None] | None, connections: Sequence[Any], parent_pipe: Any
) -> None:
    # Ctrl-C is the coordinator's to handle. Unlike SIG_IGN, a handler is not passed on to kernels.
    signal.signal(signal.SIGINT, lambda *_: None)
    os.environ.update(dict.fromkeys(_THREADS, "1"))
    # A collection writes to every object, and each worker would then have its own copy of them all.
    gc.disable()
    if preload:
        preload()
    call = pkgutil.resolve_name(function)
    gc.freeze()
    gc.enable()
    if len(connections) == 1:
        _serve(call, connections, parent_pipe)
        return
    for number, connection in enumerate(connections):
        arguments = call, connections[number:], parent_pipe
        multiprocessing.get_context("fork").Process(target=_serve, args=arguments).start()
        connection.close()
    _end_with(parent_pipe)


def _serve(call: Callable[[bytes, bytes], bytes], connections: Sequence[Any], parent_pipe: Any) -> None:
    """Serves the first connection. The others have to close when their own workers die."""
    connection, *others = connections
    for other in others:
        other.close()
    threading.Thread(target=_end_with, args=(parent_pipe,), daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        shared = connection.recv_bytes()
        while True:
            connection.send_bytes(call(shared, connection.recv_bytes()))


def _end_with(parent_pipe: Any) -> None:
    with contextlib.suppress(EOFError, OSError):
        parent_pipe.recv_bytes()
    for child in multiprocessing.active_children():
        child.kill()
        child.join()
    os._exit(0)
