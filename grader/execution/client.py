"""nbclient, attached to a kernel that the launcher started."""

import asyncio
import contextlib
import logging
import queue
import secrets
import sys
from pathlib import Path
from typing import Any

import msgspec
import nbformat
import zmq
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.connect import write_connection_file
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionComplete

from grader.execution.outputs import Collector, OutputMarks
from grader.records.cell_tests import Outcome

_LARGEST_MESSAGE = 256 * 2**20
_LARGEST_OUTCOME = 2**20
# A minute in all.
_CONNECT_TRIES = 120


def write_connection(scratch: Path) -> dict[str, Any]:
    """Local sockets where there are any: kernels started together would collide on TCP ports."""
    where = (
        {"ip": "127.0.0.1"} if sys.platform == "win32" else {"ip": str(scratch / ".k"), "transport": "ipc"}
    )
    for stale in scratch.glob(".k*"):
        with contextlib.suppress(OSError):
            stale.unlink()
    file = str(scratch / f".k{secrets.token_hex(4)}.json")
    _, info = write_connection_file(file, key=secrets.token_hex(16).encode(), **where)  # type: ignore[arg-type]
    return {**info, "file": file}


class _KernelClient(AsyncKernelClient):
    async def is_alive(self) -> bool:
        return True  # The watchdog knows sooner than a heartbeat would.


class Client(NotebookClient):
    def __init__(self, connection: dict[str, Any], marks: OutputMarks) -> None:
        silent = logging.getLogger("grader.kernel")
        silent.disabled = True
        # `new_notebook` would first compile a schema to check it by.
        empty = nbformat.from_dict({"cells": [], "metadata": {}})
        super().__init__(empty, allow_errors=True, record_timing=False, log=silent)
        self.iopub_timeout = 3600
        self.kc = _KernelClient()
        self.kc.context.setsockopt(zmq.MAXMSGSIZE, _LARGEST_MESSAGE)
        self.kc.context.setsockopt(zmq.RCVHWM, 16)
        self.kc.load_connection_info(connection)  # type: ignore[arg-type]
        self.kc.allow_stdin = True
        self._marks = marks
        self._collector: Collector | None = None

    async def connect(self) -> None:
        """Returns once outputs are flowing, so that none is lost."""
        assert self.kc
        self.kc.start_channels(stdin=False, hb=False, control=False)
        # The kernel may miss a subscription until it next sends something, so it is asked until it is heard.
        for _ in range(_CONNECT_TRIES):
            with contextlib.suppress(queue.Empty):
                await self.kc.iopub_channel.get_msg(timeout=0.5)
                return
            self.kc.kernel_info()
        raise RuntimeError("the kernel's output never arrived")

    async def run(self, source: str, collector: Collector, is_test: bool) -> None:
        self._collector = collector
        self.nb.cells = [
            nbformat.NotebookNode(cell_type="code", source=source, metadata=nbformat.NotebookNode())
        ]
        # A notebook can print its history.
        await self.async_execute_cell(self.nb.cells[0], 0, store_history=not is_test)

    def process_message(self, msg: dict[str, Any], cell: Any, cell_index: int) -> None:
        assert self._collector
        kind, content = msg["msg_type"], msg["content"]
        if kind == "status" and content.get("execution_state") == "idle":
            raise CellExecutionComplete
        if isinstance(about := msg["metadata"], dict) and type(about.get("step")) is int:
            self._collector.step = min(max(about["step"], 0), 10**6)
        if kind == "mark" and type(content.get("mark")) is int:
            self._marks.arrived(content["mark"])
        if kind == "tested":
            with contextlib.suppress(msgspec.MsgspecError):
                self._collector.outcome = msgspec.json.decode(
                    str(content.get(kind))[:_LARGEST_OUTCOME], type=Outcome
                )
        if kind == "error":
            self._collector.fail(f"{content.get('ename')}: {content.get('evalue')}")
        # The recorder reports each error after its traceback, so it is the first only if there was none.
        if kind in ("failed", "failed_unseen"):
            self._collector.fail(str(content.get(kind)), hidden=kind == "failed_unseen")
        self._collector.add(kind, content)

    async def close(self) -> None:
        """Also ends the tasks that nbclient leaves behind when a cell is abandoned."""
        assert self.kc
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        self.kc.context.destroy(linger=0)
