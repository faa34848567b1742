import pytest
from marking_samples import NAMES, Marker, graded, hand_in

from grader.records.results import Flag, Remark
from grader.records.submission import Sender
from grader.store.decisions import Key, Lateness

ONE, TWO, THREE = NAMES


@pytest.fixture
def store(tmp_path):
    return graded(tmp_path)


@pytest.fixture
def marker(store):
    return Marker(store)


def points(marker, name=ONE):
    return marker.result(name).questions[0].points


def test_an_answer_stands_beside_the_guide_and_the_students_own_work(marker):
    tab = marker.answer(ONE)
    assert all(words in tab.text for words in ("Answer number 0.", "THE GUIDE", "score 0.16", "Too deep."))
    assert "data:image/png" in tab.html


def test_no_page_names_a_student_until_asked(marker, store):
    hand_in(store, ONE, "Yes.", file=f"{ONE}.ipynb", flags=(Flag("shared-id", f"As does {TWO}."),))
    marker.answer(ONE).send("points", points="3")
    alias = marker.session.alias(ONE)
    for path in (
        "/",
        "/students",
        "/history",
        f"/questions/q1/{alias}",
        f"/students/{alias}",
        f"/students/{alias}/report",
    ):
        hidden = marker.open(path)
        assert hidden.status == 200 and not [name for name in NAMES if name in hidden.html]
        assert ONE in marker.open(path, names="shown").text


def test_a_student_is_found_by_name_without_accents(marker):
    listed = marker.open("/students", search="ZOE").text
    assert "1 student" in listed and marker.session.alias(TWO) in listed


@pytest.mark.parametrize(("typed", "saved"), [("2,5", 2.5), (" 0 ", 0), ("4", 4), ("1.239", 1.24)])
def test_points_are_saved_as_typed(marker, typed, saved):
    assert marker.answer(ONE).send("points", points=typed).status == 200
    assert (points(marker), marker.publisher.woken) == (saved, 1)


@pytest.mark.parametrize("typed", ["5", "-1", "nan", "inf", "three", ""])
def test_impossible_points_are_refused(marker, typed):
    assert "is not a number from 0 to 4" in marker.answer(ONE).send("points", points=typed).problem
    assert points(marker) is None


def test_editing_or_deleting_a_comment_reaches_everyone_who_has_it(marker):
    marker.answer(ONE).send("create", text="Vague.", points="-1")
    marker.answer(TWO).send("give").send("points", points="2")
    marker.answer(THREE).send("points", points="4")
    assert [points(marker, name) for name in NAMES] == [3, 2, 4]
    tab = marker.answer(THREE).send("rewrite", text="Too vague.", points="−1.5")
    assert [points(marker, name) for name in NAMES] == [2.5, 1.5, 4]
    assert marker.result(TWO).questions[0].comments == (Remark("Too vague.", -1.5),)
    tab.send("delete")
    assert [points(marker, name) for name in NAMES] == [None, 3, 4]
    marker.open("/history").send("undo")
    assert [points(marker, name) for name in NAMES] == [2.5, 1.5, 4]


@pytest.mark.parametrize(("worth", "earned"), [("1", 1), ("-1", 3), ("", None)])
def test_a_comment_marks_an_answer_only_if_it_carries_points(marker, worth, earned):
    marker.answer(ONE).send("create", text="Hm.", points=worth)
    assert points(marker) == earned


def test_undo_returns_to_the_mark_before(marker):
    tab = marker.answer(ONE).send("points", points="3").send("note", note="Good.").send("clear")
    assert points(marker) is None
    tab.send("undo")
    assert (points(marker), marker.result(ONE).questions[0].comments) == (3, (Remark("Good."),))


@pytest.mark.parametrize(
    ("page", "do", "typed"),
    [
        ("answer", "points", {}),
        ("answer", "rewrite", {"text": "Hm."}),
        ("student", "override", {"reason": "So."}),
        ("student", "adjust", {"reason": "So."}),
    ],
)
def test_a_second_tab_is_told_and_overwrites_only_by_trying_again(marker, page, do, typed):
    marker.answer(TWO).send("create", text="Vague.", points="-1")
    first, second = getattr(marker, page)(ONE), getattr(marker, page)(ONE)
    first.send(do, points="2", **typed)
    before = marker.session.database.history()
    assert second.send(do, points="3", **typed).status == 409 and "changed this elsewhere" in second.problem
    assert marker.session.database.history() == before
    assert second.send(do, points="3", **typed).status == 200
    assert len(marker.session.database.history()) == len(before) + 1


def test_work_that_changed_under_an_open_page_is_not_marked_unseen(marker, store):
    answer, student = marker.answer(ONE), marker.student(ONE)
    hand_in(store, ONE, "A new answer.", message="Wrong rows.")
    assert answer.send("points", points="4").status == 409 and "A new answer." in answer.text
    assert student.send("override", points="3", reason="So.").status == 409
    assert marker.session.database.history() == []


def test_a_stale_mark_shows_the_old_answer_and_counts_until_it_is_kept(marker, store):
    marker.answer(ONE).send("points", points="3")
    hand_in(store, ONE, "A new answer.")
    tab = marker.answer(ONE)
    assert "changed since it was given 3 points" in tab.text and "Answer number 0." in tab.text
    assert "stale: Question 1" in marker.open("/").text
    tab.send("keep")
    assert (points(marker), marker.result(ONE).questions[0].stale) == (3, False)


def test_overrides_and_adjustments_need_a_reason_and_can_be_removed(marker, store):
    tab = marker.student(ONE)
    assert "give a reason" in tab.send("override", points="3", reason=" ").problem
    tab.send("override", points="3", reason="Allowed.").send("adjust", points="-0.5", reason="No name.")
    assert marker.result(ONE).points == 2.5
    hand_in(store, ONE, "Yes.", message="Wrong rows.")
    assert "the automatic verdict has changed" in marker.student(ONE).text
    tab.send("withdraw_override").send("withdraw_adjustment")
    assert marker.result(ONE).points == 1


def test_a_late_penalty_is_waived_for_one_student(marker, store):
    for name in (ONE, TWO):
        hand_in(store, name, "Yes.", sender=Sender("canvas", "1", name, late=True))
    marker.open("/").send("penalty", percent="10")
    assert "The late penalty is waived" in marker.student(ONE).send("lateness").text
    assert [marker.result(name).points for name in NAMES] == [1, 0.3, 1]


def test_a_penalty_can_be_waived_before_the_work_is_known_to_be_late(marker, store):
    marker.open("/").send("penalty", percent="10")
    tab = marker.student(ONE)
    assert "Waive any penalty" in tab.text and "is waived" in tab.send("lateness", late="no").text
    marker.session.database.ensure({Key("delay", name): Lateness(late=True) for name in (ONE, TWO)})
    assert [marker.result(name).points for name in NAMES] == [1, 0.3, 1]


def test_a_flag_that_was_dealt_with_returns_if_it_says_something_new(marker, store):
    hand_in(store, ONE, "Yes.", flags=(Flag("timeout", "Cell 3."),))
    marker.student(ONE).send("dismiss")
    assert "timeout" not in marker.open("/").text
    hand_in(store, ONE, "Yes.", flags=(Flag("timeout", "Cell 4."),))
    assert "timeout" in marker.open("/").text


def test_only_unmarked_blanks_are_marked_as_0(marker, store):
    hand_in(store, ONE, None)
    hand_in(store, TWO, " ")
    marker.answer(TWO).send("points", points="2")
    marker.open("/").send("zero_blanks")
    assert [points(marker, name) for name in NAMES] == [0, 2, None]


def test_an_ungraded_student_has_a_page_and_no_answer(marker):
    assert "The file could not be read" in marker.student("unreadable-04").text
    assert marker.answer("unreadable-04").status == marker.student("nobody").status == 404


@pytest.mark.parametrize("query", [{}, {"token": ""}, {"token": "wrong"}, {"token": "é"}])
@pytest.mark.parametrize("path", ["/", "/students", "/history", "/questions/q1", "/elsewhere"])
def test_nothing_is_shown_without_the_token(marker, path, query):
    response = marker.client.get(path, query_string=query)
    assert response.status_code == 403 and "secret" not in response.text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost"}, 200),
        ({}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:8888"}, 403),
        ({"Origin": "http://site.example", "Host": "site.example"}, 400),
    ],
)
def test_only_our_own_page_may_change_anything(marker, headers, status):
    form = {"do": "penalty", "percent": "50", "per_day": "", "cap": "", "version": "0"}
    response = marker.client.post("/?token=secret", data=form, headers=headers)
    assert (response.status_code, bool(marker.session.database.history())) == (status, status == 200)
    assert response.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
