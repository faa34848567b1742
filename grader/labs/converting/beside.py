"""Decides which of the files beside a source notebook, and which libraries, the lab needs."""

import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path, PureWindowsPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from grader import libraries
from grader.labs import student_wheel
from grader.labs.converting.draft import Draft
from grader.labs.lab import read_text
from grader.labs.solution_cells import imported

_TOOLS_OWN = ("autotests.yml", "gradebook.db", "nbgrader_config.py", "__pycache__")
_NOT_NEEDED = re.compile(r"otter-grader|nbgrader|jupyter.*|notebook")


def everything(source: Path) -> list[str]:
    """Less other notebooks and the folders that hold any, which may be students' work or other labs."""
    return [
        entry.name
        for entry in sorted(source.parent.iterdir())
        if not entry.name.startswith(".")
        and entry.name not in _TOOLS_OWN
        and not any(_is_notebook(file, source.parent) for file in [entry, *entry.rglob("*")])
    ]


def _is_notebook(file: Path, folder: Path) -> bool:
    return file.suffix == ".ipynb" and ".ipynb_checkpoints" not in file.relative_to(folder).parts


def listed(names: Iterable[str] | None, draft: Draft) -> list[str]:
    paths = [str(name) for name in names or ()]
    for name in paths:
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise draft.refusal(f"the file {name} has to be in the notebook's own folder")
        if not (draft.source.parent / name).exists():
            raise draft.refusal(f"it lists {name}, which is not beside it")
    return paths


def add_mentioned(draft: Draft, public_code: str) -> None:
    """Adds the files that the code names. Students get only those that their own code names."""
    code = "\n".join(cell.source for cell in draft.cells if cell.kind == "code")
    taken = {Path(name).parts[0] for name in (*draft.public_files, *draft.secret_files, *draft.handed_in)}
    for name in everything(draft.source):
        if name not in taken and _mentions(code, name):
            secret = "\n".join(cell.source for cell in draft.cells if cell.is_test)
            is_secret = _mentions(secret, name) and not _mentions(public_code, name)
            (draft.secret_files if is_secret else draft.public_files).append(name)


def _mentions(code: str, name: str) -> bool:
    return name.removesuffix(".py") in _imports(code) or bool(
        re.search(rf"""["'/]{re.escape(name)}["'/]""", code)
    )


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
    packages = _imports("\n".join(cell.source for cell in draft.cells if cell.kind == "code"))
    installed, usual = metadata.packages_distributions(), student_wheel.needed()
    for module in sorted(packages - sys.stdlib_module_names - {"otter"}):
        for name in map(canonicalize_name, installed.get(module, [])[:1]):
            if name not in usual:
                found.setdefault(name, name)
    return list(found.values())
