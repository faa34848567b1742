"""The history of the marks, in words."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from grader.report import late_penalty, totals
from grader.report.text import counted, signed
from grader.review.session import ReviewSession
from grader.store.decisions import (
    Adjustment,
    AnyDecision,
    Comment,
    Extension,
    Given,
    Key,
    Lateness,
    Mark,
    Override,
    Penalty,
    Removed,
    Seen,
)

SHOWN = 200
_SUBJECTS = {
    "adjustment": "Total",
    "given": "Points by hand",
    "penalty": "Late work",
    "lateness": "Lateness",
    "extension": "Extension",
    "removed": "Class",
}
# What the download and the roster say is nobody's decision, and the next run would put it back.
_FACTS = ("student", "delay")


class Event(NamedTuple):
    version: int
    when: str
    author: str
    key: Key
    # Empty for a decision about the whole class.
    alias: str
    subject: str
    words: str
    # Versions of the same decision: the one that an undo goes back to (0 for none), and the one that holds.
    # `previous` is None if every change has been undone.
    previous: int | None
    newest: int


def events(session: ReviewSession, **where: str) -> list[Event]:
    """The latest changes of a `kind`, `student` or `item`, newest first."""
    rows = [(key, entry) for key, entry in session.database.history(**where) if key.kind not in _FACTS]
    newest: dict[Key, int] = {}
    previous: dict[int, int | None] = {}
    for key, entry in rows:
        previous[entry.version] = newest.get(key, 0) if entry.undo_to is None else previous.get(entry.undo_to)
        newest[key] = entry.version
    comments = session.database.history(kind="comment")
    now = totals.comments_in(dict(comments))
    last = totals.comments_in({key: entry for key, entry in comments if entry.value})
    found = []
    for key, entry in reversed(rows[-SHOWN:]):
        alias = key.student and session.alias(key.student)
        when = datetime.fromisoformat(entry.at).astimezone().strftime("%d %b %H:%M")
        subject, most = _subject(session, key, alias, last)
        if isinstance(entry.value, Mark):
            then = totals.comments_in({name: row for name, row in comments if row.version < entry.version})
            words = _mark_in_words(entry.value, now, then, most)
        elif key.kind == "comment" and entry.value is None and key.item in last:
            words = _with("Deleted", [last[key.item].text])
        else:
            words = "Put back" if key.kind == "removed" and entry.value is None else _words(entry.value)
        words = words if entry.undo_to is None else f"Undo: {words}"
        versions = previous[entry.version], newest[key]
        found.append(Event(entry.version, when, entry.author, key, alias, subject, words, *versions))
    return found


def _subject(
    session: ReviewSession, key: Key, alias: str, comments: Mapping[str, Comment]
) -> tuple[str, float]:
    """What a decision is about, with the most points that a mark on it can have."""
    comment = comments.get(key.item) if key.kind == "comment" else None
    for question in session.lab_summary.questions:
        if comment and comment.question == question.id:
            return f"{question.label}, comment", question.points
        if key.kind == "mark" and key.item == question.id:
            return question.label, question.points
    result = session.results.get(alias)
    for task in result.tasks if result and key.kind == "override" else ():
        for check in task.checks:
            if f"{task.id}/{check.id}" == key.item:
                return f"{task.label}: {check.title}", check.max_points
    return _SUBJECTS.get(key.kind, key.item), float("inf")


def _mark_in_words(mark: Mark, now: Mapping[str, Comment], then: Mapping[str, Comment], most: float) -> str:
    """A mark as restoring it would make it, with the comments as they are `now`."""

    def worth(comments: Mapping[str, Comment]) -> str:
        points = totals.points_of(mark, comments, most)
        return "No points" if points is None else counted(points, "point")

    earlier = "" if worth(now) == worth(then) else f" ({worth(then).lower()} before a comment was changed)"
    return _with(
        worth(now) + earlier, [*(now[name].text for name in mark.comments if name in now), mark.note]
    )


def _words(decision: AnyDecision | None) -> str:
    match decision:
        case Comment(points=points, text=text) | Adjustment(points=points, reason=text):
            return _with(signed(points) if points else "", [text])
        case Override(points=points, reason=reason) | Given(points=points, reason=reason):
            return _with(counted(points, "point"), [reason])
        case Penalty():
            return late_penalty.in_words(decision).capitalize()
        case Lateness(late=True, days=days):
            return f"Counted as {counted(days, 'day')} late" if days else "Counted as late"
        case Lateness():
            return "Penalty waived"
        case Extension(days=days):
            return counted(days, "day")
        case Seen():
            return "Flag dealt with"
        case Removed():
            return "Removed from the class"
    return "Taken back"


def _with(amount: str, texts: Sequence[str]) -> str:
    return " ".join([amount, *(f"“{text}”" for text in texts if text)])
