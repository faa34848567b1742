"""Worker processes that each call one function on bytes. One that dies is replaced, and harms no other."""

import contextlib
import multiprocessing
import os
import pkgutil
import queue
import signal
import threading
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
    """Calls `function(shared, job)`, named as "module:name". Workers start when they are first needed."""

    def __init__(self, function: str, shared: bytes, size: int) -> None:
        self.size = size
        self._function, self._shared = function, shared
        self._threads = ThreadPoolExecutor(size)
        self._idle: queue.LifoQueue[tuple[Any, Any] | None] = queue.LifoQueue()
        self._started: list[Any] = []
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
            for _ in range(2):
                fresh = worker is None
                process, connection = worker = worker or self._start()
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

    def _start(self) -> tuple[Any, Any]:
        with self._starting:
            if self._parent_pipe.closed:
                raise WorkerDied("Grading was stopped.")
            ours, theirs = _CONTEXT.Pipe()
            process = _CONTEXT.Process(target=_serve, args=(self._function, theirs, self._their_parent_pipe))
            process.start()
            theirs.close()
            self._started.append(process)
            return process, ours


def _serve(function: str, connection: Any, parent_pipe: Any) -> None:
    # Ctrl-C is the coordinator's to handle. Unlike SIG_IGN, a handler is not passed on to kernels.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=_end_with, args=(parent_pipe,), daemon=True).start()
    os.environ.update(dict.fromkeys(_THREADS, "1"))
    call = pkgutil.resolve_name(function)
    with contextlib.suppress(EOFError, ConnectionError):
        shared = connection.recv_bytes()
        while True:
            connection.send_bytes(call(shared, connection.recv_bytes()))


def _end_with(parent_pipe: Any) -> None:
    with contextlib.suppress(EOFError, OSError):
        parent_pipe.recv_bytes()
    for child in multiprocessing.active_children():
        child.kill()
    os._exit(0)
