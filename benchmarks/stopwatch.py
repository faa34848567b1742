"""Times a command from outside, start-up included."""

import contextlib
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Timing:
    seconds: float
    # Of the command's own process, without its children.
    peak_bytes: int
    # The share of all the machine's cores that stood idle meanwhile.
    idle: float
    output: str


def timed(command: Sequence[object], folder: Path, environment: Mapping[str, str] | None = None) -> Timing:
    words, log = list(map(str, command)), folder / f".{time.time_ns()}.log"
    with log.open("wb") as stream:
        before, began, peak = psutil.cpu_times(), time.perf_counter(), 0
        process = subprocess.Popen(
            words, cwd=folder, env={**os.environ, **(environment or {})}, stdout=stream, stderr=stream
        )
        while process.poll() is None:
            peak = max(peak, _peak(process.pid))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.01 if time.perf_counter() - began < 5 else 0.1)
        seconds = time.perf_counter() - began
    idle = (psutil.cpu_times().idle - before.idle) / seconds / (os.cpu_count() or 1)
    output = log.read_text(encoding="utf-8", errors="replace")
    if process.returncode:
        raise RuntimeError(f"{' '.join(words)} failed. {log} ends:\n{output[-2000:]}")
    log.unlink()
    return Timing(seconds, peak, idle, output)


def _peak(pid: int) -> int:
    """Peak resident bytes. Linux records the peak, so a spike between two polls still counts."""
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024
    return 0
