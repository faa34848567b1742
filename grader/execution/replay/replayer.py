"""Gets the outcome of a job: from memory, from the cache, or from a worker. No fit is computed twice."""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Callable, Iterable

from grader.execution.protocol.messages import FitJob, Job, Outcome
from grader.execution.protocol.tables import Content, Table
from grader.execution.replay import cores, early_stops, platform
from grader.execution.replay.cache import Cache
from grader.execution.replay.worker_process import OUT_OF_TIME, Worker
from grader.execution.sandbox.launcher import Launcher
from grader.execution.sandbox.policy import Policy
from grader.records.codec import digest, dumps, loads
from grader.records.limits import Limits

Fetch = Callable[[Table], Content]
PrepareFit = Callable[[], tuple[FitJob, Fetch]]
_MEMORY_BYTES = 256 * 2**20


class Evicted(Exception):
    """A model is no longer in the cache, so the notebook has to run again."""


class Replayer:
    """Serves one notebook. Its workers serve no other."""

    def __init__(
        self,
        cache: Cache,
        launcher: Launcher,
        policy: Policy | None,
        limits: Limits,
        core_count: int,
        libraries: tuple[str, ...] = (),
    ) -> None:
        self.cache, self.limits, self._core_count = cache, limits, core_count
        self.libraries = libraries
        self._platform = digest(platform.fingerprint(), platform.versions(libraries))
        self._new_worker = functools.partial(Worker, launcher, policy, limits, libraries)
        self._worker = self._new_worker()
        self._helpers: list[tuple[Worker, threading.Thread]] = []
        self._plan: deque[PrepareFit] = deque()
        self._recent: dict[str, Outcome] = {}
        self._recent_bytes = 0

    def key(self, job: Job) -> str:
        return digest(self._platform, job)

    def run(self, job: Job, fetch: Fetch, seconds: float) -> Outcome:
        key = self.key(job)
        self._worker.cancelled.clear()
        while (outcome := self._recall(key)) is None:
            if self._worker.cancelled.is_set():
                return Outcome(error=OUT_OF_TIME)
            with cores.trying(self.cache.lock(key[:3]), 0 if self._plan else 0.05) as ours:
                if ours:
                    outcome = self._recall(key) or self._compute(self._worker, job, fetch, seconds)
                    break
            # Another process is computing it, so start on a planned fit meanwhile.
            self._prefetch(self._worker)
        self._remember(key, outcome)
        # A job that was too slow to compute is also too slow from the cache.
        return outcome if outcome.seconds <= seconds else Outcome(error=OUT_OF_TIME, seconds=seconds)

    def interrupt(self) -> None:
        """Makes a `run` on another thread give up."""
        self._worker.cancelled.set()

    def plan(self, fits: Iterable[PrepareFit]) -> None:
        """Lets idle cores start on fits that are about to be asked for."""
        self._plan.extend(fits)
        self._add_helper()

    def drop_plan(self) -> None:
        self._plan.clear()
        for worker, _ in self._helpers:
            worker.cancelled.set()
        while self._helpers:
            worker, thread = self._helpers.pop()
            worker.cancelled.set()
            thread.join()

    def close(self) -> None:
        self.drop_plan()
        self._worker.close()

    def _recall(self, key: str) -> Outcome | None:
        if outcome := self._recent.get(key):
            return outcome
        stored = self.cache.get(key)
        return loads(stored, Outcome) if stored else None

    def _remember(self, key: str, outcome: Outcome) -> None:
        """Keeps this notebook's latest models at hand, whatever happens to the cache."""
        if outcome.fingerprints:
            self._recent_bytes += 0 if self._recent.pop(key, None) else len(outcome.payload)
            self._recent[key] = outcome
        while len(self._recent) > 1 and self._recent_bytes > _MEMORY_BYTES:
            self._recent_bytes -= len(self._recent.pop(next(iter(self._recent))).payload)

    def _compute(self, worker: Worker, job: Job, fetch: Fetch, seconds: float) -> Outcome:
        general, cap = early_stops.uncapped(job) or (None, 0)
        outcome = self._recall(self.key(general)) if general else None
        if outcome is None or not early_stops.stopped_before(outcome, cap):
            outcome = self._ask(worker, job, fetch, seconds)
            if general and early_stops.stopped_before(outcome, cap):
                self.cache.put(self.key(general), dumps(outcome))
        if not outcome.error:
            self.cache.put(self.key(job), dumps(outcome))
        return outcome

    def _ask(self, worker: Worker, job: Job, fetch: Fetch, seconds: float) -> Outcome:
        model = None
        if name := getattr(job, "model", None):
            if (trained := self._recall(name)) is None:
                raise Evicted("a model left the cache while it was in use; grade again")
            model = trained.payload
        needed: list[Table] = [getattr(job, part) for part in ("X", "y") if getattr(job, part, None)]
        return worker.do(job, [(table, fetch(table)) for table in needed], model, seconds)

    def _prefetch(self, worker: Worker) -> None:
        # A plan is only a hint, so one that makes no sense is dropped.
        with contextlib.suppress(Exception):
            job, fetch = self._plan.popleft()()
            key = self.key(job)
            with cores.trying(self.cache.lock(key[:3])) as ours:
                if ours and not self.cache.has(key):
                    self._compute(worker, job, fetch, self.limits.cell_seconds)

    def _add_helper(self) -> None:
        if sum(thread.is_alive() for _, thread in self._helpers) < self._core_count - 1:
            worker = self._new_worker()
            thread = threading.Thread(target=self._help, args=(worker,), daemon=True)
            thread.start()
            self._helpers.append((worker, thread))

    def _help(self, worker: Worker) -> None:
        # The notebook's own worker is about to take the first fit, and quick searches need no help.
        while not worker.cancelled.wait(0.05) and self._plan:
            with cores.borrow(self.cache, self._core_count) as lent:
                if lent:
                    self._add_helper()
            while lent and self._plan:
                with cores.borrow(self.cache, self._core_count) as lent:
                    if lent:
                        self._prefetch(worker)
        worker.close()
