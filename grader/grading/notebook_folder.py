"""Decides which handed-in files join the lab's own in a notebook's folder, and names the rest."""

import importlib.util
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from msgspec.structs import replace

from grader.records.notebook import Cell
from grader.records.results import Flag
from grader.records.submission import Attachment

# File systems allow 255 bytes to a name, and Windows about as many to a whole path.
_LONGEST_PATH = 200
# A flag is read at a glance.
_NAMED = 5
_MUST_BE_WRITTEN = "the notebook has to write it"


class NotebookFolder:
    def __init__(
        self, handed_in: Iterable[Attachment], lab_files: Mapping[str, bytes], asked_for: Iterable[str]
    ) -> None:
        self.files: dict[str, bytes] = {}
        # Why each file is not there, or cannot be imported.
        self._left_out: dict[str, str] = {}
        self._lab_files, self._asked_for = lab_files, {name.lower() for name in asked_for}
        for file in handed_in:
            if self._is_copy(file):
                continue
            if reason := self._obstacle(file):
                self._left_out[file.path] = reason
                continue
            self.files[file.path] = file.content
            if _is_shadowed(file.path):
                self._left_out[file.path] = "`import` finds an installed module of that name first"

    def flags(self) -> list[Flag]:
        # A whole class may hand in the file that the lab asks for.
        named = [f"{path} ({why})" for path, why in self._left_out.items() if why != _MUST_BE_WRITTEN]
        if not named:
            return []
        more = f" and {len(named) - _NAMED} more" if named[_NAMED:] else ""
        return [Flag("files-left-out", f"The notebook ran without {', '.join(named[:_NAMED])}{more}.")]

    def explain(self, cell: Cell) -> Cell:
        """Adds to a cell's error that it names a file which was left out."""
        if not cell.incident or cell.incident.kind != "error":
            return cell
        for name, reason in self._left_out.items():
            path = PurePosixPath(name)
            names = [rf"(?<![\w.-]){re.escape(path.name)}(?!\w)"]
            if path.suffix == ".py":
                modules = (path.stem, path.parent.name)
                names += [rf"(module|named|from) '([\w.]+\.)?{re.escape(module)}'" for module in modules]
            if re.search("|".join(names), cell.incident.message):
                message = f"{cell.incident.message.rstrip('.')}. {name} was left out: {reason}."
                return replace(cell, incident=replace(cell.incident, message=message))
        return cell

    def _is_copy(self, file: Attachment) -> bool:
        """Whether it is the lab's own data, handed back. One that was not read is known by its size."""
        name = PurePosixPath(file.path).name
        for path, content in self._lab_files.items():
            if file.left_out and PurePosixPath(path).name == name and len(content) == file.size:
                return True
        return not file.left_out and self._lab_files.get(file.path) == file.content

    def _obstacle(self, file: Attachment) -> str:
        if any(_clash(file.path, path) for path in self._lab_files):
            return "the lab has a file of that name"
        if PurePosixPath(file.path).name.lower() in self._asked_for:
            return _MUST_BE_WRITTEN
        if file.left_out:
            return file.left_out
        if len(file.path.encode()) > _LONGEST_PATH:
            return "its path is too long"
        if any(_clash(file.path, path) for path in self.files):
            return "another file has that name"
        return ""


def _clash(one: str, other: str) -> bool:
    """Whether some file system could not hold both: they are the same, or one is the other's folder."""
    one, other = f"{one.casefold()}/", f"{other.casefold()}/"
    return one.startswith(other) or other.startswith(one)


def _is_shadowed(path: str) -> bool:
    module = re.fullmatch(r"([^\W_]\w*)(\.py|/__init__\.py)", path)
    if not module:
        return False
    # The grader may have been started in a folder that holds modules, which no kernel sees.
    spec = importlib.util.find_spec(module[1])
    return module[1] in sys.stdlib_module_names or bool(spec and "-packages" in (spec.origin or ""))
