"""The grader's end of the channel to the recorder. It answers claims on a thread, and times the cell."""

import threading
import time
from collections.abc import Callable
from typing import Any, Protocol, cast

import msgspec

from grader.execution import faults
from grader.execution.outputs import OutputMarks
from grader.execution.protocol import chunks, tables
from grader.execution.protocol.messages import (
    AwaitOutput,
    Claim,
    DiskFull,
    Drawn,
    Imported,
    Need,
    Outcome,
    Planned,
    Predicted,
    Signalling,
    Stepped,
    TooLarge,
    WantFit,
)
from grader.execution.protocol.tables import Content, Table
from grader.records.codec import dumps, loads
from grader.records.limits import Limits
from grader.records.trace import At

Fetch = Callable[[Table], Content]
# Estimates of what a claim adds to the trace beyond its own length: once, and for each of its rows.
_CLAIM_BYTES, _ROW_BYTES = 1000, 8
# A mark usually takes a millisecond. After this long the kernel sends it again, in case it was dropped.
_RESEND_MARK_SECONDS = 0.5
# The watchdog reads the clock every 0.05 s. A gap of ten times that means that the grader was not running.
_LONGEST_TICK_SECONDS = 0.5


class Listener(Protocol):
    def serve(self, claim: Claim, fetch: Fetch, seconds: float) -> Outcome | None: ...
    def record(self, claim: Claim, at: At, fetch: Fetch) -> None: ...
    def notice(self, at: At, kind: str, detail: str) -> None: ...
    def interrupt(self) -> None: ...


class Meter:
    """What one cell has used. Its clock stops while the grader works or is suspended, and a job is charged
    what it took when it was first computed, so a cached run trips the same limit as an uncached one."""

    def __init__(self, cell: int, seconds: float, trace_bytes: int) -> None:
        self.at, self.seconds, self.trace_room, self.figures = At(cell, 0), seconds, trace_bytes, 0
        self._used, self._read_at, self._paused = 0.0, time.monotonic(), False
        self._lock = threading.RLock()
        self.overflowed = False
        # The notebook did something in this cell that may signal its own kernel.
        self.signalled = False

    @property
    def used(self) -> float:
        with self._lock:
            now = time.monotonic()
            if not self._paused:
                self._used += min(now - self._read_at, _LONGEST_TICK_SECONDS)
            self._read_at = now
            return self._used

    def pause(self) -> None:
        with self._lock:
            self._used, self._paused = self.used, True

    def resume(self, charge: float = 0) -> None:
        with self._lock:
            self._used, self._paused = min(self.used + charge, self.seconds + 1), False


class ChannelServer(threading.Thread):
    def __init__(self, connection: Any, listener: Listener, limits: Limits, marks: OutputMarks) -> None:
        super().__init__(daemon=True)
        self._connection, self._listener, self._limits = connection, listener, limits
        self._marks = marks
        self.meter = Meter(0, 0, 0)
        # Off while cells are run again after a restart.
        self.recording = False
        self._previous = b""
        self._tables: set[Table | None] = set()
        self.failure: Exception | None = None

    def run(self) -> None:
        try:
            while True:
                self._answer(self._receive(self._limits.cell_trace_bytes))
        except EOFError, ConnectionError:
            pass
        except _ProtocolError:
            self._listener.notice(self.meter.at, "forged-trace", "something that the probe never sends")
        except Exception as error:
            self.failure = error

    def finish(self) -> None:
        """Once the kernel has ended, abandons whatever is still being computed for it."""
        self.join(0.05)
        while self.is_alive():
            self._listener.interrupt()
            self.join(0.05)

    def _receive(self, most: int) -> bytes:
        try:
            message: bytes = self._connection.recv_bytes(most)
        except OSError as error:
            # A kernel that is killed may leave half a message, which is no forgery.
            raise (_ProtocolError if "bad message length" in str(error) else EOFError) from error
        return message

    def _answer(self, message: bytes) -> None:
        meter = self.meter
        try:
            claim = loads(message, cast(type[Any], Claim))
            dumps(claim)  # A claim must be encodable, to be hashed and stored.
        except (msgspec.MsgspecError, ValueError, TypeError, RecursionError) as error:
            raise _ProtocolError from error
        if isinstance(claim, AwaitOutput):
            # The cell's clock keeps running, so a mark that never comes ends in a timeout.
            self._connection.send_bytes(dumps(self._marks.wait_for(claim.mark, _RESEND_MARK_SECONDS)))
            return
        if isinstance(claim, DiskFull):
            raise faults.disk_full()
        if isinstance(claim, Signalling):
            meter.signalled = True
            self._connection.send_bytes(dumps(None))
            return
        if isinstance(claim, Stepped):
            meter.at = At(meter.at.cell, min(max(claim.step, 0), 10**6))
        fetch = self._fetcher(meter)
        meter.pause()
        outcome = self._listener.serve(claim, fetch, meter.seconds - meter.used)
        charge = outcome.seconds if outcome else 0
        in_time = meter.used + charge <= meter.seconds
        if (
            in_time
            and self.recording
            and self._is_worth_keeping(claim, message)
            and self._fits(claim, message, meter)
        ):
            self._listener.record(claim, meter.at, fetch)
        meter.resume(charge)
        if in_time:
            self._connection.send_bytes(dumps(outcome))

    def _is_worth_keeping(self, claim: Claim, message: bytes) -> bool:
        """Requests are not kept, and a prediction that is repeated to time it is kept once."""
        repeated = isinstance(claim, Predicted) and message == self._previous
        self._previous = message
        return not repeated and not isinstance(claim, Stepped | WantFit | Planned | Imported)

    def _fits(self, claim: Claim, message: bytes, meter: Meter) -> bool:
        if isinstance(claim, TooLarge) or (
            isinstance(claim, Drawn) and meter.figures >= self._limits.cell_figures
        ):
            meter.overflowed = True
            return False
        table = getattr(getattr(claim, "job", claim), "X", None)
        # A table's rows are kept once, and a prediction's answers each time.
        is_new = table not in self._tables or isinstance(claim, Predicted)
        rows = abs(table.shape[0]) if table is not None and table.shape and is_new else 0
        self._tables.add(table)
        meter.trace_room -= _CLAIM_BYTES + len(message) + _ROW_BYTES * rows
        if isinstance(claim, Drawn):
            meter.figures += 1
        meter.overflowed |= meter.trace_room < 0
        return meter.trace_room >= 0

    def _fetcher(self, meter: Meter) -> Fetch:
        fetched: dict[Table, Content] = {}

        def fetch(table: Table) -> Content:
            if table not in fetched:
                # The wait counts as the cell's time, so a kernel that never answers times out.
                meter.resume()
                self._connection.send_bytes(dumps(Need(digest=table.digest)))
                try:
                    fetched[table] = chunks.receive(self._receive, self._limits.memory_bytes)
                except ValueError as error:
                    raise _ProtocolError from error
                meter.pause()
                if not tables.holds(table, fetched[table]):
                    raise _ProtocolError
            return fetched[table]

        return fetch


class _ProtocolError(Exception):
    """The kernel sent a malformed message, so the channel cannot be used any more."""
