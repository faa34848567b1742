import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import psutil
import pytest
import report_samples as samples
import tiny_lab

from grader.cli import gradescope_run, gradescope_zip, main
from grader.errors import UserError
from grader.grading import machine
from grader.lms import gradescope
from grader.lms.gradescope import Container
from grader.records.notebook import Cell, Incident
from grader.records.results import Flag

PYTHON = "python{}.{}".format(*sys.version_info)
# Every user can read this one, as they can Gradescope's.
SYSTEM_PYTHON = shutil.which(PYTHON, path=os.defpath)
# Runs a command as on a kernel that has no Landlock.
WITHOUT_LANDLOCK = """
import os, sys
from grader.execution.sandbox import landlock, libc, seccomp
seccomp._rules = lambda abi: [((444, 444), seccomp._ABSENT)]
libc.call("prctl", 38, 1, 0, 0, 0)
seccomp.restrict(0)
assert not landlock.version()
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.mark.parametrize(
    ("seconds", "megabytes", "container"),
    [
        (10, 500, Container()),
        (60, 500, Container(0.5, 20)),
        (10, 700, Container(1)),
        (200, 500, Container(1, 30)),
    ],
)
def test_asks_for_the_smallest_container_that_leaves_room(seconds, megabytes, container):
    assert gradescope.container_for(seconds, megabytes) == container


@pytest.mark.parametrize(("seconds", "megabytes"), [(400, 500), (10, 6000)])
def test_a_lab_can_be_too_large(seconds, megabytes):
    with pytest.raises(UserError, match="too little room"):
        gradescope.container_for(seconds, megabytes)


def test_students_see_accidents_at_once_but_not_the_expected_results_or_flags():
    wrong = samples.check(status="partial", points=1, message="It should be 0.1898.")
    result = samples.result(
        samples.task(wrong), questions=(samples.question(answer=None),), flags=(Flag("patched", "Look."),)
    )
    cells = [Cell(4, "code", "x", (), Incident("error", "NameError: x"))]
    report = gradescope.results(result, cells, "after_due_date")
    (task,) = report["tests"]
    assert (report["score"], task["score"], task["max_score"], task["status"]) == (1, 1, 3, "failed")
    assert "0.1898" in task["output"] and task["visibility"] == "after_due_date"
    assert list(gradescope.for_staff(result)) == ["Flag patched: Look."]
    assert "Cell 4: NameError: x" in report["output"] and "Question 1" in report["output"]
    assert "0.1898" not in report["output"] and "Look." not in report["output"]


def test_held_checks_wait_for_staff_and_are_not_shown_as_failed():
    waiting = samples.held("THE CAUSE", least=1, id="waiting")
    result = samples.result(samples.task(samples.check(), waiting), samples.task(waiting, number=2))
    report = gradescope.results(result, (), "visible")
    partly, wholly = report["tests"]
    assert (partly["score"], partly["max_score"], partly["status"]) == (3, 3, "passed")
    assert "3 of 6 points wait for a person" in partly["name"] and not {"score", "status"} & wholly.keys()
    assert "6 points wait for a person" in report["output"]
    assert "THE CAUSE" not in str(report) and "hidden" not in str(report)
    staff = "\n".join(gradescope.for_staff(result))
    assert "NOT FINAL" in staff and "3 if the work is right, 1 if not" in staff and "THE CAUSE" in staff


def test_only_the_students_own_failure_has_a_score():
    assert set(gradescope.results(samples.ungraded(status="grader_error"), (), "visible")) == {"output"}
    unreadable = gradescope.results(samples.ungraded(), (), "visible")
    assert unreadable["score"] == 0 and "Not JSON." in unreadable["output"]


def test_a_container_with_too_little_memory_grades_nobody(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text(f"{768 * 2**20}\n")
    monkeypatch.setattr(gradescope_run, "_MEMORY_LIMITS", [tmp_path / "absent", tmp_path / "memory.max"])
    with pytest.raises(UserError, match="needs over 900 MB"):
        gradescope_run.grade(
            tmp_path, gradescope_run.Settings(lab="x", visibility="visible", seed=None, megabytes=900)
        )


@pytest.fixture
def rehearsal(monkeypatch):
    """As on macOS, which refuses the details of another process's memory. The solution takes 100 MB."""

    def refuse(process):
        raise psutil.AccessDenied(process.pid)

    popen, script = psutil.Popen, "import time; held = b'x' * 100 * 2**20; time.sleep(1.5)"
    monkeypatch.setattr(
        psutil, "Popen", lambda _, **options: popen([sys.executable, "-c", script], **options)
    )
    monkeypatch.setattr(psutil.Process, "memory_full_info", refuse)


def test_the_solutions_memory_is_measured_on_macos(rehearsal, monkeypatch):
    monkeypatch.setattr(psutil, "LINUX", False)
    assert 100 <= gradescope_zip._cost({}, None)[1] < 200


def test_memory_that_cannot_be_measured_is_not_taken_for_none(rehearsal):
    with pytest.raises(UserError, match="could not be measured"):
        gradescope_zip._cost({}, None)


class Layout:
    """A scratch copy of /autograder. It borrows this environment's libraries, so nothing is fetched."""

    def __init__(self, root, lab, archive):
        self.root, self.lab = root, lab
        with zipfile.ZipFile(archive) as opened:
            for entry in opened.infolist():
                Path(opened.extract(entry, root / "source")).chmod(entry.external_attr >> 16 & 0o777)
        shutil.copy(root / "source/run_autograder", root)
        venv = root / "environment/venv"
        subprocess.run([SYSTEM_PYTHON or sys.executable, "-m", "venv", "--without-pip", venv], check=True)
        (venv / "lib" / PYTHON / "site-packages/borrowed.pth").write_text("\n".join(site.getsitepackages()))
        self.environment = {"PATH": os.defpath, "PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull}
        subprocess.run(["bash", root / "source/setup.sh"], env=self.environment, check=True)

    def run(self, submission, landlock=True):
        shutil.rmtree(self.root / "submission", ignore_errors=True)
        (self.root / "submission").mkdir()
        for name, content in submission.items():
            (self.root / "submission" / name).write_bytes(content)
        wrapper = [] if landlock else [sys.executable, "-c", WITHOUT_LANDLOCK]
        ran = subprocess.run([*wrapper, self.root / "run_autograder"], cwd=self.root, env=self.environment)
        return ran.returncode, json.loads((self.root / "results/results.json").read_text())


@pytest.fixture(scope="module")
def layout(tmp_path_factory):
    if not machine.can_confine():
        pytest.skip("needs confinement")
    work = tmp_path_factory.mktemp("gradescope")
    lab, data = tiny_lab.write(work / "lab"), tiny_lab.write_data(work / "data")
    assert main(["export", "gradescope", "--lab", str(lab.root), "--data", str(data), "--to", str(work)]) == 0
    with tempfile.TemporaryDirectory() as root:
        Path(root).chmod(0o755)
        yield Layout(Path(root), lab, work / "autograder.zip")


@pytest.mark.slow
@pytest.mark.parametrize("landlock", [True, False])
def test_the_scripts_grade_a_notebook_that_cannot_reach_the_solution(layout, landlock):
    if not landlock and (os.geteuid() or not SYSTEM_PYTHON or not Path(sys.prefix).stat().st_mode & 0o001):
        pytest.skip("needs root, and a Python that every user can read")
    notebook = json.loads(tiny_lab.notebook(layout.lab, 7 + landlock, ("C=3", "C=4")))
    tries = [
        f"import io; io.FileIO('{layout.root}/source/lab/solutions/tiny/solution.ipynb')",
        f"import io; io.FileIO('{layout.root}/results/results.json', 'w')",
        f"import os; os.listdir('{layout.root}/cache')",
        "import os; os.symlink('a', 'b')",
    ]
    notebook["cells"] += [{"cell_type": "code", "source": source} for source in tries]
    status, report = layout.run({"lab_3_2024_a.ipynb": json.dumps(notebook).encode(), "b.pdf": b""}, landlock)
    assert (status, report["score"]) == (0, 3)
    assert report["output"].count("PermissionError") == len(tries)
    assert [
        (t["name"], t["score"], t["max_score"], t["status"], t["visibility"]) for t in report["tests"]
    ] == [
        ("Task 1: A tree", 3, 3, "passed", "after_published"),
        ("Task 2: A line", 0, 2, "failed", "after_published"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("submission", [{}, {"lab.pdf": b"%PDF"}])
def test_the_scripts_tell_a_student_who_sent_no_notebook(layout, submission):
    status, report = layout.run(submission)
    assert (status, report["score"]) == (0, 0) and "submit again" in report["output"]


@pytest.mark.slow
def test_a_broken_installation_gives_no_score(layout):
    data = layout.root / "source/data/points.csv"
    data.rename(layout.root / "aside")
    status, report = layout.run({"lab.ipynb": tiny_lab.notebook(layout.lab, 7)})
    (layout.root / "aside").rename(data)
    assert status and report == gradescope.NO_SCORE


@pytest.mark.slow
def test_the_scripts_touch_nothing_outside_their_layout(layout, tmp_path):
    unzipped = shutil.copytree(layout.root / "source", tmp_path / "autograder")
    assert subprocess.run(["bash", unzipped / "setup.sh"], env=layout.environment).returncode == 1
    assert list(tmp_path.iterdir()) == [unzipped]
