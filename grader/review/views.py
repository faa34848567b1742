"""Gathers what each page of the app shows."""

from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import NamedTuple

from grader.records.lab_summary import QuestionSummary
from grader.records.notebook import Cell
from grader.report import causes, late_penalty, names, status
from grader.report.html.outputs import readable
from grader.report.html.pictures import Gallery, pasted
from grader.report.html.typesetter import Typesetter
from grader.report.status import open_flags, pending, stale
from grader.review import held, history, markers, pile
from grader.review.session import ReviewSession
from grader.review.turns import Turns
from grader.store.decisions import CLASS, PENALTY, Comment, Key, messages_of, verdict_of
from grader.store.folder import Cells
from grader.store.marks_database import Entry

# The left hand's keys. Every other shortcut keeps off them.
COMMENT_KEYS = "qwertasdfgzxvb"
# Each gives the mark of a like answer, the likeliest first.
LIKE_KEYS = "=[]"
Context = dict[str, object]


class QuestionProgress(NamedTuple):
    question: QuestionSummary
    states: Counter[str]
    blank: int
    mean: float | None
    # Whether an answer waits that no other marker has open.
    has_free: bool


class Offer(NamedTuple):
    """A reusable comment, as it is offered beside an answer."""

    name: str
    comment: Comment
    version: int
    key: str
    uses: int


class CellPair(NamedTuple):
    """A code cell as it was handed in, and as it ran here."""

    saved: Cell
    here: Cell


def home(session: ReviewSession, turns: Turns) -> Context:
    progress = []
    for question in session.lab_summary.questions:
        answers = session.answers(question.id)
        points = [value for answer in answers if (value := answer.points) is not None]
        blank = sum(answer.is_blank and answer.state == "pending" for answer in answers)
        states: Counter[str] = Counter(answer.state for answer in answers)
        taken = turns.taken(question.id)
        has_free = (
            bool(pile.Pile(session, question.id).free(taken)) if taken else states["marked"] < len(answers)
        )
        progress.append(
            QuestionProgress(question, states, blank, fmean(points) if points else None, has_free)
        )
    results = {alias: result for alias, result in session.all_marked().items() if not result.removed}
    groups = held.groups(session).values()
    headings = {asked.id: asked.label for asked in session.lab_summary.questions}
    done, now = markers.work_done(session), turns.of_others()
    return {
        "done": {
            name: done[name] for name in sorted({*done, *(t.marker.name for t in now)}, key=names.sort_key)
        },
        "headings": [markers.HELD] * bool(groups) + list(headings.values()),
        "busy": {(turn.marker.name, headings.get(turn.queue, markers.HELD)) for turn in now},
        "upcoming_group": next((group for group in groups if group.free(turns.taken(group.id))), None),
        "groups": [(group, len(held.waiting(group.checks))) for group in groups],
        "progress": progress,
        "upcoming": next((row for row in progress if row.has_free), None),
        "attention": {
            alias: result
            for alias, result in results.items()
            if result.points is None or open_flags(result) or stale(result)
        },
        "late": sum(result.late for result in results.values()),
        "penalty": late_penalty.penalty(session.database),
        "penalty_version": session.database.get(PENALTY).version,
        "open_flags": open_flags,
        "stale": stale,
    }


def held_checks(
    session: ReviewSession, group_id: str, alias: str, taken: Mapping[str, str]
) -> Context | None:
    group = held.groups(session).get(group_id)
    if group is None or not (own := group.of(alias)):
        return None
    aliases, result = group.aliases, session.results[alias]
    at = aliases.index(alias)
    # The cells that the messages name come first, as they show the error.
    numbers = [one.check.cell for one in own if one.check.cell]
    numbers += [number for one in own for number in one.task.cells]
    return {
        "group": group,
        "alias": alias,
        "own": own,
        "waiting": held.waiting,
        "versions": held.versions,
        "repeats": causes.repeats(result),
        "undoing": [change.version for change in held.undoing(session, group, alias)],
        "position": at + 1,
        "before": aliases[at - 1],
        "after": aliases[(at + 1) % len(aliases)],
        "has_next": bool(group.free(taken, alias)),
        "also_open": taken.get(alias),
        "pairs": _pairs(session.store.cells(result), numbers),
        **_for_outputs(),
    }


def answer(session: ReviewSession, question: str, alias: str, taken: Mapping[str, str]) -> Context | None:
    like = pile.Pile(session, question)
    answers = list(like.answers.values())
    summary = next((asked for asked in session.lab_summary.questions if asked.id == question), None)
    at = next((at for at, answer in enumerate(answers) if answer.alias == alias), None)
    if summary is None or at is None:
        return None
    this, twins, result = answers[at], like.twins(alias), session.marked(alias)
    stored = session.store.cells(result)
    cells = {cell.number: cell for cell in stored.executed} if stored else {}
    uses = Counter(name for other in answers if other.entry.value for name in other.mark.comments)
    return {
        "summary": summary,
        "answer": this,
        "points": this.points,
        "waits": this.state != "marked",
        "position": at + 1,
        "count": len(answers),
        "done": len(like.marked),
        "before": answers[at - 1].alias,
        "after": answers[(at + 1) % len(answers)].alias,
        "has_next": bool(like.free(taken, alias)),
        "also_open": next((taken[other.alias] for other in [this, *twins] if other.alias in taken), None),
        "like_marks": list(zip(LIKE_KEYS, like.offers(alias), strict=False)),
        "kind": like.kind(alias),
        "to_share_with": like.to_share_with(alias),
        "followers": like.followers(alias),
        "versions": pile.versions,
        "offers": _offers(session, question, uses),
        "evidence": [
            (task, [cells[number] for number in task.cells if number in cells])
            for task in result.tasks
            if task.id in summary.tasks
        ],
        "events": history.events(session, **this.key._asdict()),
        "pairs": _pairs(stored, this.question.cells),
        **_for_outputs(),
    }


def students(session: ReviewSession, search: str, by_name: bool) -> Context:
    rows = [
        (alias, result)
        for alias, result in session.all_marked().items()
        if names.finds(search, [*names.words(f"{alias} {result.email}"), *names.searchable(result)])
    ]
    if by_name:
        rows.sort(key=lambda row: names.sort_key(row[1].name or row[1].student))
    return {
        "rows": rows,
        "search": search,
        "open_flags": open_flags,
        "pending": pending,
        "held": status.held,
        "stale": stale,
    }


def student(session: ReviewSession, alias: str) -> Context:
    automatic, result = session.results[alias], session.marked(alias)
    entries = session.database.current(student=result.student)
    return {
        "alias": alias,
        "result": result,
        "entry": lambda kind, item="": entries.get(Key(kind, result.student, item), Entry()),
        "verdicts": {
            f"{task.id}/{check.id}": verdict_of(check) for task in automatic.tasks for check in task.checks
        },
        "flags": {flag.id: messages_of(result, flag.id) for flag in result.flags},
        "pending": pending(result),
        "held": status.held(result),
        "group_id": held.group_id,
        "penalty": late_penalty.penalty(session.database),
        "events": history.events(session, student=result.student),
    }


def _pairs(stored: Cells | None, numbers: Iterable[int]) -> list[CellPair]:
    if stored is None:
        return []
    saved = {cell.number: cell for cell in stored.handed_in.cells}
    here = {cell.number: cell for cell in stored.executed}
    shown = [number for number in dict.fromkeys(numbers) if number in saved and number in here]
    return [CellPair(saved[number], here[number]) for number in shown]


def _for_outputs() -> Context:
    return {"gallery": Gallery(()), "typeset": Typesetter(), "readable": readable, "pasted": pasted}


def _offers(session: ReviewSession, question: str, uses: Counter[str]) -> list[Offer]:
    """The comments to offer. A deleted one keeps its shortcut key, so the others' keys never change."""
    rows = session.database.history(kind="comment", student=CLASS)
    ever = {key: None for key, e in rows if isinstance(e.value, Comment) and e.value.question == question}
    now = dict(rows)
    return [
        Offer(key.item, comment, now[key].version, COMMENT_KEYS[at : at + 1], uses[key.item])
        for at, key in enumerate(ever)
        if isinstance(comment := now[key].value, Comment)
    ]
