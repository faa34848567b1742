"""A lab's data.py: which files it needs, and how they become a data set.

It defines `prepare(files) -> Data`. `files` holds each of its optional `FILES` under its first name, or else
each of `OTHER_FILES`, the same data in another format. It may also define `stand_in()`, which makes up such
files for demos and tests. A file is gzipped if its name ends in .gz, and otherwise not.
"""

import gzip
import importlib.util
import io
import sys
import traceback
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from grader import libraries
from grader.errors import UserError
from grader.labs.csv_table import CsvTable
from grader.labs.lab import Lab
from grader.records.codec import digest
from grader.records.dataset import Dataset

MAX_BYTES = 2**30
_GZIP = b"\x1f\x8b"
_STAND_IN = "stand-in data, not for grades"


@dataclass(frozen=True)
class DataFile:
    """Found under any of `names`, in any letter case, with or without .gz."""

    names: tuple[str, ...]
    url: str = ""
    # Of the download, as "sha256:…" or "md5:…".
    checksum: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.names, str) or bool(self.url) != bool(self.checksum):
            raise ValueError("a DataFile takes a tuple of names, and a checksum with its url")


@dataclass(frozen=True)
class Data:
    dataset: Dataset
    # What a notebook finds beside itself, by relative path. Those named .gz are zipped if they are not yet.
    files: Mapping[str, bytes] = field(default_factory=dict)
    # Rows whose labels only the grader has, besides `dataset.hidden`. A handout has 0 there.
    withheld: Sequence[int] | None = None


class Recipe:
    def __init__(self, lab: Lab) -> None:
        if (extra := lab.settings.extra) and not importlib.util.find_spec(extra):
            raise UserError(
                f"The lab {lab.name} needs {extra}. In the grader's folder, run: pip install '.[{extra}]'"
            )
        for library in lab.settings.libraries:
            libraries.distribution(library)
        libraries.require(lab.settings.requirements)
        self._module = self._of_table(lab) if lab.settings.data else self._of_code(lab)
        self._notebook_files = lab.notebook_files(secret=False) | lab.notebook_files(secret=True)
        self.name: str = digest(self._source_name, self._notebook_files)
        self.files: tuple[DataFile, ...] = tuple(getattr(self._module, "FILES", ()))
        self.other_files: tuple[DataFile, ...] = tuple(getattr(self._module, "OTHER_FILES", ()))
        self.has_stand_in = hasattr(self._module, "stand_in")

    def _of_table(self, lab: Lab) -> Any:
        table, self._file = CsvTable(lab), lab.public / lab.settings.data
        self._source_name = digest(table.content, repr(table.options), table.paths, lab.settings.target)
        files = dict.fromkeys(table.paths, table.content)
        return SimpleNamespace(prepare=lambda _: Data(table.dataset(), files))

    def _of_code(self, lab: Lab) -> Any:
        self._file = lab.recipe_files[0].with_name("data.py")
        sources = {file.name: file.read_bytes() for file in lab.recipe_files if file.exists()}
        self._source_name = digest(sources)
        if "data.py" not in sources and not lab.rubric_files:
            return SimpleNamespace(prepare=lambda _: Data(Dataset(np.zeros((1, 1)))))
        if "data.py" not in sources:
            raise UserError(
                f"{self._file} is missing. It says how the lab's data is loaded. "
                'For a CSV file, put `data = "NAME.csv"` in lab.toml instead.'
            )
        # As part of a package, data.py can import its neighbours.
        name = f"_lab_{digest(self._source_name, str(lab.public))}"
        package = sys.modules.setdefault(name, ModuleType(name))
        package.__path__ = [str(self._file.parent)]
        with self._as_user_errors():
            return importlib.import_module(f"{name}.data")

    def prepare(self, found: Mapping[str, bytes]) -> Data:
        stand_in = is_stand_in(found)
        given = {name: _as_named(name, content, stand_in) for name, content in found.items()}
        with self._as_user_errors():
            data: Data = self._module.prepare(given)
            zipped = {
                name: _as_named(name, content, stand_in)
                for name, content in data.files.items()
                if name.endswith(".gz")
            }
            return replace(data, files={**data.files, **zipped, **self._notebook_files})

    def for_students(self, data: Data, found: Mapping[str, bytes]) -> Dataset:
        """The data set without its secret labels. If it may hold any, the recipe has to say which."""
        if data.withheld is None and not data.dataset.hidden:
            given = {_unzipped(name, content) for name, content in data.files.items()}
            if own := [name for name, content in found.items() if _unzipped(name, content) not in given]:
                raise UserError(
                    f"{self._file} reads {own[0]}, which notebooks don't get as it is, so a handout could "
                    "give labels away. Return Data(..., withheld=ROWS) with the rows whose labels are "
                    "secret, or ()."
                )
        labels = data.dataset.labels.copy()
        if data.withheld is not None:
            labels[list(data.withheld)] = 0
        labels[data.dataset.labelled :] = 0
        return replace(data.dataset, labels=labels)

    def stand_in(self) -> dict[str, bytes]:
        """Made-up data files. Their gzip headers mark them as such, even after copying and renaming."""
        with self._as_user_errors():
            return {
                f"{name}.gz": _zipped(_unzipped(name, content), 1, True)
                for name, content in self._module.stand_in().items()
            }

    @contextmanager
    def _as_user_errors(self) -> Iterator[None]:
        """Reports an exception in data.py with its file and line."""
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self._file)]
            where = f"{self._file}, line {lines[-1]}" if lines else str(self._file)
            raise UserError(f"{where}: {type(error).__name__}: {error}") from error


def is_stand_in(found: Mapping[str, bytes]) -> bool:
    return any(content.startswith(_GZIP) and _STAND_IN.encode() in content[:64] for content in found.values())


def _as_named(name: str, content: bytes, stand_in: bool) -> bytes:
    plain = _unzipped(name, content)
    # Stored, not compressed: every notebook reads them.
    return _zipped(plain, 0, stand_in) if name.endswith(".gz") else plain


def _zipped(content: bytes, level: int, stand_in: bool) -> bytes:
    zipped = io.BytesIO()
    with gzip.GzipFile(_STAND_IN if stand_in else "", "wb", level, zipped, mtime=0) as file:
        file.write(content)
    return zipped.getvalue()


def _unzipped(name: str, content: bytes) -> bytes:
    # By content, since browsers unzip a download and leave its name.
    if not content.startswith(_GZIP):
        return content
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"The data file {name} is damaged or cut off ({error}). Get it again.") from None
    if len(plain) > MAX_BYTES:
        raise UserError(f"The data file {name} unzips to more than the limit of {MAX_BYTES // 2**20} MB.")
    return plain
