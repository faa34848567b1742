"""Faults of the machine. They abandon a run, so that nothing is judged, stored or cached from it."""

import shutil
import signal
from pathlib import Path

from grader.errors import MachineFault
from grader.records.limits import MB

# What people and the system send to end a process. One that crashes gets another signal, or none.
_KILLS = ("SIGKILL", "SIGTERM", "SIGHUP")
# A write that finds no room can still leave a few blocks free.
_LEAST_FREE_BYTES = 1 * MB


def disk_full() -> MachineFault:
    return MachineFault(
        "The disk for temporary files was full while the notebook ran. "
        "Free some space, or set TMPDIR to a folder on another disk."
    )


def require_space(folder: Path) -> None:
    disk = shutil.disk_usage(folder)
    # Some file systems report no size at all.
    if disk.total and disk.free < _LEAST_FREE_BYTES:
        raise disk_full()


def require_not_killed(what: str, exit_code: int | None) -> None:
    for name in _KILLS:
        if hasattr(signal, name) and exit_code == -getattr(signal, name):
            raise MachineFault(
                f"{what} was killed from outside ({name}). The system does that when it runs out of memory."
            )
