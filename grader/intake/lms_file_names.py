"""The names that Moodle and Canvas give to downloaded submissions."""

import re
from collections.abc import Collection
from typing import NamedTuple

from grader.records.submission import Sender

# Students who are in no group of a team assignment share one submission, which has no id.
_MOODLE = re.compile(r"(.*?)(?:_(\d+))?_assignsubmission_(?:file|onlinetext)(?:_(.*))?", re.S)
# Text or a link that was typed in has no attachment.
_UPLOAD = r"_(?:([1-9]\d*)_|(?=(?:text|link)\.html$))(.+)"
_NAME = r"(?:[^_A-Z]|_(?!\d+_))*?"
_CANVAS = re.compile(rf"({_NAME}(?:_\d+(?=_LATE_|_late_))?)(_LATE|_late)?_([1-9]\d*){_UPLOAD}", re.S)
# A group such as team_1. A student's own file whose name starts with a number looks the same.
_CANVAS_GROUP = re.compile(rf"({_NAME}_\d\d?)()_([1-9]\d*){_UPLOAD}", re.S)
# Otter names its zip after the notebook and the time, as in lab_2026_11_12T09_30_00_123456.zip.
_OTTER = re.compile(r"\d\dT\d\d(_\d+){3}\.zip")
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
    canvas |= _numbered_groups(canvas)
    others = sum(name.endswith(".ipynb") for name in files if name not in canvas)
    uploaded = any(download.sender.attachment for download in canvas.values())
    return canvas if uploaded and len(canvas) >= others and _is_canvas(canvas.values()) else {}


def _moodle(name: str) -> Download | None:
    match = _MOODLE.fullmatch(name)
    return Download(Sender("moodle", match[2] or "", match[1]), match[3] or "") if match else None


def _canvas(name: str, pattern: re.Pattern[str] = _CANVAS) -> Download | None:
    if match := _CANVAS_ANONYMOUS.fullmatch(name):
        late, student, user, attachment, original = match.groups()
    elif (match := pattern.fullmatch(name)) and not _OTTER.fullmatch(match[5]):
        student, late, user, attachment, original = match.groups()
    else:
        return None
    return Download(Sender("canvas", user, student, bool(late), attachment or ""), original)


def _numbered_groups(downloads: dict[str, Download]) -> dict[str, Download]:
    """Reads again the names whose first number is too short to be a user's id, and so ends a group's name."""
    groups = {name: found for name in downloads if (found := _canvas(name, _CANVAS_GROUP))}
    plain = [download.sender.id for name, download in downloads.items() if name not in groups]
    digits = min(map(len, plain), default=2)
    short = {downloads[name].sender.name for name in groups if len(downloads[name].sender.id) < digits}
    return {name: found for name, found in groups.items() if downloads[name].sender.name in short}


def _is_canvas(downloads: Collection[Download]) -> bool:
    """`lab_3_2024_ann.ipynb` and `lab_3_2024_bo.ipynb` fit the pattern too, and must stay two students."""
    users = {download.sender.id for download in downloads}
    notebooks = sum(download.original.lower().endswith((".ipynb", ".zip")) for download in downloads)
    return (
        len({(download.sender.id, download.sender.attachment) for download in downloads}) == len(downloads)
        and len({(download.sender.id, download.sender.name) for download in downloads}) == len(users)
        and (len(users) > 1 or notebooks <= 1)
    )
