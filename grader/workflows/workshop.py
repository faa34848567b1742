"""A worker's own copy of the lab, with the means to run and judge notebooks."""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from grader.intake import notebooks, outline, sentences
from grader.labs.lab import Lab
from grader.labs.recipe import Data, Recipe, is_stand_in
from grader.labs.solution import Solution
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
from grader.rubric import loading
from grader.rubric.attempt import Attempt
from grader.sandbox.launcher import Launcher
from grader.store import files
from grader.workflows import machine
from grader.workflows.jobs import Kit

T = TypeVar("T")
# `grader.execution.kernel.MODULE`; importing that would slow a regrade, which starts no kernel.
KERNEL = "grader.probe.kernel"


def lab_folder(kit: Kit) -> Path:
    return machine.labs_folder() / digest(kit.lab_files)


class Workshop:
    def __init__(self, kit: Kit) -> None:
        self.kit, self.cache = kit, machine.cache()
        self.lab = Lab(lab_folder(kit), kit.lab)
        for name, content in kit.lab_files.items():
            files.write(self.lab.root / name, content)
        os.utime(self.lab.root)
        self.solution = Solution.of(self.lab)
        self.briefing = self.solution.briefing(is_stand_in(kit.data))
        self.rubric = loading.load(self.lab.rubric_files, [task.id for task in self.briefing.tasks])
        stub = sentences.hashes(notebooks.read(self.solution.stub().ipynb()))
        self.text = LabText(frozenset({*stub, *self.lab.earlier_editions()}), self.lab.settings.telltales)
        self._policy = None
        if kit.policy:
            machine.require_confinement()
            self._policy = replace(kit.policy, hidden=(*kit.policy.hidden, str(machine.cache_folder())))
        self._cores = min(machine.cores(), kit.most_cores or machine.cores())
        self._launcher = Launcher([KERNEL, workers.MODULE], machine.cache_folder() / "fonts")

    @cached_property
    def _data(self) -> Data:
        return Recipe(self.lab).prepare(self.kit.data)

    @cached_property
    def _index(self) -> Index:
        return Index(self._data.dataset)

    def run(self, notebook: Notebook, limits: Limits, seed: int | None) -> Trace:
        self._launcher.warm()
        from grader.execution.kernel import Bench
        from grader.execution.runner import execute

        with self._replayer(limits) as replayer:
            witness = Witness(replayer, self._index, self.kit.data_name)
            bench = Bench(self._launcher, self._policy, limits, witness, seed, dict(self._data.files))
            witness.trace.cells = execute(notebook, bench)
        return witness.trace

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
                oracle = Oracle(replayer, self._data.dataset, trace)
                return judge(Attempt(trace, notebook, sections, self._data.dataset, oracle)), trace

        try:
            return judged(trace)
        except Evicted:
            return judged(self.run(notebook, limits, seed))

    @contextlib.contextmanager
    def _replayer(self, limits: Limits) -> Iterator[Replayer]:
        replayer = Replayer(self.cache, self._launcher, self._policy, limits, self._cores)
        with cores.occupy(self.cache, self._cores), contextlib.closing(replayer):
            yield replayer
