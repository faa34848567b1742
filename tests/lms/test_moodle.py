import unicodedata

import pytest

from grader.cli import main
from grader.store.decisions import PENALTY, Adjustment, Key, Lateness, Mark, Penalty

HEADER = (
    '\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"\n'
)


def row(number, name="Sample Student", grade="", status="Submitted for grading", changeable="Yes"):
    return (
        f'"Participant {number}","{name}",s{number}@example.org,"{status}",{grade},14.00,{changeable},'
        '"Monday, 2 March 2026, 9:00 AM",-,"<p>Two\n""lines""</p>"\n'
    )


def upload(number, name="Sample Student"):
    return f"{name}_{number}_assignsubmission_file/lab.ipynb"


@pytest.mark.parametrize("tail", ["file/", "file_/", "file_"])
def test_round_trip(course, tail):
    names = {11: "Zoë Sämple", 12: "Zoë Sämple", 13: "样本 学生", 14: "Sample O'Test", 15: "Absent Sample"}
    points = {11: 3, 12: 1.25, 13: 0, 14: None, 99: 2}
    course.download(
        {
            unicodedata.normalize(
                "NFD", f"{names.get(n, 'Left')}_{n}_assignsubmission_{tail}a_1.ipynb"
            ): score
            for n, score in points.items()
        }
    )
    said = course.export("moodle", HEADER + "".join(row(*person) for person in names.items()))

    grades = {11: "14.00", 12: "10.50", 13: "8.00"}
    assert course.sheet() == HEADER + "".join(row(n, name, grades.get(n, "")) for n, name in names.items())
    assert "Left_99: no row has the ID 99" in said
    assert "Sample O'Test (row 5): the file could not be read" in said
    assert "Absent Sample (row 6): handed in by the sheet, but not among the graded work" in said
    reports = {tuple(name.split("_")[1:]): page for name, page in course.feedback().items()}
    assert reports == {
        (str(n), "assignsubmission", "file", "/feedback.html"): course.store.report(f"{names[n]}_{n}")
        .read_bytes()
        .decode()
        for n in (11, 12, 13, 14)
    }


def test_another_language_and_decimal_commas(course):
    course.download({upload(11): 1.25})
    sheet = (
        "ID;Vollständiger Name;ID-Nummer;Status;Bewertung;Bestwertung;Änderbar;Geändert\r\n"
        "Teilnehmer/in11;Sample Student;3100001;Abgegeben;{};1.000,00;Ja;-\r\n"
        "Teilnehmer/in12;Sample Other;3100002;Keine Abgabe;;1.000,00;Ja;-\r\n"
    )
    course.decide(PENALTY, Penalty(percent=10))
    assert "Only an English worksheet tells who was late" in course.export("moodle", sheet.format(""))
    assert course.sheet() == sheet.format("750,00")


def test_an_english_worksheet_gets_decimal_points_whatever_a_spreadsheet_made_of_it(course):
    course.download({upload(11): 1.25})
    sheet = "Week 3\nIdentifier;Full name;Status;Grade;Maximum Grade\nParticipant 11;A;Submitted;{};7,00\n"
    said = course.export("moodle", sheet.format(""))
    assert course.sheet() == sheet.format("5.25")
    assert "separated by ';'" in said and "Delete the rows above it" in said


@pytest.mark.parametrize("before", ["", "3"])
def test_rows_that_a_translated_moodle_takes_for_stale_are_warned_of(course, before):
    course.download({upload(11): 3})
    said = course.export(
        "moodle", f"ID,Name,Status,Bewertung,Bestwertung,Datum\nTeilnehmer/in11,A,Ja,{before},7,-"
    )
    assert ("may skip the rows" in said) == bool(before) and "separated by" not in said


def test_blind_marking(course):
    course.download({upload(11, "Participant"): 3, upload(12, "Participant"): 2})
    header = "Identifier,Status,Grade,Maximum grade,Grade can be changed,Last modified (grade)\n"
    course.export("moodle", header + "Participant 12,Submitted,,7,Yes,-\nParticipant 11,Submitted,,7,Yes,-\n")
    assert course.column(2) == ["6.00", "7.00"]


@pytest.mark.parametrize("header", ["Identifier,Full name,Status,Group,Grade,Maximum Grade", "A,B,C,D,E,F"])
def test_a_team_goes_by_its_name_and_not_by_a_participant_with_its_id(course, header):
    course.download({upload(1, "Team A"): 3, upload(2, "Team B"): 0, upload(4, "Team D"): 1})
    rows = [f"Participant {n},Sample {n},Submitted,Team_{team},,7" for n, team in enumerate("BAAC", 1)]
    assert "Team D_4: no row is in this group" in course.export("moodle", "\n".join([header, *rows]))
    assert course.column(4) == ["4.00", "7.00", "7.00", ""]
    assert [name.split("_")[:2] for name in sorted(course.feedback())] == [["Team A", "1"], ["Team B", "2"]]


def test_lateness_comes_from_the_worksheet_unless_a_person_decided(course):
    course.download({upload(n): 3 for n in (1, 2, 3)})
    course.decide(PENALTY, Penalty(percent=50))
    course.decide(Key("lateness", "Sample Student_2"), Lateness(late=False))
    late = "Submitted for grading - 1 day 2 hours late"
    sheet = HEADER + row(1, status=late) + row(2, status=late) + row(3)
    assert "changes 1 total" in course.refusal("moodle", sheet)
    said = course.export("moodle", sheet)
    assert course.column(4) == ["7.00", "14.00", "14.00"]
    assert "Late, with a penalty of 50% (1)" in said
    assert ["Handed in 2 days late" in page for page in course.feedback().values()] == [True, False, False]

    extended = HEADER + row(1, status="Submitted for grading - Extension granted") + row(2)
    assert "3.5, now 7 (on time)" in course.export("moodle", extended, status=1)
    course.export("moodle", extended)
    assert course.column(4) == ["14.00", "14.00"]


def test_unfinished_marking_needs_partial(course):
    course.download({upload(1): 3, upload(2): 3, upload(3): 3}, written=None)
    course.decide(Key("mark", "Sample Student_2", "q1"), Mark(base=1, answer="An earlier answer."))
    sheet = HEADER + row(1) + row(2)
    said = course.refusal("moodle", sheet)
    assert "for 2 students" in said and "_1: 1 answer pending" in said and "_2: 1 stale mark" in said
    assert "Not final (2)" in course.export("moodle", sheet, "--partial")
    assert course.column(4) == ["6.00", "8.00"]


def test_grades_that_moodle_would_skip_or_already_has(course):
    course.download({upload(1): 3, upload(2): 3, upload(3): None, upload(4): 3})
    course.decide(Key("adjustment", "Sample Student_1"), Adjustment(points=1, reason="Found a slip."))
    rows = row(1, grade="2.00"), row(2, changeable="No"), row(3, grade="5.00"), row(4, grade="14.00")
    said = course.export("moodle", HEADER + "".join(rows))
    assert course.column(4) == ["14.00", "", "5.00", "14.00"]
    assert "Cut to the maximum (1)" in said and "locked in Moodle" in said
    assert "another grade (1)" in said and "(row 2): 2.00, now 14" in said


def test_plain_files_match_only_where_there_is_no_doubt(course):
    course.download({upload(1): None, upload(4): 3, upload(5): 3})
    course.download({upload(5, "Renamed"): 2})
    course.download({"s1@example.org.ipynb": 1, "sample_twin.ipynb": 3, "4.ipynb": 0})
    rows = row(1), row(2, "Sample Twin"), row(3, "Sample Twin"), row(4), row(5)
    said = course.export("moodle", HEADER + "".join(rows))
    assert course.column(4) == ["10.00", "", "", "14.00", ""]
    assert "sample_twin: 2 rows have this name" in said and "Renamed_5: 2 submissions belong to" in said
    assert "(row 6): several submissions fit this row" in said


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (HEADER + row(7), "Is it this assignment's sheet?"),
        (HEADER, "lists no students"),
        (HEADER + row(1) + row(1), "row 3: the ID 1 is also in row 2"),
        (HEADER + row(1).replace("14.00", ""), "row 2: 'Maximum Grade' needs a maximum above 0"),
        (HEADER + row("one"), "row 2: 'Participant one' is not an identifier"),
        (HEADER.replace("Maximum Grade", "Scale") + row(1), "grades on a scale"),
        ("Student,ID,SIS User ID,SIS Login ID,Section,Lab (1)\n", "not a Moodle grading worksheet"),
        ("A,B,C,D,E,F\nParticipant 1,,5,x,,7\n", "give that column's header as --column"),
    ],
)
def test_a_wrong_sheet_is_refused(course, sheet, cause):
    course.download({upload(1): 3})
    assert cause in course.refusal("moodle", sheet)


def test_the_instructors_sheet_is_never_overwritten(course, capsys):
    course.download({upload(1): 3})
    course.export("moodle", HEADER + row(1))
    assert main(["export", "moodle", "sheet.csv", "--to", "."]) == 1
    assert "would overwrite" in capsys.readouterr().err
