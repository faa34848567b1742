"""A graded class as markers see it: each student under an alias, with what has been decided so far."""

import threading
from collections import defaultdict
from typing import Literal, NamedTuple

from grader.records.codec import digest
from grader.records.results import Question, StudentResult
from grader.report import totals
from grader.store.decisions import CLASS, Comment, Key, Mark
from grader.store.folder import Store
from grader.store.marks_database import Entries, Entry, MarksDatabase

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
        return "stale" if totals.is_stale(mark, self.question.answer) else "marked"

    @property
    def is_blank(self) -> bool:
        return not (self.question.answer or "").strip()


class ReviewSession:
    def __init__(self, store: Store) -> None:
        self.store, self.database, self.lab_summary = store, MarksDatabase(store.marks), store.graded_lab()
        # The automatic results by alias. Their order says nothing of who is who.
        self.results: dict[str, StudentResult] = {}
        self._read: dict[str, tuple[object, str, StudentResult]] = {}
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
                    read[student] = revision, self.alias(student), totals.automatic(result)
            if read != self._read:
                self.results = dict(sorted((alias, result) for _, alias, result in read.values()))
            self._read, self.lab_summary = read, self.store.graded_lab()

    def alias(self, student: str) -> str:
        number = int(digest(self.lab_summary.name, student), 16)
        letters = "".join(_LETTERS[number // len(_LETTERS) ** at % len(_LETTERS)] for at in range(10))
        return f"{letters[:5]}-{letters[5:]}"

    def answers(self, question: str) -> list[Answer]:
        entries = self.database.current(kind="mark", item=question)
        return [
            Answer(alias, key, asked, entries.get(key) or Entry())
            for alias, result in self.results.items()
            for asked in result.questions
            if asked.id == question and result.status == "graded"
            for key in [Key("mark", result.student, question)]
        ]

    def comments(self) -> dict[str, Comment]:
        return totals.comments_in(self.database.current(kind="comment", student=CLASS))

    def marked(self, alias: str) -> StudentResult:
        result = self.results[alias]
        entries = self.database.current(student=CLASS) | self.database.current(student=result.student)
        return totals.marked(result, entries)

    def all_marked(self) -> dict[str, StudentResult]:
        about: defaultdict[str, Entries] = defaultdict(dict)
        for key, entry in self.database.current().items():
            about[key.student][key] = entry
        return {
            alias: totals.marked(result, about[CLASS] | about[result.student])
            for alias, result in self.results.items()
        }
