import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
import tiny_lab
from pool_jobs import ended, eventually

from grader.cli import main, terminal
from grader.cli.options import memory_bytes
from grader.execution.sandbox import policy
from grader.grading import machine
from grader.grading.whole_class import Summary
from grader.records.results import StudentResult
from grader.store.folder import Store


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_lab.write_data(tmp_path / "data")
    (tmp_path / "class").mkdir()
    return tiny_lab.write(tmp_path / "lab")


def test_help_imports_nothing_heavy():
    script = "import sys; from grader.cli import main; main(['--help']); print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert {"demo", "verify", "--no-sandbox"} <= set(said)
    assert not {"numpy", "msgspec", "jinja2", "grader.grading"} & set(said)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere", "nowhere does not exist"),
        ("class --lab nothing", "no lab 'nothing'"),
        ("class --lab lab --data class", "has no points.csv"),
        ("class --lab lab --memory lots", "such as 4G"),
        ("class --lab lab --memory 4M", "too little"),
        ("class --lab lab --out class/a.ipynb", "over the submissions"),
        ("class --lab lab --out data/points.csv", "Cannot write data/points.csv"),
    ],
)
def test_bad_input_gets_its_cause_and_no_results(lab, tmp_path, capsys, arguments, cause):
    (tmp_path / "class/a.ipynb").touch()
    assert main([*arguments.split(), "--no-sandbox"]) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "graded").exists()


@pytest.mark.parametrize(
    "option", ["--jobs=0", "--seed=-1", "--seed=4294967296", "--timeout=0", "--timeout=nan"]
)
def test_numbers_out_of_range_are_refused(lab, capsys, option):
    assert main(["class", "--lab", "lab", option]) == 1
    assert option.partition("=")[0] in capsys.readouterr().err


def test_sizes():
    assert [memory_bytes(size) for size in ("4G", "1.5gb", "512 MiB")] == [2**32, 3 * 2**29, 2**29]


def test_without_confinement_students_are_refused_but_the_demo_runs(lab, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(policy, "obstacle", lambda: "this is a test")
    assert main(["class", "--lab", "lab"]) == 1
    said = capsys.readouterr().err
    assert all(words in said for words in ("this is a test", "--no-sandbox", "container"))
    assert main(["demo", "--lab", "lab", "--jobs", "1"]) == 0
    assert "stand-in data" in capsys.readouterr().out
    assert {result.student: result.points for result in Store(tmp_path / "demo").results()} == {
        "full-marks": 5,
        "too-deep": 2,
    }
    (tmp_path / "demo/sample-submissions/stranger.ipynb").touch()
    assert main(["demo", "--lab", "lab"]) == 1 and "is not a sample" in capsys.readouterr().err


def test_names_are_inert_in_the_terminal(tmp_path, capsys):
    result = StudentResult(student="[/b]:smile:\x1b[2J\u202e", status="missing", max_points=1)
    terminal.show(Summary(Store(tmp_path), [result], 0, 0, False))
    assert "[/b]:smile:\\x1b[2J\\u202e" in capsys.readouterr().out


def has_kernel(run):
    """A kernel is the child of a fork server, which is the child of a worker."""
    try:
        return any(server.children() for worker in run.children() for server in worker.children())
    except psutil.NoSuchProcess:
        # One of them ended between being listed and being asked.
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="sends Linux signals")
def test_after_ctrl_c_or_a_kill_nothing_is_left_running_and_the_same_command_resumes(lab, tmp_path):
    (tmp_path / "class/a.ipynb").write_bytes(tiny_lab.notebook(lab, 1))
    (tmp_path / "class/b.ipynb").write_bytes(tiny_lab.notebook(lab, 2, ("X, y =", "time.sleep(500); X, y =")))
    command = [sys.executable, "-m", "grader.cli", "class", "--lab", "lab", "--jobs", "1"]
    command += [] if machine.can_confine() else ["--no-sandbox"]
    first = tmp_path / "graded/students/a/result.json"

    def stopped(stop):
        run = psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
        try:
            eventually(lambda: first.exists() and has_kernel(run))
            family = run.children(recursive=True)
            stop(run.pid)
            said = run.communicate(timeout=300)[1]
        finally:
            if run.poll() is None:
                run.kill()
        eventually(lambda: all(map(ended, family)))
        return run.returncode, said

    status, said = stopped(lambda pid: os.killpg(pid, signal.SIGINT))
    assert status == 130 and "same command" in said and "Traceback" not in said
    written = first.stat().st_mtime_ns
    assert stopped(lambda pid: os.kill(pid, signal.SIGKILL))[0] == -signal.SIGKILL
    (tmp_path / "class/b.ipynb").write_bytes(tiny_lab.notebook(lab, 2))
    (tmp_path / "graded/students/a/.report.html.1.partial").touch()
    assert subprocess.run(command, capture_output=True).returncode == 0
    assert first.stat().st_mtime_ns == written and not list(tmp_path.rglob("*.partial"))
    assert json.loads((tmp_path / "graded/students/b/result.json").read_text())["points"] == 5
