"""What a confined process may reach, and the step that confines it."""

import contextlib
import ctypes
import os
import platform
import struct
import sys
from pathlib import Path

from msgspec import Struct

from grader import bundled
from grader.execution.sandbox import landlock, seccomp, uid_fallback
from grader.execution.sandbox.libc import call

_SYSTEM = [
    "/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share",
    "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/etc/fonts",
    "/dev/urandom", "/dev/zero", "/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat",
    "/sys/devices/system/cpu", "/sys/fs/cgroup/cpu.max",
    "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us",
]  # fmt: skip
_INSTALLED_SOLUTIONS = ("python*/*-packages/grader/_bundled/solutions", "grader/_bundled/solutions")


class Policy(Struct, frozen=True, kw_only=True):
    """The system and the Python environment may be read, except for `hidden` folders inside them."""

    hidden: tuple[str, ...] = ()
    file_bytes: int = 2**30
    # Lets tests stand in for an older kernel.
    newest_landlock: int = 6


def obstacle() -> str | None:
    """Why this system cannot confine a process, if it cannot."""
    if sys.platform != "linux":
        return f"confinement needs Linux, and this is {platform.system()}"
    if platform.machine() not in seccomp.ARCHITECTURES:
        return f"confinement is not built for {platform.machine()} processors"
    if not landlock.version() and not uid_fallback.allowed():
        return "this Linux kernel has no Landlock (it needs 5.13 or later, with Landlock enabled)"
    return None


def confine(policy: Policy, scratch: Path) -> None:
    """Confines this process and all that it starts, for good. It must have only one thread."""
    import resource

    # If memory runs out between two looks of the watchdog, the system ends this process first.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (policy.file_bytes, policy.file_bytes))
    call("prctl", 38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
    abi = min(landlock.version(), policy.newest_landlock)
    readable = [*map(Path, _SYSTEM), *_python_environment()]
    copies = [copy for root in readable for place in _INSTALLED_SOLUTIONS for copy in root.glob(place)]
    hidden = [folder.resolve() for folder in (*map(Path, policy.hidden), bundled.SOLUTIONS, *copies)]
    if abi:
        landlock.restrict(readable, [scratch, Path(os.devnull)], hidden, abi)
    else:
        uid_fallback.become(scratch, hidden)
    _drop_capabilities()
    seccomp.restrict(abi)


def _python_environment() -> list[Path]:
    # Not whole prefixes: a virtual environment may have been made in a folder that holds other things.
    parts = ["bin", "lib", "lib64", "share", "pyvenv.cfg"]
    prefixes = [Path(prefix, part) for prefix in {sys.prefix, sys.base_prefix} for part in parts]
    # A .pth file can add another environment's packages, but also a project's folder with all its secrets.
    packages = [path for path in map(Path, sys.path) if path.name in ("site-packages", "dist-packages")]
    return [*prefixes, *packages, bundled.PACKAGE]


def _drop_capabilities() -> None:
    """Root keeps only the right to read what Landlock allows, whoever owns it."""
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    sets = ctypes.create_string_buffer(24)
    call("capget", ctypes.addressof(header), ctypes.addressof(sets))
    kept = struct.unpack_from("I", sets)[0] & (1 << 2)  # CAP_DAC_READ_SEARCH
    struct.pack_into("6I", sets, 0, kept, kept, 0, 0, 0, 0)
    call("capset", ctypes.addressof(header), ctypes.addressof(sets))
