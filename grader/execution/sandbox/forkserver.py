"""A process that has imported the heavy libraries and knows no secret, and forks children on request.

It forks a server for each launcher, so that all of them share one copy of the libraries. A server outlives
a grader that is killed just long enough to end its children and remove their files.
"""

import contextlib
import functools
import gc
import importlib
import os
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import msgspec

from grader.execution.sandbox.import_log import LOG
from grader.execution.sandbox.policy import Policy, confine


class SpawnRequest(msgspec.Struct, frozen=True):
    """Run `module.main(connection, argument)` in `scratch`; unconfined if there is no policy.

    The argument is the first message on the connection, as it may be too long for one packet.
    """

    module: str
    scratch: str
    policy: Policy | None


class ServerRequest(msgspec.Struct, frozen=True):
    """Import `modules`. If a socket comes with this, fork a server on it, which removes `folder` at last."""

    modules: list[str]
    folder: str = ""


def run_child(spawn: SpawnRequest, connection: Any) -> None:
    os.chdir(spawn.scratch)
    os.environ.update(HOME=spawn.scratch, TMPDIR=spawn.scratch, IPYTHONDIR=f"{spawn.scratch}/.ipython")
    LOG.start()
    module = importlib.import_module(spawn.module)
    if spawn.policy:
        confine(spawn.policy, Path(spawn.scratch))
    module.main(connection, connection.recv_bytes())


def _fork(control: socket.socket, descriptor: int, run: Callable[[], None]) -> int:
    if pid := os.fork():
        os.close(descriptor)
        return pid
    try:
        control.close()
        os.setsid()
        run()
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)


def _end(pid: int) -> int:
    """Returns the exit code, which is minus the signal for a process that one ended."""
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _requests(control: socket.socket) -> Iterator[tuple[bytes, int | None]]:
    while True:
        request, descriptors, _, _ = socket.recv_fds(control, 2**20, 1)
        if not request:
            return
        yield request, descriptors[0] if descriptors else None


def _serve_children(descriptor: int, request: ServerRequest) -> None:
    control, children = socket.socket(fileno=descriptor), set[int]()
    try:
        _import(request.modules)
        gc.enable()
        for message, theirs in _requests(control):
            if theirs is None:
                reply = _end(int(message))
                children.remove(int(message))
            else:
                spawn = msgspec.msgpack.decode(message, type=SpawnRequest)
                reply = _fork(control, theirs, functools.partial(_run_forked, spawn, theirs))
                children.add(reply)
            control.send(b"%d" % reply)
    except ConnectionError:
        return
    finally:
        for pid in children:
            _end(pid)
        shutil.rmtree(request.folder, ignore_errors=True)
        # The launcher waits for the socket to close.
        control.close()


def _run_forked(spawn: SpawnRequest, descriptor: int) -> None:
    run_child(spawn, Connection(descriptor))


def _import(modules: list[str]) -> None:
    for module in modules:
        importlib.import_module(module)
    gc.freeze()


def _serve_launchers(control: socket.socket) -> None:
    # Collecting would take a fifth of the imports' time, and leave holes in pages that children then copy.
    gc.disable()
    LOG.start()
    for message, theirs in _requests(control):
        request = msgspec.msgpack.decode(message, type=ServerRequest)
        # A server meets the same error again, and reports it.
        with contextlib.suppress(Exception):
            _import(request.modules)
        if theirs is not None:
            _fork(control, theirs, functools.partial(_serve_children, theirs, request))
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


if __name__ == "__main__":
    _serve_launchers(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
