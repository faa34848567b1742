"""`grade new DIR --from NOTEBOOK`, and a class graded with the lab that it writes."""

import cell_labs
import pytest
from other_tools import contents
from source_notebooks import cell, config, flagged, nbgrader, question, write

from grader.cli import new, release
from grader.errors import UserError
from grader.grading import machine, whole_class
from grader.labs.lab import locate


def lab_from(folder, cells, files=None):
    new.new(folder / "lab", source=write(folder, cells, files))
    return locate(str(folder / "lab"))


@pytest.mark.parametrize(
    ("cells", "files", "said"),
    [
        (
            nbgrader(test="### BEGIN HIDDEN TESTS\nassert x == 43\n### END HIDDEN TESTS"),
            {},
            ["source/ps1/lab.ipynb", "check, Test 1", "42", "43"],
        ),
        (question(tests=[cell("x == 43", saved="True")]), {}, ["q1, test 1: `x == 43` gives False"]),
        (nbgrader(), {"helpers.py": "x = 42  # SOLUTION"}, ["helpers.py holds a solution"]),
        (
            config("requirements: [not-installed-here]") + question(),
            {},
            ["pip install", "not-installed-here"],
        ),
    ],
)
def test_no_lab_is_written_unless_the_solution_passes(tmp_path, cells, files, said):
    with pytest.raises(UserError) as refusal:
        lab_from(tmp_path, cells, files)
    for words in [*said, "No lab was written."]:
        assert words in str(refusal.value)
    assert not (tmp_path / "lab").exists()


def test_a_course_folder_is_graded_and_keeps_its_secrets(tmp_path):
    intro = cell("Restart the kernel before you hand this in.", "markdown")
    hidden = "### BEGIN HIDDEN TESTS\nassert double(70001) == 140002, 'of 70001'\n### END HIDDEN TESTS"
    test = "assert double(1) == 2\nassert double(0) == 0"
    asked = flagged("why", "It is 55555 times simpler.", "grade", "solution", kind="markdown", points=1)
    lab = lab_from(
        tmp_path, [intro, *nbgrader("double = lambda n: n * 66666 // 33333", f"{test}\n{hidden}"), asked]
    )
    notebooks = {
        "ann/ps1": [intro, *nbgrader("double = lambda n: n + n", test), asked | {"source": "It adds."}],
        "bo/ps1": [
            intro,
            *nbgrader("double = lambda n: [0, 2][n]", test),
            asked | {"source": "YOUR ANSWER HERE"},
        ],
        "cy/ps2": [intro, *nbgrader("double = lambda n: n + n", "assert halve(4) == 2")],
    }
    for folder, cells in notebooks.items():
        cell_labs.write(tmp_path / "submitted" / folder / "problem.ipynb", cells)
    options = whole_class.Options(sandbox=machine.can_confine())
    results = {r.student: r for r in whole_class.grade(tmp_path, lab, tmp_path / "out", options).results}
    assert {student: result.status for student, result in results.items()} == {
        "ann": "graded",
        "bo": "graded",
        "cy": "missing",
    }
    assert [results[student].tasks[0].points for student in ("ann", "bo")] == [2, 0]
    assert [results[student].questions[0].answer for student in ("ann", "bo")] == ["It adds.", None]
    release.release(lab=str(lab.root), out=tmp_path / "handout.zip")
    reports = [*tmp_path.glob("out/students/*/report.html"), *tmp_path.glob("out/students/*/result.json")]
    shown = contents(lab.public, tmp_path / "handout.zip", *reports)
    assert "double(1)" in shown and "IndexError" in shown
    assert not [secret for secret in ("70001", "140002", "55555", "66666") if secret in shown]


def test_a_test_function_has_only_the_names_that_it_asks_for(tmp_path):
    test = "def test_sum(x, note):\n    assert note is None and sum([x]) == 42"
    cells = config("tests: {ok_format: false}") + question(work="x, note = 42, None # SOLUTION", tests=[test])
    lab = lab_from(tmp_path, cells)
    notebooks = {"shadows": [cell("x, sum = 42, 0")], "misnames": [cell("X, note = 42, None")]}
    results = cell_labs.graded(lab, tmp_path, notebooks)
    assert results["shadows"].tasks[0].points == 1
    assert cell_labs.checks(results["misnames"])["test_1"].message == "`x` is not defined."
