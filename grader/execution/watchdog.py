"""Decides when a running cell has to be stopped: it hangs, or uses too much memory, disk or processes."""

import time
from pathlib import Path

import psutil
from msgspec.structs import replace

from grader.execution.channel import Meter
from grader.execution.sandbox import usage
from grader.records.limits import MB, Limits
from grader.records.notebook import Incident

# Counting files is slower than the other checks.
_FILE_CHECK_SECONDS = 0.2


class Watchdog:
    def __init__(self, process: psutil.Process, scratch: Path, limits: Limits, data_bytes: int) -> None:
        self._process, self._scratch, self._limits = process, scratch, limits
        self._file_limits = replace(limits, file_bytes=limits.file_bytes + data_bytes)
        self._files_counted = 0.0

    def check(self, meter: Meter) -> Incident | None:
        """The limit that the cell has passed, if any."""
        limits = self._limits
        if meter.used > meter.seconds:
            whose = "A cell" if meter.seconds == limits.cell_seconds else "The notebook"
            limit = limits.cell_seconds if whose == "A cell" else limits.notebook_seconds
            return Incident(
                "timeout", f"{whose} may run for {limit:g} seconds, and this one was stopped there."
            )
        family = usage.family(self._process)
        if usage.too_many(family, limits):
            most = f"{limits.processes} processes or {limits.threads} threads"
            return Incident("processes", f"This cell started more than {most}, and was stopped.")
        if usage.too_much_memory(family, limits):
            most = f"{limits.memory_bytes // MB} MB"
            return Incident("memory", f"This cell needed more than {most} of memory, and was stopped.")
        if time.monotonic() - self._files_counted > _FILE_CHECK_SECONDS:
            self._files_counted = time.monotonic()
            if usage.too_many_files(self._scratch, family, self._file_limits):
                most = f"{limits.files} files or {limits.file_bytes // MB} MB"
                return Incident("files", f"This cell wrote more than {most}, and was stopped.")
        return None
