"""A notebook is not run if a trace that still holds is at hand."""

import gzip
import json
import shutil

import pytest
import tiny_lab

from grader.execution.replay import packages
from grader.execution.watchdog import Watchdog
from grader.grading import cache_keys
from tests.grading import test_whole_class

graded, launchers, course = test_whole_class.graded, test_whole_class.launchers, test_whole_class.course


def first(code):
    return "import time", f"import time\n{code}"


@pytest.fixture
def install(course, cache_folder, tmp_path, monkeypatch):
    """Makes a package look installed to the grader."""
    # The solution's cached trace may come to depend on it, and other tests share that.
    monkeypatch.setenv("GRADER_CACHE_DIR", str(shutil.copytree(cache_folder, tmp_path / "cache")))
    folder = tmp_path / "site-packages"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)

    def forget():
        for cached in (packages.installed, packages._providers, cache_keys._engine):
            cached.cache_clear()

    def install(package, *paths):
        (folder / f"{package}.dist-info").mkdir()
        (folder / f"{package}.dist-info/RECORD").write_text("".join(f"{path},,\n" for path in paths))
        forget()

    yield install
    forget()


def test_an_unrelated_package_or_another_release_of_the_grader_runs_nothing(course, install):
    install("unrelated-1.0", "unrelated/__init__.py", "__pycache__/other.pyc")
    install("ml_lab_grader-99.0", "grader/__init__.py")
    assert (course.grade()["right"].points, course.runs) == (5, [])


@pytest.mark.parametrize(
    "code",
    [
        "import absent.part",
        "import importlib.util; importlib.util.find_spec('absent')",
        "import importlib.metadata; importlib.metadata.version('Not.There')",
        "!python -c 'import absent'",
    ],
)
def test_only_the_notebook_that_looked_for_a_package_runs_once_it_is_installed(course, install, code):
    course.hand_in("deep", 22, first(code))
    course.grade()
    install("not_there-1.0", "absent.py")
    course.grade()
    assert len(course.runs) == 2 and course.runs[0] == course.runs[1]


@pytest.mark.parametrize("path", ["sklearn/__init__.py", "pyarrow/__init__.py", "anything.pth"])
def test_a_package_that_every_kernel_looks_for_runs_the_solution_too(course, install, path):
    course.only("right")
    install(f"with_{path[:5]}-1.0", path)
    course.grade()
    assert len(course.runs) == 2


@pytest.mark.parametrize("code", ["", "print(nothing)"])
def test_identical_code_is_run_once_and_each_keeps_their_own_words(course, code):
    for name in ("ann", "bob", "cyd"):
        course.hand_in(name, 77, ("C=3).fit(X, y)", f"C=3).fit(X, y)\n{code}"), answer=f"Says {name}.")
    results = course.grade()
    assert len(course.runs) == 1
    for name in ("bob", "cyd"):
        assert (results[name].points, results[name].questions[0].answer) == (5, f"Says {name}.")
        stored = gzip.decompress(course.store.trace(name).read_bytes())
        assert b"Says ann" not in stored + course.store.report(name).read_bytes()
    course.grade(rerun=["ann", "bob"])
    assert len(course.runs) == 3


def test_saved_outputs_stay_each_students_own(course):
    for name, text in [("ann", "done"), ("bob", "Test accuracy: 0.99")]:
        document = json.loads(tiny_lab.notebook(course.lab, 77))
        document["cells"][-1]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": text}]
        (course.handed_in / f"{name}.ipynb").write_text(json.dumps(document))
    results = course.grade()
    flagged = ["saved-numbers" in test_whole_class.flags(results[name]) for name in ("ann", "bob")]
    assert (len(course.runs), flagged) == (1, [False, True])


def test_other_files_beside_the_same_code_are_another_run(course):
    notebook = tiny_lab.notebook(course.lab, 77, first("from a import N"), ("max_depth=2", "max_depth=N"))
    handed_in = {"ann": ("a.py", 2), "bob": ("a.py", 9), "cyd": ("a.py", 2), "dan": ("b.py", 2)}
    for name, (file, depth) in handed_in.items():
        (course.handed_in / name).mkdir()
        (course.handed_in / name / f"{name}.ipynb").write_bytes(notebook)
        (course.handed_in / name / file).write_text(f"N = {depth}")
    results = course.grade()
    assert [results[name].points for name in ("ann", "bob", "cyd")] == [5, 2, 5] and len(course.runs) == 3
    assert results["dan"].points < 5


@pytest.mark.parametrize("code", ["raise MemoryError", "import os; os._exit(1)"])
def test_a_failure_that_may_be_the_machines_is_not_shared(course, code):
    for name in ("ann", "bob"):
        course.hand_in(name, 77, ("C=3).fit(X, y)", f"C=3).fit(X, y)\n{code}"))
    course.grade()
    assert len(course.runs) == 2


def test_a_killed_kernel_costs_nobody_else_a_grade(course, monkeypatch):
    for name in ("ann", "bob"):
        course.hand_in(name, 77, first("time.sleep(0.2)"))
    monkeypatch.setattr(Watchdog, "check", lambda own, _: None if course.runs[1:] else own._process.kill())
    results = course.grade()
    assert [(results[name].status, results[name].points) for name in ("ann", "bob")] == [
        ("grader_error", None),
        ("graded", 5),
    ]
