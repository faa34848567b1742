"""Turns what a marker sent from a page into changes.

A form states the wanted outcome, so sending it twice does no more than once. It also says which version its
author was looking at.
"""

import math
import secrets
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from grader.errors import UserError
from grader.records.codec import digest
from grader.records.results import StudentResult
from grader.report import totals
from grader.report.late_penalty import MOST_DAYS
from grader.report.text import number
from grader.review import held, pile
from grader.review.session import Answer, ReviewSession
from grader.store.decisions import (
    CLASS,
    PENALTY,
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
    messages_of,
    verdict_of,
)
from grader.store.marks_database import Change, Conflict

LONGEST_TEXT = 2_000
_REGRADED = "Not saved: this work has just been graded again, and has changed."


def save(session: ReviewSession, form: Mapping[str, str], author: str) -> None:
    """Raises `Conflict` if the form is out of date, and `UserError` if it makes no sense."""
    if (action := _ACTIONS.get(form.get("do", ""))) is None:
        raise UserError("Not saved: the page asked for something unknown. Reload it.")
    session.database.write(action(_Edit(session, form)), author)


def basis(seen: object) -> str:
    """A hash that goes into a form, to detect that the work it showed has changed since."""
    return digest(seen)[:12]


def with_points(answer: Answer, points: float) -> Mark:
    """The mark that gives this answer these points, its comments included."""
    base = round(points - totals.carried(answer.mark.comments, answer.comments), 6)
    return replace(answer.mark, base=base, later=(), answer=answer.question.answer, with_group=False)


class _Edit:
    def __init__(self, session: ReviewSession, form: Mapping[str, str]) -> None:
        self._session, self._form, self._item = session, form, form.get("item", "")

    def points(self) -> list[Change]:
        answer = self._answer()
        return self._mark(answer, with_points(answer, self._number("points", 0, answer.question.max_points)))

    def note(self) -> list[Change]:
        answer = self._answer()
        return self._mark(answer, replace(answer.mark, note=self._text("note")))

    def keep(self) -> list[Change]:
        answer = self._answer()
        return self._mark(answer, replace(answer.mark, answer=answer.question.answer))

    def clear(self) -> list[Change]:
        answer = self._answer()
        return self._mark(answer, _cleared(answer))

    def give(self) -> list[Change]:
        answer, name = self._answer(), self._form["comment"]
        if (comment := answer.comments.get(name)) is None:
            raise Conflict("Not saved: that comment has just been deleted elsewhere.")
        return (
            [] if name in answer.mark.comments else self._mark(answer, _with_comment(answer, name, comment))
        )

    def take_back(self) -> list[Change]:
        answer, name = self._answer(), self._form["comment"]
        comments = tuple(other for other in answer.mark.comments if other != name)
        later = tuple(other for other in answer.mark.later if other != name)
        return self._mark(answer, replace(answer.mark, comments=comments, later=later))

    def create(self) -> list[Change]:
        answer, name = self._answer(), secrets.token_hex(6)
        comment = self._comment(answer.question.id)
        given = self._mark(answer, _with_comment(answer, name, comment))
        return [Change(Key("comment", CLASS, name), comment, 0), *given]

    def rewrite(self) -> list[Change]:
        return self._change(Key("comment", CLASS, self._item), self._comment(self._form["question"]))

    def delete(self) -> list[Change]:
        return self._change(Key("comment", CLASS, self._item), None)

    def accept(self) -> list[Change]:
        """Gives the points and comments of the like answer that was offered."""
        answer, like = self._answer(), self._pile().marked_answer(self._form["like"])
        if like is None or like.entry.version != self._version("like_version"):
            raise Conflict("Not saved: the mark that was offered has just been changed elsewhere.")
        return self._mark(answer, _copied(like, answer))

    def share(self) -> list[Change]:
        """Gives this answer's points and comments to the rest of its group."""
        answer, twins = self._group_of(pile.Pile.to_share_with)
        if answer.state != "marked":
            raise UserError("Not saved: mark this answer first.")
        return [Change(t.key, replace(_copied(answer, t), with_group=True), t.entry.version) for t in twins]

    def unshare(self) -> list[Change]:
        twins = self._group_of(pile.Pile.followers)[1]
        return [Change(twin.key, _unless_empty(_cleared(twin)), twin.entry.version) for twin in twins]

    def zero_blanks(self) -> list[Change]:
        return [
            Change(answer.key, replace(with_points(answer, 0), with_group=True), answer.entry.version)
            for answer in self._session.answers(self._item)
            if answer.is_blank and answer.state == "pending"
        ]

    def override(self) -> list[Change]:
        result = self._result()
        checks = {f"{task.id}/{check.id}": check for task in result.tasks for check in task.checks}
        if (check := checks.get(self._item)) is None or basis(verdict_of(check)) != self._form["basis"]:
            raise Conflict(_REGRADED)
        points = self._number("points", 0, check.max_points)
        override = Override(points=points, reason=self._reason(), verdict=verdict_of(check))
        return self._change(self._key("override"), override)

    def decide(self) -> list[Change]:
        """Decides one held check, or those that still wait: of one student, or of the whole group."""
        group, who = self._group(), self._form["who"]
        checks = group.of(who) if who else group.checks
        checks = [one for one in checks if one.key.item == self._item] if self._item else held.waiting(checks)
        self._require_unchanged(held.versions(checks))
        batch = secrets.token_hex(6)
        return [one.decide(self._decided_points(one), batch) for one in checks]

    def undo_decision(self) -> list[Change]:
        changes = held.undoing(self._session, self._group(), self._form["who"])
        self._require_unchanged([change.version for change in changes])
        return changes

    def withdraw_override(self) -> list[Change]:
        return self._change(self._key("override"), None)

    def adjust(self) -> list[Change]:
        most = self._result().max_points
        adjustment = Adjustment(points=self._number("points", -most, most), reason=self._reason())
        return self._change(self._key("adjustment"), adjustment)

    def withdraw_adjustment(self) -> list[Change]:
        return self._change(self._key("adjustment"), None)

    def give_total(self) -> list[Change]:
        given = Given(points=self._number("points", 0, self._result().max_points), reason=self._reason())
        return self._change(self._key("given"), given)

    def withdraw_total(self) -> list[Change]:
        return self._change(self._key("given"), None)

    def lateness(self) -> list[Change]:
        late = {"yes": Lateness(late=True), "no": Lateness(late=False)}.get(self._form["late"])
        return self._change(self._key("lateness"), late)

    def days_late(self) -> list[Change]:
        days = self._number("days", 0, MOST_DAYS, blank=True)
        return self._change(self._key("lateness"), Lateness(late=True, days=days) if days else None)

    def extend(self) -> list[Change]:
        days = self._number("days", 0, MOST_DAYS, blank=True)
        return self._change(self._key("extension"), Extension(days=days) if days else None)

    def penalty(self) -> list[Change]:
        percent, per_day = (self._number(field, 0, 100, blank=True) for field in ("percent", "per_day"))
        cap = self._number("cap", 0, 100) if self._form["cap"].strip() else 100
        return self._change(PENALTY, Penalty(percent=percent, per_day=per_day, cap=cap))

    def remove(self) -> list[Change]:
        return self._change(self._key("removed"), Removed())

    def put_back(self) -> list[Change]:
        return self._change(self._key("removed"), None)

    def dismiss(self) -> list[Change]:
        if basis(messages := messages_of(self._result(), self._item)) != self._form["basis"]:
            raise Conflict(_REGRADED)
        return self._change(self._key("seen"), Seen(messages=messages))

    def reopen(self) -> list[Change]:
        return self._change(self._key("seen"), None)

    def restore(self) -> list[Change]:
        key = (
            self._key(self._form["kind"]) if self._form["who"] else Key(self._form["kind"], CLASS, self._item)
        )
        values = {entry.version: entry.value for _, entry in self._session.database.history(**key._asdict())}
        return self._change(key, values.get(self._version("to")))

    def undo(self) -> list[Change]:
        """Restores a version, and notes that the next undo goes further back from there."""
        return [change._replace(undo_to=max(self._version("to"), 0)) for change in self.restore()]

    def _version(self, field: str) -> int:
        return int(text) if (text := self._form[field]).isdecimal() else -1

    def _change(self, key: Key, value: AnyDecision | None) -> list[Change]:
        now = self._session.database.get(key)
        # Agreeing with what is there adds nothing to the history, and overwrites nobody.
        return [] if value == now.value else [Change(key, value, self._version("version"))]

    def _mark(self, answer: Answer, mark: Mark) -> list[Change]:
        return self._change(answer.key, _unless_empty(replace(mark, with_group=False)))

    def _pile(self) -> pile.Pile:
        return pile.Pile(self._session, self._item)

    def _group_of(self, chosen: Callable[[pile.Pile, str], list[Answer]]) -> tuple[Answer, list[Answer]]:
        """This answer and some of its twins, if all are as the page showed them."""
        answer, answers = self._answer(), self._pile()
        twins = chosen(answers, answer.alias) if answer.alias in answers.answers else []
        if basis(pile.versions([answer, *twins])) != self._form["twins"]:
            raise Conflict(
                "Not saved: some of these answers have just been marked elsewhere, or graded again."
            )
        return answer, twins

    def _result(self) -> StudentResult:
        if (result := self._session.results.get(self._form["who"])) is None:
            raise Conflict("Not saved: this student is no longer in the folder.")
        return result

    def _group(self) -> held.Group:
        if (group := held.groups(self._session).get(self._form["group"])) is None:
            raise Conflict(_REGRADED)
        return group

    def _require_unchanged(self, seen: object) -> None:
        if basis(seen) != self._form["basis"]:
            raise Conflict("Not saved: these checks have just been decided elsewhere, or graded again.")

    def _decided_points(self, one: held.HeldCheck) -> float:
        match self._form.get("side"):
            case "for":
                return one.hold.most
            case "against":
                return one.hold.least
        return self._number("points", 0, one.check.max_points)

    def _key(self, kind: str) -> Key:
        return Key(kind, self._result().student, self._item)

    def _answer(self) -> Answer:
        question = next((asked for asked in self._result().questions if asked.id == self._item), None)
        if question is None or basis(question.answer) != self._form["basis"]:
            raise Conflict(_REGRADED)
        key = self._key("mark")
        return Answer(
            self._form["who"], key, question, self._session.database.get(key), self._session.comments()
        )

    def _comment(self, question: str) -> Comment:
        most = max(
            (asked.points for asked in self._session.lab_summary.questions if asked.id == question), default=0
        )
        if not (text := self._text("text")):
            raise UserError("Not saved: a comment needs some words.")
        return Comment(question=question, text=text, points=self._number("points", -most, most, blank=True))

    def _reason(self) -> str:
        if not (reason := self._text("reason")):
            raise UserError("Not saved: give a reason, which the student will see.")
        return reason

    def _text(self, field: str) -> str:
        if len(text := self._form[field].replace("\r\n", "\n").strip()) > LONGEST_TEXT:
            raise UserError(f"Not saved: the {field} is longer than {LONGEST_TEXT:,} characters.")
        return text

    def _number(self, field: str, least: float, most: float, blank: bool = False) -> float:
        """Parses a number from the form. If `blank` is allowed, an empty field is 0."""
        typed = self._form[field].strip() or ("0" if blank else "")
        try:
            value = float(typed.replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        # A page shows a third of a point as 0.33, and that must be enough for full points.
        if value == float(number(most)):
            return most
        if not least <= value <= most:
            raise UserError(
                f"Not saved: “{typed[:20]}” is not a number from {number(least)} to {number(most)}."
            )
        return round(value, 2) or 0.0


def _cleared(answer: Answer) -> Mark:
    return Mark(base=None, note=answer.mark.note, answer=answer.question.answer)


def _unless_empty(mark: Mark) -> Mark | None:
    return mark if mark.base is not None or mark.comments or mark.note else None


def _copied(source: Answer, target: Answer) -> Mark:
    """A note is for one student, so it is never copied. An unmarked answer keeps the comments that it has."""
    own = target.mark.comments if target.state == "pending" else ()
    comments = tuple(dict.fromkeys([*source.mark.comments, *own]))
    return replace(_cleared(target), base=source.mark.base, comments=comments, later=source.mark.later)


def _with_comment(answer: Answer, name: str, comment: Comment) -> Mark:
    """Mere words do not approve the points of a stale mark."""
    mark = answer.mark
    return replace(
        mark,
        comments=(*mark.comments, name),
        later=() if mark.base is None else (*mark.later, name),
        answer=mark.answer if answer.state == "stale" and not comment.points else answer.question.answer,
    )


_ACTIONS: dict[str, Callable[[_Edit], list[Change]]] = {
    name: method for name, method in vars(_Edit).items() if not name.startswith("_")
}
