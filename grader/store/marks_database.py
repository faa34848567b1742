"""The marks database. Rows are only ever added: the newest for a key holds, and the others are history."""

import contextlib
import getpass
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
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
    (
        "ALTER TABLE changes ADD COLUMN undo_to INTEGER",
        # What a roster says is kept apart from what people decide, unless a person has taken it back.
        "UPDATE changes SET kind = 'delay' WHERE kind = 'lateness' AND author = 'Moodle''s worksheet'"
        " AND student NOT IN (SELECT student FROM changes WHERE value = 'null' AND id IN"
        " (SELECT max(id) FROM changes WHERE kind = 'lateness' GROUP BY student))",
    ),
]
_INSERT = "INSERT INTO changes (at, author, kind, student, item, value, undo_to) VALUES (?, ?, ?, ?, ?, ?, ?)"
_DECODER: msgspec.json.Decoder[AnyDecision | None] = msgspec.json.Decoder(AnyDecision | None)


class Entry(NamedTuple):
    """One row of the database. The value is None if nothing was decided, or the decision was withdrawn."""

    value: AnyDecision | None = None
    version: int = 0
    at: str = ""
    author: str = ""
    # If this row is an undo: the version that it went back to.
    undo_to: int | None = None


class Change(NamedTuple):
    key: Key
    value: AnyDecision | None
    # The version that its author was looking at.
    version: int
    undo_to: int | None = None


Entries = dict[Key, Entry]


class Conflict(UserError):
    """A change was based on a version that is no longer the newest."""


class MarksDatabase:
    """Any number of threads and processes may use one file. It is created by the first change."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def current(self, since: int = 0, /, **where: str) -> Entries:
        """The newest entry of each key with this `kind`, `student` or `item`, oldest key first."""
        return dict(self.history(since, **where))

    def get(self, key: Key) -> Entry:
        return self.current(**key._asdict()).get(key, Entry())

    def history(self, since: int = 0, /, **where: str) -> list[tuple[Key, Entry]]:
        """The rows after the version `since`, oldest first."""
        if not self.file.exists():
            return []
        tests = " AND ".join(f"{column} = :{column}" for column in Key._fields if column in where) or "1"
        columns = "kind, student, item, value, id, at, author, undo_to"
        query = f"SELECT {columns} FROM changes WHERE id > :since AND {tests} ORDER BY id"
        with self._open() as connection:
            rows = connection.execute(query, {"since": since, **where}).fetchall()
            return [(Key(*row[:3]), Entry(_DECODER.decode(row[3]), *row[4:])) for row in rows]

    def newest(self) -> int:
        """The version of the latest change to anything."""
        if not self.file.exists():
            return 0
        with self._open() as connection:
            return int(connection.execute("SELECT max(id) FROM changes").fetchone()[0] or 0)

    def require(self, version: int) -> None:
        """Refuses a file that has lost rows. Going on would wipe the marks from the results too."""
        if version and self.newest() < version:
            raise UserError(
                f"{self.file} is missing, or lacks marks that the results have. Nothing was changed.\n"
                "Put its latest copy back. To go on without those marks, move the folder "
                f"{self.file.with_name('students')} elsewhere, as its reports show them, and grade again."
            )

    def ensure(self, wanted: Mapping[Key, AnyDecision | None], author: str = "") -> None:
        """Makes these the current values, whatever they were. Those that are so already add no row."""
        current = self.current() if wanted else {}
        entries = {key: current.get(key, Entry()) for key in wanted}
        changed = [key for key, entry in entries.items() if entry.value != wanted[key]]
        self.write([Change(key, wanted[key], entries[key].version) for key in changed], author)

    def write(self, changes: Sequence[Change], author: str = "") -> None:
        """Saves the changes in one transaction."""
        if not changes:
            return
        at, author = datetime.now(UTC).isoformat(timespec="seconds"), author or login_name()
        newest = "SELECT max(id), author FROM changes WHERE kind = ? AND student = ? AND item = ?"
        with self._open() as connection:
            connection.execute("BEGIN IMMEDIATE")
            for key, value, version, undo_to in changes:
                found, by = connection.execute(newest, key).fetchone()
                if (found or 0) != version:
                    raise Conflict(f"Not saved: {by} has just changed this elsewhere.")
                row = at, author, *key, msgspec.json.encode(value).decode(), undo_to
                connection.execute(_INSERT, row)
            connection.execute("COMMIT")

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(
                sqlite3.connect(self.file, timeout=30, isolation_level=None)
            ) as connection:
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


def login_name() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # A container's user may have no name.
        return "somebody"
