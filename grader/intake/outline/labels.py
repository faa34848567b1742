"""Recognises a label such as "TODO 3" in one line, however it is spelt."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from grader.intake.outline.lines import bare
from grader.intake.outline.sentences import squashed
from grader.records.lab_summary import LabSummary

_NUMBER = r"(?<!\d)0*(\d{1,4}(?:\.\d{1,3})*(?:[a-z](?![^\W_]))?)(?!\d)"
_LEAD = r"(?:<[^<>]{1,200}>|&\w+;|[\W_])*+(?:\d+[.)]\s[\W_]*+)?"
_OPENING = re.compile(rf"(?i){_LEAD}((?:[^\W\d_]|[-_ \xa0]|&nbsp;){{1,30}}+)[\W_]{{0,6}}?{_NUMBER}")
_ANYWHERE = re.compile(rf"(?i)\b((?:to[- ])?[^\W\d_]{{2,20}})[ _#]?{_NUMBER}")
_PLACEHOLDER = re.compile(rf"(?i)\[\s?answer to question\s?{_NUMBER}")
_CLOSERS = re.compile(r"(?:</\w+>|[\s*_\]])*")
_ASIDE = re.compile(r"\([^()]{0,200}\)[\s*_]*")
_TASK_WORDS = ("todo", "task", "exercise")
_QUESTION_WORDS = ("question", "q")


class Part(NamedTuple):
    """A task or a question."""

    id: str
    key: str
    is_task: bool


class Naming(NamedTuple):
    """A line that names a part."""

    part: Part
    # What follows the label, less the markup and punctuation that close it.
    rest: str = ""
    # The label opens the line, and is not the subject of a sentence.
    opens: bool = True
    # As in "Answer to question 2".
    placeholder: bool = False


class Labels:
    def __init__(self, lab_summary: LabSummary) -> None:
        self.parts = [Part(each.id, squashed(each.label), True) for each in lab_summary.tasks]
        self.parts += [Part(each.id, squashed(each.label), False) for each in lab_summary.questions]
        labels = [each.label for each in lab_summary.tasks] + [each.label for each in lab_summary.questions]
        self._numbered: dict[str, dict[str, Part]] = {}
        self._unnumbered: dict[str, Part] = {}
        for part, label in zip(self.parts, labels, strict=True):
            if match := _OPENING.fullmatch(label.strip()):
                self._numbered.setdefault(squashed(match[1]), {})[match[2].lower()] = part
            else:
                self._unnumbered[part.key] = part
        for numbers in list(self._numbered.values()):
            is_task = next(iter(numbers.values())).is_task
            for word in _TASK_WORDS if is_task else (*_QUESTION_WORDS, "answer"):
                self._numbered.setdefault(word, numbers)

    def opening(self, text: str) -> Naming | None:
        """The label that the line starts with, or that its placeholder holds."""
        match = _OPENING.match(text[:500])
        slot = _PLACEHOLDER.search(text)
        if slot and (part := self._find("question", slot[1])):
            return Naming(part, text, placeholder=True)
        if match:
            word = re.sub(r"(?i)[ _](n|no|nr|num|number)[ _]*$", "", match[1])
            answer = re.match(r"(?i)(?:my )?answers?\b(?: (?:to|for|of))?(?: the)?", word)
            part = self._find((word[answer.end() :].strip(" -") or "answer") if answer else word, match[2])
            if part and not (answer and part.is_task):
                return _naming(part, text[match.end() :], bool(answer))
        title, _, rest = bare(text[:500]).replace("(", ":(").partition(":")
        part = self._unnumbered.get(squashed(title))
        return Naming(part, rest.replace(":(", "(").strip()) if part else None

    def within(self, text: str) -> Naming | None:
        """The one label that a heading holds anywhere, as in "Solution to TODO 3"."""
        parts = self.all_in(text)
        return Naming(parts.pop(), opens=False) if len(parts) == 1 else None

    def all_in(self, text: str) -> set[Part]:
        found = (self._find(*match.groups()) for match in _ANYWHERE.finditer(bare(text[:500])))
        return set(filter(None, found))

    def _find(self, word: str, number: str) -> Part | None:
        word = squashed(word)
        close = [word] if word in self._numbered else get_close_matches(word, self._numbered, 1, 0.8)
        return self._numbered[close[0]].get(number.lower()) if close else None


def _naming(part: Part, rest: str, placeholder: bool) -> Naming:
    def after(pattern: re.Pattern[str], text: str) -> str:
        match = pattern.match(text)
        return text[match.end() :] if match else text

    closed = rest.lstrip().startswith("]")
    rest = after(_CLOSERS, rest)
    first = after(_ASIDE, rest)[:1]
    in_sentence = not closed and (first.islower() or first in (",", "'", "’"))
    rest = re.sub(r"^[-–—:.)]+(?:</\w+>|[*_]+(?=\s|$))*\s*", "", rest)
    return Naming(part, rest, not in_sentence, placeholder)
