"""Knows a lab's own text by hashes, so that an edition can be recognised without being shipped.

A sentence is hashed alone, and again with the label that it stands under. The second hash says which
task or question a sentence belongs to, even in a notebook that has lost the heading.
"""

import re
import unicodedata

from blake3 import blake3

from grader.intake.outline.lines import bare, lines_of
from grader.records.notebook import Notebook

HEADING = "#"
_CODE = ">>>"
_END = re.compile(r"[.?!][*_)\"']{0,4}(?:\s+|(?=[A-Z][a-z]))|<br ?/?>")
_LABEL = re.compile(r"\D{1,30}\d+(?:\.\d+)*[a-z]?\b")


def hashes(notebook: Notebook) -> frozenset[str]:
    found: set[str] = set()
    cell, label = 0, ""
    for line in lines_of(notebook):
        if line.cell != cell:
            cell, label = line.cell, ""
        if line.form == "heading":
            match = _LABEL.match(bare(line.text))
            label = squashed(match[0]) if match else ""
            found.add(fingerprint(line.text, HEADING))
        else:
            for sentence in split(line.text):
                found.update((fingerprint(sentence), fingerprint(sentence, label)))
    return frozenset((found | code_lines(notebook).keys()) - {""})


def code_lines(notebook: Notebook) -> dict[str, str]:
    """Each distinct line of code, by hash. Those that the lab lacks are the student's work."""
    rows = (row for cell in notebook.cells if cell.kind == "code" for row in cell.source.split("\n"))
    return {code_fingerprint(code): code for row in rows if (code := row.partition("#")[0].strip())}


def code_fingerprint(row: str) -> str:
    return fingerprint(row.partition("#")[0], _CODE)


def split(text: str) -> list[str]:
    """A line's sentences, which join up to give the line again."""
    ends = [match.end() for match in _END.finditer(text)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]


def squashed(text: str) -> str:
    """Only the letters and digits, so that markup, spacing and case make no difference."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", bare(text)).casefold())


def fingerprint(text: str, under: str = "") -> str:
    """Empty for text with no words."""
    letters = squashed(text)
    return blake3(f"{under} {letters}".encode()).hexdigest(6) if letters else ""
