"""Counts the keys that marking takes, with the aids and without: python -m benchmarks.scripted_marker

Each line of `answers/*.tsv` is a model-written answer after its model-given label: a 1 or a 0 for each of
four criteria, worth a point each. The marker knows the labels, and takes an offer only if it is exact.
"""

import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

from grader.records.lab_summary import LabSummary, QuestionSummary
from grader.records.results import Question, StudentResult
from grader.review import edits
from grader.review.like_answers import Outcome
from grader.review.pile import Pile, versions
from grader.review.session import Answer, ReviewSession
from grader.review.views import LIKE_KEYS
from grader.store.decisions import CLASS, Comment, Key
from grader.store.folder import Store

_CRITERIA, _WARM_UP = 4, 30
_ASKED = QuestionSummary(id="q", label="Question", points=_CRITERIA)


def main() -> None:
    print("| Answers | Marks | Keys before | With aids | Ratio | First offer | Any offer | Commonest mark |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for file in sorted(Path(__file__).with_name("answers").glob("*.tsv")):
        rows = [line.split("\t") for line in file.read_text(encoding="utf-8").splitlines()]
        for comments in (False, True):
            count = marked([(label, text) for label, text in rows], comments)
            style = "Points and comments" if comments else "Points"
            keys = f"{count['before']} | {count['keys']} | {count['keys'] / count['before']:.2f}"
            first, some, usual = (f"{count[n] / count['asked']:.0%}" for n in ("first", "any", "commonest"))
            print(f"| {file.stem} | {style} | {keys} | {first} of {count['asked']} | {some} | {usual} |")


def marked(rows: list[tuple[str, str]], comments: bool) -> Counter[str]:
    """Marks a class through the app's own edits. Writing the comments, which is done once, is not counted."""
    with tempfile.TemporaryDirectory() as folder, mock.patch("os.fsync"):
        session = _session(Store(Path(folder)), [text for _, text in rows])
        wanted = {session.alias(str(at)): _outcome(label, comments) for at, (label, _) in enumerate(rows)}
        written = [a.alias for a in session.answers(_ASKED.id) if not a.is_blank]
        # Without the aids, one click gives 0 to all blanks.
        count = Counter(
            before=sum(_typed(wanted[alias]) + 1 for alias in written) + (len(written) < len(rows))
        )
        alias = None
        while free := Pile(session, _ASKED.id).free((), alias):
            alias = free[0]
            count += _mark(session, alias, wanted)
        if Pile(session, _ASKED.id).marked != wanted:
            raise SystemExit("The marks that were stored are not the labels.")
        return count


def _mark(session: ReviewSession, alias: str, wanted: dict[str, Outcome]) -> Counter[str]:
    pile, right, count = Pile(session, _ASKED.id), wanted[alias], Counter[str]()
    offers = pile.offers(alias)[: len(LIKE_KEYS)]
    fits = [pile.marked[offer.alias] == right for offer in offers]
    if len(pile.marked) >= _WARM_UP:
        commonest = Counter(pile.marked.values()).most_common(1)[0][0]
        count.update(asked=1, first=int(any(fits[:1])), any=int(any(fits)), commonest=int(commonest == right))
    twins = pile.to_share_with(alias)
    shares = len(twins) > 1 and all(wanted[twin.alias] == right for twin in twins)
    if any(fits) and not shares:
        like = offers[fits.index(True)]
        _send(session, alias, "accept", like=like.alias, like_version=str(like.entry.version))
        return count + Counter(keys=1)
    for comment in right.comments:
        _send(session, alias, "give", comment=comment)
    if not right.comments:
        _send(session, alias, "points", points=str(right.points))
    if shares:
        _send(session, alias, "share", twins=edits.basis(versions([_answer(session, alias), *twins])))
    # The last key is Enter, or the one that marks the group.
    return count + Counter(keys=_typed(right) + 1)


def _outcome(label: str, comments: bool) -> Outcome:
    if len(label) != _CRITERIA or set(label) - set("01"):
        raise SystemExit(f"{label!r} is not a label.")
    missed = [str(at) for at, met in enumerate(label) if met == "0"]
    return Outcome(_CRITERIA - len(missed), frozenset(missed if comments else ()))


def _typed(outcome: Outcome) -> int:
    """Comments that take points off also give the mark. Otherwise one digit does."""
    return len(outcome.comments) or 1


def _session(store: Store, answers: list[str]) -> ReviewSession:
    store.save_lab_summary(LabSummary(name="lab", title="Lab", tasks=(), questions=(_ASKED,)))
    for at, text in enumerate(answers):
        question = Question(id=_ASKED.id, label=_ASKED.label, answer=text or None, max_points=_CRITERIA)
        store.save(
            StudentResult(
                student=str(at), status="graded", points=0, max_points=_CRITERIA, questions=(question,)
            )
        )
    session = ReviewSession(store)
    comment = Comment(question=_ASKED.id, text="A criterion is not met.", points=-1)
    session.database.ensure({Key("comment", CLASS, str(at)): comment for at in range(_CRITERIA)})
    return session


def _answer(session: ReviewSession, alias: str) -> Answer:
    return Pile(session, _ASKED.id).answers[alias]


def _send(session: ReviewSession, alias: str, do: str, **fields: str) -> None:
    answer = _answer(session, alias)
    seen = {"version": str(answer.entry.version), "basis": edits.basis(answer.question.answer)}
    edits.save(session, {"do": do, "who": alias, "item": _ASKED.id, **seen, **fields}, "script")


if __name__ == "__main__":
    main()
