"""What can happen to a class between the first download and the last export."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from lms_sites import Canvas, Moodle, Person
from report_samples import Parsed
from term import DAMAGED, work

from grader.errors import UserError
from grader.labs import data_files

ANN, BO, CY = "Ann Sample_105", "Bo Sample_106", "Cy Sample_107"


def grades(site):
    return [person.grade for person in site.people.values()]


def report(term, student):
    return Parsed(term.store.report(student).read_text()).text


def folder(name, notebooks):
    shutil.rmtree(name, ignore_errors=True)
    Path(name).mkdir()
    for file, content in notebooks.items():
        Path(name, f"{file}.ipynb").write_bytes(content)
    return name


@pytest.mark.parametrize("results_deleted", [False, True])
def test_a_renamed_student_is_one_student_with_their_marks(term, site, results_deleted):
    if results_deleted:
        shutil.rmtree("graded/students")
    site.people[105].name = "Ann Other"
    assert f"{ANN}: now Ann Other" in term.grade(site.download())
    assert term.points() == {ANN: 9, BO: 7} and "Feedback for Ann Other" in report(term, ANN)
    term.export(site)
    assert grades(site) == [90, 70, None]


def test_a_namesake_in_another_letter_case_takes_nobodys_id(term):
    term.grade(folder("class", {"ann": work(3)}))
    term.mark_all(4)
    term.grade(folder("class", {"ann": work(3), "Ann": work(0)}))
    points = term.points()
    assert (points.pop("ann"), list(points.values())) == (9, [2])


def test_the_roster_gives_names_addresses_and_who_is_missing_or_late(term, site):
    site.people[106].late = "1 day 2 hours"
    said = term.grade(site.download(), "--roster", site.sheet(), "--late-per-day", "10")
    assert f"Not handed in (1):\n  {CY}" in said
    assert f"Late, with a penalty of 10% a day (1):\n  {BO}: 2 days late, losing 1.8 of 9 points" in said
    columns = ("status", "points", "days_late", "name", "email")
    assert [[row[name] for name in columns] for row in term.rows().values()] == [
        ["graded", "9", "", "Ann Sample", "s105@example.org"],
        ["graded", "5.2", "2", "Bo Sample", "s106@example.org"],
        ["missing", "", "", "Cy Sample", "s107@example.org"],
    ]
    assert "Handed in 2 days late: 20%" in report(term, BO)
    page = Parsed(term.store.index.read_text()).text
    assert f"{CY} Nothing was handed in" in page.replace(f"{CY}N", f"{CY} N") and "2 days late" in page
    assert "s106@example.org" in term.marker.student(BO, names="shown").text
    assert (
        "Sample"
        not in term.marker.student(BO).html
        + term.marker.open(f"/students/{term.marker.session.alias(BO)}/report").html
    )
    term.export(site)
    assert (grades(site), site.people[107].reports) == ([90, 52, None], [])


def test_who_was_missing_is_the_same_student_once_they_hand_in_or_gone_once_they_leave(term, site):
    site.people[108] = Person("Di Sample")
    term.grade(
        site.download(), "--roster", site.sheet(), "--late-penalty", "50", "--waive", "s107@example.org"
    )
    del site.people[108]
    site.uploads[107], site.people[107] = work(2), Person("Cy Other", late="3 days")
    term.grade(site.download(), "--roster", site.sheet())
    assert term.points() == {ANN: 9, BO: 7, CY: 4}


def test_a_canvas_roster_needs_no_column_and_names_plain_files(term):
    site = Canvas({701: Person("Sample, Zoe\u0308"), 702: Person("Sample, Bo")})
    sheet = Path(site.sheet())
    sheet.write_text(sheet.read_text().replace("Tiny", "Week 3"))
    said = term.grade(folder("class", {"s701": work(), "visitor": work()}), "--roster", sheet)
    assert "Not in the roster (1):\n  visitor" in said
    assert term.points() == {"samplebo_702": None, "samplezoë_701": 5, "visitor": 5}


def test_another_assignments_roster_is_refused(term, site):
    before = term.files()
    other = Moodle({1: Person("Di Sample")})
    assert "Is it this assignment's sheet?" in term.grade(
        site.download(), "--roster", other.sheet(), status=1
    )
    assert term.files() == before


def test_our_own_grades_csv_is_no_worksheet(term, site):
    term.grade(site.download(), "--roster", site.sheet())
    before = term.files()
    for said in (
        term.grade(site.download(), "--roster", term.store.sheet, status=1),
        term.run("export", "moodle", term.store.sheet, "--to", "upload", status=1),
    ):
        assert "grades.csv is not a Moodle grading worksheet" in said
    assert term.files() == before


def test_work_handed_in_since_the_download_is_not_taken_for_none(term, site):
    download = site.download()
    assert "Cy Sample (row 4): no submission" in term.export(site)
    site.uploads[107] = work()
    assert f"download again (1):\n  {CY}" in term.grade(download, "--roster", site.sheet())
    assert "Cy Sample (row 4): handed in by the sheet" in term.export(site)


@pytest.mark.parametrize(
    ("name", "hint"),
    [("106", f"Did you mean '{BO}'?"), ("Ann Sample", f"fits several students. Give one id: {ANN}, {BO}.")],
)
def test_an_option_that_names_no_one_student_says_whom_it_could_mean(term, site, name, hint):
    site.people[106].name = "Ann Sample"
    assert hint in term.grade(site.download(), "--waive", name, status=1)


def test_a_forgotten_lab_option_is_noticed_before_any_data_is_fetched(term, site, monkeypatch):
    monkeypatch.delattr(data_files, "obtain")
    assert "the lab tiny, not kmnist. Give its --lab" in term.run(site.download(), status=1)


def test_points_by_hand_for_an_unreadable_file_and_for_none(term, site):
    site.people[108], site.uploads[108] = Person("Di Sample"), DAMAGED
    term.grade(site.download(), "--roster", site.sheet())
    for student, points in ((CY, "8"), ("Di Sample_108", "0")):
        assert (
            "give a reason"
            in term.marker.student(student).send("give_total", points=points, reason="").problem
        )
        term.marker.student(student).send("give_total", points=points, reason="Shown in class.")
    term.export(site)
    assert grades(site) == [90, 70, 80, 0] and "Shown in class." in site.people[107].reports[0]
    assert (term.rows()[CY]["pending_answers"], "8 / 9" in report(term, CY)) == ("0", True)

    site.uploads[107] = work(0)
    assert "Stale marks" in term.grade(site.download()) and term.points()[CY] == 8
    term.mark_all(4)
    assert "1 stale mark" in term.export(site, status=1)
    term.marker.student(CY).send("withdraw_total")
    term.export(site)
    assert grades(site)[2] == 60


@pytest.mark.parametrize("name", [BO, "alias", "bo sample", "s106@example.org"])
def test_a_mailed_notebook_replaces_the_upload_until_that_changes(term, site, name):
    site.people[106].late = "2 days"
    term.grade(site.download(), "--roster", site.sheet(), "--late-penalty", "50", "--waive", BO)
    said = term.mail(term.marker.session.alias(BO) if name == "alias" else name, work(2))
    assert "Graded in place of the upload" in said
    term.grade(site.download(), "--roster", site.sheet())
    term.export(site)
    assert (term.points(), grades(site)) == ({ANN: 9, BO: 8, CY: None}, [90, 80, None])

    site.uploads[106] = work(0)
    assert "Uploaded anew" in term.grade(site.download()) and term.points()[BO] == 6


def test_a_mailed_notebook_is_graded_again_with_the_class(term, site):
    term.grade(site.download(), "--roster", site.sheet())
    term.mail(BO, work(2))
    term.mail(CY, work(0))
    shutil.rmtree("mail")
    assert "3 unchanged" in term.grade(site.download())
    assert "unchanged" not in term.grade(site.download(), "--seed", "5")
    assert [(row["points"], row["flags"]) for row in term.rows().values()] == [
        ("9", ""),
        ("8", ""),
        ("2", ""),
    ]


def test_a_name_that_two_students_have_replaces_neithers_work(term, site):
    site.people[106].name = "Ann Sample"
    term.grade(site.download())
    term.mail("Ann Sample", work(0))
    assert term.points() == {ANN: 9, BO: 7, "Ann Sample": 2}


def test_mail_under_a_name_that_only_a_later_roster_knows_is_pointed_out_until_settled(term, site):
    said = term.mail("s106@example.org", work(2))
    assert "nobody has these names; --remove ID takes one out (1):\n  s106@example.org" in said
    term.mark_all(4)
    assert f"{BO} and s106@example.org" in term.grade(site.download(), "--roster", site.sheet())
    assert "Remove all but one" in term.export(site) and grades(site) == [90, None, None]
    term.grade(site.download(), "--remove", BO)
    assert "Two for one row" not in term.grade(site.download(), "--roster", site.sheet())
    term.export(site)
    assert grades(site) == [90, 80, None]


def test_a_damaged_resubmission_keeps_the_grade_and_its_lateness(term, site):
    site.uploads[106], site.people[106].late = DAMAGED, "3 days"
    for _ in range(2):
        assert "the earlier grade stays" in term.grade(
            site.download(), "--roster", site.sheet(), "--late-penalty", "50"
        )
        assert (term.points()[BO], term.rows()[BO]["flags"]) == (7, "earlier-work")
    assert "Graded on earlier work" in term.export(site) and grades(site)[1] == 70
    site.uploads[106] = work(1)
    term.grade(site.download())
    assert term.rows()[BO]["flags"] == ""


def test_a_withdrawn_submission_is_named_and_can_be_removed(term, site):
    withdrawn = site.uploads.pop(106)
    assert f"takes one out (1):\n  {BO}" in term.grade(site.download())
    assert "Withdrawn, but exported" in term.export(site)
    site.people[106].grade = None
    term.grade(site.download(), "--remove", BO)
    assert "Bo Sample (row 3): removed from the class" in term.export(site)
    assert (term.points(), grades(site)) == ({ANN: 9}, [90, None, None])
    assert len(term.marker.session.answers("why")) == 1

    site.uploads[106] = withdrawn
    term.grade(site.download())
    assert (term.points()[BO], term.rows()[BO]["flags"]) == (7, "")


def test_one_sections_download_withdraws_nobody_of_another(term, site):
    other = Moodle({1: Person("Di Sample"), 2: Person("Ed Sample")})
    other.uploads = {1: work(0), 2: work(2)}
    term.grade(other.download(), "--same-class")
    term.grade(folder("mailed", {ANN: work(2), "Di Sample": work(1)}))
    del site.uploads[106]
    site.uploads[105] = work(0)
    term.grade(site.download())
    term.grade(other.download())
    assert [student for student, row in term.rows().items() if row["flags"]] == [BO]


@pytest.mark.parametrize("with_roster", [False, True])
def test_a_plain_file_that_is_gone_is_withdrawn(term, with_roster):
    site = Canvas({701: Person("Sample, A"), 702: Person("Sample, B")})
    options = ["--roster", site.sheet()] * with_roster
    term.grade(folder("class", {"s701": work(1), "s702": work(2)}), *options)
    term.grade(folder("class", {"s701": work(1)}), *options)
    assert [row["flags"] for row in term.rows().values()] == ["", "withdrawn"]
    assert "Withdrawn, but exported" in term.export(site, "--partial")


def test_a_removal_lasts_until_it_is_taken_back(term, site):
    term.marker.student(BO).send("remove")
    term.grade(site.download())
    assert list(term.points()) == [ANN] and "removed" in term.marker.open("/students").text
    term.marker.student(BO).send("put_back")
    term.grade(site.download())
    assert term.points()[BO] == 7


@pytest.mark.parametrize("ids", [(1, 2), (105, 106)])
def test_another_class_is_refused_before_anything_changes(term, site, ids):
    other = Moodle({number: Person(f"Other {number}") for number in ids})
    other.uploads = dict.fromkeys(ids, work(0))
    before = term.files()
    for path in (other.download(), folder("class", {"di": work(), "ed": work()})):
        assert "seems to hold another class" in term.grade(path, status=1)
    assert term.files() == before
    term.grade(other.download(), "--same-class")
    assert len(term.points()) == len({105, 106, *ids})


def test_another_class_with_the_same_file_names_is_refused_once_marked(term):
    term.grade(folder("class", {"s1": work(1), "s2": work(1)}))
    term.grade(folder("class", {"s1": work(2), "s2": work(2)}))
    term.mark_all(4)
    assert "replace the work of 2" in term.grade(folder("class", {"s1": work(0), "s2": work(0)}), status=1)
    term.grade(folder("class", {"s1": work(2), "s2": work(0), "s3": work(), "s4": work()}))


def test_names_revealed_after_blind_marking_are_no_other_class(term):
    site = Moodle({1: Person("Participant"), 2: Person("Participant")})
    site.uploads = {1: work(1), 2: work(2)}
    term.grade(site.download())
    site.people = {1: Person("Ann Sample"), 2: Person("Bo Sample")}
    term.grade(site.download())
    assert [row["name"] for row in term.rows().values()] == ["Ann Sample", "Bo Sample"]


@pytest.mark.parametrize("loss", ["deleted", "emptied", "rows deleted", "an older copy"])
def test_lost_marks_are_not_wiped_from_the_results_too(term, site, loss):
    marks = term.store.marks
    older = marks.read_bytes()
    term.answer(ANN).send("points", points="3")
    term.grade(site.download())
    whole, open_page = marks.read_bytes(), term.answer(BO)
    if loss == "deleted":
        marks.unlink()
    elif loss == "rows deleted":
        with closing(sqlite3.connect(marks, isolation_level=None)) as connection:
            connection.execute("DELETE FROM changes")
    else:
        marks.write_bytes(older if loss == "an older copy" else b"")
    before = {file: content for file, content in term.files().items() if file != marks}
    site.uploads[105] = work(0)
    for said in (term.grade(site.download(), status=1), term.export(site, status=1)):
        assert "lacks marks that the results have" in said
    with pytest.raises(UserError, match="lacks marks"):
        term.answer(ANN)
    assert "lacks marks" in open_page.send("points", points="1").text
    assert {file: content for file, content in term.files().items() if file != marks} == before
    marks.write_bytes(whole)
    term.grade(site.download())
    assert term.points() == {ANN: 5, BO: 7}


@pytest.mark.parametrize("content", [b"", b'{"name": "ti', b"\xff\xfe", None])
def test_a_damaged_lab_json_is_rebuilt(term, site, content):
    file, before = Path("graded/lab.json"), term.files()
    file.unlink() if content is None else file.write_bytes(content)
    assert "Grade into this folder again" in term.export(site, status=1)
    term.grade(site.download())
    assert term.files() == before


def test_the_terminal_shows_totals_and_stale_marks(term, site):
    site.uploads[106] = work(1, "Second thoughts.")
    said = term.grade(site.download())
    assert "9 / 9" in said and "Automatic points" not in said and "changed since: 1." in said
