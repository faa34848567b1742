"""A tiny class is graded once by real workers. Each test then changes one thing in a copy of it."""

import gzip
import json
import shutil
import subprocess
import sys
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import pytest
import tiny_lab

from grader import bundled
from grader.cli import main
from grader.cli.verify import verify_lab, write_stub
from grader.errors import UserError
from grader.execution.replay.replayer import Evicted
from grader.execution.watchdog import Watchdog
from grader.grading import machine, one_submission, whole_class
from grader.grading.lab_grader import LabGrader
from grader.grading.process_pool import WorkerDied
from grader.grading.whole_class import Options
from grader.labs.lab import Lab
from grader.report import student_page
from grader.report.publish import publish
from grader.rubric import judging
from grader.store.folder import Store


@dataclass
class Course:
    root: Path

    def __post_init__(self):
        self.lab, self.store = Lab(self.root / "lab", "tiny"), Store(self.root / "out")
        self.handed_in = self.root / "class"

    def hand_in(self, name, *more, **named):
        (self.handed_in / f"{name}.ipynb").write_bytes(tiny_lab.notebook(self.lab, *more, **named))

    def grade(self, **options):
        options = Options(sandbox=machine.can_confine(), **options)
        self.summary = whole_class.grade(self.handed_in, self.lab, self.store.folder, options)
        return {result.student: result for result in self.summary.results}

    def only(self, name):
        for file in self.handed_in.glob("*.ipynb"):
            if file.stem != name:
                file.unlink()

    def files(self):
        found = (file for file in self.store.folder.rglob("[!.]*") if file.is_file())
        return {file.relative_to(self.store.folder).as_posix(): file.stat().st_mtime_ns for file in found}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"))
    tiny_lab.write(course.lab.root)
    tiny_lab.write_data(course.handed_in / "data")
    course.hand_in("right", 11)
    course.hand_in("deep", 22, ("max_depth=2", "max_depth=9"))
    course.hand_in("twin", 22)
    (course.handed_in / "empty.ipynb").touch()
    course.results = course.grade(jobs=2)
    return course


class InProcess:
    """Stands in for the pool, so that tests can watch the workers' side."""

    size = 1

    def __init__(self, _, config, *__):
        self.config = config

    def submit(self, job):
        future = Future()
        try:
            future.set_result(one_submission.handle(self.config, job))
        except SystemExit:
            future.set_exception(WorkerDied("It died."))
        return future

    def close(self):
        pass


@pytest.fixture(scope="module")
def launchers():
    """One warm launcher serves all of these tests."""
    shared = []
    yield shared
    for sharer in shared:
        sharer.close()


@pytest.fixture
def course(graded, launchers, tmp_path, monkeypatch):
    shutil.copytree(graded.root, tmp_path / "copy")
    course, run = Course(tmp_path / "copy"), LabGrader.run
    course.runs = []

    def counted(lab_grader, notebook, *rest):
        launchers[:] = launchers or [lab_grader._launcher]
        lab_grader._launcher = launchers[0]
        course.runs.append(notebook)
        return run(lab_grader, notebook, *rest)

    monkeypatch.setattr(LabGrader, "run", counted)
    monkeypatch.setattr(whole_class, "Pool", InProcess)
    return course


def flags(result):
    return [flag.id for flag in result.flags]


def test_everybody_gets_a_result_and_a_page(graded):
    outcome = {name: (result.status, result.points, flags(result)) for name, result in graded.results.items()}
    assert outcome == {
        "deep": ("graded", 2, ["shared-id"]),
        "empty": ("unreadable", None, []),
        "right": ("graded", 5, []),
        "twin": ("graded", 5, ["shared-id"]),
    }
    out = graded.store.folder
    stored = json.loads((out / "students/deep/result.json").read_text())
    assert (stored["format"], stored["max_points"], stored["seed"]) == (1, 9, 22)
    assert "twin" in stored["flags"][0]["message"]
    assert [(q["id"], q["answer"], q["points"]) for q in stored["questions"]] == [
        ("why", "They overfit.", None)
    ]
    page = (out / "students/deep/report.html").read_text()
    assert "It is too deep." in page and "memorise" not in page and "stand-in data" not in page.lower()
    assert "students/empty/report.html" in (out / "index.html").read_text()
    assert (out / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent,")
    assert [len(task.figures) for task in graded.store.lab_summary().tasks] == [1, 0]


def test_an_unchanged_class_writes_nothing_and_imports_nothing_heavy(course):
    before = course.files()
    script = "import sys; from grader.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    arguments = [course.handed_in, "--lab", course.lab.root, "--out", course.store.folder]
    arguments += [] if machine.can_confine() else ["--no-sandbox"]
    said = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True).stdout
    assert "4 unchanged" in said and course.files() == before
    assert not {"sklearn", "scipy", "matplotlib", "nbformat", "nbclient", "pooch"} & set(said.split())


def test_a_rubric_edit_runs_no_notebook(course):
    tiny_lab.change(
        course.lab.private / "rubric.py", 'Wrong("It is too deep.")', 'Wrong("Prune it.", cost=1 / 3)'
    )
    assert course.grade()["deep"].points == 4 and not course.runs
    assert "Prune it." in course.store.report("deep").read_text()


def test_a_template_edit_only_writes_pages(course, tmp_path, monkeypatch):
    before = course.files()
    shutil.copytree(bundled.TEMPLATES, tmp_path / "templates")
    (tmp_path / "templates/base.css").write_text("")
    monkeypatch.setattr(bundled, "TEMPLATES", tmp_path / "templates")
    course.grade()
    changed = {name for name, time in course.files().items() if time != before[name]}
    assert changed == {f"students/{name}/report.html" for name in ("deep", "empty", "right", "twin")}


def test_a_new_answer_is_read_without_a_run(course):
    course.hand_in("right", 11, answer="Second thoughts.")
    result = course.grade()["right"]
    assert (result.questions[0].answer, course.runs, course.summary.unchanged) == ("Second thoughts.", [], 3)
    assert "They overfit." not in course.store.report("right").read_text()


def test_new_code_is_run_and_the_class_flags_follow(course):
    course.hand_in("deep", 33)
    results = course.grade()
    assert (results["deep"].points, len(course.runs), flags(results["twin"])) == (5, 1, [])


def test_a_forced_seed_is_run_and_is_nobodys_shared_id(course):
    (course.handed_in / "right.ipynb").unlink()
    results = course.grade(seed=5)
    assert [(results[name].seed, flags(results[name])) for name in ("deep", "twin")] == [(5, [])] * 2


def test_other_limits_or_data_need_a_new_run(course):
    course.only("right")
    course.grade(limits={"cell_seconds": 99})
    assert len(course.runs) == 1
    with (course.handed_in / "data/points.csv").open("a") as file:
        file.write("1,2,3,0\n")
    course.grade(limits={"cell_seconds": 99})
    assert len(course.runs) == 3, "the solution and the student"


def test_absent_students_are_kept_and_flagged_once_outdated(course):
    course.only("right")
    assert flags(course.grade()["deep"]) == ["shared-id"] and course.summary.kept == 3
    tiny_lab.change(course.lab.private / "rubric.py", "It does.", "Yes.")
    deep = course.grade()["deep"]
    assert (deep.points, flags(deep)) == (2, ["shared-id", "outdated"])


@pytest.mark.parametrize("fault", [ZeroDivisionError, SystemExit])
def test_our_failure_is_no_zero_and_is_tried_again(course, monkeypatch, fault):
    course.hand_in("right", 11, answer="Changed.")
    with monkeypatch.context() as patch:
        patch.setattr(judging, "judge", lambda *_: (_ for _ in ()).throw(fault()))
        results = course.grade()
    assert (results["right"].status, results["right"].points, results["twin"].points) == (
        "grader_error",
        None,
        5,
    )
    assert course.grade()["right"].points == 5 and not course.runs


def test_an_evicted_model_or_a_damaged_trace_means_a_new_run(course, monkeypatch):
    judge = judging.judge

    def needs_a_model(*arguments):
        if not course.runs:
            raise Evicted
        return judge(*arguments)

    monkeypatch.setattr(judging, "judge", needs_a_model)
    course.hand_in("right", 11, answer="Changed.")
    assert (course.grade()["right"].points, len(course.runs)) == (5, 1)
    course.hand_in("right", 11, answer="Changed again.")
    course.store.trace("right").write_bytes(b"damaged")
    assert (course.grade()["right"].points, len(course.runs)) == (5, 2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("== 3", "== 4", r"(?s){root}/solutions/tiny/solution\.ipynb does not earn full.*It does not\."),
        ("tree, line =", "tree, line = nothing,", r"{root}/solutions/tiny/rubric\.py:4"),
        ('a_line.settings["C"]', "1 / 0", r"{root}/solutions/tiny/rubric\.py:20: penalty fails with ZeroDiv"),
        ("@line.check", "# @line.check", "Task 2 is worth 2 points in lab.toml"),
    ],
)
def test_a_faulty_lab_changes_no_grade(course, old, new, cause):
    before = course.files()
    tiny_lab.change(course.lab.private / "rubric.py", old, new)
    with pytest.raises(UserError, match=cause.format(root=course.lab.root)):
        course.grade()
    assert course.files() == before


def test_pages_are_rebuilt_from_the_store_alone(course):
    pages = [course.store.index, course.store.sheet, course.store.report("deep")]
    before = [page.read_bytes() for page in pages]
    for page in pages:
        page.unlink()
    shutil.rmtree(course.lab.root)
    shutil.rmtree(course.handed_in)
    publish(course.store)
    assert [page.read_bytes() for page in pages] == before


def test_a_report_that_cannot_be_written_costs_no_other_page(course, monkeypatch):
    page = student_page.student_page
    course.store.report("right").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(
            student_page, "student_page", lambda result, cells, lab: 1 / 0 if cells else page(result, (), lab)
        )
        right = course.grade()["right"]
    assert (right.points, flags(right)) == (5, ["no-report"])
    assert (
        flags(course.grade()["right"]) == [] and "It is shallow." in course.store.report("right").read_text()
    )


def test_results_inside_the_submissions_are_not_students(course):
    course.store = Store(course.store.folder.rename(course.handed_in / "graded"))
    assert list(course.grade()) == ["deep", "empty", "right", "twin"]
    course.store = Store(course.handed_in)
    with pytest.raises(UserError, match="over the submissions"):
        course.grade()


@pytest.mark.parametrize("where", [".", "right"])
def test_data_among_the_submissions_neither_adds_nor_hides_a_student(course, where):
    (course.handed_in / "right").mkdir()
    (course.handed_in / "right.ipynb").rename(course.handed_in / "right/work.ipynb")
    content = gzip.compress((course.handed_in / "data/points.csv").read_bytes(), mtime=0)
    (course.handed_in / where / "points.csv.gz").write_bytes(content)
    course.only("empty")
    results = course.grade(data=course.handed_in / where)
    assert (list(results), results["right"].file) == (["deep", "empty", "right", "twin"], "work.ipynb")


def test_samples_are_never_mixed_into_a_real_class(course):
    with pytest.raises(UserError, match="deep, which is not a sample"):
        verify_lab(course.lab, out=course.store.folder)


def test_verify_proves_a_sound_lab_and_names_each_fault(course, tmp_path, capsys):
    write_stub(course.lab)
    verdict = verify_lab(course.lab, out=tmp_path / "proof")
    assert (verdict.problems, len(verdict.findings), verdict.stand_in_data) == ([], 10, True)
    pages = list((tmp_path / "proof").rglob("*.html"))
    assert len(pages) == 6 and all("stand-in" in page.read_text().lower() for page in pages)

    tiny_lab.change(course.lab.stub, "grow it", "grow")
    tiny_lab.change(course.lab.private / "mistakes.toml", '"tree"', '"line"')
    with (course.lab.private / "rubric.py").open("a") as rubric:
        rubric.write(
            '@tree.check("Lucky", points=3)\ndef lucky(work):\n'
            '    return Wrong("Unlucky.") if work.seed == 7 else Right("Free.", cell=4)'
        )
    assert verify_lab(course.lab, out=tmp_path / "proof").problems[1:] == [
        "The stub earns nothing: Task 1, Lucky: earns 1.5.",
        "The solution at seed 7 earns every automatic point: Task 1, Lucky (0 of 1.5): Unlucky.",
        "too-deep loses points in line only: It loses no points there.",
        "too-deep loses points in line only: Task 1, Limits the depth (0 of 1.5): It is too deep.",
        "A task left untouched earns nothing: "
        "With only Task 1 left as the stub has it: Task 1, Lucky (earns 1.5): Free.",
    ]
    command = ["verify", "--lab", str(course.lab.root), "--out", str(tmp_path / "proof")]
    assert main(command) == 1 and "FAIL The stub matches" in capsys.readouterr().out
    assert main([*command, "--update-stub"]) == 1
    said = capsys.readouterr().out.splitlines()
    assert (said[0], said[-1]) == (
        "ok   The stub matches the solution",
        "6 of 10 claims hold on stand-in data.",
    )


def test_chosen_students_are_run_again(course):
    assert course.grade(rerun=["deep", "twin"])["deep"].points == 2
    assert (len(course.runs), course.summary.unchanged) == (2, 2)
    before = course.files()
    with pytest.raises(UserError, match=r"No student has the id 'deap'\. Did you mean 'deep'"):
        course.grade(rerun=["twin", "deap"])
    assert course.files() == before


def test_a_killed_kernel_is_no_zero_and_the_same_command_tries_again(course, monkeypatch):
    course.hand_in("right", 12, ("import time", "import time; time.sleep(0.2)"))
    with monkeypatch.context() as patch:
        patch.setattr(Watchdog, "check", lambda watchdog, _: watchdog._process.kill())
        result = course.grade()["right"]
    assert (result.status, result.points) == ("grader_error", None)
    assert "killed from outside" in result.flags[0].message
    assert (course.grade()["right"].points, len(course.runs)) == (5, 2)


def test_what_was_saved_with_a_cell_is_part_of_its_run(course):
    course.hand_in("right", 11, ("LogisticRegression(C=3)", "nothing\nLogisticRegression(C=3)"))
    assert course.grade()["right"].points == 3
    saved = json.loads((course.handed_in / "right.ipynb").read_text())
    for count, cell in enumerate(saved["cells"], 1):
        cell["execution_count"] = count
    (course.handed_in / "right.ipynb").write_text(json.dumps(saved))
    assert (course.grade()["right"].points, len(course.runs)) == (5, 2)


def test_a_notebook_gets_the_files_beside_it_but_no_library_is_replaced(course):
    uses = "import wave, helpers\nget_ipython().run_cell_magic('writefile', 'own.py', 'C = 3')\nimport own"
    edits = [("import time", f"import time\n{uses}"), ("max_depth=2", "max_depth=helpers.DEPTH")]
    files = {
        "lab.ipynb": tiny_lab.notebook(course.lab, 44, *edits, ("C=3", "C=own.C")),
        "helpers.py": b"DEPTH = int(open('data/depth.txt').read())",
        "data/depth.txt": b"2",
        "data/points.csv": b"not the lab's",
        **dict.fromkeys(["wave.py", "sklearn.py", "grader/__init__.py"], b"raise SystemError"),
    }
    (course.handed_in / "ann/data").mkdir(parents=True)
    (course.handed_in / "ann/grader").mkdir()
    for name, content in files.items():
        (course.handed_in / "ann" / name).write_bytes(content)
    result = course.grade()["ann"]
    assert (result.points, flags(result)) == (5, ["files-left-out"])
    assert all(name in result.flags[0].message for name in ("data/points.csv", "wave.py", "sklearn.py"))
    (course.handed_in / "ann/data/depth.txt").write_text("9")
    assert course.grade()["ann"].points == 2
