"""Runs a notebook from the top. After a hang or a crash it restarts and carries on without that statement."""

import asyncio

from msgspec.structs import replace

from grader.execution.channel import Meter
from grader.execution.kernel import Kernel, KernelConfig
from grader.execution.outputs import Allowance, Collector
from grader.records.notebook import Cell, Incident, Notebook
from grader.records.trace import At

_FLOOD = Incident("flood", "This cell put out more than is kept, so some of it is left out.")


def execute(notebook: Notebook, config: KernelConfig) -> tuple[Cell, ...]:
    return asyncio.run(_Run(notebook, config).all_cells())


def _is_runnable(cell: Cell) -> bool:
    return cell.kind == "code" and bool(cell.source.strip())


class _Run:
    def __init__(self, notebook: Notebook, config: KernelConfig) -> None:
        self._cells = notebook.cells
        self._config, self._limits = config, config.limits
        self._kernel: Kernel | None = None
        self._allowance = Allowance(config.limits)
        self._seconds, self._trace_bytes = config.limits.notebook_seconds, config.limits.notebook_trace_bytes
        # The cells run so far, and for each that ended a kernel, the statement at which it did.
        self._history: list[Cell] = []
        self._stops: dict[int, int] = {}
        self._restarts = 0

    async def all_cells(self) -> tuple[Cell, ...]:
        try:
            cells = tuple([await self._cell(cell) for cell in self._cells])
            if self._config.requests.inputs and self._history:
                await self._try_functions()
            return cells
        finally:
            await self._discard_kernel()

    async def _cell(self, cell: Cell) -> Cell:
        if not _is_runnable(cell):
            return Cell(cell.number, cell.kind, cell.source)
        if (kernel := await self._ready_kernel()) is None:
            why = "ran out of time" if self._seconds <= 0 else "had to be restarted too often"
            return Cell(
                cell.number, "code", cell.source, (), Incident("not_run", f"Not run: the notebook {why}.")
            )
        room = min(self._limits.cell_trace_bytes, self._trace_bytes)
        meter = Meter(cell.number, min(self._limits.cell_seconds, self._seconds), room)
        collector = Collector(self._allowance)
        incident = await kernel.run(cell.source, meter, collector, recording=True)
        incident = incident and replace(incident, step=meter.at.step)
        self._seconds -= meter.used
        self._trace_bytes -= room - max(meter.trace_room, 0)
        self._history.append(cell)
        await self._recover(incident, len(self._history) - 1, meter)
        outputs = collector.finish()
        flooded = _FLOOD if collector.flooded or meter.overflowed else None
        if (error := collector.first_error) and incident:
            error = replace(error, message=f"{error.message.rstrip('.')}. Later: {incident.message}")
        return Cell(cell.number, "code", cell.source, outputs, error or incident or flooded)

    async def _try_functions(self) -> None:
        """Comes last, so that nothing a function does can change the notebook's own run."""
        first, last = 0, self._history[-1].number
        while kernel := await self._ready_kernel():
            meter = Meter(last, self._limits.cell_seconds, self._limits.cell_trace_bytes)
            source = f"__import__('IPython').get_ipython().kernel.try_functions({first})"
            collector = Collector(self._allowance)
            if not await kernel.run(source, meter, collector, recording=True):
                if collector.first_error:
                    break
                return
            first, self._restarts = max(first, meter.at.step) + 1, self._restarts + 1
            self._seconds -= meter.used
            await self._discard_kernel()
        self._config.listener.notice(At(last, 0), "untried-functions", "")

    async def _ready_kernel(self) -> Kernel | None:
        while self._seconds > 0 and self._restarts <= self._limits.restarts:
            if self._kernel:
                return self._kernel
            self._kernel = Kernel(self._config, list(filter(_is_runnable, self._cells)), self._stops)
            await self._kernel.connect()
            await self._catch_up()
        return None

    async def _catch_up(self) -> None:
        """Reruns earlier cells to restore variables. Nothing is recorded or charged, and fits are cached."""
        seconds = self._limits.notebook_seconds
        for position, cell in enumerate(self._history):
            if self._kernel is None:
                return
            meter = Meter(cell.number, min(self._limits.cell_seconds, seconds), 0)
            incident = await self._kernel.run(cell.source, meter, Collector(self._allowance), recording=False)
            seconds -= meter.used
            await self._recover(incident, position, meter)

    async def _recover(self, incident: Incident | None, position: int, meter: Meter) -> None:
        if incident:
            # Memory, files and processes add up over statements, so after those the whole cell is skipped.
            self._stops[position] = meter.at.step if incident.kind in ("timeout", "crash") else 0
            self._restarts += 1
            await self._discard_kernel()

    async def _discard_kernel(self) -> None:
        kernel, self._kernel = self._kernel, None
        if kernel:
            await kernel.close()
