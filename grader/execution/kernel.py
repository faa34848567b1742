"""One kernel, from its start to its end: its process, client, channel and watchdog."""

import asyncio
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.errors import MachineFault
from grader.execution import faults
from grader.execution.channel import ChannelServer, Listener, Meter
from grader.execution.client import Client, write_connection
from grader.execution.outputs import Collector, OutputMarks
from grader.execution.protocol.messages import KernelSetup
from grader.execution.sandbox.launcher import Launcher
from grader.execution.sandbox.policy import Policy
from grader.execution.watchdog import Watchdog
from grader.records.codec import dumps
from grader.records.limits import Limits
from grader.records.notebook import Cell, Incident
from grader.records.requests import Requests

MODULE = "grader.execution.recorder.main"


@dataclass(frozen=True)
class KernelConfig:
    """Where and how a notebook runs."""

    launcher: Launcher
    policy: Policy | None
    limits: Limits
    listener: Listener
    forced_seed: int | None
    data_files: dict[str, bytes]
    requests: Requests = field(default_factory=Requests)
    handed_in_files: dict[str, bytes] = field(default_factory=dict)


class Kernel:
    def __init__(self, config: KernelConfig, cells: Sequence[Cell], stops: dict[int, int]) -> None:
        """`cells` are those that it will be asked to run, as they were saved."""
        self._folder = config.launcher.scratch()
        self._scratch = Path(self._folder.name)
        files = config.handed_in_files | config.data_files
        for name, content in files.items():
            (self._scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (self._scratch / name).write_bytes(content)
        data_bytes = sum(map(len, files.values()))
        self._connection = write_connection(self._scratch)
        setup = KernelSetup(
            connection_file=self._connection["file"],
            largest_claim=config.limits.cell_trace_bytes,
            forced_seed=config.forced_seed,
            data_files=tuple(config.data_files),
            requests=config.requests,
            numbers=tuple(cell.number for cell in cells),
            ran_cleanly=frozenset(position for position, cell in enumerate(cells) if cell.ran_cleanly),
            saved_errors=frozenset(position for position, cell in enumerate(cells) if cell.saved_error),
            stops=tuple(stops.items()),
        )
        self._child = config.launcher.start(MODULE, dumps(setup), str(self._scratch), config.policy)
        self._marks = OutputMarks()
        self._channel = ChannelServer(self._child.connection, config.listener, config.limits, self._marks)
        self._client: Client | None = None
        self._was_suspended = False
        self._watchdog = Watchdog(self._child.process, self._scratch, config.limits, data_bytes)

    async def connect(self) -> None:
        try:
            self._child.connection.recv_bytes()
        except EOFError, ConnectionError:
            faults.require_not_killed("The notebook's kernel", self._child.exit_code())
            faults.require_space(self._scratch.parent)
            raise RuntimeError("the kernel did not start") from None
        self._channel.start()
        self._client = Client(self._connection, self._marks)
        await self._client.connect()

    async def run(
        self, source: str, meter: Meter, collector: Collector, recording: bool, is_test: bool = False
    ) -> Incident | None:
        """Runs a cell. Returns what ended this kernel, if anything. The collector has the cell's error."""
        assert self._client
        self._channel.meter, self._channel.recording = meter, recording
        cell = asyncio.ensure_future(self._client.run(source, collector, is_test))
        while not (await asyncio.wait([cell], timeout=0.05))[0]:
            if incident := self._incident(meter):
                # Killed, not interrupted: a fit swallows an interrupt and returns a half-trained model.
                self._child.end()
                return incident
        if incident := self._incident(meter):
            return incident
        if cell.exception():
            return self._crash("The kernel stopped answering while this cell ran.", meter)
        # Not every write that fails raises an error that says why.
        faults.require_space(self._scratch.parent)
        return None

    def _incident(self, meter: Meter) -> Incident | None:
        # In this order, as the channel's thread notes its failure and then ends.
        is_alive = self._child.alive() and self._channel.is_alive()
        if self._channel.failure:
            raise self._channel.failure
        if not is_alive:
            return self._crash("The kernel died while this cell ran.", meter)
        self._was_suspended |= self._child.is_suspended() and not meter.signalled
        incident = self._watchdog.check(meter)
        if incident and incident.kind == "timeout" and self._was_suspended:
            raise MachineFault("The notebook's kernel was suspended from outside, and ran out of time.")
        return incident

    def _crash(self, message: str, meter: Meter) -> Incident:
        if not meter.signalled:
            faults.require_not_killed("The notebook's kernel", self._child.exit_code())
        faults.require_space(self._scratch.parent)
        return Incident("crash", message)

    async def close(self) -> None:
        self._child.end()
        if self._client:
            await self._client.close()
            self._channel.finish()
        self._child.connection.close()
        try:
            self._folder.cleanup()
        except RecursionError:
            # Python cannot remove a folder that is nested a thousand deep.
            subprocess.run(["rm", "-rf", "--", self._scratch], check=False)
