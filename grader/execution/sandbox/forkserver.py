"""A process that has imported the heavy libraries and knows no secret, and forks children on request.

It outlives a grader that is killed just long enough to end those children and remove their files.
"""

import contextlib
import gc
import importlib
import os
import shutil
import signal
import socket
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import msgspec

from grader.execution.sandbox.policy import Policy, confine


class SpawnRequest(msgspec.Struct, frozen=True):
    """Run `module.main(connection, argument)` in `scratch`; unconfined if there is no policy.

    The argument is the first message on the connection, as it may be too long for one packet.
    """

    module: str
    scratch: str
    policy: Policy | None


def run_child(spawn: SpawnRequest, connection: Any) -> None:
    os.chdir(spawn.scratch)
    os.environ.update(HOME=spawn.scratch, TMPDIR=spawn.scratch, IPYTHONDIR=f"{spawn.scratch}/.ipython")
    module = importlib.import_module(spawn.module)
    if spawn.policy:
        confine(spawn.policy, Path(spawn.scratch))
    module.main(connection, connection.recv_bytes())


def _fork(spawn: SpawnRequest, descriptor: int, control: socket.socket) -> int:
    if pid := os.fork():
        os.close(descriptor)
        return pid
    try:
        control.close()
        os.setsid()
        run_child(spawn, Connection(descriptor))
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


def serve(control: socket.socket, folder: str, modules: list[str]) -> None:
    children: set[int] = set()
    try:
        for module in modules:
            importlib.import_module(module)
        gc.freeze()
        while True:
            request, descriptors, _, _ = socket.recv_fds(control, 2**20, 1)
            if not request:
                return
            if descriptors:
                reply = _fork(msgspec.msgpack.decode(request, type=SpawnRequest), descriptors[0], control)
                children.add(reply)
            else:
                reply = _end(int(request))
                children.remove(int(request))
            control.send(b"%d" % reply)
    except ConnectionError:
        return
    finally:
        for pid in children:
            _end(pid)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], sys.argv[3:])
    os._exit(0)
