"""Measures what a child and its descendants are using."""

import contextlib
import os
import sys
from pathlib import Path

import psutil

from grader.records.limits import Limits


def family(leader: psutil.Process) -> list[psutil.Process]:
    """On Linux, the whole process group, which orphans stay in."""
    found = []
    with contextlib.suppress(psutil.Error):
        if sys.platform != "linux":
            return [leader, *leader.children(recursive=True)]
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getpgid(pid) == leader.pid:
                found.append(psutil.Process(pid))
    return found


def too_many(processes: list[psutil.Process], limits: Limits) -> bool:
    running, threads = 0, 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            running += process.status() != psutil.STATUS_ZOMBIE
            threads += process.num_threads()
    return running > limits.processes or threads > limits.threads


def too_much_memory(processes: list[psutil.Process], limits: Limits) -> bool:
    # The quick figure counts shared pages once per process, so it only decides whether to look closer.
    return all(_memory(processes, exact) > limits.memory_bytes for exact in (False, True))


def _memory(processes: list[psutil.Process], exact: bool) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            used = process.memory_info().rss
            if exact and len(processes) > 1:
                with contextlib.suppress(psutil.AccessDenied, AttributeError):
                    used = process.memory_full_info().pss
            total += used
    return total


def too_many_files(scratch: Path, processes: list[psutil.Process], limits: Limits) -> bool:
    size, count, folders = _deleted_but_open(processes), 0, [str(scratch)]
    while folders and size <= limits.file_bytes and count <= limits.files:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    count += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except FileNotFoundError, NotADirectoryError:
            continue
        except OSError:
            return True  # A folder that cannot be counted could hold anything.
    return size > limits.file_bytes or count > limits.files


def _deleted_but_open(processes: list[psutil.Process]) -> int:
    sizes = {}
    for process in processes:
        with contextlib.suppress(OSError):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if (status := descriptor.stat()).st_nlink == 0:
                        sizes[status.st_ino] = status.st_size
    return sum(sizes.values())
