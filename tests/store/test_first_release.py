"""A folder that the first release graded, marked and exported. first_release/ holds its files as text."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import tiny_lab
from lms_sites import Moodle, Person
from term import Term

from grader.records.results import Remark
from grader.report.status import undecided
from grader.store.decisions import Key

FILES = Path(__file__).with_name("first_release")
ZOE, LATE, WAIVED, BROKEN = "Zoë Sample_11", "Late Sample_12", "Waived Sample_13", "Broken Sample_14"
# As its grades.csv had them.
POINTS = {BROKEN: None, LATE: 7.6, WAIVED: 7, ZOE: 8.5}


@pytest.fixture
def term(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in FILES.glob("result-*.json"):
        (folder := Path("graded/students", json.loads(file.read_bytes())["student"])).mkdir(parents=True)
        shutil.copy(file, folder / "result.json")
    shutil.copy(FILES / "lab.json", "graded")
    with closing(sqlite3.connect("graded/marks.sqlite")) as connection:
        connection.executescript((FILES / "marks.sql").read_text("utf-8"))
    return Term()


def assert_every_mark(term):
    marker = term.marker
    zoe, late, waived = map(marker.result, (ZOE, LATE, WAIVED))
    assert {name: marker.result(name).points for name in POINTS} == POINTS
    assert [result.questions[0].points for result in (zoe, late, waived)] == [4, 3.5, 2]
    assert zoe.questions[0].comments == (Remark("Say what depth does.", -2), Remark("See the notes."))
    assert zoe.tasks[0].checks[0].override.reason == "We allowed deeper trees."
    assert zoe.adjustments == (Remark("For the extra plot.", 0.5),)
    assert (late.late, waived.late, late.seen_flags) == (True, False, ("shared-id",))
    assert not any(map(undecided, (zoe, late, waived)))


def test_it_opens_with_every_mark_and_its_history(term):
    assert_every_mark(term)
    assert len(term.marker.session.database.history()) == 13
    term.answer(LATE).send("undo")
    assert term.marker.result(LATE).questions[0].points == 1


def test_lateness_that_a_person_took_back_stays_taken_back(term):
    with closing(sqlite3.connect("graded/marks.sqlite", isolation_level=None)) as connection:
        connection.execute(
            "INSERT INTO changes VALUES (NULL, '', 'marker', 'lateness', ?, '', 'null')", [LATE]
        )
    assert term.marker.result(LATE).points == 8.5
    assert term.marker.session.database.get(Key("delay", LATE)).value is None


@pytest.mark.parametrize("results_lost", [False, True])
def test_it_is_graded_again_and_exported(term, results_lost):
    if results_lost:
        shutil.rmtree("graded/students")
    lab = tiny_lab.write(Path("lab"))
    tiny_lab.write_data(Path("data"))
    # Only its results say whose a first release's marks are, should the name change.
    zoe = "Zoë Sample" if results_lost else "Zoë Other"
    names = {11: zoe, 12: "Late Sample", 13: "Waived Sample", 14: "Broken Sample"}
    site = Moodle({n: Person(name, late="2 days" * (n in (12, 13))) for n, name in names.items()}, maximum=9)
    site.uploads = {
        11: tiny_lab.notebook(lab, 11, ("max_depth=2", "max_depth=9"), answer="Deep trees are slow."),
        12: tiny_lab.notebook(lab, 12, answer="They overfit."),
        13: tiny_lab.notebook(lab, 12, answer="No idea."),
        14: b"{",
    }
    term.grade(site.download(), "--jobs", "1")
    assert term.points() == POINTS
    assert_every_mark(term)
    term.export(site)
    assert [person.grade for person in site.people.values()] == [8.5, 7.6, 7, None]


def test_its_marks_are_not_wiped_if_their_file_is_lost(term):
    Path("graded/marks.sqlite").unlink()
    assert "lacks marks" in term.run("marks", "export", "answers.csv", status=1)
