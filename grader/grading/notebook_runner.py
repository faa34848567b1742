"""Runs notebooks on a lab's data, and passes their traces to a judging function. It needs no solutions."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from grader.execution import library_versions
from grader.execution.recognition.rows import RowIndex
from grader.execution.replay import cores, packages, platform
from grader.execution.replay.recompute import Recomputer
from grader.execution.replay.replayer import Evicted, Replayer
from grader.execution.replay.verifier import Verifier
from grader.execution.sandbox.policy import Policy
from grader.grading import cache_keys, machine, preload
from grader.grading.notebook_folder import NotebookFolder
from grader.intake import restoring
from grader.intake.outline import sections
from grader.labs.recipe import Data
from grader.records.cell_tests import Plan
from grader.records.codec import digest
from grader.records.lab_summary import LabSummary
from grader.records.limits import Limits
from grader.records.notebook import Notebook
from grader.records.outline import LabText
from grader.records.requests import Requests
from grader.records.trace import Trace
from grader.rubric.attempt import Attempt
from grader.rubric.scheme import Rubric
from grader.store.files import pack, unpack

FORK = sys.platform == "linux"


@dataclass
class NotebookRunner:
    lab_summary: LabSummary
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
        self._modules = preload.modules(self.rubric.requests.models, self.text.imports)
        self._launcher = preload.launcher(FORK, self._modules)

    @cached_property
    def data(self) -> Data:
        return self.prepare()

    @cached_property
    def _index(self) -> RowIndex:
        index = RowIndex(self.data.dataset)
        # The first search builds it, which can be done while the kernel starts.
        if self.rubric.requests.models:
            ThreadPoolExecutor(1).submit(index.find, self.data.dataset.features[:1])
        return index

    @cached_property
    def _requests(self) -> Requests:
        libraries, prelude = self.lab_summary.libraries, self.text.before_each_cell
        return replace(self.rubric.requests, libraries=libraries, before_each_cell=prelude)

    def preload(self) -> None:
        """Starts on what kernels import, without waiting for it."""
        self._launcher.preload()

    def _plan(self, notebook: Notebook) -> Plan:
        return restoring.restore(notebook, self.text.cells)

    def cache_key(self, notebook: Notebook, limits: Limits | None, seed: int | None) -> str:
        plan, versions = self._plan(notebook), platform.versions(self.lab_summary.libraries)
        given = digest(self.data_name, self._requests, versions, sorted(plan.skipped), plan.tests)
        return cache_keys.of_run(plan.notebook, given, self.policy is None, limits, seed)

    def run(self, notebook: Notebook, limits: Limits, seed: int | None) -> Trace:
        library_versions.require_supported(notebook)
        self._launcher.warm()
        preload.own_libraries(self._modules)
        from grader.execution.kernel import KernelConfig
        from grader.execution.runner import execute

        with self._replayer(limits) as replayer:
            verifier = Verifier(replayer, self._index, self.data_name)
            files, requests = dict(self.data.files), self._requests
            folder = NotebookFolder(notebook.attachments, files, requests.files)
            config = KernelConfig(
                self._launcher, self._policy, limits, verifier, seed, files, requests, folder.files
            )
            cells, verifier.trace.trials = execute(self._plan(notebook), config)
            verifier.trace.cells = tuple(map(folder.explain, cells))
            verifier.trace.flags += folder.flags()
        return verifier.trace

    def recall(self, notebook: Notebook, limits: Limits, cache_key: str, seed: int | None = None) -> Trace:
        """The trace cached under this key, or else that of a new run."""
        stored = unpack(self.cache.get(cache_key), Trace)
        if stored and packages.are_unchanged(stored.packages):
            return stored
        return self.keep(self.run(notebook, limits, seed), cache_key)

    def keep(self, trace: Trace, cache_key: str) -> Trace:
        """Caches the trace if the run was clean. A failure may have been the machine's fault."""
        clean = all(cell.incident is None or cell.incident.kind == "flood" for cell in trace.cells)
        if clean and all(trial.outcome and not trial.outcome.raised for trial in trace.trials):
            self.cache.put(cache_key, pack(trace))
        return trace

    def assess[T](
        self,
        notebook: Notebook,
        trace: Trace,
        limits: Limits,
        seed: int | None,
        judge: Callable[[Attempt], T],
    ) -> tuple[T, Trace]:
        """Returns what `judge` returns, and the trace to store: this one with more replays, or a new one."""
        outline, plan = sections.outline(notebook, self.lab_summary, self.text), self._plan(notebook)

        def judged(trace: Trace) -> tuple[T, Trace]:
            # The Markdown may have changed since the trace was recorded.
            ran = {cell.number: cell for cell in trace.cells if cell.kind == "code"}
            trace.cells = tuple(ran.get(cell.number, cell) for cell in plan.notebook.cells)
            with self._replayer(limits) as replayer:
                recomputer = Recomputer(replayer, self.data.dataset, trace)
                dataset, sentences = self.data.dataset, self.text.sentences
                attempt = Attempt(
                    trace, plan.notebook, outline.sections, dataset, recomputer, sentences, plan.discarded
                )
                return judge(attempt), trace

        try:
            return judged(trace)
        except Evicted:
            return judged(self.run(notebook, limits, seed))

    def close(self) -> None:
        self._launcher.close()

    @contextlib.contextmanager
    def _replayer(self, limits: Limits) -> Iterator[Replayer]:
        replayer = Replayer(
            self.cache, self._launcher, self._policy, limits, self._cores, self.lab_summary.libraries
        )
        with cores.occupy(self.cache, self._cores), contextlib.closing(replayer):
            yield replayer
