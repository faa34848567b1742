"""Reduces a student's own code and answers to hashes of short runs of words."""

import keyword
import re
import zlib
from collections.abc import Collection
from functools import lru_cache
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from grader.intake.outline import sentences
from grader.records.matches import ComparedLine
from grader.records.notebook import Cell
from grader.report.html.pictures import without_pasted

CODE_RUN, ANSWER_RUN = 10, 5
# Several times what a real notebook holds.
_MOST_WORDS, _LONGEST_LINE = 8_000, 2_000
_TOKEN = re.compile(r"\.?\w+(?:\(|=(?!=))?|\S")
_AROUND_EQUALS = re.compile(r"\s*=\s*")
# Matches strings too, in its group, so that a `#` inside one starts no comment.
_COMMENT = re.compile(r"""("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')|#.*""")
_PICTURE = re.compile(r"!\[[^\]\n]{0,300}\]\([^)\n]{0,300}\)|<img\b[^<>]{0,1000}>")
_WORD = re.compile(r"\w+")
_MULTIPLIER = np.uint32(0x9E3779B1)

Fingerprints = NDArray[np.uint32]
# Lines as written, each with the words that it is compared by.
Text = list[tuple[str, list[str]]]


def code(cell: Cell, lab: Collection[str]) -> Text:
    """A cell's lines. The lab's own have no words, and names, spacing and comments do not matter."""
    lines = []
    for row in without_pasted(cell.source).strip("\n").split("\n"):
        line = row[:_LONGEST_LINE]
        is_own = sentences.code_fingerprint(line) not in lab
        lines.append((line, _tokens(_COMMENT.sub(r"\1", line)) if is_own else []))
    return lines


def answer(markdown: str | None, lab: Collection[str]) -> Text:
    own = []
    for line in _PICTURE.sub("[picture]", without_pasted(markdown or "")).splitlines():
        for sentence in sentences.split(line[:_LONGEST_LINE]):
            words = _WORD.findall(sentence.replace("[picture]", "").casefold())
            if sentence.strip() and sentences.fingerprint(sentence) not in lab:
                own.append((sentence.strip(), words))
    return own


def of(text: Text, run: int) -> Fingerprints:
    return np.unique(_runs(text, run))


def beside(text: Text, other: Text, run: int) -> list[ComparedLine]:
    """Marks the lines of which most words lie in a run that the other text has too."""
    starts = np.flatnonzero(np.isin(_runs(text, run), _runs(other, run))).tolist()
    shared = {start + at for start in starts for at in range(run)}
    lines, start = [], 0
    for line, words in text:
        lines.append((line, 2 * len(shared.intersection(range(start, start + len(words)))) > len(words)))
        start += len(words)
    return lines


def _tokens(line: str) -> list[str]:
    return list(map(_nameless, _TOKEN.findall(_AROUND_EQUALS.sub("=", line).replace("'", '"'))))


@lru_cache(maxsize=4096)
def _nameless(token: str) -> str:
    name = token.removesuffix("=")
    return token.replace(name, "_", 1) if name.isidentifier() and not keyword.iskeyword(name) else token


def _runs(text: Text, run: int) -> Fingerprints:
    """A polynomial hash of each run of words, in order."""
    words = islice(chain.from_iterable(line for _, line in text), _MOST_WORDS)
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint32)
    runs = np.zeros(max(0, len(hashes) - run + 1), np.uint32)
    for at in range(run):
        runs = runs * _MULTIPLIER + hashes[at : at + len(runs)]
    return runs
