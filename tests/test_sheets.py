import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader import sheets
from grader.errors import UserError


def read(folder, content):
    file = folder / "sheet.csv"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return sheets.read(file, sheets.naming("student", "points"), "a marking sheet")


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("student,points\nZoë,2.5\n", 2),
        ('\ufeff"Student";"POINTS"\r\nZoë;2,5\r\n;\r\n', 2),
        ('Lab 3, autumn\n\nstudent, points\n\n Zoë , "2,5"', 5),
        ("sep=;\rstudent;points;\rZoë;+2.50;\r", 3),
        ("points\tstudent\n2,5\tZoë\n", 2),
    ],
)
def test_reads_a_sheet_however_it_was_saved(tmp_path, content, row):
    sheet = read(tmp_path, content)
    [only] = sheet.rows
    assert only[sheet.column("student")] == "Zoë"
    assert sheet.number(only, sheet.column("points")) == 2.5
    assert only.number == row


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("", None),
        ("1.4E+01", 14),
        ("−1", -1),
        (",5", 0.5),
        ("0,125", 0.125),
        ("1.000,50", 1000.5),
        ("1\xa0000,00", 1000),
    ],
)
def test_reads_numbers(tmp_path, cell, value):
    sheet = read(tmp_path, f"student;points\na;{cell}")
    assert sheet.number(sheet.rows[0], 1) == value


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("student;points\na;1,000", "row 2: '1,000' under 'points' could be thousands or decimals"),
        ("student,points\n\na,nan", "row 3: 'nan' under 'points' is not a number"),
        ("student,points\na,2,5", "row 2: it has more cells than the header"),
        ('student,points\na,1\n"b,2\nc,3', "row 3: a quotation mark is unpaired"),
        ("student,points,Points\na,1,2", "row 1: 2 columns are called 'points'"),
        ("name,mark\na,1", "is not a marking sheet"),
        ("student,points\nZoë,1".encode("cp1252"), "save it as CSV UTF-8"),
    ],
)
def test_names_what_is_wrong(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        sheet = read(tmp_path, content)
        sheet.number(sheet.rows[0], sheet.column("points"))


def test_changes_nothing_but_the_cells(tmp_path):
    sheet = read(tmp_path, '\ufeffTitle\r\nstudent,points,note\r\n"a ""x""\n,y","1", "n"\r\n\r\nb\r\nc,3')
    first, second, _ = sheet.rows
    assert sheet.changed(1, {second: "2,5", first: "7"}).decode() == (
        '\ufeffTitle\r\nstudent,points,note\r\n"a ""x""\n,y",7, "n"\r\n\r\nb,"2,5"\r\nc,3'
    )


CELL = st.text('ab,;" \n\té', max_size=5).map(str.strip)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(CELL, CELL, CELL.filter(bool)), max_size=4),
    CELL,
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_a_changed_sheet_reads_back(tmp_path_factory, rows, value, separator, quoting):
    text, folder = io.StringIO(), tmp_path_factory.getbasetemp()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("student", "points", "note"), *rows])
    sheet = read(folder, text.getvalue())
    again = read(folder, sheet.changed(1, dict.fromkeys(sheet.rows, value)))
    assert [row.cells for row in again.rows] == [(first, value, last) for first, _, last in rows]
