"""What a marker can decide. These are stored as JSON under their tags, so only add fields, with defaults."""

from typing import NamedTuple

from msgspec import Struct

from grader.records.codec import digest
from grader.records.results import Check, StudentResult

# Stands in place of a student in decisions about the whole class.
CLASS = ""


class Decision(Struct, frozen=True, kw_only=True, tag_field="kind"):
    pass


class Mark(Decision, frozen=True, kw_only=True, tag="mark"):
    """A written answer earns `base` plus the points of its comments. Without a base, it is still pending."""

    base: float | None
    comments: tuple[str, ...] = ()
    note: str = ""
    # The answer as it was marked.
    answer: str | None


class Comment(Decision, frozen=True, kw_only=True, tag="comment"):
    question: str
    text: str
    points: float


class Override(Decision, frozen=True, kw_only=True, tag="override"):
    points: float
    reason: str
    # The automatic verdict that was overruled.
    verdict: str
    # It decides a held check, and counts only while the check is held.
    held: bool = False
    # The same in all decisions that one key press made, so that they can be undone together.
    batch: str = ""


class Adjustment(Decision, frozen=True, kw_only=True, tag="adjustment"):
    points: float
    reason: str


class Penalty(Decision, frozen=True, kw_only=True, tag="penalty"):
    """What late work loses, as a share of the lab's full points."""

    percent: float


class Lateness(Decision, frozen=True, kw_only=True, tag="lateness"):
    """Overrules the download: True makes the work late, and False waives the penalty."""

    late: bool


class Seen(Decision, frozen=True, kw_only=True, tag="seen"):
    """A marker has dealt with the flags of one id, with the messages that they had then."""

    messages: tuple[str, ...]


AnyDecision = Mark | Comment | Override | Adjustment | Penalty | Lateness | Seen


class Key(NamedTuple):
    """What a decision is about. `item` is a question, a comment, `task/check` or a flag."""

    kind: str
    student: str = CLASS
    item: str = ""


PENALTY = Key("penalty")


def verdict_of(check: Check) -> str:
    if hold := check.hold:
        return f"held, {hold.least:g} to {hold.most:g} of {check.max_points:g} ({hold.code}): {check.message}"
    return f"{check.points:g} of {check.max_points:g}: {check.message}"


def messages_of(result: StudentResult, flag: str) -> tuple[str, ...]:
    return tuple(raised.message for raised in result.flags if raised.id == flag)


def words_of(answer: str | None) -> str:
    """A hash of an answer that ignores spacing."""
    return digest((answer or "").split())[:12]
