"""No mark appears, changes or vanishes unless a marker asked for that."""

import pytest
from marking_samples import NAMES, Marker, graded, hand_in

from grader.records.results import Flag, Remark
from grader.report.status import stale

ONE, TWO, THREE = NAMES


@pytest.fixture
def store(tmp_path):
    return graded(tmp_path)


@pytest.fixture
def marker(store):
    return Marker(store)


def answer(marker, name=ONE):
    return marker.result(name).questions[0]


@pytest.mark.parametrize("how", ["take_back", "delete"])
def test_an_answer_that_loses_its_only_comment_is_unmarked_again(marker, how):
    tab = marker.answer(ONE).send("create", text="Vague.", points="-2")
    assert answer(marker).points == 2
    assert "0 of 3 marked" in tab.send(how).text and answer(marker).points is None


@pytest.mark.parametrize("how", ["take_back", "delete"])
def test_full_points_hide_no_surplus_from_the_next_comment(marker, how):
    tab = marker.answer(ONE).send("create", text="Vague.", points="-2").send("points", points="4").send(how)
    assert answer(marker).points == 4
    tab.send("create", text="Long.", points="-1")
    assert answer(marker).points == 3


def test_points_added_to_a_comment_reach_its_unmarked_holders(marker):
    marker.answer(ONE).send("create", text="Vague.", points="")
    marker.answer(TWO).send("points", points="2").send("give").send("rewrite", text="Vague.", points="-1")
    assert [answer(marker, name).points for name in NAMES] == [3, 1, None]


@pytest.mark.parametrize(
    ("do", "typed"), [("note", {"note": "Hm."}), ("create", {"text": "Hm.", "points": ""})]
)
def test_words_alone_do_not_approve_a_stale_mark(marker, store, do, typed):
    marker.answer(ONE).send("points", points="3")
    hand_in(store, ONE, "A new answer.")
    marker.answer(ONE).send(do, **typed)
    assert (answer(marker).stale, answer(marker).comments) == (True, (Remark("Hm."),))


@pytest.mark.parametrize(
    ("now", "is_stale"),
    [
        ("Cell 14 has depth 9, as cells 5, 6 and 7 do.", False),
        ("Cell 4 has depth 8, as cells 1 and 2 do.", True),
    ],
)
def test_renumbered_cells_leave_an_override_alone(marker, store, now, is_stale):
    hand_in(store, ONE, "Yes.", message="Cell 4 has depth 9, as cells 1 and 2 do.")
    marker.student(ONE).send("override", points="3", reason="Allowed.")
    hand_in(store, ONE, "Yes.", message=now)
    assert bool(stale(marker.result(ONE))) == is_stale


def test_undo_goes_on_back_and_stops_at_the_start(marker):
    tab = marker.answer(ONE)
    for points in "321":
        tab.send("points", points=points)
    for expected in (2, 3, None):
        tab.send("undo")
        assert answer(marker).points == expected
    assert 'value="undo"' not in tab.html


def test_clearing_a_mark_keeps_the_note(marker):
    marker.answer(ONE).send("create", text="Vague.", points="-1").send("note", note="See me.").send("clear")
    assert (answer(marker).points, answer(marker).comments) == (None, (Remark("See me."),))


@pytest.mark.parametrize(
    ("page", "do"),
    [
        ("student", "lateness"),
        ("student", "dismiss"),
        ("student", "remove"),
        ("answer", "undo"),
        ("answer", "give"),
    ],
)
def test_a_form_sent_twice_does_no_more_than_once(marker, store, page, do):
    hand_in(store, ONE, "Yes.", flags=(Flag("timeout", "Cell 3."),))
    marker.answer(TWO).send("create", text="Vague.", points="-1")
    marker.answer(ONE).send("points", points="3").send("points", points="2")
    tab, before = getattr(marker, page)(ONE), len(marker.session.database.history())
    assert [tab.copy().send(do).status for _ in range(2)] == [200, 200]
    assert len(marker.session.database.history()) == before + 1


def test_history_shows_the_points_that_it_would_restore_and_names_the_question(marker):
    tab = marker.answer(ONE).send("create", text="Vague.", points="-1").send("points", points="2")
    tab.send("points", points="4").send("rewrite", text="Vague.", points="-2")
    history = marker.open("/history")
    assert "Question 1 1 point (2 points before a comment was changed)" in history.text
    assert "Question 1, comment −2 “Vague.”" in history.text
    history.send("restore", [("kind", "mark")])
    assert answer(marker).points == 1
    marker.answer(ONE).send("delete")
    assert "Question 1, comment Deleted “Vague.”" in marker.open("/history").text
