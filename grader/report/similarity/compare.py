"""Compares a class's submissions. Only their fingerprints are in memory, cached between runs."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np
from msgspec import Struct

from grader import bundled
from grader.intake.outline import sentences
from grader.records.codec import Array, digest
from grader.records.lab_summary import LabSummary
from grader.records.matches import Excerpt, Match, Passage
from grader.records.results import StudentResult
from grader.report.similarity import fingerprints, pairs
from grader.report.similarity.fingerprints import ANSWER_RUN, CODE_RUN, Fingerprints, Text
from grader.store import files
from grader.store.folder import Store

SHOWN = 20
# In runs: about eight lines of code, or two sentences.
_LEAST_CODE, _LEAST_ANSWERS = 80, 20
# About twice what a long lab's own cells hold.
_MOST_LINES = 600
# Increase this when fingerprints are computed differently.
_METHOD = 3
# Texts, by their headings.
_Parts = dict[str, Text]


class _Cached(Struct):
    cache_key: str
    code: Array
    answers: Array


class Comparison:
    def __init__(self, store: Store, lab_summary: LabSummary) -> None:
        self._store, self._lab_summary = store, lab_summary
        self._lab = {*lab_summary.own_text, *_handout_code(lab_summary.name)}

    def matches(self, results: Sequence[StudentResult]) -> list[Match]:
        """The pairs of similar submissions, strongest first."""
        graded = [result for result in results if result.status == "graded"]
        kept = [self._fingerprints(result) for result in graded]
        found: defaultdict[tuple[int, int], dict[str, float]] = defaultdict(dict)
        for pair, share in pairs.alike([work.code for work in kept], _LEAST_CODE).items():
            found[pair][f"{share:.0%} of their uncommon code is alike"] = share
        for pair, share in pairs.alike([work.answers for work in kept], _LEAST_ANSWERS).items():
            found[pair][f"{share:.0%} of their answers’ wording is alike"] = share
        firsts: dict[int | None, int] = {}
        for index, result in enumerate(graded):
            shares_id = any(flag.id == "shared-id" for flag in result.flags)
            if shares_id and (first := firsts.setdefault(result.seed, index)) != index:
                found[first, index][f"both use the ID {result.seed}"] = 1
        matches: list[Match] = []
        for pair in sorted(found, key=lambda pair: (-sum(found[pair].values()), pair)):
            left, right = (graded[index] for index in pair)
            passages = self._passages(left, right) if len(matches) < SHOWN else ()
            matches.append(Match(left.student, right.student, tuple(found[pair]), passages))
        return matches

    @cached_property
    def _edition(self) -> str:
        return digest(_METHOD, sorted(self._lab))

    def _fingerprints(self, result: StudentResult) -> _Cached:
        file = self._store.fingerprints(result.student)
        cache_key = digest(self._edition, result.inputs, [question.answer for question in result.questions])
        if (kept := files.unpack(files.read(file), _Cached)) and kept.cache_key == cache_key:
            return kept
        answers: list[Fingerprints] = [
            fingerprints.of(text, ANSWER_RUN) for text in self._answers(result).values()
        ]
        together = np.unique(np.concatenate([np.empty(0, np.uint32), *answers]))
        code = self._code(result)
        kept = _Cached(cache_key, fingerprints.of(_joined(code or {}), CODE_RUN), together)
        if code is not None:
            files.write(file, files.pack(kept), durable=False)
        return kept

    def _code(self, result: StudentResult) -> _Parts | None:
        """The cells that hold code of the student's own."""
        if (stored := self._store.cells(result)) is None:
            return None
        cells = [cell for cell in stored.handed_in.cells if cell.kind == "code"]
        texts = {f"Cell {cell.number}": fingerprints.code(cell, self._lab) for cell in cells}
        return {heading: text for heading, text in texts.items() if any(words for _, words in text)}

    def _answers(self, result: StudentResult) -> _Parts:
        return {
            question.label: fingerprints.answer(question.answer, self._lab) for question in result.questions
        }

    def _passages(self, left: StudentResult, right: StudentResult) -> tuple[Passage, ...]:
        theirs = self._answers(right)
        texts = [
            (label, {"": own}, {"": theirs.get(label, [])}, ANSWER_RUN)
            for label, own in self._answers(left).items()
        ]
        texts.append(("Code", self._code(left) or {}, self._code(right) or {}, CODE_RUN))
        return tuple(
            Passage(title, _excerpts(a, b, run), _excerpts(b, a, run))
            for title, a, b, run in texts
            if _joined(a) and _joined(b)
        )


def _joined(parts: _Parts) -> Text:
    return [line for text in parts.values() for line in text]


def _excerpts(parts: _Parts, other: _Parts, run: int) -> tuple[Excerpt, ...]:
    lines = fingerprints.beside(_joined(parts), _joined(other), run)
    shown = iter(lines[:_MOST_LINES])
    found = [Excerpt(heading, tuple(islice(shown, len(text)))) for heading, text in parts.items()]
    rest = (
        [Excerpt(f"{len(lines) - _MOST_LINES:,} more lines are not shown.", ())]
        if lines[_MOST_LINES:]
        else []
    )
    return (*(excerpt for excerpt in found if excerpt.lines), *rest)


def _handout_code(lab: str) -> set[str]:
    """The handout's README gives students lines to paste in, for Colab."""
    readme = (bundled.TEMPLATES / "handout.md").read_text(encoding="utf-8").replace("{{ lab.name }}", lab)
    return set(map(sentences.code_fingerprint, readme.splitlines()))
