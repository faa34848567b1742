"""Runs a notebook from the top. After a hang or a crash it restarts and carries on without that statement."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from grader.execution.channel import Meter
from grader.execution.kernel import Kernel, KernelConfig
from grader.execution.outputs import Allowance, Collector
from grader.records.cell_tests import CellTest, Place, Plan, Trial
from grader.records.notebook import Cell, Incident
from grader.records.trace import At

_FLOOD = Incident("flood", "This cell put out more than is kept, so some of it is left out.")
_NO_OUTCOME = Incident("not_run", "The notebook kept the test from running.")
_KERNEL = "__import__('IPython').get_ipython().kernel"


@dataclass(frozen=True)
class _Step:
    """One of the notebook's cells, or the call that runs a test."""

    cell: Cell
    test: tuple[CellTest, Place] | None = None


def execute(plan: Plan, config: KernelConfig) -> tuple[tuple[Cell, ...], list[Trial]]:
    """Returns the notebook's cells as they ran here, and each run of a test."""
    return asyncio.run(_Run(plan, config).all_steps())


def _steps(plan: Plan) -> Iterator[_Step]:
    def tests_after(number: int) -> Iterator[_Step]:
        for test, place in plan.tests:
            if place.after == number:
                call = f"{_KERNEL}.run_test({msgspec.json.encode(test)!r})"
                yield _Step(Cell(number, "code", call), (test, place))

    yield from tests_after(0)
    for cell in plan.notebook.cells:
        if cell.kind == "code" and cell.source.strip() and cell.number not in plan.skipped:
            yield _Step(cell)
        yield from tests_after(cell.number)


class _Run:
    def __init__(self, plan: Plan, config: KernelConfig) -> None:
        self._cells, self._steps = plan.notebook.cells, list(_steps(plan))
        self._config, self._limits = config, config.limits
        self._kernel: Kernel | None = None
        self._allowance = Allowance(config.limits)
        self._seconds, self._trace_bytes = config.limits.notebook_seconds, config.limits.notebook_trace_bytes
        # The steps run so far, and for each that ended a kernel, the statement at which it did.
        self._history: list[_Step] = []
        self._stops: dict[int, int] = {}
        self._restarts = 0

    async def all_steps(self) -> tuple[tuple[Cell, ...], list[Trial]]:
        cells = {cell.number: Cell(cell.number, cell.kind, cell.source) for cell in self._cells}
        trials = []
        try:
            for step in self._steps:
                if step.test:
                    trials.append(await self._test(step, *step.test))
                else:
                    cells[step.cell.number] = await self._cell(step)
            if self._config.requests.inputs and self._history:
                await self._try_functions()
            return tuple(cells.values()), trials
        finally:
            await self._discard_kernel()

    async def _cell(self, step: _Step) -> Cell:
        cell = step.cell
        if (kernel := await self._ready_kernel()) is None:
            return Cell(cell.number, "code", cell.source, (), self._not_run())
        room = min(self._limits.cell_trace_bytes, self._trace_bytes)
        meter = Meter(cell.number, min(self._limits.cell_seconds, self._seconds), room)
        collector = Collector(self._allowance)
        incident = await kernel.run(cell.source, meter, collector, recording=True)
        incident = incident and replace(incident, step=meter.at.step)
        self._seconds -= meter.used
        self._trace_bytes -= room - max(meter.trace_room, 0)
        self._history.append(step)
        await self._recover(incident, len(self._history) - 1, meter)
        outputs = collector.finish()
        flooded = _FLOOD if collector.flooded or meter.overflowed else None
        if (error := collector.first_error) and incident:
            error = replace(error, message=f"{error.message.rstrip('.')}. Later: {incident.message}")
        return Cell(cell.number, "code", cell.source, outputs, error or incident or flooded)

    async def _test(self, step: _Step, test: CellTest, place: Place) -> Trial:
        """It uses up none of the notebook's time or restarts, and nothing that it does is the student's."""
        if (kernel := await self._ready_kernel()) is None:
            return Trial(test=test.key, place=place, incident=self._not_run())
        meter, collector = Meter(place.after, self._limits.cell_seconds, 0), Collector(self._allowance)
        incident = await kernel.run(step.cell.source, meter, collector, recording=False, is_test=True)
        self._history.append(step)
        if incident:
            self._stops[len(self._history) - 1] = 0
            await self._discard_kernel()
        if incident or collector.outcome is None:
            return Trial(test=test.key, place=place, incident=incident or _NO_OUTCOME)
        return Trial(test=test.key, place=place, outcome=collector.outcome)

    def _not_run(self) -> Incident:
        why = "ran out of time" if self._seconds <= 0 else "had to be restarted too often"
        return Incident("not_run", f"Not run: the notebook {why}.")

    async def _try_functions(self) -> None:
        """Comes last, so that nothing a function does can change the notebook's own run."""
        first, last = 0, self._history[-1].cell.number
        while kernel := await self._ready_kernel():
            meter = Meter(last, self._limits.cell_seconds, self._limits.cell_trace_bytes)
            collector = Collector(self._allowance)
            if not await kernel.run(f"{_KERNEL}.try_functions({first})", meter, collector, recording=True):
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
            self._kernel = Kernel(self._config, [step.cell for step in self._steps], self._stops)
            await self._kernel.connect()
            await self._catch_up()
        return None

    async def _catch_up(self) -> None:
        """Reruns earlier steps to restore variables. Nothing is recorded or charged, and fits are cached."""
        seconds = self._limits.notebook_seconds
        for position, step in enumerate(self._history):
            if self._kernel is None:
                return
            meter = Meter(step.cell.number, min(self._limits.cell_seconds, seconds), 0)
            collector, is_test = Collector(self._allowance), bool(step.test)
            incident = await self._kernel.run(step.cell.source, meter, collector, False, is_test)
            seconds -= 0 if is_test else meter.used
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
