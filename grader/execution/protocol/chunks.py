"""Sends a table's content in pieces. A connection is several times slower with one huge message."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.execution.protocol.tables import Content

_PIECE = 2**20


def send(connection: Any, content: Content) -> None:
    connection.send_bytes(b"%d" % len(content))
    for start in range(0, len(content), _PIECE):
        connection.send_bytes(content[start : start + _PIECE])


def receive(read: Callable[[int], bytes], most: int) -> Content:
    """`read` gives the next message, up to a length. Raises ValueError if these are not `send`'s."""
    if (size := int(read(20))) > most:
        raise ValueError(size)
    # NumPy asks the system for large pages, which are much quicker to fill.
    content = np.empty(size, np.uint8).data
    for start in range(0, size, _PIECE):
        content[start : start + _PIECE] = read(_PIECE)
    return content
