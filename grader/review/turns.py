"""Who has which piece of work open, so that no two markers are sent to the same one.

It is kept in the folder, as markers may each run a server of their own. Losing it loses no mark.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock

# Whoever has done nothing for this long has left.
LEASE_SECONDS = 30 * 60


class Marker(NamedTuple):
    """A browser, and the name that its changes are recorded under."""

    id: str
    name: str


class Turn(NamedTuple):
    marker: Marker
    # A question, or a group of held checks.
    queue: str
    alias: str
    at: float


class Turns:
    """One marker's view of everybody's turns. A marker has at most one in each queue."""

    def __init__(self, file: Path, marker: Marker) -> None:
        self._file, self._marker = file, marker

    def of_others(self) -> list[Turn]:
        return [turn for turn in self._read() if turn.marker.id != self._marker.id]

    def taken(self, queue: str) -> dict[str, str]:
        """The names of the other markers in this queue, by the alias that each has open."""
        return {turn.alias: turn.marker.name for turn in self.of_others() if turn.queue == queue}

    def take(self, queue: str, alias: str) -> None:
        with self._locked():
            self._move(queue, alias)

    def take_next(self, queue: str, free: Callable[[dict[str, str]], Sequence[str]]) -> str | None:
        """Takes the first of the aliases that are `free`, given those that are taken."""
        with self._locked():
            # Read under the lock, or this could be an answer that another has just marked and left.
            if alias := next(iter(free(self.taken(queue))), None):
                self._move(queue, alias)
            return alias

    def leave(self) -> None:
        if any(turn.marker.id == self._marker.id for turn in self._read()):
            with self._locked():
                self._write(self.of_others())

    def _move(self, queue: str, alias: str) -> None:
        kept = [turn for turn in self._read() if (turn.marker.id, turn.queue) != (self._marker.id, queue)]
        self._write([*kept, Turn(self._marker, queue, alias, time.time())])

    def _read(self) -> list[Turn]:
        try:
            turns = msgspec.json.decode(self._file.read_bytes(), type=list[Turn])
        except OSError, msgspec.DecodeError, UnicodeDecodeError:
            return []
        return [turn for turn in turns if time.time() < turn.at + LEASE_SECONDS]

    def _write(self, turns: list[Turn]) -> None:
        # Nobody can mark in a folder that is read-only, but they can still look.
        with contextlib.suppress(OSError):
            (draft := self._file.with_suffix(".new")).write_bytes(msgspec.json.encode(turns))
            draft.replace(self._file)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                stack.enter_context(FileLock(self._file.with_suffix(".lock")).acquire(poll_interval=0.002))
            yield


def after(aliases: Sequence[str], alias: str | None, shared: bool) -> list[str]:
    """The others, in the order that one comes to them from `alias`.

    A newcomer to a `shared` queue starts in its middle, so that each marker has a run of like answers.
    """
    if alias in aliases:
        at = aliases.index(alias)
        return [*aliases[at + 1 :], *aliases[:at]]
    at = len(aliases) // 2 if shared else 0
    return [*aliases[at:], *aliases[:at]]
