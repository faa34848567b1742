"""Several markers, each with a server of their own on one folder."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from marking_samples import NAMES, Marker, graded, hand_in, hand_in_held

from grader.review import turns
from grader.store.marks_database import login_name


@pytest.fixture
def store(tmp_path):
    return graded(tmp_path)


def named(store, name):
    marker = Marker(store)
    marker.open("/").send("rename", name=name)
    return marker


def test_a_name_is_given_once_and_recorded(store):
    first, second, unnamed = named(store, " Åsa\n<b> "), named(store, "TA 2"), Marker(store)
    for marker, student in zip((first, second, unnamed), NAMES, strict=True):
        marker.answer(student).send("points", points="1")
    assert [entry.author for _, entry in first.session.database.history()] == [
        "Åsa <b>",
        "TA 2",
        login_name(),
    ]
    assert "Åsa <b>" in second.open("/history").text
    assert "Give your name" in unnamed.open("/").text
    home = first.open("/").text
    assert "Åsa <b> Question 1: 1 " in home and "TA 2 Question 1: 1, and one open" in home


def test_a_name_that_is_too_long_is_refused(store):
    assert "longer than 40" in Marker(store).open("/").send("rename", name="x" * 41).problem


def test_markers_at_work_together_never_get_the_same_answer(tmp_path):
    store = graded(tmp_path, [f"s{n}" for n in range(24)])

    def work(marker):
        tab, seen = marker.open("/next/questions/q1"), []
        while tab.alias:
            seen.append(tab.alias)
            assert tab.send("points", points="1").status == 200
            tab.next()
        return seen

    with ThreadPoolExecutor() as pool:
        seen = [alias for own in pool.map(work, [Marker(store) for _ in range(3)]) for alias in own]
    assert len(seen) == len(set(seen)) == 24


def test_whoever_has_a_blank_open_has_all_blanks(store):
    for name in NAMES[:2]:
        hand_in(store, name, None)
    first, second = named(store, "TA 1"), named(store, "TA 2")
    assert "No answer was found" in first.open("/").next().text
    tab = second.open("/").next()
    assert "Answer number 2." in tab.text and "Finish" in tab.text
    assert "Other markers have what is left open" in tab.send("points", points="1").next().text
    assert "TA 1 has this open too" in second.answer(NAMES[1]).text


@pytest.mark.parametrize("how", ["goes to the first page", "stays away", "the file is damaged"])
def test_an_answer_that_was_left_is_given_out_again(tmp_path, monkeypatch, how):
    store = graded(tmp_path, NAMES[:1])
    first, second = Marker(store), Marker(store)
    alias = first.open("/").next().alias
    assert not second.open("/next/questions/q1").alias
    if how == "stays away":
        monkeypatch.setattr(turns, "LEASE_SECONDS", 0)
    elif how == "the file is damaged":
        store.turns.write_bytes(b"\xff")
    else:
        first.open("/")
    assert second.open("/").next().alias == alias


def test_held_checks_are_shared_out_too(store):
    for name in NAMES:
        hand_in_held(store, name)
    first, second = (named(store, name).open("/").next() for name in ("TA 1", "TA 2"))
    seen = [first.alias, second.alias, first.send("decide", [("item", "")], side="for").next().alias]
    assert len(set(seen)) == 3
    assert "TA 1 Held checks: 2, and one open" in second.next().text


def test_a_look_at_a_like_answer_keeps_the_one_in_hand(tmp_path):
    store = graded(tmp_path, NAMES[:2])
    first = Marker(store)
    first.answer(NAMES[0]).send("points", points="1").next()
    first.answer(NAMES[0])
    assert not Marker(store).open("/next/questions/q1").alias
