"""The files that go into a notebook's folder, from those that were handed in with it."""

import posixpath
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from grader.intake import archives, uploads
from grader.records.limits import Limits
from grader.records.submission import Attachment, Upload


def beside(notebook: str, handed_in: Iterable[Upload]) -> tuple[Attachment, ...]:
    """The attachments among these uploads, by their paths from the notebook of this name."""
    folder = PurePosixPath("/", notebook).parent
    found = {}
    for upload in handed_in:
        if not (file := upload.attachment):
            continue
        path = posixpath.relpath(PurePosixPath("/", upload.name), folder)
        if path.startswith("../"):
            file = replace(file, content=b"", left_out="it is outside the notebook's folder")
        elif ".zip/" in path.lower():
            file = replace(file, content=b"", left_out="it is in another archive than the notebook")
        found[path] = replace(file, path=path)
    return tuple(found[path] for path in sorted(found))


def on_disk(notebook: Path, limits: Limits) -> tuple[Attachment, ...]:
    """What grading would find if the notebook's whole folder were handed in."""
    entries = archives.of_folder(notebook.parent.resolve(), set())
    others = [entry for entry in entries if entry.suffix != ".ipynb"]
    return beside(notebook.name, uploads.read_all(others, limits))
