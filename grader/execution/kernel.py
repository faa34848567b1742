"""One life of a kernel: its process, its client, its line, and the watchdog over them."""

import asyncio
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.execution.client import Client, write_connection
from grader.execution.line import Line, Listener, Meter
from grader.execution.outputs import Collector
from grader.protocol.messages import KernelSetup
from grader.records.codec import dumps
from grader.records.limits import MB, Limits
from grader.records.notebook import Incident, text_of
from grader.records.requests import Requests
from grader.sandbox import usage
from grader.sandbox.launcher import Launcher
from grader.sandbox.policy import Policy

MODULE = "grader.probe.kernel"


@dataclass(frozen=True)
class Bench:
    """Where and how a notebook runs."""

    launcher: Launcher
    policy: Policy | None
    limits: Limits
    listener: Listener
    forced_seed: int | None
    data_files: dict[str, bytes]
    requests: Requests = field(default_factory=Requests)


class Kernel:
    def __init__(self, bench: Bench, stops: dict[int, int]) -> None:
        self._limits = bench.limits
        self._folder = bench.launcher.scratch()
        self._scratch = Path(self._folder.name)
        for name, content in bench.data_files.items():
            (self._scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (self._scratch / name).write_bytes(content)
        data_bytes = sum(map(len, bench.data_files.values()))
        self._file_limits = replace(bench.limits, file_bytes=bench.limits.file_bytes + data_bytes)
        self._connection = write_connection(self._scratch)
        setup = KernelSetup(
            connection_file=self._connection["file"],
            largest_claim=bench.limits.cell_trace_bytes,
            forced_seed=bench.forced_seed,
            data_files=tuple(bench.data_files),
            requests=bench.requests,
            stops=tuple(stops.items()),
        )
        self._child = bench.launcher.start(MODULE, dumps(setup), str(self._scratch), bench.policy)
        self._line = Line(self._child.connection, bench.listener, bench.limits)
        self._client: Client | None = None
        self._files_counted = 0.0

    async def connect(self) -> None:
        try:
            self._child.connection.recv_bytes()
        except EOFError:
            raise RuntimeError("the kernel did not start") from None
        self._line.start()
        self._client = Client(self._connection)
        await self._client.connect()

    async def run(self, source: str, meter: Meter, collector: Collector, recording: bool) -> Incident | None:
        """Any incident but an error means that this kernel is spent."""
        assert self._client
        self._line.meter, self._line.recording = meter, recording
        cell = asyncio.ensure_future(self._client.run(source, collector))
        while not (await asyncio.wait([cell], timeout=0.05))[0]:
            if incident := self._trouble(meter):
                # Killed, not interrupted: a fit swallows an interrupt and returns a half-trained model.
                self._child.end()
                await asyncio.sleep(0.02)
                return incident
        if cell.exception():
            return Incident("crash", "The kernel stopped answering while this cell ran.")
        if (incident := self._trouble(meter)) or not (error := cell.result()):
            return incident
        return Incident("error", text_of(f"{error[0]}: {error[1]}")[:300])

    def _trouble(self, meter: Meter) -> Incident | None:
        limits = self._limits
        if self._line.failure:
            raise self._line.failure
        if not self._child.alive() or not self._line.is_alive():
            return Incident("crash", "The kernel died while this cell ran.")
        if meter.used > meter.seconds:
            whose = "A cell" if meter.seconds == limits.cell_seconds else "The notebook"
            limit = limits.cell_seconds if whose == "A cell" else limits.notebook_seconds
            return Incident(
                "timeout", f"{whose} may run for {limit:g} seconds, and this one was stopped there."
            )
        family = usage.family(self._child.process)
        if usage.too_many(family, limits):
            most = f"{limits.processes} processes or {limits.threads} threads"
            return Incident("processes", f"This cell started more than {most}, and was stopped.")
        if usage.too_much_memory(family, limits):
            most = f"{limits.memory_bytes // MB} MB"
            return Incident("memory", f"This cell needed more than {most} of memory, and was stopped.")
        if time.monotonic() - self._files_counted > 0.2:
            self._files_counted = time.monotonic()
            if usage.too_many_files(self._scratch, family, self._file_limits):
                most = f"{limits.files} files or {limits.file_bytes // MB} MB"
                return Incident("files", f"This cell wrote more than {most}, and was stopped.")
        return None

    async def close(self) -> None:
        self._child.end()
        if self._client:
            await self._client.close()
            self._line.finish()
        self._child.connection.close()
        try:
            self._folder.cleanup()
        except RecursionError:
            # Python cannot remove a folder that is nested a thousand deep.
            subprocess.run(["rm", "-rf", "--", self._scratch], check=False)
