import numpy as np
import pytest

from grader.errors import UserError
from grader.records.dataset import Dataset
from grader.records.lab_summary import LabSummary, TaskSummary
from grader.records.notebook import Notebook
from grader.records.results import Hold
from grader.records.trace import Trace
from grader.rubric import judging, loading
from grader.rubric.attempt import Attempt

LAB_SUMMARY = LabSummary(
    name="lab",
    title="Lab",
    questions=(),
    tasks=tuple(TaskSummary(id=name, label=name.upper(), title="", points=10) for name in "ab"),
)
HEAD = "from grader.rubric import *\na, b = Task('a'), Task('b')\n"


def load(tmp_path, text):
    (file := tmp_path / "rubric.py").write_text(HEAD + text)
    return loading.load([file], ["a", "b"])


def judge(rubric, seeds=(1,)):
    return judged(rubric, seeds).tasks


def judged(rubric, seeds):
    def attempt(seeds):
        return Attempt(Trace(seeds=list(seeds)), Notebook(()), {}, Dataset(np.eye(2), np.arange(2)), None)

    return judging.judge(
        rubric, LAB_SUMMARY, attempt(seeds), judging.learn(rubric, LAB_SUMMARY, attempt([1]))
    )


def test_a_mistake_is_charged_once_and_points_are_scaled_to_the_task(tmp_path):
    text = """
@a.check("One", points=1)
@b.check("Two", points=3)
def slip():
    return Wrong("It slipped.", cost=0.5, once="slip")
"""
    first, second = judge(load(tmp_path, text))
    assert (first.points, first.checks[0].status, second.points) == (5, "partial", 10)
    assert second.checks[0].notes == ("It slipped. That cost points in A, and not again.",)


def test_the_best_candidate_is_marked_and_a_missing_one_blocks_only_its_own_task(tmp_path):
    text = """
a.sign(lambda work: [])
@a.subject("No number.")
def number(work):
    return [1, 2, 3] if work.seed == 1 else []
@a.check("Even", points=1)
def even(number):
    return Wrong("Odd.") if number % 2 else Right(str(number))
@a.check("Small", points=1)
def small(number):
    return Right("Small.")
@b.check("Later", points=1)
def later(number):
    return Right(str(number))
"""
    rubric = load(tmp_path, text)
    assert [(task.points, task.checks[0].message) for task in judge(rubric)] == [(10, "2"), (10, "2")]
    first, second = judge(rubric, seeds=[2])
    assert [(check.status, check.message) for check in first.checks] == [
        ("failed", "No number."),
        ("blocked", ""),
    ]
    assert [check.blocked_by for check in first.checks] == ["", "even"]
    assert (second.points, second.checks[0].message) == (10, "None")


def test_given_values_are_the_solutions(tmp_path):
    text = "@a.check('Seed', points=1)\ndef seed(work):\n    return Right(str(work.given('seed', work.seed)))"
    assert judge(load(tmp_path, text), seeds=[2])[0].checks[0].message == "1"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("@a.check('x', points=1)\ndef f(modle): pass", "asks for 'modle'"),
        ("@a.check('x', points=0)\ndef f(): pass", "positive number of points"),
        ("a.chekc('x')", "AttributeError"),
        ("def f(:", "SyntaxError"),
    ],
)
def test_a_mistake_in_a_rubric_is_reported_by_file_and_line(tmp_path, text, problem):
    with pytest.raises(UserError, match=rf"rubric\.py:3: .*{problem}"):
        load(tmp_path, text)


def test_a_repeated_mistake_costs_what_it_costs_where_it_matters_most(tmp_path):
    text = """
@a.check("One", points=1)
def cheap():
    return Wrong("It slipped.", cost=0.25, once="slip")
@b.check("Two", points=1)
def dear():
    return Wrong("It slipped.", cost=0.5, once="slip")
"""
    assert [task.points for task in judge(load(tmp_path, text))] == [5, 10]


def test_an_author_can_hold_a_check(tmp_path):
    text = """
@a.check("One", points=1)
def unsure():
    return [Wrong("Too big.", cost=0.2), Held("It may be right.", cause="Odd units", cost=0.5)]
"""
    (check,) = judge(load(tmp_path, text))[0].checks
    assert (check.status, check.points, check.hold) == ("needs_review", 0, Hold("Odd units", 3, 8))


def test_a_check_that_says_nothing_is_the_rubrics_fault(tmp_path):
    text = "@a.check('x', points=1)\ndef f(work):\n    return [Right('Yes.')] if work.seed == {} else []"
    with pytest.raises(UserError, match=r"rubric\.py:3: f must give a finding"):
        judge(load(tmp_path, text.format(2)))
    (check,) = judge(load(tmp_path, text.format(1)), seeds=[2])[0].checks
    assert (check.status, check.points) == ("needs_review", 0)
    assert check.hold.cause.startswith("The rubric fails in `f`")


FACTS = """
a.sign(lambda work: [])
@a.subject("No number.")
def number(work):
    return [7] if work.seed < 3 else []
@a.check("One", points=1)
def one(number):
    return Right("Yes.")
@a.fact
def size(number):
    yield f"It is {{number}}."
    yield None
@b.fact
def share(work, number):
    return {}
"""


@pytest.mark.parametrize(
    ("seed", "facts"),
    [
        (1, {"a": ("It is 7.",), "b": ("7.0",)}),
        (
            2,
            {
                "a": ("It is 7.",),
                "b": ("The rubric's fact `share` could not be worked out: ZeroDivisionError.",),
            },
        ),
        (3, {"a": (), "b": ()}),
    ],
)
def test_a_fact_needs_its_subjects_and_its_failure_costs_nothing(tmp_path, seed, facts):
    judgement = judged(load(tmp_path, FACTS.format("str(number / (2 - work.seed))")), [seed])
    assert (judgement.facts, judgement.tasks[0].points) == (facts, 10 if seed < 3 else 0)


def test_a_fact_that_is_no_text_is_reported_to_the_author(tmp_path):
    with pytest.raises(UserError, match=r"rubric\.py:\d+: share must give text, not int"):
        judge(load(tmp_path, FACTS.format("number")))


def test_a_fact_is_refused_in_the_file_that_students_get(tmp_path):
    (file := tmp_path / "checks.py").write_text(HEAD + FACTS.format("'The SVM wins.'"))
    with pytest.raises(UserError, match=r"checks\.py:\d+: size is a fact, and students get this file"):
        loading.load([file], ["a", "b"])
