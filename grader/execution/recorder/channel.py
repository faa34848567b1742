"""The recorder's end of the channel to the grader."""

import contextlib
import multiprocessing
from collections.abc import Iterable, Iterator
from typing import Any, cast

from grader.execution.protocol import chunks
from grader.execution.protocol.messages import AwaitOutput, Claim, Need, Outcome, Reply, TooLarge
from grader.execution.protocol.tables import Content, Table
from grader.records.codec import dumps, loads


class Channel:
    def __init__(self, connection: Any, largest_claim: int) -> None:
        self._connection, self._largest_claim = connection, largest_claim
        # Threads and forked children share the channel.
        self._lock = multiprocessing.Lock()
        self.is_muted = False

    @contextlib.contextmanager
    def muted(self) -> Iterator[None]:
        """Reports nothing meanwhile. For calls that the recorder makes, which are not the notebook's work."""
        self.is_muted = True
        try:
            yield
        finally:
            self.is_muted = False

    def tell(self, claim: Claim, tables: Iterable[tuple[Table, Content]] = ()) -> Outcome | None:
        if self.is_muted:
            return None
        return cast(Outcome | None, self._exchange(claim, tables))

    def insist(self, claim: Claim) -> None:
        """Tells it even while muted."""
        self._exchange(claim, ())

    def has_arrived(self, mark: int) -> bool:
        """Whether the grader has received this output mark. It waits a while before it says no."""
        return bool(self._exchange(AwaitOutput(mark=mark), ()))

    def _exchange(self, claim: Claim, tables: Iterable[tuple[Table, Content]]) -> object:
        contents = {table.digest: content for table, content in tables}
        if len(message := dumps(claim)) > self._largest_claim:
            message = dumps(TooLarge())
        with self._lock:
            self._connection.send_bytes(message)
            while isinstance(reply := loads(self._connection.recv_bytes(), cast(type[Any], Reply)), Need):
                chunks.send(self._connection, contents[reply.digest])
        return reply
