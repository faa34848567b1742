"""The marks database. Rows are only ever added: the newest for a key holds, and the others are history."""

import contextlib
import getpass
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.errors import UserError
from grader.store.decisions import AnyDecision, Key

# A file at version n has had the first n steps. Never edit one: add another.
_STEPS = [
    (
        "CREATE TABLE changes (id INTEGER PRIMARY KEY, at TEXT NOT NULL, author TEXT NOT NULL,"
        " kind TEXT NOT NULL, student TEXT NOT NULL, item TEXT NOT NULL, value TEXT NOT NULL)",
        "CREATE INDEX by_student ON changes (student, kind, item)",
        "CREATE INDEX by_item ON changes (kind, item, student)",
    ),
]
_DECODER: msgspec.json.Decoder[AnyDecision | None] = msgspec.json.Decoder(AnyDecision | None)


class Entry(NamedTuple):
    """One row of the database. The value is None if nothing was decided, or the decision was withdrawn."""

    value: AnyDecision | None = None
    version: int = 0
    at: str = ""
    author: str = ""


class Change(NamedTuple):
    key: Key
    value: AnyDecision | None
    # The version that its author was looking at.
    version: int


Entries = dict[Key, Entry]


class Conflict(UserError):
    """A change was based on a version that is no longer the newest."""


class MarksDatabase:
    """Any number of threads and processes may use one file. It is created by the first change."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def current(self, **where: str) -> Entries:
        """The newest entry of each key with this `kind`, `student` or `item`, oldest key first."""
        return dict(self.history(**where))

    def get(self, key: Key) -> Entry:
        return self.current(**key._asdict()).get(key, Entry())

    def history(self, **where: str) -> list[tuple[Key, Entry]]:
        if not self.file.exists():
            return []
        tests = " AND ".join(f"{column} = :{column}" for column in Key._fields if column in where) or "1"
        query = f"SELECT kind, student, item, value, id, at, author FROM changes WHERE {tests} ORDER BY id"
        with self._open() as connection:
            rows = connection.execute(query, where).fetchall()
            return [(Key(*row[:3]), Entry(_DECODER.decode(row[3]), *row[4:])) for row in rows]

    def write(self, changes: Sequence[Change], author: str = "") -> None:
        """Saves the changes in one transaction."""
        if not changes:
            return
        at, author = datetime.now(UTC).isoformat(timespec="seconds"), author or _user()
        newest = "SELECT max(id), author FROM changes WHERE kind = ? AND student = ? AND item = ?"
        with self._open() as connection:
            connection.execute("BEGIN IMMEDIATE")
            for key, value, version in changes:
                found, by = connection.execute(newest, key).fetchone()
                if (found or 0) != version:
                    raise Conflict(f"Not saved: {by} has just changed this elsewhere.")
                row = at, author, *key, msgspec.json.encode(value).decode()
                connection.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
            connection.execute("COMMIT")

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self.file, 30, isolation_level=None)) as connection:
                if _version(connection) != len(_STEPS):
                    self._upgrade(connection)
                yield connection
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise UserError(f"Cannot use the marks in {self.file}: {error}.") from error

    def _upgrade(self, connection: sqlite3.Connection) -> None:
        connection.execute("BEGIN IMMEDIATE")
        if (version := _version(connection)) > len(_STEPS):
            raise UserError(f"{self.file} was written by a newer grader. Upgrade to open it.")
        for step in _STEPS[version:]:
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(_STEPS)}")
        connection.execute("COMMIT")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "somebody"
