"""Recognises a label such as "TODO 3" in one line, however it is spelt."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from grader.intake.outline.lines import bare
from grader.intake.outline.sentences import squashed
from grader.records.lab_summary import LabSummary

_NUMBER = r"(?<!\d)0*(\d{1,4}(?:\.\d{1,3})*(?:[a-z](?![^\W_]))?)(?!\d)"
_PREFIX = r"(?:<[^<>]{1,200}>|&\w+;|[\W_])*+(?:\d+[.)]\s[\W_]*+)?"
_OPENING = re.compile(rf"(?i){_PREFIX}((?:[^\W\d_]|[-_ \xa0]|&nbsp;){{1,30}}+)[\W_]{{0,6}}?{_NUMBER}")
_ANYWHERE = re.compile(rf"(?i)\b((?:to[- ])?[^\W\d_]{{2,20}})[ _#]?{_NUMBER}")
_PLACEHOLDER = re.compile(rf"(?i)\[\s?answer to question\s?{_NUMBER}")
_CLOSERS = re.compile(r"(?:</\w+>|[\s*_\]])*")
_ASIDE = re.compile(r"\([^()]{0,200}\)[\s*_]*")
_TASK_WORDS = ("todo", "task", "exercise")
_QUESTION_WORDS = ("question", "q")


class Item(NamedTuple):
    """A task or a question."""

    id: str
    key: str
    is_task: bool


class Mention(NamedTuple):
    """A line that names an item."""

    item: Item
    # What follows the label, less the markup and punctuation that close it.
    rest: str = ""
    # The label opens the line, and is not the subject of a sentence.
    opens: bool = True
    # As in "Answer to question 2".
    placeholder: bool = False


class Labels:
    def __init__(self, lab: LabSummary) -> None:
        self.items = [Item(task.id, squashed(task.label), True) for task in lab.tasks]
        self.items += [Item(question.id, squashed(question.label), False) for question in lab.questions]
        labels = [task.label for task in lab.tasks] + [question.label for question in lab.questions]
        self._numbered: dict[str, dict[str, Item]] = {}
        self._unnumbered: dict[str, Item] = {}
        for item, label in zip(self.items, labels, strict=True):
            if match := _OPENING.fullmatch(label.strip()):
                self._numbered.setdefault(squashed(match[1]), {})[match[2].lower()] = item
            else:
                self._unnumbered[item.key] = item
        for numbers in list(self._numbered.values()):
            is_task = next(iter(numbers.values())).is_task
            for word in _TASK_WORDS if is_task else (*_QUESTION_WORDS, "answer"):
                self._numbered.setdefault(word, numbers)

    def opening(self, text: str) -> Mention | None:
        """The label that the line starts with, or that its placeholder holds."""
        match = _OPENING.match(text[:500])
        slot = _PLACEHOLDER.search(text)
        if slot and (item := self._find("question", slot[1])):
            return Mention(item, text, placeholder=True)
        if match:
            word = re.sub(r"(?i)[ _](n|no|nr|num|number)[ _]*$", "", match[1])
            answer = re.match(r"(?i)(?:my )?answers?\b(?: (?:to|for|of))?(?: the)?", word)
            item = self._find((word[answer.end() :].strip(" -") or "answer") if answer else word, match[2])
            if item and not (answer and item.is_task):
                return _mention(item, text[match.end() :], bool(answer))
        title, _, rest = bare(text[:500]).replace("(", ":(").partition(":")
        item = self._unnumbered.get(squashed(title))
        return Mention(item, rest.replace(":(", "(").strip()) if item else None

    def within(self, text: str) -> Mention | None:
        """The one label that a heading holds anywhere, as in "Solution to TODO 3"."""
        items = self.all_in(text)
        return Mention(items.pop(), opens=False) if len(items) == 1 else None

    def all_in(self, text: str) -> set[Item]:
        found = (self._find(*match.groups()) for match in _ANYWHERE.finditer(bare(text[:500])))
        return set(filter(None, found))

    def _find(self, word: str, number: str) -> Item | None:
        word = squashed(word)
        close = [word] if word in self._numbered else get_close_matches(word, self._numbered, 1, 0.8)
        return self._numbered[close[0]].get(number.lower()) if close else None


def _mention(item: Item, rest: str, placeholder: bool) -> Mention:
    def after(pattern: re.Pattern[str], text: str) -> str:
        match = pattern.match(text)
        return text[match.end() :] if match else text

    closed = rest.lstrip().startswith("]")
    rest = after(_CLOSERS, rest)
    first = after(_ASIDE, rest)[:1]
    in_sentence = not closed and (first.islower() or first in (",", "'", "’"))
    rest = re.sub(r"^[-–—:.)]+(?:</\w+>|[*_]+(?=\s|$))*\s*", "", rest)
    return Mention(item, rest, not in_sentence, placeholder)
