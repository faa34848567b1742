import csv
import io

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from marking_samples import NAMES, Marker, graded, hand_in

from grader.cli import main, marks
from grader.errors import UserError
from grader.records.results import Remark
from grader.review import spreadsheet

ONE, TWO, THREE = NAMES


class Sheet:
    def __init__(self, store, names=True):
        self.store, self.file = store, store.folder / "sheet.csv"
        self.file.unlink(missing_ok=True)
        marks.export_answers(store, self.file, (), names)
        self.rows = list(csv.DictReader(io.StringIO(self.file.read_bytes().decode("utf-8-sig"), newline="")))

    def row(self, name):
        return next(row for row in self.rows if row["student"].lstrip("'") == name)

    def save(self, delimiter=",", above="", header=str):
        with self.file.open("w", encoding="utf-8", newline="") as stream:
            stream.write(above)
            rows = [map(header, self.rows[0]), *(row.values() for row in self.rows)]
            csv.writer(stream, delimiter=delimiter).writerows(rows)
        return self.file

    def import_marks(self, overwrite=False, **form):
        return marks.import_marks(self.store, self.save(**form), overwrite)


@pytest.fixture
def store(tmp_path):
    return graded(tmp_path)


def points(store):
    return [store.result(name).questions[0].points for name in NAMES]


def test_marks_go_from_the_sheet_to_the_reports(store, capsys):
    sheet = Sheet(store, names=False)
    assert not [name for name in NAMES if name in sheet.file.read_text()]
    assert "THE GUIDE" in sheet.rows[0]["guide"]
    for row in sheet.rows:
        row.update(points=row["answer"][-2], comment="- Say why.\n- And how.")
    command = ["marks", "import", str(sheet.save()), "--to", str(store.folder)]
    assert main(command) == 0 and points(store) == [0, 1, 2]
    assert "- Say why.\n- And how." in store.report(TWO).read_text()
    assert f"{TWO},graded,2,7,0" in store.sheet.read_text()
    assert main(command) == 0 and "Recorded 0 marks; 3 rows had nothing new" in capsys.readouterr().out


@pytest.mark.parametrize("form", [{"delimiter": ";"}, {"above": "Lab 1\n\n"}, {"header": str.upper}])
def test_a_sheet_is_read_as_people_save_it(store, form):
    sheet = Sheet(store)
    sheet.row(THREE).update(points="2,5", student=THREE)
    sheet.rows.reverse()
    assert sheet.import_marks(**form) == (1, 2, 2, 0) and points(store) == [None, None, 2.5]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({"points": "5"}, "5 points is not between 0 and 4"),
        ({"points": "-1"}, "not between 0 and 4"),
        ({"points": "03-May"}, "is not a number"),
        ({"student": "nobody"}, "no graded student 'nobody'"),
        ({"question": "q9"}, "has a question 'q9'"),
        ({"max_points": "3"}, "The mark goes under points"),
        ({"ref": ""}, "its ref is not"),
        ({"comment": "x" * 2001}, "longer than 2,000"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(store, cells, words):
    sheet = Sheet(store)
    sheet.rows[0]["points"] = "3"
    sheet.rows[1].update(cells)
    with pytest.raises(UserError, match=rf"sheet.csv, row 3: .*{words}.*\nNothing was changed"):
        sheet.import_marks()
    assert not store.marks.exists()


@pytest.mark.parametrize(("name", "saved"), [("007", "7"), ("Zoë", "zoe\u0308")])
def test_a_name_that_the_spreadsheet_respelt_is_still_known(store, name, saved):
    hand_in(store, name, "Yes.")
    sheet = Sheet(store)
    sheet.row(name).update(student=saved, points="1")
    sheet.import_marks()
    assert store.result(name).questions[0].points == 1


def test_names_sorted_alone_and_repeated_rows_are_refused(store):
    sheet = Sheet(store)
    first, second, third = sheet.rows
    first["student"], second["student"] = second["student"], first["student"]
    sheet.rows.append(third)
    with pytest.raises(
        UserError, match=r"(?s)row 2: its ref.*row 3: its ref.*row 5: .* same answer as row 4"
    ):
        sheet.import_marks()


def test_a_mark_given_since_the_export_is_kept_unless_told_otherwise(store):
    marker = Marker(store)
    marker.answer(TWO).send("points", points="1")
    sheet = Sheet(store)
    for name in NAMES:
        marker.answer(name).send("points", points="2")
    sheet.row(ONE)["points"] = "4"
    with pytest.raises(UserError, match="has changed this mark since the export"):
        sheet.import_marks()
    sheet.import_marks(overwrite=True)
    assert points(store) == [4, 2, 2]


def test_a_cell_left_as_it_was_does_not_undo_an_edited_comment(store):
    tab = Marker(store).answer(ONE).send("create", text="Vague.", points="-1")
    sheet = Sheet(store)
    tab.send("rewrite", text="Vague.", points="-2")
    sheet.row(ONE)["comment"] = "See me."
    assert sheet.import_marks().changed == 1 and points(store)[0] == 2


def test_a_sheet_can_take_back_its_own_mark(store):
    Marker(store).answer(ONE).send("points", points="3")
    sheet = Sheet(store)
    for mark in (2, 3):
        sheet.row(ONE)["points"] = mark
        sheet.import_marks(overwrite=True)
        assert points(store)[0] == mark


def test_a_row_whose_answer_has_changed_is_refused(store):
    sheet = Sheet(store)
    sheet.row(ONE)["points"] = "4"
    hand_in(store, ONE, "A new answer.")
    with pytest.raises(UserError, match="the answer has changed since the export"):
        sheet.import_marks(overwrite=True)


def test_a_stale_mark_goes_out_blank_and_is_settled_by_points(store):
    Marker(store).answer(ONE).send("create", text="Vague.", points="-1")
    hand_in(store, ONE, "A new answer.")
    sheet = Sheet(store)
    assert sheet.row(ONE)["so_far"] == "Stale: an earlier answer was given 3.\n(−1) Vague."
    assert sheet.import_marks().unmarked == 3
    sheet.row(ONE)["points"] = "3"
    assert sheet.import_marks().unmarked == 2
    assert store.result(ONE).questions[0].comments == (Remark("Vague.", -1),) and points(store)[0] == 3


def test_an_export_never_replaces_a_file(store):
    with pytest.raises(UserError, match="may hold somebody's marks"):
        marks.export_answers(store, Sheet(store).file, (), False)


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.text("=+-@\t\r\n ;,\"'aé\0", max_size=10))
@example(";\r\r=")
def test_any_text_stays_text_and_comes_back_as_no_change(store, text):
    hand_in(store, ONE, text)
    marker = Marker(store)
    marker.answer(ONE).send("points", points="1.5").send("note", note=text)
    sheet = Sheet(store)
    assert not [
        cell for row in sheet.rows for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))
    ]
    assert spreadsheet.read(marker.session, sheet.save(), False) == ([], 3)
