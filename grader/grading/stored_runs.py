"""Finds a trace that saves running a notebook: the student's own, or that of one with identical code."""

import contextlib
import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from grader.execution.replay import packages
from grader.grading import cache_keys
from grader.intake import notebooks
from grader.records.codec import digest
from grader.records.notebook import Incident
from grader.records.submission import Upload
from grader.records.trace import Trace
from grader.store import files

# What Python raises when the machine is short of memory, files, processes, threads or time, and the
# word that names a limit which stopped the cell after its first error.
_SHORTAGE = re.compile(r"\b(Memory|OS|BlockingIO|Runtime|Timeout)Error\b|\. Later: ")


class StoredRun(Struct):
    cache_key: str
    trace: Trace


def own(stored: bytes | None, cache_key: str) -> Trace | None:
    run = files.unpack(stored, StoredRun)
    if run is None or run.cache_key != cache_key:
        return None
    return run.trace if packages.are_unchanged(run.trace.packages) else None


def shared(stored: bytes | None, cache_key: str) -> Trace | None:
    """Another student's trace, without their Markdown, unless the machine may have had a part in it."""
    trace = own(stored, cache_key)
    if trace is None or trace.gaps or not all(_comes_from_the_code(cell.incident) for cell in trace.cells):
        return None
    return replace(trace, cells=tuple(cell for cell in trace.cells if cell.kind == "code"))


def group(uploads: Sequence[Upload]) -> str:
    """Equal for submissions that may share a run. The cache key decides whether they do."""
    parts = [digest(upload.attachment.content) for upload in uploads if upload.attachment]
    for upload in uploads:
        with contextlib.suppress(notebooks.Unreadable):
            parts.append(cache_keys.of_code(notebooks.read(upload.content)))
    return digest(sorted(parts))


def _comes_from_the_code(incident: Incident | None) -> bool:
    if incident is None or incident.kind == "flood":
        return True
    return incident.kind == "error" and not _SHORTAGE.search(incident.message)
