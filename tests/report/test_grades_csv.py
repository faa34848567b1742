import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import check, lab_summary, question, result, task, ungraded

from grader.records.results import Flag
from grader.report.grades_csv import grades_csv


def rows(*results, delimiter=","):
    return list(csv.reader(io.StringIO(grades_csv(results, lab_summary()), newline=""), delimiter=delimiter))


def test_pending_and_ungraded_are_blank_and_a_zero_is_a_zero():
    flags = (Flag("slow", ""), Flag("forged", ""), Flag("slow", ""))
    zero = result(task(check(points=0)), questions=(question(points=0),))
    assert rows(result(task(check(points=2.5)), flags=flags), zero, ungraded()) == [
        [
            "student",
            "status",
            "points",
            "max_points",
            "pending_answers",
            "todo1",
            "q1",
            "flags",
            "adjustments",
            *("days_late", "name", "email"),
        ],
        ["s01", "graded", "2.5", "7", "1", "2.5", "", "slow forged", *[""] * 4],
        ["s01", "graded", "0", "7", "0", "0", "0", *[""] * 5],
        ["s02", "unreadable", "", "7", *[""] * 8],
    ]


@pytest.mark.parametrize("name", ["Zoë O'Neil-Ng", 'Li, "Wei"', "a@b", "山田", "two\nlines", "007"])
def test_an_ordinary_name_is_unchanged(name):
    assert rows(result(student=name))[1][0] == name


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "＝1"])
def test_a_name_that_looks_like_a_formula_is_text(name):
    assert rows(result(student=name))[1][0] == f"'{name}"


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("=+-@\t\r\n ;,\"'a\0\ud800", max_size=8), st.sampled_from(",;\t"))
def test_no_cell_starts_a_formula_however_a_spreadsheet_splits_the_row(text, delimiter):
    student = result(student=text, name=text, email=text, flags=(Flag(text, ""),))
    cells = [cell for row in rows(student, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert [len(row) for row in rows(student)] == [12, 12]
    assert "".join(cells).encode()
