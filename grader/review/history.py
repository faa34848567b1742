"""The history of the marks, in words."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from grader.report import totals
from grader.report.text import counted, number, signed
from grader.review.session import ReviewSession
from grader.store.decisions import Adjustment, Comment, Key, Lateness, Mark, Override, Penalty, Seen
from grader.store.marks_database import Entry

SHOWN = 200
_SUBJECTS = {"comment": "Comment", "adjustment": "Total", "penalty": "Late penalty", "lateness": "Lateness"}


class Event(NamedTuple):
    version: int
    when: str
    author: str
    key: Key
    # Empty for a decision about the whole class.
    alias: str
    subject: str
    words: str
    # The versions of the same decision that came before this one (0 if none), and that holds now.
    previous: int
    newest: int


def events(session: ReviewSession, **where: str) -> list[Event]:
    """The latest changes of a `kind`, `student` or `item`, newest first. Each is told as it was made."""
    rows = session.database.history(**where)
    newest: dict[Key, int] = {}
    previous = {}
    for key, entry in rows:
        previous[entry.version], newest[key] = newest.get(key, 0), entry.version
    comments = session.database.history(kind="comment")
    found = []
    for key, entry in reversed(rows[-SHOWN:]):
        then = totals.comments_in(
            {name: change for name, change in comments if change.version < entry.version}
        )
        alias = key.student and session.alias(key.student)
        when = datetime.fromisoformat(entry.at).astimezone().strftime("%d %b %H:%M")
        subject, most = _subject(session, key, alias)
        words = _words(entry, then, most)
        found.append(
            Event(
                entry.version,
                when,
                entry.author,
                key,
                alias,
                subject,
                words,
                previous[entry.version],
                newest[key],
            )
        )
    return found


def _subject(session: ReviewSession, key: Key, alias: str) -> tuple[str, float]:
    """What a decision is about, with the most points that a mark on it can have."""
    for question in session.lab_summary.questions if key.kind == "mark" else ():
        if question.id == key.item:
            return question.label, question.points
    result = session.results.get(alias)
    for task in result.tasks if result and key.kind == "override" else ():
        for check in task.checks:
            if f"{task.id}/{check.id}" == key.item:
                return f"{task.label}: {check.title}", check.max_points
    return _SUBJECTS.get(key.kind, key.item), float("inf")


def _words(entry: Entry, comments: Mapping[str, Comment], most: float) -> str:
    match entry.value:
        case Mark() as mark:
            points = totals.points_of(mark, comments, most)
            said = [
                *(comments[comment_id].text for comment_id in mark.comments if comment_id in comments),
                mark.note,
            ]
            return _with("No points yet" if points is None else counted(points, "point"), said)
        case Comment(points=points, text=text) | Adjustment(points=points, reason=text):
            return _with(signed(points) if points else "", [text])
        case Override(points=points, reason=reason):
            return _with(counted(points, "point"), [reason])
        case Penalty(percent=percent):
            return f"{number(percent)}%"
        case Lateness(late=late):
            return "Counted as late" if late else "Penalty waived"
        case Seen():
            return "Flag dealt with"
    return "Removed"


def _with(amount: str, texts: Sequence[str]) -> str:
    return " ".join([amount, *(f"“{text}”" for text in texts if text)])
