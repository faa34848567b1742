"""A graded class as markers see it: each student under an alias, with what has been decided so far."""

import threading
from collections import defaultdict
from typing import Literal, NamedTuple

from grader.marks import overlay
from grader.marks.book import Book, Entries, Entry
from grader.marks.decisions import CLASS, Comment, Key, Mark
from grader.records.codec import digest
from grader.records.results import Question, Result
from grader.store.folder import Store

# With no vowels or digits, an alias spells no word, and no spreadsheet takes it for a number or a date.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


class Answer(NamedTuple):
    """One student's answer to one question, with the newest entry about it."""

    alias: str
    key: Key
    question: Question
    entry: Entry

    @property
    def mark(self) -> Mark:
        value = self.entry.value
        return value if isinstance(value, Mark) else Mark(base=None, answer=self.question.answer)

    @property
    def state(self) -> Literal["pending", "stale", "marked"]:
        if not isinstance(mark := self.entry.value, Mark) or mark.base is None:
            return "pending"
        return "stale" if overlay.is_stale(mark, self.question.answer) else "marked"

    @property
    def is_blank(self) -> bool:
        return not (self.question.answer or "").strip()


class Desk:
    def __init__(self, store: Store) -> None:
        self.store, self.book, self.briefing = store, Book(store.marks), store.graded_lab()
        # The automatic results by alias. Their order says nothing of who is who.
        self.results: dict[str, Result] = {}
        self._read: dict[str, tuple[object, str, Result]] = {}
        self._lock = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """Reads the results that have changed, since grading may go on meanwhile."""
        with self._lock:
            read = {}
            for student, revision in self.store.revisions().items():
                if (known := self._read.get(student)) and known[0] == revision:
                    read[student] = known
                elif result := self.store.result(student):
                    read[student] = revision, self.alias(student), overlay.automatic(result)
            if read != self._read:
                self.results = dict(sorted(each[1:] for each in read.values()))
            self._read, self.briefing = read, self.store.graded_lab()

    def alias(self, student: str) -> str:
        number = int(digest(self.briefing.name, student), 16)
        letters = "".join(_LETTERS[number // len(_LETTERS) ** at % len(_LETTERS)] for at in range(10))
        return f"{letters[:5]}-{letters[5:]}"

    def answers(self, question: str) -> list[Answer]:
        entries = self.book.current(kind="mark", item=question)
        return [
            Answer(alias, key, each, entries.get(key) or Entry())
            for alias, result in self.results.items()
            for each in result.questions
            if each.id == question and result.status == "graded"
            for key in [Key("mark", result.student, question)]
        ]

    def comments(self) -> dict[str, Comment]:
        return overlay.comments_in(self.book.current(kind="comment", student=CLASS))

    def marked(self, alias: str) -> Result:
        result = self.results[alias]
        entries = self.book.current(student=CLASS) | self.book.current(student=result.student)
        return overlay.marked(result, entries)

    def all_marked(self) -> dict[str, Result]:
        about: defaultdict[str, Entries] = defaultdict(dict)
        for key, entry in self.book.current().items():
            about[key.student][key] = entry
        return {
            alias: overlay.marked(result, about[CLASS] | about[result.student])
            for alias, result in self.results.items()
        }
