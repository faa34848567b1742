"""A fault of the machine abandons the run, or does not matter. What a notebook does to itself is its own."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import engine
import pytest
from engine import LOAD, incidents, printed, run

from grader.errors import MachineFault
from grader.execution import channel
from grader.execution.replay.worker_process import Worker
from grader.execution.watchdog import Watchdog

WAIT = "import time\ntime.sleep(600)"
WRITE = "with open('/dev/full', 'w') as file: file.write('x')"


def signal_the_kernel(monkeypatch, number):
    check = Watchdog.check

    def signalling(watchdog, meter):
        if meter.at == (2, 1):
            watchdog._process.send_signal(number)
        return check(watchdog, meter)

    monkeypatch.setattr(Watchdog, "check", signalling)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_kernel_killed_from_outside(monkeypatch, number):
    signal_the_kernel(monkeypatch, number)
    with pytest.raises(MachineFault, match=f"kernel was killed from outside .{number.name}"):
        run("import os; os.kill(os.getpid(), 0)", WAIT)


def test_a_kernel_suspended_from_outside(monkeypatch, limit_one_cell):
    signal_the_kernel(monkeypatch, signal.SIGSTOP)
    limit_one_cell(2, seconds=3)
    with pytest.raises(MachineFault, match="suspended"):
        run("1", WAIT)


@pytest.mark.parametrize(
    "source", ["os.kill(os.getpid(), 9)", "signal.raise_signal(15)", "!kill -9 {os.getpid()}"]
)
def test_a_notebook_that_kills_itself_has_crashed(source):
    trace = run("import os, signal", source, "print('on')", policy=None)
    assert (incidents(trace), printed(trace.cells[2])) == ({2: "crash"}, "on\n")


def test_a_worker_killed_from_outside(monkeypatch, tmp_path):
    wait = Worker._wait

    def killing(worker, child, deadline):
        child.process.kill()
        return wait(worker, child, deadline)

    monkeypatch.setattr(Worker, "_wait", killing)
    with pytest.raises(MachineFault, match="models was killed from outside"):
        run(LOAD, "mlp(max_iter=10**9, n_iter_no_change=10**9).fit(X, y)", cache=tmp_path)
    assert not list((tmp_path / "entries").iterdir())


@pytest.mark.parametrize(
    "handler", ["finally: pass", "except Exception: pass", "except OSError: raise ValueError('not saved')"]
)
def test_a_write_to_a_full_disk(handler):
    with pytest.raises(MachineFault, match="was full"):
        run(f"try:\n    {WRITE}\n{handler}", policy=None)


def test_a_full_disk_that_raised_no_error(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**9, free=4096))
    with pytest.raises(MachineFault, match="was full"):
        run("1")


def test_the_clock_skips_the_time_that_nobody_read_it(monkeypatch):
    now = [0]
    monkeypatch.setattr(channel, "time", SimpleNamespace(monotonic=lambda: now[0]))
    meter, used = channel.Meter(1, 600, 0), []
    for seconds in (0.25, 3600, 0.25):
        now[0] += seconds
        used.append(meter.used)
    assert used == [0.25, 0.75, 1]


SUSPENDS_ITSELF = """
import os, signal, engine
from grader.execution.watchdog import Watchdog
check = Watchdog.check
def suspending(watchdog, meter):
    Watchdog.check = check
    os.kill(os.getpid(), signal.SIGSTOP)
    return check(watchdog, meter)
Watchdog.check = suspending
trace = engine.run("import time; time.sleep(0.3); print('done')", cell_seconds=6)
print(engine.incidents(trace), engine.printed(trace.cells[0]), end="")
"""


@pytest.mark.slow
def test_a_grader_suspended_past_the_cell_limit():
    command, folder = [sys.executable, "-c", SUSPENDS_ITSELF], Path(engine.__file__).parent
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as grader:
        assert os.WIFSTOPPED(os.waitpid(grader.pid, os.WUNTRACED)[1])
        time.sleep(7)
        grader.send_signal(signal.SIGCONT)
        assert grader.communicate()[0] == "{} done\n"
