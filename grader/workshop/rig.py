"""Runs notebooks on a lab's data, and shows what they did to a judge. It needs none of the solutions."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace

from grader.intake import outline
from grader.labs.recipe import Data
from grader.records.briefing import Briefing
from grader.records.codec import digest
from grader.records.limits import Limits
from grader.records.notebook import Notebook
from grader.records.outline import LabText
from grader.records.trace import Trace
from grader.replay import cores, workers
from grader.replay.oracle import Oracle
from grader.replay.recognition import Index
from grader.replay.replayer import Evicted, Replayer
from grader.replay.witness import Witness
from grader.rubric.attempt import Attempt
from grader.rubric.scheme import Rubric
from grader.sandbox.launcher import Launcher
from grader.sandbox.policy import Policy
from grader.store.files import pack, unpack
from grader.workshop import machine, stamps

T = TypeVar("T")
# `grader.execution.kernel.MODULE`; importing that would slow a regrade, which starts no kernel.
KERNEL = "grader.probe.kernel"
FORK = sys.platform == "linux"


@dataclass
class Rig:
    briefing: Briefing
    rubric: Rubric
    text: LabText
    # Called when a notebook first needs it.
    prepare: Callable[[], Data]
    data_name: str
    policy: Policy | None
    most_cores: int | None = None

    def __post_init__(self) -> None:
        self.cache = machine.cache()
        self._policy = None
        if self.policy:
            machine.require_confinement()
            self._policy = replace(self.policy, hidden=(*self.policy.hidden, str(machine.cache_folder())))
        self._cores = min(machine.cores(), self.most_cores or machine.cores())
        self._launcher = Launcher([KERNEL, workers.MODULE], machine.cache_folder() / "fonts", FORK)

    @cached_property
    def data(self) -> Data:
        return self.prepare()

    @cached_property
    def _index(self) -> Index:
        index = Index(self.data.dataset)
        # The first search builds it, which can be done while the kernel starts.
        ThreadPoolExecutor(1).submit(index.find, self.data.dataset.features[:1])
        return index

    def stamp(self, notebook: Notebook, limits: Limits | None, seed: int | None) -> str:
        given = digest(self.data_name, self.rubric.requests)
        return stamps.of_run(notebook, given, self.policy is None, limits, seed)

    def run(self, notebook: Notebook, limits: Limits, seed: int | None) -> Trace:
        self._launcher.warm()
        from grader.execution.kernel import Bench
        from grader.execution.runner import execute

        with self._replayer(limits) as replayer:
            witness = Witness(replayer, self._index, self.data_name)
            files, requests = dict(self.data.files), self.rubric.requests
            bench = Bench(self._launcher, self._policy, limits, witness, seed, files, requests)
            witness.trace.cells = execute(notebook, bench)
        return witness.trace

    def recall(self, notebook: Notebook, limits: Limits, stamp: str, seed: int | None = None) -> Trace:
        """The trace that is kept under this stamp, or else that of a new run."""
        return unpack(self.cache.get(stamp), Trace) or self.keep(self.run(notebook, limits, seed), stamp)

    def keep(self, trace: Trace, stamp: str) -> Trace:
        """Only if it ran cleanly: a failure may have been the machine's."""
        if all(cell.incident is None or cell.incident.kind == "flood" for cell in trace.cells):
            self.cache.put(stamp, pack(trace))
        return trace

    def assess(
        self,
        notebook: Notebook,
        trace: Trace,
        limits: Limits,
        seed: int | None,
        judge: Callable[[Attempt], T],
    ) -> tuple[T, Trace]:
        """Also returns the trace to keep: this one with more replays in it, or that of a new run."""
        sections = outline.outline(notebook, self.briefing, self.text).sections

        def judged(trace: Trace) -> tuple[T, Trace]:
            # A trace outlives changes to the Markdown.
            ran = {cell.number: cell for cell in trace.cells if cell.kind == "code"}
            trace.cells = tuple(ran.get(cell.number, cell) for cell in notebook.cells)
            with self._replayer(limits) as replayer:
                oracle = Oracle(replayer, self.data.dataset, trace)
                return judge(Attempt(trace, notebook, sections, self.data.dataset, oracle)), trace

        try:
            return judged(trace)
        except Evicted:
            return judged(self.run(notebook, limits, seed))

    def close(self) -> None:
        self._launcher.close()

    @contextlib.contextmanager
    def _replayer(self, limits: Limits) -> Iterator[Replayer]:
        replayer = Replayer(self.cache, self._launcher, self._policy, limits, self._cores)
        with cores.occupy(self.cache, self._cores), contextlib.closing(replayer):
            yield replayer
