"""`grade new`, `grade trace`, the pytest hook, and the guide's worked example."""

import re
import subprocess
import sys
import types

import example_lab
import pytest
import tiny_lab
from example_lab import LAB

from grader import testing
from grader.cli import main, scaffold, verify
from grader.errors import UserError
from grader.grading import machine, whole_class
from grader.labs.lab import locate
from grader.labs.solution import Solution
from grader.rubric import expect, loading


@pytest.fixture
def inline(monkeypatch):
    example_lab.grade_inline(monkeypatch)


def test_a_new_lab_verifies_at_once(tmp_path, inline, capsys):
    folder = tmp_path / "week 3"
    assert main(["new", str(folder)]) == 0 and "assignment/week-3/week-3.ipynb" in capsys.readouterr().out
    assert main(["verify", "--lab", str(folder)]) == 0 and "10 of 10 claims hold" in capsys.readouterr().out


def test_a_new_lab_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "test_lab.py").write_text("mine")
    for path in (tmp_path, tmp_path / "test_lab.py"):
        assert main(["new", str(path)]) == 1 and "in the way" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_copy_is_the_same_lab(tmp_path):
    assert main(["new", str(tmp_path / "ours"), "--copy", "kmnist"]) == 0
    assert locate(str(tmp_path / "ours")).files() == locate("kmnist").files()


def test_a_copy_of_a_lab_that_shares_its_data_has_its_own(tmp_path):
    assert main(["new", str(tmp_path), "--copy", "mnist-convnet"]) == 0
    lab, shared = locate(str(tmp_path)), locate("mnist-convnet").recipe_files
    assert lab.public / "data.py" in lab.recipe_files
    assert [file.read_bytes() for file in lab.recipe_files] == [file.read_bytes() for file in shared]


def test_a_trace_needs_no_working_rubric(tmp_path, inline, capsys):
    lab = tiny_lab.write(tmp_path)
    tiny_lab.change(lab.private / "rubric.py", 'Task("line")', 'Task("lime")')
    assert main(["trace", "--lab", str(lab.root)]) == 0
    said = capsys.readouterr().out
    assert "Without the rubric" in said and "'lime'" in said and "LogisticRegression(C=3)" in said


def test_the_hook_fails_with_what_verify_found(tmp_path, monkeypatch):
    request = types.SimpleNamespace(path=tmp_path / "tests/test_lab.py")
    with pytest.raises(UserError, match="No folder above"):
        testing.test_lab(request)
    tiny_lab.write(tmp_path)
    verdict = verify.Verification((verify.Proof("The stub earns nothing", ("It earns 2.",)),), False)
    monkeypatch.setattr(testing, "verify_lab", lambda _: verdict)
    with pytest.raises(AssertionError, match="tiny: The stub earns nothing: It earns 2"):
        testing.test_lab(request)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            '@tree.subject("No tree was trained.")',
            "@tree.subject",
            r"rubric\.py:6: TypeError: say what to tell",
        ),
        ('"Limits the depth", points=3', '3, "Limits"', r"rubric\.py:10: TypeError: the title comes first"),
        ("def depth(a_tree)", "def depth(a_bush)", r"rubric\.py:10: depth asks for 'a_bush'"),
        (
            'Wrong("It is too',
            'Wrung("It is too',
            r"rubric\.py:12: 'Wrung' is not defined\. The nearest is 'Wrong'",
        ),
        (
            'too deep.")',
            'too deep.", price=1)',
            r"rubric\.py:12: `Wrong`: .*unexpected keyword argument 'price'",
        ),
        (
            'work.models("Logi',
            'work.model("Logi',
            r"rubric\.py:16: `work` has no 'model'\. The nearest is 'models'",
        ),
        ('Wrong("It does not.")', "expect.seded(a_line)", r"rubric\.py:20: `expect` has no 'seded'"),
        (
            'Wrong("It does not.")',
            "expect.seeded(a_line)",
            r"rubric\.py:20: .*missing .*It takes \(work, trained",
        ),
        (
            'return Right("It does.")',
            "expect.compares(a_line, 3)\n    1",
            r"rubric\.py:20: .* is thrown away",
        ),
        ('Task("line")', 'Task("lime")', r"rubric\.py:14: lab.toml has no task 'lime'"),
        ("points=2)", "points=2", r"rubric\.py:18: SyntaxError"),
    ],
)
def test_a_mistake_in_a_rubric_is_named_by_line(tmp_path, old, new, cause):
    lab = tiny_lab.write(tmp_path)
    tiny_lab.change(lab.private / "rubric.py", "Task, Wrong", "Task, Wrong, expect")
    tiny_lab.change(lab.private / "rubric.py", old, new)
    with pytest.raises(UserError, match=cause):
        loading.load(lab.rubric_files, ["tree", "line"])


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("rubric.py", 'Right("It does.")', "True", r"rubric\.py:18: penalty must give Right, .* not bool"),
        ("rubric.py", 'work.models("LogisticRegression")', "[3]", r"rubric\.py:14: a_line must give models"),
        ("rubric.py", '["C"]', '["D"]', r"rubric\.py:20: penalty fails with KeyError"),
        ("data.py", "table[:, 3])", "table[1:, 3])", "80 rows of features, but 79 labels"),
        ("data.py", '"data/points.csv"', '"../points.csv"', "inside its folder"),
    ],
)
def test_a_mistake_that_needs_a_run_stops_it_at_the_solution(tmp_path, inline, capsys, file, old, new, cause):
    lab = tiny_lab.write(tmp_path)
    tiny_lab.change((lab.public if file == "data.py" else lab.private) / file, old, new)
    assert main(["verify", "--lab", str(lab.root)]) == 1
    said = capsys.readouterr().err
    assert re.search(cause, said) and str(tmp_path) in said, said


def test_a_lab_may_give_everyone_one_seed_and_keep_its_table_beside_it(tmp_path, inline):
    lab = tiny_lab.write(tmp_path / "lab")
    tiny_lab.change(lab.public / "lab.toml", 'seed_line = "ID = 1234"', "")
    tiny_lab.change(lab.public / "data.py", "FILES = ", "from pathlib import Path\nUNUSED = ")
    tiny_lab.change(lab.public / "data.py", "def stand_in", "def unused")
    beside = (
        "def prepare(files):\n    files = {'points.csv': Path(__file__).with_name('own.csv').read_bytes()}"
    )
    tiny_lab.change(lab.public / "data.py", "def prepare(files):", beside)
    counting = 'Right(f"{len(a_line.rows)} rows.")'
    tiny_lab.change(lab.private / "rubric.py", 'Right("It does.")', counting)
    (tmp_path / "a.ipynb").write_bytes(Solution.of(locate(str(lab.root))).submitted({}).ipynb())
    for size in (30, 40):
        (lab.public / "own.csv").write_text("".join(f"{n},{n % 7},{n % 5},{n % 2}\n" for n in range(size)))
        options = whole_class.Options(sandbox=machine.can_confine())
        (result,) = whole_class.grade(
            tmp_path / "a.ipynb", locate(str(lab.root)), tmp_path / "out", options
        ).results
        assert not result.flags and result.tasks[1].checks[0].message == f"{size} rows."


def test_a_trace_reads_as_a_rubric_sees_it(inline, capsys):
    assert main(["trace", "--lab", str(LAB.root)]) == 0
    said = capsys.readouterr().out
    for line in (
        r"Cell 4, under measure\n  function rmse\n +returns \[3\.66",
        r"search +Ridge over alpha: 5 folds of 331 rows, scoring neg_root_mean_squared_error",
        r"alpha=1\.54\d+: -54\.8\d+ \(best\)",
        r"model +#1 StandardScaler\(\) > Ridge\(alpha=",
        r"result +#1 on 111 test rows: MSE 2949\.\d+, RMSE 54\.3",
        r"54\.31 is read as: test RMSE",
        r"points: 111 values, 'Residual' against 'Predicted progression'",
    ):
        assert re.search(line, said), said


def test_a_trace_of_a_students_notebook_shows_its_failures_inertly(tmp_path, inline, capsys):
    lab = tiny_lab.write(tmp_path / "lab")
    (tmp_path / "a.ipynb").write_bytes(
        tiny_lab.notebook(lab, 9, ("C=3).fit(X, y)", "C=3).fit(X, y).score(X, y); raise OSError('\\x07[b]')"))
    )
    assert (
        main(
            [
                "trace",
                str(tmp_path / "a.ipynb"),
                "--lab",
                str(lab.root),
                *["--no-sandbox"] * (not machine.can_confine()),
            ]
        )
        == 0
    )
    said = capsys.readouterr().out
    assert said.startswith("On stand-in data.\nSeed: 9") and "#2 on 80 training rows: accuracy" in said
    assert r"incident OSError: \x07[b]" in said


def test_the_guide_shows_the_examples_own_rubric():
    guide, texts = (
        (LAB.root.parent / "authors.md").read_text(),
        [file.read_text() for file in LAB.rubric_files],
    )
    assert all(text in guide for text in texts) and sum(text.count("\n") for text in texts) < 60


def test_the_reference_names_every_ready_made_check():
    page = (LAB.root.parent / "rubric-api.md").read_text()
    assert [name for name in expect.__all__ if f"`{name}(" not in page] == []


def test_the_references_own_checks_work(tmp_path, inline):
    scaffold.new(tmp_path)
    lab, page = locate(str(tmp_path)), (LAB.root.parent / "rubric-api.md").read_text()
    (lab.private / "rubric.py").write_text("".join(re.findall(r"```python\n(.*?)```", page, re.S)))
    more = (
        "import sklearn.metrics as m, sklearn.model_selection as s; "
        "print(m.classification_report(y_test, tree.predict(X_test), digits=4), "
        "s.cross_val_score(tree, X_train, y_train).mean()); print(f"
    )
    tiny_lab.change(lab.solution, "print(f", more)
    assert not verify.verify_lab(lab).problems


@pytest.mark.slow
def test_the_example_verifies_under_its_own_pytest():
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", LAB.root], capture_output=True, text=True
    )
    assert "1 passed" in done.stdout, done.stdout
