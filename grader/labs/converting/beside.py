"""Decides which of the files beside a source notebook, and which libraries, the lab needs."""

import re
import sys
from collections.abc import Iterable
from fnmatch import fnmatch
from functools import cache
from importlib import metadata
from pathlib import Path, PurePosixPath, PureWindowsPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from grader import libraries
from grader.labs import markers, student_wheel
from grader.labs.converting.draft import Draft
from grader.labs.lab import read_text
from grader.labs.solution_cells import SolutionCell, imported

_TOOLS_OWN = ("autotests.yml", "gradebook.db", "nbgrader_config.py")
_NOT_NEEDED = re.compile(r"otter-grader|nbgrader|jupyter.*|notebook")


def released(draft: Draft, include: Iterable[str], ignore: Iterable[str]) -> list[str]:
    """The files that nbgrader gives students, by its patterns for the names of files and folders."""
    files, folders = _everything(draft.source.parent)
    draft.remarks += [f"The folder {name} holds notebooks, and is left out." for name in folders]
    return [
        file
        for file in files
        if any(fnmatch(PurePosixPath(file).name, pattern) for pattern in include)
        and not any(fnmatch(part, pattern) for part in file.split("/") for pattern in ignore)
    ]


def listed(names: Iterable[str], draft: Draft) -> list[str]:
    """These files, and those in these folders."""
    found = []
    for name in names:
        path = draft.source.parent / name
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise draft.refusal(f"the file {name} has to be in the notebook's own folder")
        if not path.exists():
            raise draft.refusal(f"it lists {name}, which is not beside it")
        found += _under(path, draft.source.parent) if path.is_dir() else [Path(name).as_posix()]
    return found


def add_mentioned(draft: Draft) -> None:
    """Adds the files that the code names. Students get only those that are named to them."""
    code = _code(draft.cells)
    given = [cell for cell in draft.cells if not cell.is_secret]
    public = "\n".join(markers.stub_code(cell.source) for cell in given if cell.kind == "code")
    prose = "\n".join(markers.with_answer(cell.source, "") for cell in given if cell.kind != "code")
    work = _code(cell for cell in draft.cells if not cell.is_test)
    tests = _code(cell for cell in draft.cells if cell.is_test)
    taken = {*draft.public_files, *draft.secret_files, *draft.handed_in}
    for file in _everything(draft.source.parent)[0]:
        names = file.split("/")[::-1]
        # A folder stands for its files, but not for one that is named itself.
        name = next((name for name in names if _mentions(code, name)), None)
        if file in taken or name is None:
            continue
        is_asked_for = name in prose and (_mentions(work, name) or not _mentions(tests, name))
        is_public = _mentions(public, name) or is_asked_for
        if is_public and name != names[0] and any(path.startswith(f"{names[-1]}/") for path in taken):
            # The author has said which of this folder's files they get.
            continue
        (draft.public_files if is_public else draft.secret_files).append(file)


def _everything(folder: Path) -> tuple[list[str], list[str]]:
    """The files but notebooks, and apart the folders with notebooks, which may be students' work or labs."""
    files, skipped = [], []
    for entry in sorted(folder.iterdir()):
        inside = [] if entry.name in _TOOLS_OWN else _under(entry, folder)
        if not any(name.endswith(".ipynb") for name in inside):
            files += inside
        elif entry.is_dir():
            skipped.append(entry.name)
    return files, skipped


def _under(path: Path, folder: Path) -> list[str]:
    if path.name.startswith((".", "__pycache__")):
        return []
    if path.is_dir():
        return [name for entry in sorted(path.iterdir()) for name in _under(entry, folder)]
    return [path.relative_to(folder).as_posix()] if path.is_file() else []


def _code(cells: Iterable[SolutionCell]) -> str:
    return "\n".join(cell.source for cell in cells if cell.kind == "code")


def _mentions(code: str, name: str) -> bool:
    return name.removesuffix(".py") in _imports(code) or bool(
        re.search(rf"""(?m)(["'/]|^%run +){re.escape(name)}(["'/]|$)""", code)
    )


@cache
def _imports(code: str) -> set[str]:
    return {name.partition(".")[0] for name in imported(code)}


def requirements(draft: Draft) -> list[str]:
    """Those that the source lists, and the libraries that it imports beyond the grader's own."""
    file = draft.source.with_name("requirements.txt")
    found = {}
    for line in draft.requirements or (read_text(file).splitlines() if file.is_file() else []):
        if not (text := re.sub(r"(^|\s)#.*", "", str(line)).strip()):
            continue
        try:
            needed = Requirement(text)
        except InvalidRequirement:
            raise draft.refusal(f"the requirement {text!r} is not a library's name and version") from None
        if _NOT_NEEDED.fullmatch(canonicalize_name(needed.name)):
            continue
        if not libraries.is_met(needed) and libraries.is_met(Requirement(needed.name)):
            draft.remarks.append(
                f"It asks for {text}. The lab uses {metadata.version(needed.name)}, which is installed."
            )
            text = needed.name
        found[canonicalize_name(needed.name)] = text
    packages = _imports(_code(draft.cells))
    installed, usual = metadata.packages_distributions(), student_wheel.needed()
    for module in sorted(packages - sys.stdlib_module_names - {"otter"}):
        for name in map(canonicalize_name, installed.get(module, [])[:1]):
            if name not in usual:
                found.setdefault(name, name)
    return list(found.values())
