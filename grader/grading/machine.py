"""What this machine offers: cores, memory, a cache and confinement."""

import contextlib
import os
import shutil
from pathlib import Path

import platformdirs
import psutil

from grader.errors import UserError
from grader.execution.replay.cache import Cache
from grader.execution.sandbox import policy

# A kernel, its replay worker and their parent process, on some 60,000 small images.
_BYTES_PER_JOB = 1536 * 2**20
_LABS_KEPT = 20


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    match _cgroup("cpu.max"):
        case [quota, period]:
            return max(1, min(allowed, -(-quota // period)))
    return allowed


def default_jobs() -> int:
    memory = min([psutil.virtual_memory().available, *_cgroup("memory.max")])
    return max(1, min(cores(), memory // _BYTES_PER_JOB))


def _cgroup(name: str) -> list[int]:
    """A container's limit, if there is one."""
    with contextlib.suppress(OSError, ValueError):
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    return []


def cache_folder() -> Path:
    return Path(os.environ.get("GRADER_CACHE_DIR") or platformdirs.user_cache_dir("ml-lab-grader")).resolve()


def cache() -> Cache:
    try:
        return Cache(cache_folder())
    except OSError as error:
        raise UserError(
            f"Cannot keep a cache in {cache_folder()}: {error.strerror}. "
            "Set GRADER_CACHE_DIR to another folder."
        ) from error


def labs_folder() -> Path:
    """Holds workers' copies of labs, one for each version."""
    return cache_folder() / "labs"


def trim_cache() -> None:
    cache().trim()
    # Another run may be trimming too.
    with contextlib.suppress(FileNotFoundError):
        for copy in sorted(labs_folder().iterdir(), key=lambda folder: folder.stat().st_mtime)[:-_LABS_KEPT]:
            shutil.rmtree(copy, ignore_errors=True)


def can_confine() -> bool:
    return policy.obstacle() is None


def require_confinement() -> None:
    if obstacle := policy.obstacle():
        raise UserError(
            f"Students' code cannot be confined here: {obstacle}.\n"
            "Grade in a Linux container (docs/safety.md shows how), or pass --no-sandbox, "
            "which lets every notebook do whatever you can do on this computer."
        )
