"""The installed packages, and whether those that a run looked for are still as they were."""

import functools
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from grader.execution.protocol.messages import ANY_PACKAGE

# The grader's own code is compared file by file, so that a release with new reports changes no trace.
_OWN = "ml_lab_grader"
# A kernel looks for about a hundred. These bound what it can add to a trace.
_MOST_NAMES, _LONGEST_NAME = 2000, 200
# In RECORD: the module or folder that a file's path begins with.
_TOP_LEVEL = re.compile(r"^(\w+)[./]", re.MULTILINE)


def note(names: Iterable[str], packages: dict[str, str]) -> None:
    """Adds to `packages` what each name stands for now."""
    for name in names:
        kept = name if len(packages) < _MOST_NAMES and len(name) < _LONGEST_NAME else ANY_PACKAGE
        packages[kept] = _providing(kept)


def are_unchanged(packages: dict[str, str]) -> bool:
    return all(_providing(name) == then for name, then in packages.items())


def unlisted() -> str:
    """The packages that may provide any module: they add to Python's path, or do not list their files."""
    return " ".join(_providers()[""])


@functools.cache
def installed() -> list[Path]:
    """A folder for each, whose name gives its version."""
    folders = [path for path in map(Path, sys.path) if path.name in ("site-packages", "dist-packages")]
    found = [path for folder in folders for path in sorted(folder.glob("*.*-info"))]
    return [path for path in found if _name(path) != _OWN]


def _providing(name: str) -> str:
    return " ".join(_providers().get(_plain(name), ()))


@functools.cache
def _providers() -> dict[str, list[str]]:
    """By the name of a module or of a package. `metadata.packages_distributions` is ten times slower."""
    found: dict[str, list[str]] = defaultdict(list)
    for path in installed():
        listing = path / "RECORD"
        record = listing.read_text("utf-8", "replace") if listing.is_file() else ""
        names = {ANY_PACKAGE, _name(path), *map(_plain, set(_TOP_LEVEL.findall(record)))}
        if not record or re.search(r"(?m)^[^/,]+\.pth,", record):
            names.add("")
        for name in names - {"_pycache_"}:
            found[name].append(path.name)
    return found


def _name(path: Path) -> str:
    return _plain(path.stem.partition("-")[0])


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
