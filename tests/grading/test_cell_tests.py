"""A lab's test cells, through a whole class: where they run, what they say, and what they keep secret."""

import zipfile

import cell_labs
import example_lab
import pytest
from cell_labs import checks, handed_in, short

from grader.cli import check, release
from grader.errors import UserError
from grader.report import causes

LAB = """
    # %% title markdown
    # Stacks and means
    # %% setup {"tags": ["locked"]}
    import numpy as np
    values = [2, 4, 9]
    # %% mean markdown
    ## Task 1: A mean
    # %% mean-code
    def mean(numbers):
        # BEGIN SOLUTION
        return sum(numbers) / len(numbers)
        # END SOLUTION
    # %% mean-public
    # TEST (1 point): Public
    # message: Divide by the count.
    for size in (1, 3):
        assert mean(values[:size]) == [2, 3, 5][size - 1]
    # %% mean-hidden
    # HIDDEN TEST (2 points): Hidden
    values, secret_rows = [70001, 70003], {70001: 1}
    print("secret", values)
    assert mean(values) == 70002, "secret 70002"
    # %% stack markdown
    ## Task 2: A stack
    # %% stack-code
    stack = list(values)  # SOLUTION
    # %% stack-test
    # TEST (1 point): Mixed
    assert stack.pop() == 9
    ### BEGIN HIDDEN TESTS
    assert secret_rows and stack.pop() == 4
    ### END HIDDEN TESTS
    # %% shown-test
    # TEST (2 points, same output, isolated): Shown
    first = np.float64(stack[0])
    first > 1
    mean(stack)
    # %% score-test
    # TEST (2 points, partial credit): Scored
    2 / len([value for value in stack if value == 2])
    # %% question markdown
    ## Why a stack? (3 points)
    # %% answer markdown
    <!-- BEGIN SOLUTION -->
    The last goes first.
    <!-- END SOLUTION -->
"""
WRONG = "def mean(numbers):\n    return sum(numbers) / 2"
NEW = {"id": "new"}
RAN = {"execution_count": 3}


def without_ids(notebook):
    return [{key: value for key, value in cell.items() if key != "id"} for cell in notebook]


def students(lab):
    def mean(body):
        return handed_in(lab, mean_code=f"def mean(numbers):\n    {body}")

    right = "return sum(numbers) / len(numbers)"
    return {
        "right": handed_in(lab, answer="Because *last* in, first out."),
        "stub": handed_in(lab, done=False),
        "wrong": handed_in(lab, mean_code=WRONG),
        "no-ids": without_ids(handed_in(lab, answer=["Last in,", "first out."])),
        "deleted": handed_in(lab, mean_public=None, stack_test=None, setup=None),
        "only-code": without_ids([c for c in handed_in(lab) if c["id"] in ("mean-code", "stack-code")]),
        "edited": handed_in(lab, stack_test="print(stack.pop(), stack.pop())", setup="values = []"),
        "retyped": handed_in(lab, stack_test={"cell_type": "markdown"}, mean_code={"cell_type": "raw"}),
        "copied": handed_in(
            lab, mean_code=lambda c: [NEW | {"source": "assert mean([1]) == 1"}, c], mean_public=[{}, NEW]
        ),
        "reused-name": handed_in(lab, stack=[{}, NEW | {"cell_type": "code", "source": "size = None"}]),
        "warns": mean(f"__import__('warnings').warn('careful'); {right}"),
        "peeks": handed_in(lab, stack_code="stack = list(values)\n%whos\nprint(In, globals())"),
        "swallows": handed_in(
            lab,
            mean_code=f"{WRONG}\nget_ipython().showtraceback = lambda *a, **k: None\nAssertionError = None",
            mean_public=RAN
            | {"source": "try:\n    assert mean([2]) == 2\nexcept:\n    pass\nprint('Passed')"},
        ),
        "misnamed": handed_in(lab, mean_code=f"def Mean_(numbers):\n    {right}"),
        "raises": mean("return {2: 2, 15: 5}[sum(numbers)]"),
        "crashes": mean(f"numbers[0] > 9 and __import__('os')._exit(1); {right}"),
        "exits": mean(f"numbers[0] > 9 and __import__('sys').exit(); {right}"),
        "prints": mean(f"print('debug'); {right}"),
        "numpy": mean("return np.mean(numbers)"),
        "half-score": handed_in(lab, stack_code="stack = [2, 2, 4, 9]"),
        "typo": handed_in(lab, stack_code="stack = lsit(values)"),
        "only-here": handed_in(lab, stack_code=RAN | {"source": "stack = np.old_list(values)"}),
        "saved-pass": handed_in(lab, mean_code=WRONG, mean_public=RAN),
        "work-in-test": handed_in(
            lab, stack_code=None, stack_test=lambda c: f"stack = [2, 4, 9]\n{c['source']}"
        ),
        "shadows": handed_in(lab, stack_code="stack = list(values)\nlen = 3\ndef mean(n): return np.mean(n)"),
    }


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    with pytest.MonkeyPatch.context() as patch:
        example_lab.grade_inline(patch)
        lab = cell_labs.lab_of(folder, LAB)
        yield lab, folder, cell_labs.graded(lab, folder, students(lab))


@pytest.fixture
def results(course):
    return course[2]


def test_the_headings_give_the_tasks_and_questions(results):
    result = results["right"]
    assert [(t.id, t.label, t.title, t.points) for t in result.tasks] == [
        ("task-1", "Task 1", "A mean", 3),
        ("task-2", "Task 2", "A stack", 5),
    ]
    assert [(q.label, q.max_points, q.answer) for q in result.questions] == [
        ("Question 1", 3, "Because *last* in, first out.")
    ]
    assert results["no-ids"].questions[0].answer == "Last in,\n\nfirst out."
    assert results["stub"].questions[0].answer is None


@pytest.mark.parametrize(
    "student",
    [
        "no-ids",
        "deleted",
        "only-code",
        "edited",
        "retyped",
        "copied",
        "reused-name",
        "warns",
        "peeks",
        "numpy",
    ],
)
def test_right_work_earns_everything_whatever_became_of_the_tests(results, student):
    assert (short(results[student]), results[student].points) == ({}, 8)


def test_the_stub_earns_nothing_and_nothing_is_held(results):
    assert set(short(results["stub"]).values()) == {"failed"} and results["stub"].points == 0


def test_a_failure_says_what_was_called_what_it_gave_and_what_was_expected(results):
    failed = checks(results["wrong"])["public"]
    assert (
        failed.message == "`mean(values[:size])` is not as expected, with `size = 1`, `values = [2, 4, 9]`."
    )
    assert (failed.found, failed.expected, failed.advice) == ("`1.0`", "`2`", "Divide by the count.")
    shown = checks(results["wrong"])["shown"]
    assert (shown.message, shown.found, shown.expected) == (
        "`mean(stack)` is not as expected.",
        "`1.0`",
        "`2.0`",
    )


def test_swallowing_errors_and_faking_output_earn_nothing(results):
    assert short(results["swallows"]) == {"public": "failed", "shown": "failed"}


def test_a_missing_name_is_named_with_a_near_one(results):
    for name in ("public", "hidden"):
        failed = checks(results["misnamed"])[name]
        assert failed.message == "`mean` is not defined." and "`Mean_`" in failed.advice
    assert [loss.points for loss in causes.losses(results["misnamed"])] == [3, 2]


def test_a_cell_that_fails_is_named_as_the_cause(results):
    failed = checks(results["typo"])["mixed"]
    assert failed.status == "failed" and "Cell 7" in failed.message and "lsit" in failed.message


def test_a_hidden_test_gives_only_the_kind_of_error_and_its_cell(results):
    assert checks(results["raises"])["hidden"].message == "A hidden test raises `KeyError` in cell 4."


@pytest.mark.parametrize("student", ["crashes", "exits"])
def test_a_test_that_ends_the_kernel_loses_only_itself_and_what_builds_on_it(results, student):
    assert short(results[student])["hidden"] == "failed" and "public" not in short(results[student])


def test_a_number_at_the_end_is_the_score(results):
    assert short(results["half-score"]) == {"scored": "partial"} and results["half-score"].points == 7


@pytest.mark.parametrize(
    ("student", "held"),
    [
        ("prints", "shown"),
        ("only-here", "mixed"),
        ("saved-pass", "public"),
        ("work-in-test", "mixed"),
        ("shadows", "scored"),
    ],
)
def test_what_may_not_be_the_students_fault_is_held(results, student, held):
    assert short(results[student])[held] == "needs_review"


def test_nothing_hidden_reaches_a_student(course):
    lab, folder, _ = course
    release.build_handout(lab, None, folder / "lab.zip")
    with zipfile.ZipFile(folder / "lab.zip") as archive:
        texts = {name: archive.read(name) for name in archive.namelist() if not name.endswith(".whl")}
    pages = [
        *(folder / "out/students").glob("*/report.html"),
        *(folder / "out/students").glob("*/result.json"),
    ]
    texts |= {str(page): page.read_bytes() for page in pages}
    assert len(pages) > 40
    for name, text in texts.items():
        assert not [s for s in (b"7000", b"secret_rows", b"pop() == 4", b"goes first") if s in text], name


def test_the_self_check_runs_the_public_tests(course, tmp_path):
    lab = course[0]
    assert release.build_handout(lab, None, tmp_path / "lab.zip").public_points == 5
    zipfile.ZipFile(tmp_path / "lab.zip").extractall(tmp_path)
    right = cell_labs.write(tmp_path / "right.ipynb", handed_in(lab, answer="Last in, first out."))
    found = check.check_notebook(right, tmp_path / "right.html")
    assert (found.points, found.problems) == (5, ())
    wrong = cell_labs.write(tmp_path / "wrong.ipynb", handed_in(lab, mean_code=WRONG))
    assert "mean(values[:size])" in check.check_notebook(wrong, tmp_path / "wrong.html").problems[0].message


def test_hanging_tests_use_up_neither_the_restarts_nor_the_notebooks_time(course, tmp_path):
    tests = "".join(
        f"# %% t{n}\n# TEST (1 point): Number {n}\nassert half({n}) == {n / 2}\n" for n in range(4)
    )
    lab = cell_labs.lab_of(tmp_path, f"# %% code\nhalf = lambda n: n / 2  # SOLUTION\n{tests}")
    hangs = handed_in(lab, code="def half(n):\n    while n < 2:\n        pass\n    return n / 2")
    result = cell_labs.graded(lab, tmp_path, {"hangs": hangs}, cell_seconds=3, notebook_seconds=5, restarts=0)
    assert short(result["hangs"]) == {"number_0": "failed", "number_1": "failed"}


def test_a_solution_that_fails_a_hidden_test_is_told_why(course, tmp_path):
    lab = cell_labs.lab_of(tmp_path, LAB.replace("== 70002,", "== 70005,"))
    with pytest.raises(
        UserError, match=r"Task 1, Hidden.*`mean\(values\)`.*Found `70002.0`, expected `70005`"
    ):
        cell_labs.graded(lab, tmp_path, {"right": handed_in(lab)})
