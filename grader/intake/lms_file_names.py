"""The names that Moodle and Canvas give to downloaded submissions."""

import re
from collections.abc import Collection
from typing import NamedTuple

from grader.records.submission import Sender

_MOODLE = re.compile(r"(.*?)_(\d+)_assignsubmission_(?:file|onlinetext)(?:_(.*))?", re.S)
# Text or a link that was typed in has no attachment.
_UPLOAD = r"_(?:([1-9]\d*)_|(?=(?:text|link)\.html$))(.+)"
_CANVAS = re.compile(r"((?:[^_A-Z]|_(?!\d+_))*?)(_LATE|_late)?_([1-9]\d*)" + _UPLOAD, re.S)
_CANVAS_ANONYMOUS = re.compile(r"(LATE_)?(anon)_([A-Za-z0-9]+)" + _UPLOAD, re.S)


class Download(NamedTuple):
    sender: Sender
    # The student's own name for the file; empty for a folder.
    original: str


def recognise(files: Collection[str], folders: Collection[str]) -> dict[str, Download]:
    """Parses the top-level names of a download that Moodle or Canvas made."""
    moodle = {name: found for name in (*files, *folders) if (found := _moodle(name))}
    if moodle:
        return moodle
    canvas = {name: found for name in files if (found := _canvas(name))}
    others = sum(name.endswith(".ipynb") for name in files if name not in canvas)
    uploaded = any(download.sender.attachment for download in canvas.values())
    return canvas if uploaded and len(canvas) >= others and _is_canvas(canvas.values()) else {}


def _moodle(name: str) -> Download | None:
    match = _MOODLE.fullmatch(name)
    return Download(Sender("moodle", match[2], match[1]), match[3] or "") if match else None


def _canvas(name: str) -> Download | None:
    if match := _CANVAS_ANONYMOUS.fullmatch(name):
        late, student, user, attachment, original = match.groups()
    elif match := _CANVAS.fullmatch(name):
        student, late, user, attachment, original = match.groups()
    else:
        return None
    return Download(Sender("canvas", user, student, bool(late), attachment or ""), original)


def _is_canvas(downloads: Collection[Download]) -> bool:
    """`lab_3_2024_ann.ipynb` and `lab_3_2024_bo.ipynb` fit the pattern too, and must stay two students."""
    users = {download.sender.id for download in downloads}
    notebooks = sum(download.original.lower().endswith((".ipynb", ".zip")) for download in downloads)
    return (
        len({(download.sender.id, download.sender.attachment) for download in downloads}) == len(downloads)
        and len({(download.sender.id, download.sender.name) for download in downloads}) == len(users)
        and (len(users) > 1 or notebooks <= 1)
    )
