"""Finds an unzipped handout, and reads the description of the lab that `grade check` uses."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.errors import UserError
from grader.records.codec import digest, loads
from grader.records.dataset import Dataset
from grader.records.lab_summary import LabSummary
from grader.records.limits import Limits
from grader.records.notebook import Notebook
from grader.records.outline import LabText
from grader.records.reference import Reference
from grader.records.unchecked import Unchecked

FOLDER = "self-check"
MANIFEST, CHECKS = f"{FOLDER}/lab.msgpack", f"{FOLDER}/checks.py"
_AGAIN = "Unzip the handout again, into a new folder, and copy your notebook there."


class Handout(Struct, frozen=True, kw_only=True):
    """Students can read all of this."""

    # Without model answers or the solution's figures.
    lab_summary: LabSummary
    # Only what the public checks ask to be given.
    reference: Reference
    limits: Limits
    text: LabText
    stub: Notebook
    unchecked: tuple[Unchecked, ...]
    dataset: Dataset
    # The digests of the data files and the public checks, by path in the handout.
    files: dict[str, str]
    # Of Python and the libraries that grading uses.
    versions: dict[str, str]


def find(starts: Iterable[Path]) -> Path:
    """The nearest unzipped handout at or above any of these folders."""
    for start in starts:
        for folder in (start.resolve(), *start.resolve().parents):
            if (folder / MANIFEST).is_file():
                return folder
    raise UserError(
        f"No handout was found: there is no {MANIFEST} beside the notebook or in this folder. "
        "Put the notebook in the unzipped handout, or run the check from there."
    )


def read(folder: Path) -> tuple[Handout, dict[str, bytes]]:
    """The manifest and the files that it lists. A missing or changed file is an error."""
    try:
        handout = loads((folder / MANIFEST).read_bytes(), Handout)
    except msgspec.DecodeError, ValueError:
        raise UserError(
            f"{folder / MANIFEST} is damaged, or was made by another version of the grader. "
            f"Install this handout's requirements.txt. If that does not help: {_AGAIN}"
        ) from None
    files = {name: (folder / name).read_bytes() for name in handout.files if (folder / name).is_file()}
    for name, expected in handout.files.items():
        if name not in files or digest(files[name]) != expected:
            problem = "has been changed" if name in files else "is missing"
            raise UserError(f"{folder / name} {problem}, and grading uses the original. {_AGAIN}")
    return handout, files
