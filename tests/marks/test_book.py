import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from grader.errors import UserError
from grader.marks.book import Book, Change, Conflict, Entry
from grader.marks.decisions import Key, Mark

ONE, OTHER = Key("mark", "s01", "q1"), Key("mark", "s02", "q1")


def mark(points):
    return Mark(base=points, answer="Yes.")


@pytest.fixture
def book(tmp_path):
    return Book(tmp_path / "marks.sqlite")


def run(book, statement):
    with closing(sqlite3.connect(book.file, isolation_level=None)) as database:
        database.execute(statement)


def test_reading_creates_no_file(book):
    assert book.get(ONE) == Entry() and not book.file.exists()


def test_the_newest_holds_and_the_rest_is_history(book):
    for version, value in enumerate([mark(1), mark(2), None]):
        book.write([Change(ONE, value, version)], "ta")
    assert book.get(ONE).value is None
    assert [(entry.value, entry.author) for _, entry in book.history(student="s01")] == [
        (mark(1), "ta"),
        (mark(2), "ta"),
        (None, "ta"),
    ]


def test_one_conflict_saves_nothing(book):
    book.write([Change(ONE, mark(1), 0)], "ta")
    with pytest.raises(Conflict, match="ta has just changed"):
        book.write([Change(OTHER, mark(3), 0), Change(ONE, mark(2), 0)])
    assert {key: entry.value for key, entry in book.current().items()} == {ONE: mark(1)}


def test_of_simultaneous_writers_exactly_one_wins(book):
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(Book(book.file).write, [Change(ONE, mark(n), 0)]) for n in range(8)]
    assert sorted(type(each.exception()).__name__ for each in tries) == ["Conflict"] * 7 + ["NoneType"]
    assert len(book.history()) == 1


def test_a_row_of_the_first_format_is_read(book):
    book.write([Change(OTHER, None, 0)])
    value = '{"kind":"mark","base":3,"answer":"Yes."}'
    run(book, f"INSERT INTO changes VALUES (NULL, '', '', 'mark', 's01', 'q1', '{value}')")
    assert book.get(ONE).value == mark(3)


def test_a_newer_or_damaged_file_is_refused_and_left_alone(book):
    run(book, "PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer grader"):
        book.current()
    book.file.write_bytes(b"not a database" * 20)
    with pytest.raises(UserError, match="Cannot use the marks"):
        book.write([Change(ONE, mark(1), 0)])
    assert book.file.read_bytes() == b"not a database" * 20
