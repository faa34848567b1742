import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from grader.errors import UserError
from grader.store.decisions import Key, Mark
from grader.store.marks_database import Change, Conflict, Entry, MarksDatabase

ONE, OTHER = Key("mark", "s01", "q1"), Key("mark", "s02", "q1")


def mark(points):
    return Mark(base=points, answer="Yes.")


@pytest.fixture
def database(tmp_path):
    return MarksDatabase(tmp_path / "marks.sqlite")


def run(database, statement):
    with closing(sqlite3.connect(database.file, isolation_level=None)) as database:
        database.execute(statement)


def test_reading_creates_no_file(database):
    assert database.get(ONE) == Entry() and not database.file.exists()


def test_the_newest_holds_and_the_rest_is_history(database):
    for version, value in enumerate([mark(1), mark(2), None]):
        database.write([Change(ONE, value, version)], "ta")
    assert database.get(ONE).value is None
    assert [(entry.value, entry.author) for _, entry in database.history(student="s01")] == [
        (mark(1), "ta"),
        (mark(2), "ta"),
        (None, "ta"),
    ]


def test_one_conflict_saves_nothing(database):
    database.write([Change(ONE, mark(1), 0)], "ta")
    with pytest.raises(Conflict, match="ta has just changed"):
        database.write([Change(OTHER, mark(3), 0), Change(ONE, mark(2), 0)])
    assert {key: entry.value for key, entry in database.current().items()} == {ONE: mark(1)}


def test_of_simultaneous_writers_exactly_one_wins(database):
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(MarksDatabase(database.file).write, [Change(ONE, mark(n), 0)]) for n in range(8)]
    assert sorted(type(attempt.exception()).__name__ for attempt in tries) == ["Conflict"] * 7 + ["NoneType"]
    assert len(database.history()) == 1


def test_a_row_of_the_first_format_is_read(database):
    database.write([Change(OTHER, None, 0)])
    value = '{"kind":"mark","base":3,"answer":"Yes."}'
    run(database, f"INSERT INTO changes VALUES (NULL, '', '', 'mark', 's01', 'q1', '{value}', NULL)")
    assert database.get(ONE).value == mark(3)


def test_a_newer_or_damaged_file_is_refused_and_left_alone(database):
    run(database, "PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer grader"):
        database.current()
    database.file.write_bytes(b"not a database" * 20)
    with pytest.raises(UserError, match="Cannot use the marks"):
        database.write([Change(ONE, mark(1), 0)])
    assert database.file.read_bytes() == b"not a database" * 20
