"""Reads a notebook file. Only the cells matter, so nothing else in it has to be valid."""

import json
import re
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from grader.records import shortening
from grader.records.limits import MB, Limits
from grader.records.notebook import IGNORED_TAG, Cell, Notebook, Output, output_of, text_of

NOTEBOOK_BYTES = 50 * MB
CELLS = 5_000
LINES = 50_000
CHARACTERS = 2_000_000
PICTURE = re.compile(r"data:image/\w+;base64,[A-Za-z0-9+/=]+")

# Characters. Outputs are left out rather than cut to less than a line.
_SHORTEST_OUTPUT = 100
_AGAIN = "Save it again from Jupyter as an .ipynb file, check that it opens, and hand that in."
_ATTACHMENT = re.compile(r"""(?<=[("'<=])attachment:((?:[^()"<>\n]|\([^()\n]{0,20}\)){1,300})""")
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Unreadable(Exception):
    """A file is not a readable notebook. The message says why, in words for the student."""


def read(content: bytes) -> Notebook:
    document = _document(content)
    raw = _cells_of(document)
    if len(raw) > CELLS:
        raise Unreadable(f"The notebook has {len(raw):,} cells, and the limit is {CELLS:,}.")
    cells = tuple(_cell(number, cell) for number, cell in enumerate(raw, 1))
    if sum(len(PICTURE.sub("", cell.source)) for cell in cells) > CHARACTERS:
        raise Unreadable(f"The notebook's code and text are over the limit of {CHARACTERS:,} characters.")
    if sum(cell.source.count("\n") + 1 for cell in cells) > LINES:
        raise Unreadable(f"The notebook's code and text are over the limit of {LINES:,} lines.")
    language = _table(_table(document.get("metadata")).get("language_info"))
    return Notebook(_with_short_outputs(cells), text_of(language.get("version")))


def _with_short_outputs(cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
    """As much of the saved text is kept as of a run's, by default."""
    limits = Limits()
    lengths = [min(sum(map(shortening.length, cell.outputs)), limits.cell_text) for cell in cells]
    room = min(limits.cell_text, shortening.fair_share(lengths, limits.notebook_text))
    most = min(shortening.MOST_OUTPUTS, room // _SHORTEST_OUTPUT)
    short = []
    for cell in cells:
        outputs = shortening.shortened(cell.outputs, room, most)
        # A saved error says that the cell failed for its author too.
        if cell.saved_error and not any(output.kind == "error" for output in outputs):
            outputs.append(Output("error", "[...]"))
        short.append(replace(cell, outputs=tuple(outputs)))
    return tuple(short)


def _document(content: bytes) -> dict[str, Any]:
    if len(content) > NOTEBOOK_BYTES:
        raise Unreadable(f"The file is over the limit of {NOTEBOOK_BYTES // MB} MB. Clear its outputs.")
    if not content.strip():
        raise Unreadable(f"The file is empty. {_AGAIN}")
    try:
        return _table(json.loads(content, strict=False))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"{_diagnosis(content, error)} {_AGAIN}") from None


def _diagnosis(content: bytes, error: Exception) -> str:
    if content.startswith(b"%PDF"):
        return "The file is a PDF, not a notebook."
    if not content[:1000].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return "The file is not a Jupyter notebook."
    if b"\n<<<<<<< " in content:
        return "The notebook holds an unresolved merge conflict."
    if isinstance(error, UnicodeDecodeError):
        return "The notebook is damaged, or was not saved as UTF-8."
    where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
    return f"The notebook is cut off or damaged{where}."


def _cells_of(document: dict[str, Any]) -> list[Any]:
    if isinstance(cells := document.get("cells"), list):
        return cells
    if isinstance(sheets := document.get("worksheets"), list):
        try:
            return [_upgraded(cell) for sheet in sheets for cell in sheet["cells"]]
        except AttributeError, LookupError, TypeError, ValueError, RecursionError:
            raise Unreadable(f"The notebook's cells are damaged. {_AGAIN}") from None
    raise Unreadable(f"The file is not a Jupyter notebook: it has no list of cells. {_AGAIN}")


def _upgraded(cell: dict[str, Any]) -> Any:
    """Converts a cell from notebook format 3 to format 4."""
    # Imported here, as it is slow to load and seldom needed.
    from nbformat import from_dict
    from nbformat.v4.convert import upgrade_cell

    upgraded = upgrade_cell(from_dict({**cell, "source": text_of(cell.get("source"))}))
    # It is given an id at random, and one file has to read the same each time.
    return {**upgraded, "id": ""}


def _cell(number: int, raw: Any) -> Cell:
    if not (
        isinstance(raw, dict)
        and isinstance(raw.get("cell_type"), str)
        and isinstance(raw.get("source") or "", str | list)
    ):
        raise Unreadable(f"Cell {number} of the notebook is damaged. {_AGAIN}")
    source = re.sub(r"\r\n?", "\n", text_of(raw.get("source"))).removeprefix("\ufeff")
    metadata = _table(raw.get("metadata"))
    name = text_of(_table(metadata.get("nbgrader")).get("grade_id") or raw.get("id"))[:200]
    if raw["cell_type"] != "code":
        return Cell(number, "markdown", _with_pictures(source, _table(raw.get("attachments"))), name=name)
    saved = raw["outputs"] if isinstance(raw.get("outputs"), list) else []
    outputs = (output_of(text_of(output.get("output_type")), output) for output in map(_table, saved))
    count = raw.get("execution_count")
    count = count if type(count) is int and 0 < count < 2**31 else None
    ignored = isinstance(tags := metadata.get("tags"), list) and IGNORED_TAG in tags
    return Cell(number, "code", source, tuple(filter(None, outputs)), count=count, name=name, ignored=ignored)


def _with_pictures(source: str, attachments: dict[str, Any]) -> str:
    unused = dict(attachments)

    def inline(match: re.Match[str]) -> str:
        # The name may be followed by a title, or by the rest of an HTML tag.
        name = match[1].split("'")[0].rstrip() if unquote(match[1]) not in unused else match[1]
        # Each is inlined once, so that repeating a link cannot multiply the notebook's size.
        bundle = _table(unused.pop(name if name in unused else unquote(name), None))
        kind = next((mime for mime in _PICTURE_TYPES if mime in bundle), None)
        if kind is None:
            return match[0]
        return f"data:{kind};base64,{''.join(text_of(bundle[kind]).split())}{match[1][len(name) :]}"

    return _ATTACHMENT.sub(inline, source) if unused else source


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
