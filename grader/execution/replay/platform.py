"""Everything about this machine that can change a computed number."""

import functools
import os
import platform
from importlib import metadata

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

from grader import bundled
from grader.execution.sandbox.launcher import INHERITED
from grader.records.codec import digest, source_digest

_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "matplotlib", "seaborn")


@functools.cache
def versions() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: metadata.version(name) for name in _LIBRARIES}


@functools.cache
def fingerprint() -> str:
    # BLAS picks its routines by processor, and their last bits differ.
    processor = platform.machine(), __cpu_features__
    builds = [metadata.distribution(name).read_text("RECORD") or "" for name in ("numpy", "scipy")]
    binaries = [
        [line for line in build.splitlines() if "blas" in line and ".pyc" not in line] for build in builds
    ]
    tuning = [os.environ.get(name) for name in INHERITED]
    folders = ("execution/protocol", "execution/recognition", "execution/replay", "records")
    source = source_digest(*(bundled.PACKAGE / folder for folder in folders))
    return digest(versions(), processor, binaries, tuning, source)
