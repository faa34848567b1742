"""Everything forbidden works without confinement and fails with it, for root and for an ordinary user."""

import functools
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from engine import GLYPHS, incidents, replayer, run

from grader import bundled
from grader.execution.protocol import tables
from grader.execution.protocol.messages import SplitJob
from grader.execution.sandbox import landlock, policy

SCRIPT = Path(__file__).with_name("attempts.py")
ATTEMPTS = runpy.run_path(str(SCRIPT))
NOBODY = 65534


@pytest.fixture(params=["root", "ordinary user"])
def become(request):
    """What to put before a command to run it as that user."""
    if (request.param == "root") == (os.getuid() == 0):
        return ()
    if os.getuid() or not shutil.which("setpriv"):
        pytest.skip(f"cannot become {request.param}")
    # Python may be installed in root's home folder, so the right to read is kept.
    reading = ("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")
    return ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *reading)


@functools.cache
def outcomes(become):
    found = json.loads(subprocess.check_output([*become, sys.executable, SCRIPT]))
    assert found["uid"] == (NOBODY if become else os.getuid())
    return found["works"]


@pytest.mark.parametrize("name", ATTEMPTS["FORBIDDEN"])
def test_forbidden(become, name):
    assert outcomes(become)[name] == {"unconfined": True, "confined": False, "oldest Landlock": False}


@pytest.mark.parametrize("name", ATTEMPTS["ALLOWED"])
def test_allowed(become, name):
    assert outcomes(become)[name] == {"unconfined": True, "confined": True, "oldest Landlock": True}


def test_a_notebook_is_confined_unless_told_otherwise(tmp_path):
    (tmp_path / "secret").write_text("content")
    solution = next(bundled.SOLUTIONS.glob("*/solution.ipynb"))
    cells = [f"open({str(path)!r}).close()" for path in (tmp_path / "secret", solution)]
    cells.append(f"import os\nos.open({str(tmp_path / 'new')!r}, os.O_CREAT)")
    assert incidents(run(*cells)) == {1: "error", 2: "error", 3: "error"}
    assert incidents(run(*cells, policy=None)) == {}


def test_borrowed_packages_can_be_read_but_not_their_solutions_or_a_project(tmp_path):
    names = ["site-packages/library.py", "site-packages/grader/_bundled/solutions/a.py", "project/notes"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "scratch").mkdir()
    script = f"""
import contextlib, pathlib, sys
from grader.execution.sandbox.policy import Policy, confine
sys.path += ["site-packages", "project"]
confine(Policy(), pathlib.Path("scratch"))
for name in {names}:
    with contextlib.suppress(PermissionError), open(name):
        print(name)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split() == names[:1]
    )


def test_workers_are_confined_and_root_has_no_powers():
    y, content = tables.pack(GLYPHS.labels)
    served = replayer()
    try:
        served._worker.do(SplitJob(splitter="KFold", folds=2, y=y), [(y, content)], None, 60)
        lines = Path(f"/proc/{served._worker._child.process.pid}/status").read_text().splitlines()
        status = dict(line.split(":", 1) for line in lines)
    finally:
        served.close()
    assert int(status["Seccomp"]) == 2
    assert int(status["CapEff"], 16) in (0, 1 << 2)


def test_a_whole_run_hides_the_environment_and_ends_with_the_grader(become):
    script = """
import engine, os, shutil, signal, psutil
from grader.execution.replay import worker_process
look = "import os\\nprint(os.environ, open('/proc/self/environ').read())\\n!env"
trace = engine.run(engine.LOAD, "mlp().fit(X, y)", look)
assert (len(trace.fits), trace.flags, engine.incidents(trace)) == (1, [], {}), trace
assert "PATH" in engine.printed(trace.cells[2]) and "sesame" not in engine.printed(trace.cells[2])
shutil.rmtree(engine._folder())
scratch = engine.launcher().scratch()
worker = engine.launcher().start(worker_process.MODULE, b"", scratch.name, engine.CONFINED)
worker.process.suspend()
print(scratch.name, *(child.pid for child in psutil.Process().children(recursive=True)), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""
    environment = {
        "PYTHONPATH": str(SCRIPT.parents[2] / "support"),
        "PASSWORD": "sesame",
        "PATH": os.environ["PATH"],
    }
    # The run ends when every process that holds its error stream has.
    done = subprocess.run(
        [*become, sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == -9, done.stderr
    scratch, *_forkservers, worker = done.stdout.split()
    assert not Path(scratch).parent.exists()
    assert not Path(f"/proc/{worker}").exists()


def test_a_system_without_landlock_says_so(monkeypatch):
    assert policy.obstacle() is None
    monkeypatch.setattr(landlock, "version", lambda: 0)
    assert "no Landlock" in policy.obstacle()


@pytest.mark.slow
def test_kernels_can_be_started_afresh_as_on_other_systems():
    script = """
import engine, functools
engine.launcher = functools.cache(lambda: engine.Launcher([], engine._folder() / "fonts", fork=False))
trace = engine.run(engine.LOAD, "mlp().fit(X, y).predict(X)", policy=None)
print(len(trace.fits), len(trace.predictions), trace.flags, engine.incidents(trace))
"""
    environment = os.environ | {"PYTHONPATH": str(SCRIPT.parents[2] / "support")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"1 1 [] {}\n"
