import json
import zipfile
from pathlib import Path

import pytest
import tiny_lab
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.cli import main
from grader.intake import lms_file_names
from grader.records.submission import Sender

GRADEBOOK = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (500),The lab (501),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,70.00,(read only)
"Sämple, Zoë",71,3100001,zs1,A,9.00,{},90.00
"Sämple, Zoë",72,3100002,zs2,B,8.50,{},85.00
"Excused, Sample",73,3100003,se,A,,EX,
"Absent, Sample",74,3100004,sa,A,1.00,{},10.00
"""
BLANK = GRADEBOOK.format("", "", "")
UPLOAD = """\
Student,ID,SIS User ID,SIS Login ID,Section,The lab (501)\r
    Points Possible,,,,,70.00\r
"Sämple, Zoë",71,3100001,zs1,A,70.00\r
"Sämple, Zoë",72,3100002,zs2,B,45.00\r
"""


def test_round_trip(course):
    course.download(
        {
            "sämplezoë_71_901_lab_2.ipynb": 3,
            "sämplezoë_LATE_72_902_lab-1.ipynb": 0.5,
            "excusedsample_73_903_lab.ipynb": 1,
            "leftsample_99_904_lab.ipynb": 1,
            "anon_x7Qp2_905_lab.ipynb": 1,
        }
    )
    said = course.export("canvas", BLANK)
    assert course.sheet() == UPLOAD
    assert "leftsample_99: no row has the ID 99" in said and "downloaded anonymously" in said
    assert "(row 6): excused" in said and "(row 7): no submission" in said
    assert "Late, with no penalty (1)" in said and 'under "The lab (501)"' in said
    assert course.feedback() == {
        f"sämplezoë_{user}_{file}_feedback.html": course.store.report(f"sämplezoë_{user}")
        .read_bytes()
        .decode()
        for user, file in ((71, 901), (72, 902))
    }


def test_semicolons_and_split_names(course):
    course.download({"samplea_71_901_lab.ipynb": 0.5})
    sheet = "LastName;FirstName;ID;Section;Week 3 (9)\r\n    Points Possible;;;;3,50\r\nSample;A;71;X;{}\r\n"
    course.export("canvas", sheet.format(""))
    assert course.sheet() == sheet.format("2,25")


def test_plain_files_match_by_login_number_or_name(course):
    course.download({"ZS1.ipynb": 3, "3100002.ipynb": 2, "sample-absent.ipynb": 1})
    assert "Matched by file name (3)" in course.export("canvas", BLANK)
    assert course.column(5)[1:] == ["70.00", "60.00", "50.00"]


@pytest.mark.parametrize("column", ["501", "the LAB", "The lab (501)"])
def test_a_column_with_grades_is_never_chosen_unasked(course, column):
    course.download({"a_71_901_lab.ipynb": 3})
    sheet = GRADEBOOK.format("1.00", "", "2.00")
    assert '--column "The lab (501)"' in course.refusal("canvas", sheet)
    course.export("canvas", sheet, "--column", column)
    assert course.sheet().splitlines() == UPLOAD.splitlines()[:3]


def test_the_only_assignment_may_be_another_one(course):
    course.download({"a_71_901_lab.ipynb": 3})
    sheet = "Student,ID,Section,Quiz (5)\nPoints Possible,,,10\nA,71,X,9\n"
    assert '--column "Quiz (5)"' in course.refusal("canvas", sheet)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    Points Possible", "", "no Points Possible row"),
        ("70.00", "0.00", "row 3: 'The lab (501)' needs a maximum above 0"),
        (",72,", ",7.2E+14,", "row 5: '7.2E+14' is not a Canvas ID"),
        ("Section", "Group", "not a Canvas gradebook"),
        ("The lab", "Labour", "Which assignment"),
    ],
)
def test_a_wrong_sheet_is_refused(course, old, new, cause):
    course.download({"a_71_901_lab.ipynb": 3})
    assert cause in course.refusal("canvas", BLANK.replace(old, new))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "doejo", "sämple学", "lee_ann", "group7", "late", "isolate"]),
    st.booleans(),
    st.integers(10, 10**14).map(str),
    st.integers(1, 10**9).map(str),
    st.text("aB_12 -", max_size=8),
)
def test_a_name_reads_back_whatever_the_file_was_called(name, late, user, attachment, original):
    file = f"{name}{'_LATE' * late}_{user}_{attachment}_{original}.ipynb"
    sender = Sender("canvas", user, name, late, attachment)
    assert lms_file_names.recognise([file], []) == {file: (sender, f"{original}.ipynb")}


@pytest.mark.parametrize(
    ("files", "senders"),
    [
        (["team_1_71_901_lab.ipynb"], [("team_1", "71")]),
        (["team_2_71_901_a.ipynb", "team_12_72_902_a.ipynb"], [("team_2", "71"), ("team_12", "72")]),
        (["team_12_LATE_71_901_a.ipynb"], [("team_12", "71")]),
        (["team_12_4071_9001_a.ipynb", "lee_4072_9002_a.ipynb"], [("team_12", "4071"), ("lee", "4072")]),
        (["lee_71_901_3100001_a.ipynb", "doe_72_902_3100002_a.ipynb"], [("lee", "71"), ("doe", "72")]),
        (["lee_7_901_3100001_a.ipynb", "doe_8_902_a.ipynb"], [("lee", "7"), ("doe", "8")]),
    ],
)
def test_a_groups_number_is_not_a_users_id(files, senders):
    found = lms_file_names.recognise(files, [])
    assert [(found[file].sender.name, found[file].sender.id) for file in files] == senders


def test_from_the_download_to_the_gradebook_with_a_late_penalty(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lab = tiny_lab.write(tmp_path / "lab")
    tiny_lab.write_data(tmp_path / "data")
    with zipfile.ZipFile("download.zip", "w") as archive:
        for name in ("a_LATE_71_901", "a_LATE_72_902"):
            archive.writestr(f"{name}_lab.ipynb", tiny_lab.notebook(lab, 5))
    Path("sheet.csv").write_text("Student,ID,Section,Lab (1)\nPoints Possible,,,18\nA,71,X,\nA,72,X,\n")

    def grade(*options):
        return main(["download.zip", "--lab", "lab", "--no-sandbox", "--jobs", "1", *options])

    def exported():
        assert main(["export", "canvas", "sheet.csv", "--partial", "--to", "upload"]) == 0
        return [line.split(",")[3] for line in Path("upload/sheet.csv").read_text().splitlines()[2:]]

    assert grade("--late-penalty", "10", "--waive", "a72") == 1
    assert "Did you mean 'a_72'?" in capsys.readouterr().err
    assert grade("--late-penalty", "10", "--waive", "a_72") == 0
    assert exported() == ["8.20", "10.00"]
    assert grade("--late", "a_72") == 0
    assert json.loads(Path("graded/students/a_72/result.json").read_text())["points"] == 4.1
    assert grade("--late-penalty", "0") == 0
    assert exported() == ["10.00", "10.00"]
