"""Quoted numbers, facts, offered marks and groups, on an answer's page."""

import pytest
from marking_samples import Marker, graded, hand_in
from report_samples import question

from grader.records.results import Quote, Remark

CLASS = {
    "gap1": "The gap between training and test accuracy shows overfitting.",
    "gap2": "There is a large gap between the training and the test accuracy, so it overfits.",
    "slow1": "Bigger networks take many more seconds to run on my laptop.",
    "slow2": "The bigger network took more seconds on my slow laptop to run.",
    "blank1": None,
    "blank2": " ",
    "blank3": None,
    "todo1": "TODO",
    "todo2": "tbd",
}


@pytest.fixture
def store(tmp_path):
    store = graded(tmp_path, ())
    for name, answer in CLASS.items():
        hand_in(store, name, answer)
    return store


@pytest.fixture
def marker(store):
    return Marker(store)


def marks(marker):
    found = {name: marker.result(name).questions[0].points for name in CLASS}
    return {name: points for name, points in found.items() if points is not None}


def whose(marker, tab):
    return marker.session.results[tab.alias].student


def test_quotes_and_facts_stand_beside_the_answer(marker, store):
    quotes = Quote("0.12", "the test error", True), Quote("0.05", "", False)
    hand_in(store, "gap1", "", questions=(question(quotes=quotes, facts=("The <b>SVM</b> won.",)),))
    text = marker.answer("gap1").text
    assert (
        "0.12 is the test error" in text and "0.05 appears nowhere" in text and "The <b>SVM</b> won." in text
    )


def test_like_answers_follow_each_other_and_looking_marks_nothing(marker):
    tab, seen = marker.open("/").next(), []
    for _ in CLASS:
        seen.append(whose(marker, tab)[:-1])
        tab.next()
    assert seen[:5] == ["blank"] * 3 + ["todo"] * 2 and seen[5] == seen[6] != seen[7] == seen[8]
    assert marker.session.database.history() == []


def test_an_offer_gives_the_points_and_comments_but_not_the_note_and_moves_on(marker):
    marker.answer("slow1").send("points", points="0")
    marker.answer("gap1").send("create", text="Vague.", points="-1").send("note", note="See me.")
    tab = marker.answer("gap2").send("note", note="Neat.").send("accept")
    assert marks(marker) == {"slow1": 0, "gap1": 3, "gap2": 3} and whose(marker, tab) not in marks(marker)
    assert marker.result("gap2").questions[0].comments == (Remark("Vague.", -1), Remark("Neat."))
    assert "accept" not in marker.answer("gap2").html.partition("<script>")[0]
    marker.answer("gap2").send("undo")
    assert "gap2" not in marks(marker)


@pytest.mark.parametrize("change", ["mark", "answer"])
def test_an_offer_that_no_longer_holds_is_refused(marker, store, change):
    first = marker.answer("gap1").send("points", points="4")
    second = marker.answer("gap2")
    if change == "mark":
        first.send("points", points="1")
    else:
        hand_in(store, "gap1", "Something else.")
    assert second.send("accept").status == 409 and "gap2" not in marks(marker)


def test_a_group_is_marked_corrected_and_unmarked_as_one(marker):
    marker.answer("blank3").send("points", points="2")
    tab = marker.answer("blank1")
    assert "mark this answer first" in tab.send("share").problem
    assert "Give this mark to the 1 other blank" in tab.send("points", points="1").text
    assert whose(marker, tab.send("share")).startswith("todo")
    assert marks(marker) == {"blank1": 1, "blank2": 1, "blank3": 2}
    marker.answer("blank1").send("points", points="0").send("share")
    assert marks(marker) == {"blank1": 0, "blank2": 0, "blank3": 2}
    marker.answer("blank1").send("unshare")
    assert marks(marker) == {"blank1": 0, "blank3": 2}


def test_a_mark_that_was_changed_alone_leaves_its_group(marker):
    marker.answer("blank1").send("points", points="0").send("share")
    marker.answer("blank2").send("points", points="3")
    marker.answer("blank1").send("unshare")
    assert marks(marker) == {"blank1": 0, "blank2": 3}


def test_a_group_that_grew_since_it_was_shown_is_not_marked_unseen(marker, store):
    tab = marker.answer("todo1").send("points", points="0")
    hand_in(store, "gap1", "TODO")
    assert tab.send("share").status == 409 and marks(marker) == {"todo1": 0}


def test_identical_words_show_each_students_own_facts(marker, store):
    for name, winner in ("gap1", "SVM"), ("gap2", "network"):
        hand_in(store, name, "", questions=(question(answer="The SVM wins.", facts=(f"The {winner} won.",)),))
    text = marker.answer("gap1").send("points", points="4").text
    assert "1 other identical answer" in text and "The network won." in text


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("lukasz", "Łukasz"),
        ("O’Brien", "O'Brien"),
        ("García, José", "José García"),
        ("unreadable", "unreadable-04"),
        ("late", None),
    ],
)
def test_students_are_found_as_people_type_them(tmp_path, search, found):
    marker = Marker(graded(tmp_path, ("Łukasz", "O'Brien", "José García", "Slater")))
    text = marker.open("/students", search=search).text
    assert [r.student for alias, r in marker.session.results.items() if alias in text] == [found] * bool(
        found
    )
