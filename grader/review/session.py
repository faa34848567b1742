"""A graded class as markers see it: each student under an alias, with what has been decided so far."""

import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from grader.records.results import Question, StudentResult
from grader.report import totals
from grader.review.like_answers import LikeAnswers, Outcome
from grader.store.decisions import CLASS, Comment, Key, Mark, alias_of
from grader.store.folder import Store
from grader.store.marks_database import Entries, Entry, MarksDatabase


@dataclass(frozen=True)
class Answer:
    """One student's answer to one question, with the newest entry about it."""

    alias: str
    key: Key
    question: Question
    entry: Entry
    comments: Mapping[str, Comment]

    @property
    def mark(self) -> Mark:
        value = self.entry.value
        return value if isinstance(value, Mark) else Mark(base=None, answer=self.question.answer)

    @cached_property
    def state(self) -> Literal["pending", "stale", "marked"]:
        if self.points is None:
            return "pending"
        return "stale" if totals.is_stale(self.mark, self.question.answer) else "marked"

    @cached_property
    def points(self) -> float | None:
        if not isinstance(mark := self.entry.value, Mark):
            return None
        return totals.points_of(mark, self.comments, self.question.max_points)

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome(self.points or 0, frozenset(self.comments.keys() & self.mark.comments))

    @property
    def is_blank(self) -> bool:
        return not (self.question.answer or "").strip()


class _Known(NamedTuple):
    """One question's marks and answers, as of these results and this version of the database."""

    results: dict[str, StudentResult]
    version: int
    entries: Entries
    answers: dict[str, Answer]


class ReviewSession:
    def __init__(self, store: Store) -> None:
        self.store, self.database, self.lab_summary = store, MarksDatabase(store.marks), store.graded_lab()
        # The automatic results by alias. Their order says nothing of who is who.
        self.results: dict[str, StudentResult] = {}
        self._read: dict[str, tuple[object, str, StudentResult]] = {}
        self._marks_needed = 0
        self._answers: dict[str, _Known] = {}
        self._alike: dict[str, tuple[dict[str, Question], LikeAnswers]] = {}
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
                    self._marks_needed = max(self._marks_needed, totals.marks_needed([result]))
            self.database.require(self._marks_needed)
            if read != self._read:
                self.results = dict(sorted((alias, result) for _, alias, result in read.values()))
            self._read, self.lab_summary = read, self.store.graded_lab()

    def alias(self, student: str) -> str:
        return alias_of(self.lab_summary.name, student)

    def in_class(self) -> dict[str, StudentResult]:
        """The results of those who have not been removed."""
        removed = {key.student for key, entry in self.database.current(kind="removed").items() if entry.value}
        return {alias: result for alias, result in self.results.items() if result.student not in removed}

    def answers(self, question: str) -> list[Answer]:
        """A key press asks several times and changes few answers, so only what is new is read."""
        results, version = self.results, self.database.newest()
        known = self._answers.get(question)
        if known is None or known.version > version:
            known = _Known({}, 0, {}, {})
        if (known.results, known.version) != (results, version):
            entries = known.entries | self.database.current(known.version, kind="mark", item=question)
            answers = {answer.alias: answer for answer in self._updated(question, entries, known.answers)}
            known = self._answers[question] = _Known(results, version, entries, answers)
        return list(known.answers.values())

    def _updated(self, question: str, entries: Entries, before: Mapping[str, Answer]) -> Iterator[Answer]:
        comments = self.comments()
        for alias, result in self.in_class().items():
            for asked in result.questions:
                if asked.id == question and result.status == "graded":
                    key, old = Key("mark", result.student, question), before.get(alias)
                    parts = asked, entries.get(key) or Entry(), comments
                    yield (
                        old
                        if old and (old.question, old.entry, old.comments) == parts
                        else Answer(alias, key, *parts)
                    )

    def like_answers(self, question: str, answers: dict[str, Question]) -> LikeAnswers:
        """Comparing a class's answers takes a moment, so it is done again only when one has changed."""
        known = self._alike.get(question)
        if known is None or known[0] != answers:
            known = self._alike[question] = answers, LikeAnswers(answers)
        return known[1]

    def comments(self) -> dict[str, Comment]:
        return totals.comments_in(self.database.current(kind="comment", student=CLASS))

    def marked(self, alias: str) -> StudentResult:
        result = self.results[alias]
        entries = self.database.current(student=CLASS) | self.database.current(student=result.student)
        return totals.marked(result, entries)

    def all_marked(self) -> dict[str, StudentResult]:
        results = self.results
        return dict(zip(results, totals.all_marked(results.values(), self.database), strict=True))
