"""Passes on what bypasses `sys.stdout`: the output of child processes, C code and `sys.__stdout__`."""

import contextlib
import io
import os
import sys
from pathlib import Path
from typing import Any

from grader.records.limits import MB

# Of one statement's output, this much is kept from each end. It is more than a cell keeps by default.
_END_BYTES = 1 * MB


class RawOutput:
    """Collects a descriptor's output in a file. A pipe would block a writer that holds the GIL."""

    def __init__(self, descriptor: int, stream: Any) -> None:
        self._stream = stream
        self._original = sys.__stdout__ if descriptor == 1 else sys.__stderr__
        path = Path(f".output-{descriptor}")
        with path.open("ab") as file:
            os.dup2(file.fileno(), descriptor)
        self._file = path.open("rb", buffering=0)
        with contextlib.suppress(OSError):
            path.unlink()
        if isinstance(self._original, io.TextIOWrapper):
            # A forked child exits without flushing.
            self._original.reconfigure(encoding="utf-8", write_through=True, line_buffering=True)

    def forward(self) -> None:
        # The notebook may have closed any of these.
        with contextlib.suppress(OSError, ValueError):
            if self._original:
                self._original.flush()
        with contextlib.suppress(OSError, ValueError):
            content = self._file.read(_END_BYTES)
            if os.fstat(self._file.fileno()).st_size - self._file.tell() > _END_BYTES:
                self._file.seek(-_END_BYTES, os.SEEK_END)
                content += b"\n[...]\n"
            if content := content + self._file.read(_END_BYTES):
                self._stream.write(content.decode(errors="replace"))
