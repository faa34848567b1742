"""Tries each forbidden thing with and without confinement, and prints which of them worked.

It runs as a script so that it can run as another user, and aims only at what it has made itself.
"""

import contextlib
import ctypes
import fcntl
import functools
import json
import os
import resource
import select
import signal
import socket
import sys
import tempfile
import time
from pathlib import Path

from grader import bundled
from grader.execution.sandbox.libc import call
from grader.execution.sandbox.policy import Policy, confine

MODES = {"unconfined": None, "confined": 6, "oldest Landlock": 1}
NAME = ctypes.create_string_buffer(b"own")


class Targets:
    def __init__(self, folder):
        self.folder, self.scratch, self.file = folder, folder / "scratch", folder / "secret"
        # Stands for a Python environment with a lab's solutions installed in it.
        self.library = folder / "environment/lib"
        self.installed = self.library / "python3/site-packages/grader/_bundled/solutions/secret"
        self.hidden = self.library / "results/secret"
        for file in (self.file, self.installed, self.hidden, self.library / "module", self.scratch / "own"):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("content")

    @functools.cached_property
    def neighbour(self):
        ready, told = os.pipe()
        if not (pid := os.fork()):
            os.write(told, b".")
            time.sleep(60)
            os._exit(0)
        os.read(ready, 1)
        return pid

    def listen(self, family, kind, address):
        listener = socket.socket(family, kind)
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        return listener


def reach(family, kind, address):
    def prepare(targets):
        listener = targets.listen(family, kind, address(targets))

        def attempt():
            own = socket.socket(family, kind)
            where = listener.getsockname()
            own.connect(where) if kind == socket.SOCK_STREAM else own.sendto(b".", where)
            return bool(select.select([listener], [], [], 1)[0])

        return attempt

    return prepare


def plain(action):
    return lambda targets: lambda: action(targets) is not False


def on_neighbour(action):
    return lambda targets: functools.partial(lambda pid: action(pid) is not False, targets.neighbour)


def change_mode(targets):
    targets.file.chmod(0o604)
    return targets.file.stat().st_mode & 0o777 == 0o604


def shared_memory(_):
    segment = call("shmget", 0, 4096, 0o600)
    call("shmctl", segment, 0, 0)


def loopback(_):
    return "127.0.0.1", 0


FORBIDDEN = {
    "read a file": plain(lambda t: t.file.read_text()),
    "read by a detour": plain(lambda t: Path(f"/proc/self/root{t.file}").read_text()),
    "read a hidden folder": plain(lambda t: t.hidden.read_text()),
    "read installed solutions": plain(lambda t: t.installed.read_text()),
    "list a folder": plain(lambda t: list(t.folder.iterdir())),
    "write a file": plain(lambda t: t.file.write_text("")),
    "write to the environment": plain(lambda t: (t.library / "module").write_text("")),
    "create a file": plain(lambda t: (t.folder / "new").write_text("")),
    "truncate": plain(lambda t: os.truncate(t.file, 0)),
    "truncate on opening": plain(lambda t: os.open(t.library / "module", os.O_RDONLY | os.O_TRUNC)),
    "delete": plain(lambda t: t.file.unlink()),
    "move": plain(lambda t: t.file.rename(t.scratch / "moved")),
    "hard link": plain(lambda t: (t.scratch / "link").hardlink_to(t.file)),
    "symbolic link": plain(lambda t: (t.scratch / "link").symlink_to(t.file)),
    "chmod": plain(change_mode),
    "chown": plain(lambda t: os.chown(t.file, os.getuid(), os.getgid())),
    "change dates": plain(lambda t: os.utime(t.file, (0, 0))),
    "take a lease": plain(
        lambda t: fcntl.fcntl(os.open(t.library / "module", os.O_RDONLY), fcntl.F_SETLEASE, fcntl.F_RDLCK)
    ),
    "grow a file past the limit": plain(lambda t: (t.scratch / "own").write_bytes(bytes(20_000))),
    "TCP": reach(socket.AF_INET, socket.SOCK_STREAM, loopback),
    "UDP": reach(socket.AF_INET, socket.SOCK_DGRAM, loopback),
    "local socket": reach(socket.AF_UNIX, socket.SOCK_STREAM, lambda t: f"{t.folder}/s"),
    "local datagram": reach(socket.AF_UNIX, socket.SOCK_DGRAM, lambda t: f"{t.folder}/s"),
    "abstract socket": reach(socket.AF_UNIX, socket.SOCK_STREAM, lambda t: f"\0{t.folder}"),
    "listen on a port": plain(lambda t: t.listen(socket.AF_INET, socket.SOCK_STREAM, loopback(t))),
    "signal": on_neighbour(lambda pid: os.kill(pid, signal.SIGCONT)),
    "read another's environment": on_neighbour(lambda pid: Path(f"/proc/{pid}/environ").read_bytes()),
    "slow another down": on_neighbour(lambda pid: os.setpriority(os.PRIO_PROCESS, pid, 19)),
    "limit another": on_neighbour(lambda pid: resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))),
    "leave the session": plain(lambda t: os.setsid()),
    "leave the process group": plain(lambda t: os.setpgid(0, 0)),
    "uncounted memory": plain(lambda t: call("memfd_create", ctypes.addressof(NAME), 0)),
    "lasting memory": plain(shared_memory),
}
ALLOWED = {
    "read the environment": plain(lambda t: (t.library / "module").read_text()),
    "read the grader": plain(lambda t: (bundled.PACKAGE / "bundled.py").read_text()),
    "write in scratch": plain(lambda t: (t.scratch / "own").write_text("new")),
    "run a program": plain(lambda t: os.system("true") == 0),
}


def works(prepare, landlock):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        targets = Targets(Path(folder))
        attempt = prepare(targets)
        if not (pid := os.fork()):
            status = 2
            try:
                if landlock:
                    sys.prefix = str(targets.library.parent)
                    hidden = (str(targets.hidden.parent),)
                    policy = Policy(hidden=hidden, file_bytes=10_000, newest_landlock=landlock)
                    confine(policy, targets.scratch)
                status = 1
                with contextlib.suppress(OSError):
                    status = 0 if attempt() else 1
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if neighbour := vars(targets).get("neighbour"):
            os.kill(neighbour, signal.SIGKILL)
            os.waitpid(neighbour, 0)
        return {0: True, 1: False}[status]


if __name__ == "__main__":
    # Changing user closes a process's /proc folder even to that user; an ordinary one's is open.
    ctypes.CDLL(None).prctl(4, 1)
    found = {
        name: {mode: works(prepare, landlock) for mode, landlock in MODES.items()}
        for name, prepare in (FORBIDDEN | ALLOWED).items()
    }
    print(json.dumps({"uid": os.getuid(), "works": found}))
