"""Everything about this machine that can change a computed number."""

import functools
import os
import platform
from importlib import metadata

from grader import bundled, libraries
from grader.execution import library_versions
from grader.execution.sandbox.launcher import INHERITED
from grader.records.codec import digest, source_digest

_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "matplotlib", "seaborn")


@functools.cache
def versions(named: tuple[str, ...] = ()) -> dict[str, str]:
    """`named` are a lab's own libraries."""
    usual = {"Python": platform.python_version()} | {name: metadata.version(name) for name in _LIBRARIES}
    return usual | {name: libraries.version(name) for name in named}


@functools.cache
def fingerprint() -> str:
    # Cache keys are made before any notebook runs, and the next name is private.
    library_versions.require_version("numpy")
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    # BLAS picks its routines by processor, and their last bits differ.
    processor = platform.machine(), __cpu_features__
    binaries = [_blas_files(library) for library in ("numpy", "scipy")]
    tuning = [os.environ.get(name) for name in INHERITED]
    folders = ("execution/protocol", "execution/recognition", "execution/replay", "records")
    source = source_digest(*(bundled.PACKAGE / folder for folder in folders))
    return digest(versions(), processor, binaries, tuning, source)


def _blas_files(library: str) -> list[str]:
    """The names and hashes of the BLAS files that the library installed."""
    record = metadata.distribution(library).read_text("RECORD") or ""
    return [line for line in record.splitlines() if "blas" in line and ".pyc" not in line]
