"""A notebook's cells, before and after a run."""

from typing import Literal

from msgspec import Struct

OutputKind = Literal["stdout", "stderr", "text", "html", "markdown", "png", "error"]
IncidentKind = Literal["error", "timeout", "crash", "memory", "processes", "files", "flood", "not_run"]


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


class Cell(Struct, frozen=True):
    """`number` counts cells of every kind from 1, and is what messages call "Cell 24"."""

    number: int
    kind: Literal["code", "markdown"]
    source: str
    outputs: tuple[Output, ...] = ()
    incident: Incident | None = None


class Notebook(Struct, frozen=True):
    """A notebook as handed in, with the outputs that were saved in it."""

    cells: tuple[Cell, ...]
    python: str = ""
