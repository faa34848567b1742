"""A notebook's cells, before and after a run."""

import re
from typing import Any, Literal

from msgspec import Struct

from grader.records.submission import Attachment

OutputKind = Literal["stdout", "stderr", "text", "html", "markdown", "png", "error"]
IncidentKind = Literal["error", "timeout", "crash", "memory", "processes", "files", "flood", "not_run"]
# A library, a file or the network is missing, which says nothing about the machine that the code came from.
MACHINE_ERRORS = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "URLError")
# Otter gives students this tag for a cell that is not to run in grading.
IGNORED_TAG = "otter_ignore"


class Output(Struct, frozen=True):
    """One output of a cell. `text` is base64 for a PNG and an uncoloured traceback for an error."""

    kind: OutputKind
    text: str
    # Which of the cell's top-level statements produced it.
    step: int = 0


class Incident(Struct, frozen=True):
    """Why a cell did not run cleanly, in words for the student."""

    kind: IncidentKind
    message: str
    # The first of the cell's top-level statements that did not finish.
    step: int = 0


class Cell(Struct, frozen=True):
    """`number` counts cells of every kind from 1, and is what messages call "Cell 24"."""

    number: int
    kind: Literal["code", "markdown"]
    source: str
    outputs: tuple[Output, ...] = ()
    incident: Incident | None = None
    # The execution count that it was saved with.
    count: int | None = None
    # nbgrader's id for it, or else Jupyter's.
    name: str = ""
    ignored: bool = False

    @property
    def saved_error(self) -> bool:
        return any(output.kind == "error" for output in self.outputs)

    @property
    def ran_cleanly(self) -> bool:
        """Whether a cell, as it was handed in, shows that it worked for its author."""
        return (self.count is not None or bool(self.outputs)) and not self.saved_error


class Notebook(Struct, frozen=True):
    """A notebook as handed in, with the outputs that were saved in it."""

    cells: tuple[Cell, ...]
    python: str = ""
    # By their paths from the notebook's folder.
    attachments: tuple[Attachment, ...] = ()


_RICHEST_FIRST: dict[str, OutputKind] = {
    "image/png": "png",
    "text/html": "html",
    "text/markdown": "markdown",
    "text/latex": "markdown",
    "text/plain": "text",
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def output_of(kind: str, content: dict[str, Any], step: int = 0) -> Output | None:
    """An output in Jupyter's form, saved or live, as one of ours."""
    if kind == "stream":
        return Output(
            "stderr" if content.get("name") == "stderr" else "stdout", text_of(content.get("text")), step
        )
    if kind == "error":
        lines = content.get("traceback")
        return Output("error", text_of("\n".join(map(str, lines)) if isinstance(lines, list) else ""), step)
    data = content.get("data")
    if kind not in ("display_data", "update_display_data", "execute_result") or not isinstance(data, dict):
        return None
    # scikit-learn's diagram of an estimator is large, and lists settings that nobody chose to print.
    diagram = "sk-top-container" in text_of(data.get("text/html"))
    mime = next(
        (each for each in _RICHEST_FIRST if each in data and not (diagram and each == "text/html")), None
    )
    return Output(_RICHEST_FIRST[mime], text_of(data[mime]), step) if mime else None


def text_of(value: object) -> str:
    """Jupyter keeps text whole or in lines. JSON also allows half a surrogate pair, which UTF-8 does not."""
    text = "".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return _COLOUR.sub("", text if text.isascii() else text.encode(errors="replace").decode())
