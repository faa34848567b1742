"""`grade release` and `grade check`, on the guide's example lab."""

import ast
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import example_lab
import nbformat
import numpy as np
import pytest
import tiny_lab
from browser import opened
from example_lab import LAB, notebook

from grader import bundled
from grader.cli import check, main, release, scaffold
from grader.errors import UserError
from grader.grading import notebook_runner
from grader.labs import handout
from grader.labs.lab import labs_in, locate, read_text
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution

SEARCH = "pipeline = Pipeline("
ACCIDENTS = {
    "error": (
        notebook((SEARCH, f"print(later)\n{SEARCH}")),
        "Cell 6: It fails on a run from the top. NameError",
    ),
    "undone": (notebook(skips=["measure"]), "Task 1: It is not done"),
    "default-id": (notebook(seed=1234), "Your ID: The seed is still the lab's default, 1234"),
    "no-figure": (notebook(("plt.show()", "plt.close()")), "Task 3: It asks for a figure"),
    "no-answer": (notebook(answers={}), "Question 1: No answer was found"),
    "setting": (notebook(("cv=5", "cv=3")), "Task 2: Cell 6 cross-validates with 3 folds"),
    "slow": (
        notebook(("plt.show()", "plt.show()\nwhile True: pass")),
        "Cell 8: A cell may run for 30 seconds",
    ),
}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = tmp_path_factory.mktemp("released")
    scaffold.new(root / "lab", LAB)
    lab = locate(str(root / "lab"))
    # The test of a hung cell waits this long, and every other cell must finish in it on a busy machine.
    tiny_lab.change(lab.public / "lab.toml", "cell_seconds = 60", "cell_seconds = 30")
    (lab.public / "notes.md").write_text("A stray note of the instructor's.")
    with pytest.MonkeyPatch.context() as patch:
        example_lab.share_launcher(patch)
        assert main(["release", "--lab", str(lab.root), "--out", str(root / "handout.zip")]) == 0
    shutil.rmtree(lab.root)
    return root / "handout.zip"


@pytest.fixture
def folder(released, tmp_path, monkeypatch):
    example_lab.share_launcher(monkeypatch)
    shutil.unpack_archive(released, tmp_path / "my lab")
    monkeypatch.chdir(tmp_path / "my lab")
    return tmp_path / "my lab"


def checked(folder, capsys, content):
    (folder / "mine.ipynb").write_bytes(content)
    capsys.readouterr()
    return main(["check", "mine.ipynb"]), capsys.readouterr().out


def unpacked(content):
    """Every file of a zip, and of the wheel in it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    for name in [name for name in found if name.endswith(".whl")]:
        found |= unpacked(found.pop(name))
    return found


def secrets(lab):
    """The lines that only the private half has: solution code, model answers, checks and mistakes."""
    solution = Solution.of(lab)
    public = "\n".join(
        [*(cell.source for cell in solution.stub().cells), *map(read_text, lab.public.glob("*.py"))]
    )
    private = [cell.source for cell in solution.cells]
    private += [read_text(file) for file in lab.private.iterdir() if file.suffix in (".py", ".toml")]
    lines = {line.strip() for text in private for line in text.splitlines()}
    return {line for line in lines if len(line) > 40 and line not in public and "import " not in line}


def leaks(files, lab):
    everything = b"\n".join(files.values())
    forms = {line: (line.encode(), json.dumps(line)[1:-1].encode()) for line in secrets(lab)}
    return [line for line, spellings in forms.items() if any(form in everything for form in spellings)]


def formula(expression):
    """What an expression is made of, whatever its variables are called and however its terms are ordered."""
    parts = [node for node in ast.walk(expression) if not isinstance(node, ast.Name | ast.expr_context)]
    return tuple(
        sorted(
            str(getattr(part, "attr", getattr(part, "value", type(part))))
            if isinstance(part, ast.Attribute | ast.Constant)
            else type(part).__name__
            for part in parts
        )
    )


def answers_in(source, lab):
    """The functions that students are to write, of which this code computes what they return."""
    shipped = {formula(node) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.expr)}
    solution = Solution.of(lab)
    stub = "\n".join(cell.source for cell in solution.stub().cells)
    code = "\n".join(
        cell.source for cell in solution.cells if "def " in cell.source and "BEGIN SOLUTION" in cell.source
    )
    functions = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.FunctionDef)]
    return [
        function.name
        for function in functions
        if f"def {function.name}(" not in stub
        and isinstance(last := function.body[-1], ast.Return)
        and isinstance(last.value, ast.Call | ast.BinOp)
        and formula(last.value) in shipped
    ]


def test_no_public_check_computes_an_answer():
    for lab in [LAB, *labs_in(bundled.ASSIGNMENTS.parent), *labs_in(bundled.TEMPLATES / "new")]:
        if (checks := lab.public / "checks.py").exists():
            assert not answers_in(read_text(checks), lab)
    assert answers_in("rectify = lambda x: np.maximum(x, 0)", locate("mnist-dense")) == ["relu"]


def test_the_handout_holds_nothing_private(released):
    files = unpacked(released.read_bytes())
    own = {name for name in files if not name.startswith(("grader/", "ml_lab_grader-"))}
    given = {"diabetes.ipynb", "README.md", "requirements.txt", "data/diabetes.csv"}
    assert own == {*given, handout.CHECKS, handout.MANIFEST, "ml_lab_grader_keras.pth"}
    assert not [name for name in files if name.startswith("grader/") and name.endswith((".ipynb", ".toml"))]
    for lab in [LAB, *labs_in(bundled.ASSIGNMENTS.parent), *labs_in(bundled.TEMPLATES / "new")]:
        assert secrets(lab) and not leaks(files, lab)
    assert leaks({"control": LAB.solution.read_bytes()}, LAB)
    assert b"://" not in files["requirements.txt"]
    nbformat.validate(nbformat.reads(files["diabetes.ipynb"].decode(), 4))


def test_the_handout_knows_only_what_public_checks_ask(folder):
    lab, _ = handout.read(folder)
    assert {key.rpartition(".")[0] for key in lab.reference.given} == {"tune.setup"}
    assert [part.task for part in lab.unchecked if part.needs == "figure"] == ["assess"]
    assert sum(part.points for part in lab.unchecked) == 10
    assert not any(task.figures for task in lab.lab_summary.tasks)
    pins = (folder / "requirements.txt").read_text().splitlines()
    assert {f"{name}=={metadata.version(name)}" for name in ("scikit-learn", "scipy", "ipykernel")} < {*pins}
    assert not [pin for pin in pins if pin.startswith(("pexpect", "pytest"))]


def test_a_filled_in_copy_checks_clean_and_is_not_run_twice(folder, capsys, monkeypatch):
    colab = (
        "from google.colab import drive\ndrive.mount('/content/drive')\n%cd /content/drive/MyDrive/diabetes\n"
    )
    edit = ("import numpy as np", f"{colab}import numpy as np")
    status, said = checked(folder, capsys, notebook(edit))
    assert status == 0 and "6 of their 6 points" in said and "Worth a look" not in said
    for text in (said, (folder / "mine.check.html").read_text()):
        assert "the other 14 of the lab" in text and "10 in checks that are not public" in text
    monkeypatch.setattr(notebook_runner.NotebookRunner, "run", None)
    status, said = checked(folder, capsys, notebook(edit, answers={}))
    assert status == 1 and "Question 1" in said


@pytest.mark.parametrize("accident", [name for name in ACCIDENTS if name != "slow"])
def test_each_accident_is_reported(folder, capsys, accident):
    content, message = ACCIDENTS[accident]
    status, said = checked(folder, capsys, content)
    assert status == 1 and message in said
    assert accident == "error" or said.partition("Not checked here")[0].count("\n  ") == 1


def test_what_only_private_checks_need_is_listed_and_never_ticked(folder, capsys):
    silent = notebook(('print(f"Test RMSE', 'str(f"Test RMSE'), answers={"pattern": "TODO"})
    status, said = checked(folder, capsys, silent)
    assert status == 1 and "Task 2, Task 3: Whether the results that it prints are right." in said
    # The browser starts only now, as it cannot share a thread with a running notebook.
    with opened(folder / "mine.check.html") as page:
        assert page.locator("h2:has-text('to fix') + ul li").all_inner_texts() == [
            "Task 3: It asks for a printed result, and its cells print none.",
            "Question 1: Its answer is only “TODO”.",
        ]
        assert "print none" in page.inner_text("#task-assess .failed")
        assert "Not checked here: whether its figures" in page.inner_text("#task-assess .unchecked")


def test_the_stub_is_reported_as_undone(folder, capsys):
    status, said = checked(folder, capsys, (folder / "diabetes.ipynb").read_bytes())
    assert status == 1 and said.count("It is not done") == 3 and "0 of their 6" in said


@pytest.mark.parametrize(
    ("harm", "arguments", "cause"),
    [
        (lambda f: (f / "data/diabetes.csv").write_text("1"), [], "has been changed"),
        (lambda f: (f / handout.CHECKS).unlink(), [], "checks.py is missing"),
        (lambda f: (f / handout.MANIFEST).write_text("?"), [], "is damaged"),
        (lambda f: (f / handout.MANIFEST).unlink(), [], "No handout was found"),
        (lambda f: (f / "diabetes.ipynb").write_text("%PDF"), [], "is a PDF"),
        (lambda f: (f / "diabetes.ipynb").unlink(), [], "is not a file"),
        (lambda f: None, ["--out", "diabetes.ipynb"], "an .html file"),
    ],
)
def test_bad_input_to_a_check_gets_its_cause(folder, capsys, harm, arguments, cause):
    harm(folder)
    assert main(["check", "diabetes.ipynb", *arguments]) == 1 and cause in capsys.readouterr().err


def test_a_handout_is_found_from_the_notebook_or_the_terminal(folder, tmp_path):
    (folder / "drafts").mkdir()
    assert handout.find([folder / "drafts"]) == handout.find([tmp_path, folder]) == folder.resolve()


def test_withheld_labels_stay_out(tmp_path, monkeypatch):
    example_lab.share_launcher(monkeypatch)
    lab, data, out = (
        tiny_lab.write(tmp_path / "lab"),
        tiny_lab.write_data(tmp_path / "data"),
        tmp_path / "h.zip",
    )
    shown = '{"data/points.csv": files["points.csv"]}'
    first_60 = """{"data/points.csv": b"".join(files["points.csv"].splitlines(True)[:60])}"""
    tiny_lab.change(lab.public / "data.py", shown, first_60)
    with pytest.raises(UserError, match="could give labels away"):
        release.build_handout(lab, data, out)
    tiny_lab.change(lab.public / "data.py", first_60, f"{first_60}, withheld=range(60, 80)")
    assert release.build_handout(lab, data, out).public_points == 0
    shutil.unpack_archive(out, tmp_path / "out")
    labels = handout.read(tmp_path / "out")[0].dataset.labels
    truth = np.loadtxt(data / "points.csv", delimiter=",")[:, 3]
    assert (labels[:60] == truth[:60]).all() and truth[60:].any() and not labels[60:].any()

    (lab.public / "checks.py").write_text(
        "from grader.rubric import *\nline = Task('line')\n@line.check('Peeks', points=1)\n"
        "def peeks(work):\n    return Right('Seen.') if work.dataset.labels[60:].any() else Wrong('Blank.')"
    )
    tiny_lab.change(
        lab.private / "rubric.py",
        'tree, line = Task("tree"), Task("line")',
        'from checks import line\ntree = Task("tree")',
    )
    with pytest.raises(UserError, match=r"(?s)would fail its self-check.*Blank"):
        release.build_handout(lab, data, out)


@pytest.mark.parametrize("out", ["handout", "assignment/tiny/handout.zip"])
def test_a_handout_is_a_zip_outside_the_lab(tmp_path, out):
    with pytest.raises(UserError, match="--out"):
        release.build_handout(tiny_lab.write(tmp_path), None, tmp_path / out)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system", "accident"), [("win32", "no-answer"), ("win32", "slow"), ("darwin", "error")]
)
def test_a_check_needs_nothing_of_linux(folder, tmp_path, system, accident):
    content, message = ACCIDENTS[accident]
    telling = "from grader.grading.notebook_runner import FORK; assert not FORK; print('日本'); plt.show()"
    (folder / "mïne 日本.ipynb").write_bytes(content.replace(b"plt.show()", telling.encode()))
    shutil.copy(Path(__file__).with_name("elsewhere.py"), tmp_path / "sitecustomize.py")
    pretence = {"PRETEND_SYSTEM": system, "PYTHONPATH": str(tmp_path), "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [Path(sys.executable).with_name("grade"), "check", "mïne 日本.ipynb"],
        env=os.environ | pretence,
        capture_output=True,
        encoding="cp1252",
    )
    assert message in done.stdout and "Open mïne ??.check.html" in done.stdout, done.stdout + done.stderr
    to_fix = done.stdout.partition("Not checked here")[0]
    assert accident == "error" or ("6 of their 6" in done.stdout and to_fix.count("\n  ") == 1)
    assert done.stderr.count("\n") == 1, done.stderr


@pytest.mark.slow
def test_a_clean_environment_needs_only_the_handout(folder, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    tools = tmp_path / "venv/bin"
    assert run(sys.executable, "-m", "venv", tools.parent).returncode == 0
    installed = run(tools / "pip", "install", "--no-compile", "-r", "requirements.txt")
    assert installed.returncode == 0, installed.stderr
    opened = "import nbformat; nbformat.validate(nbformat.read('diabetes.ipynb', 4))"
    assert run(tools / "python", "-c", opened).returncode == 0
    for content, message in [(notebook(), "Nothing to fix"), *ACCIDENTS.values()]:
        (folder / "mine.ipynb").write_bytes(content)
        done = run(tools / "grade", "check", "mine.ipynb")
        assert message in done.stdout and done.returncode == ("To fix" in done.stdout), done.stderr
    assert "student's copy" in run(tools / "grade", "mine.ipynb").stderr


@pytest.mark.slow
@pytest.mark.parametrize("lab", labs_in(bundled.ASSIGNMENTS.parent), ids=lambda lab: lab.name)
def test_a_bundled_labs_hidden_labels_stay_out(lab):
    recipe = Recipe(lab)
    found = {name.removesuffix(".gz"): content for name, content in recipe.stand_in().items()}
    data = recipe.prepare(found)
    shown, known = recipe.for_students(data, found).labels, data.dataset.labelled
    assert not shown[known:].any() and (shown[:known] == data.dataset.labels[:known]).all()


@pytest.mark.slow
def test_the_kmnist_handout(tmp_path):
    lab = locate("kmnist")
    for name, content in Recipe(lab).stand_in().items():
        (tmp_path / name).write_bytes(content)
    made = release.build_handout(lab, tmp_path, tmp_path / "kmnist.zip")
    assert not leaks(unpacked((tmp_path / "kmnist.zip").read_bytes()), lab)
    shutil.unpack_archive(tmp_path / "kmnist.zip", tmp_path / "out")
    answers = {question.id: "It overfits." for question in lab.settings.question}
    # At the default seed, whose fits the release has cached.
    work = Solution.of(lab).submitted(answers, skips=["todo9"])
    (tmp_path / "out/kmnist.ipynb").write_bytes(work.ipynb())
    found = check.check_notebook(tmp_path / "out/kmnist.ipynb", tmp_path / "page.html")
    assert [problem.where for problem in found.problems] == ["Your ID", "TODO 9"] and not found.notes
    assert found.points == made.public_points - 4 and found.public + found.private + found.written == 100


def test_check_and_trace_see_the_files_beside_the_notebook(folder, capsys):
    (folder / "settings.py").write_text("FOLDS = 5")
    content = notebook((SEARCH, f"import settings\n{SEARCH}"), ("cv=5", "cv=settings.FOLDS"))
    assert checked(folder, capsys, content)[0] == 0
    assert main(["trace", "mine.ipynb", "--lab", str(LAB.root)]) == 0
    assert "5 folds" in capsys.readouterr().out
    (folder / "settings.py").write_text("FOLDS = 3")
    assert "with 3 folds" in checked(folder, capsys, content)[1]
