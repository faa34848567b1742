"""Held checks, from the queue to the report, the sheet and the export."""

import csv

import pytest
from marking_samples import NAMES, Marker, graded, hand_in, hand_in_held
from report_samples import Parsed, check, held, question

from grader.cli import main, terminal
from grader.grading.whole_class import Summary
from grader.report.republish import republish
from grader.report.status import stale, undecided
from grader.review import held as decisions
from grader.review import spreadsheet

ONE, TWO, THREE = NAMES
WHOLE_GROUP, TYPED = [("who", "")], [("points", "")]


@pytest.fixture
def store(tmp_path):
    store = graded(tmp_path / "graded")
    hand_in_held(store, ONE)
    hand_in_held(store, TWO)
    return store


@pytest.fixture
def marker(store):
    return Marker(store)


def points(marker, name=ONE):
    checks = marker.result(name).tasks[0].checks
    return [None if found.status == "needs_review" else found.points for found in checks]


def row(store, name=ONE):
    republish(store)
    rows = csv.DictReader(store.sheet.read_text("utf-8-sig").splitlines())
    return next(found for found in rows if found["student"] == name)


def test_the_queue_comes_first_and_shows_both_runs_without_names(marker, store):
    hand_in_held(store, THREE, held("Another cause"))
    home = marker.open("/").text
    assert home.index("5 held checks") < home.index("Fails only here 0 of 4") < home.index("Another cause")
    assert home.index("Another cause") < home.index("answers to mark")
    tab = marker.held(ONE)
    assert "Saved by the student fit(old=True) scored 0.93 Here TypeError" in tab.text
    assert tab.text.count("Cell 1 fails here.") == 1
    assert not [name for name in NAMES if name in tab.html]
    assert ONE in marker.held(ONE, names="shown").text


def test_a_decision_reaches_the_sheet_and_the_report(marker, store):
    assert [row(store)[name] for name in ("points", "pending_answers", "todo1")] == ["0", "3", ""]
    marker.held(ONE).send("decide", side="for").send("decide", [("item", "todo1/score")], side="against")
    assert [row(store)[name] for name in ("points", "pending_answers", "todo1")] == ["4", "1", "4"]
    report = Parsed(store.report(ONE).read_text()).text
    assert f"Decided by your instructor. {decisions.FOR}" in report and decisions.AGAINST in report
    assert "Not decided yet" not in report and "−2 TODO 1: Scores" in report


def test_the_whole_group_leaves_earlier_decisions_and_other_causes_alone(marker, store):
    hand_in_held(store, THREE, held("Another cause"))
    marker.held(ONE).send("decide", TYPED, points="0,5").send("decide", WHOLE_GROUP, side="for")
    assert [points(marker, name) for name in NAMES] == [[0.5, 2], [3, 2], [None]]


def test_a_group_that_changed_meanwhile_is_not_decided_unseen(marker, store):
    tab = marker.held(ONE)
    hand_in_held(store, THREE)
    assert tab.send("decide", WHOLE_GROUP, side="against").status == 409
    assert points(marker) == points(marker, THREE) == [None, None]


@pytest.mark.parametrize("typed", ["", "4", "-1", "nan"])
def test_a_bad_number_decides_nothing(marker, typed):
    assert marker.held(ONE).send("decide", TYPED, points=typed).status == 422
    assert points(marker) == [None, None]


def test_undo_goes_back_one_key_at_a_time_and_history_undoes_too(marker):
    tab = marker.held(ONE).send("decide", side="for").send("decide", side="against")
    tab.send("decide", WHOLE_GROUP, side="for")
    for expected in ([0, None], [3, None]):
        tab.send("undo_decision")
        assert (points(marker), points(marker, TWO)) == (expected, [None, None])
    marker.held(TWO).send("decide", side="for")
    assert f"TODO 1: Searches 3 points “{decisions.FOR}”" in marker.open("/history").text
    marker.open("/history").send("undo")
    assert points(marker, TWO) == [None, None]


@pytest.mark.parametrize("change", [{"message": "Cell 1 is slow."}, {"most": 2}, {"code": "new"}])
def test_a_decision_goes_stale_with_the_verdict_or_the_code(marker, store, change):
    marker.held(ONE).send("decide", side="for")
    hand_in_held(store, ONE, held(**change))
    assert stale(marker.result(ONE)) == ["TODO 1: Searches"]
    marker.held(ONE).send("decide", WHOLE_GROUP, side="against")
    assert (points(marker), stale(marker.result(ONE))) == ([0], [])


@pytest.mark.parametrize(("side", "now"), [("against", check()), ("for", check(status="failed", points=0))])
def test_a_decision_lapses_once_the_grader_can_judge(marker, store, side, now):
    marker.held(ONE).send("decide", side=side)
    republish(store)
    hand_in_held(store, ONE, now)
    result = marker.result(ONE)
    assert (result.tasks[0].checks, undecided(result), result.unplaced) == ((now,), 1, ())
    assert "an earlier decision does not count" in marker.student(ONE).text


def test_the_commands_wait_for_held_checks(marker, store, tmp_path, capsys):
    for name in NAMES:
        marker.answer(name).send("points", points="4")
    terminal.show(Summary(store, republish(store), 0, 0, False))
    said = capsys.readouterr().out
    assert "neither earned nor lost: 4. To decide them: grade review" in said
    heading, line = (next(row for row in said.splitlines() if word in row) for word in ("Held in", ONE))
    assert line.index("TODO 1") == heading.index("Held in")

    answers, folder = str(tmp_path / "answers.csv"), str(store.folder)
    main(["marks", "export", answers, "--from", folder])
    main(["marks", "import", answers, "--to", folder])
    assert "Checks still held for a person: 4" in capsys.readouterr().out

    sheet = tmp_path / "worksheet.csv"
    sheet.write_text(f"Identifier,Full name,Grade,Maximum Grade\nParticipant 1,{TWO},,10.00\n")
    export = ["export", "moodle", str(sheet), "--from", folder, "--to", str(tmp_path / "upload")]
    assert main(export) == 1 and "2 checks held" in capsys.readouterr().err
    assert main([*export, "--partial"]) == 0 and "Not final" in capsys.readouterr().out
    marker.held(TWO).send("decide", WHOLE_GROUP, side="for")
    assert main(export) == 0 and ",9.00," in (tmp_path / "upload" / sheet.name).read_text()


def test_code_under_a_question_is_shown_with_its_output_and_is_no_blank(marker, store):
    in_code = question(answer="    print(best)", cells=(1,), only_code=True)
    hand_in(store, ONE, "", code="print(best)", questions=(in_code,))
    hand_in(store, TWO, None)
    marker.open("/").send("zero_blanks")
    assert [marker.result(name).questions[0].points for name in (ONE, TWO)] == [None, 0]
    assert "Cell 1 print(best) Saved by the student score 0.0" in marker.answer(ONE).text
    sheet = spreadsheet.written(marker.session, ["q1"], False)[0].decode()
    assert "print(best)\n\nIts output:\nscore 0.0\n[a figure]" in sheet
