from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import check, question, result, task, ungraded

from grader.records.submission import Sender
from grader.report.totals import automatic, marked
from grader.store.decisions import PENALTY, Adjustment, Comment, Key, Mark, Override, Penalty, verdict_of
from grader.store.marks_database import Entry

WRONG = check(status="failed", points=0)
MARK, CHECK, TOTAL = (
    Key("mark", "s01", "q1"),
    Key("override", "s01", "todo1/search"),
    Key("adjustment", "s01"),
)


def laid(over, decisions):
    return marked(over, {key: Entry(value) for key, value in decisions.items()})


@settings(derandomize=True, deadline=None, database=None)
@given(*[st.integers(-20, 20).map(lambda n: n / 4)] * 4)
def test_decisions_add_up_stay_in_range_and_can_be_lifted(base, comment, override, adjustment):
    plain = result(task(WRONG))
    decisions = {
        MARK: Mark(base=base, comments=("c", "deleted"), answer="It overfits."),
        Key("comment", item="c"): Comment(question="q1", text="Hm.", points=comment),
        CHECK: Override(points=abs(override), reason="Fine.", verdict=verdict_of(WRONG)),
        TOTAL: Adjustment(points=adjustment, reason="So."),
    }
    shown = laid(plain, decisions)
    assert shown.points == max(0, min(max(base + comment, 0), 4) + min(abs(override), 3) + adjustment)
    assert laid(shown, decisions) == shown
    assert automatic(shown) == laid(shown, {}) == plain


def test_only_a_change_of_words_makes_a_mark_stale():
    marks = {MARK: Mark(base=3, answer="It overfits.")}
    for answer, stale in [("It\n overfits. ", False), ("It underfits.", True), (None, True)]:
        (shown,) = laid(result(questions=(question(answer=answer),)), marks).questions
        assert (shown.points, shown.stale) == (3, stale)


def test_overriding_every_check_gives_the_tasks_exact_points():
    thirds = [check(id=name, status="failed", points=0, max_points=0.33) for name in "abc"]
    plain = result(type(task())(id="todo1", label="", title="", points=0, max_points=1, checks=tuple(thirds)))
    full = Override(points=0.33, reason="Fine.", verdict="")
    assert laid(plain, {Key("override", "s01", f"todo1/{name}"): full for name in "abc"}).points == 1


def test_only_late_work_pays_the_penalty():
    for late, points in [(True, 2.3), (False, 3)]:
        sent = result(sender=Sender("canvas", "1", "s01", late))
        assert laid(sent, {PENALTY: Penalty(percent=10)}).points == points


def test_no_decision_gives_points_to_an_ungraded_submission():
    assert laid(ungraded(student="s01"), {TOTAL: Adjustment(points=5, reason="So.")}).points is None


def test_a_mark_on_a_question_that_is_gone_is_pointed_out():
    shown = laid(result(questions=()), {MARK: Mark(base=3, answer="")})
    assert (shown.points, shown.unplaced) == (3, ("q1",))
