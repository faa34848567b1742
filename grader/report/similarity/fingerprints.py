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
from grader.records.notebook import Notebook

CODE_RUN, ANSWER_RUN = 10, 5
# Several times what a real notebook holds.
_MOST_WORDS, _LONGEST_LINE = 8_000, 2_000
_TOKEN = re.compile(r"\.?\w+(?:\(|=(?!=))?|\S")
_AROUND_EQUALS = re.compile(r"\s*=\s*")
_WORD = re.compile(r"\w+")
_MULTIPLIER = np.uint32(0x9E3779B1)

Fingerprints = NDArray[np.uint32]
# Lines as written, each with the words that it is compared by.
Text = list[tuple[str, list[str]]]


def code(notebook: Notebook, lab: Collection[str]) -> Text:
    """The student's own code, normalised so that variable names, spacing and comments do not matter."""
    own = [line for key, line in sentences.code_lines(notebook).items() if key and key not in lab]
    return [(line[:_LONGEST_LINE], _tokens(line[:_LONGEST_LINE])) for line in own]


def answer(markdown: str | None, lab: Collection[str]) -> Text:
    own = []
    for line in (markdown or "").splitlines():
        for sentence in sentences.split(line[:_LONGEST_LINE]):
            words = _WORD.findall(sentence.casefold())
            if words and sentences.fingerprint(sentence) not in lab:
                own.append((sentence.strip(), words))
    return own


def of(text: Text, run: int) -> Fingerprints:
    return np.unique(_runs(text, run))


def beside(text: Text, other: Text, run: int) -> tuple[ComparedLine, ...]:
    """Marks the lines of which most words lie in a run that the other text has too."""
    starts = np.flatnonzero(np.isin(_runs(text, run), _runs(other, run))).tolist()
    shared = {start + at for start in starts for at in range(run)}
    lines, start = [], 0
    for line, words in text:
        lines.append((line, 2 * len(shared.intersection(range(start, start + len(words)))) > len(words)))
        start += len(words)
    return tuple(lines)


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
