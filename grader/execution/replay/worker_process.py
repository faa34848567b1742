"""Keeps one worker process within its limits."""

import threading

import psutil

from grader.execution import faults
from grader.execution.protocol import chunks
from grader.execution.protocol.messages import Job, Outcome
from grader.execution.protocol.tables import Content, Table
from grader.execution.sandbox import usage
from grader.execution.sandbox.launcher import Child, Launcher
from grader.execution.sandbox.policy import Policy
from grader.records.codec import dumps, loads
from grader.records.limits import Limits

MODULE = "grader.execution.replay.worker_main"
OUT_OF_TIME = "it ran out of time"


class Worker:
    """Started at its first job, and again after a job that it had to be killed for."""

    def __init__(
        self, launcher: Launcher, policy: Policy | None, limits: Limits, libraries: tuple[str, ...] = ()
    ) -> None:
        self._libraries = libraries
        self._launcher, self._policy, self._limits = launcher, policy, limits
        self._child: Child | None = None
        self.cancelled = threading.Event()

    def do(
        self, job: Job, inputs: list[tuple[Table, Content]], model: bytes | None, seconds: float
    ) -> Outcome:
        if self._child is None:
            self._scratch = self._launcher.scratch()
            self._child = self._launcher.start(
                MODULE, dumps(self._libraries), self._scratch.name, self._policy
            )
        child, exit_code = self._child, None
        try:
            began = _processor_time(child)
            child.connection.send_bytes(dumps((job, [table for table, _ in inputs])))
            for _, content in inputs:
                chunks.send(child.connection, content)
            if model:
                child.connection.send_bytes(model)
            if not (trouble := self._wait(child, began + seconds)):
                return loads(child.connection.recv_bytes(self._limits.memory_bytes // 4), Outcome)
        except EOFError, OSError, psutil.Error:
            trouble, exit_code = "it crashed, or its result is too large", child.exit_code()
        self.close()
        faults.require_not_killed("A process that fits the notebook's models", exit_code)
        return Outcome(error=trouble, seconds=seconds if trouble == OUT_OF_TIME else 0)

    def _wait(self, child: Child, deadline: float) -> str | None:
        """Counts processor time, as a cached job is charged, so a busy machine changes no grade."""
        while not child.connection.poll(0.05):
            if _processor_time(child) > deadline or self.cancelled.is_set():
                return OUT_OF_TIME
            if usage.too_much_memory([child.process], self._limits):
                return "it ran out of memory"
        return None

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.end()
            child.connection.close()
            self._scratch.cleanup()


def _processor_time(child: Child) -> float:
    used = child.process.cpu_times()
    return used.user + used.system
