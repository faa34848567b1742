"""Models know their task and their steps' settings, and rows that are equal are counted one by one."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC
from small_lab import SmallLab

from grader.execution.protocol import estimator_spec
from grader.execution.protocol.estimator_settings import Settings
from grader.records.dataset import Dataset, Rows

RNG = np.random.default_rng(1)
SETUP = """\
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC
from sklearn.tree import *
table = np.loadtxt("rows.txt")
X, y = table[:, :-1], table[:, -1]"""
HEAD = """
from grader.rubric import Right, Split, Task, Wrong, expect
task = Task("task")
@task.subject("No model is trained.")
def model(work): return work.models()
"""


def lab_of(X, y, solution, checks, head=HEAD):
    np.savetxt(text := io.BytesIO(), np.column_stack([X, y]))
    return SmallLab({"task": solution}, head + checks, SETUP, Dataset(X, y), {"rows.txt": text.getvalue()})


@pytest.mark.parametrize(("poly", "svc", "meant"), [(7, 3, 7), (2, 3, 2), (2, 5, 5)])
def test_each_step_keeps_its_settings(poly, svc, meant):
    found = Settings(estimator_spec.write(make_pipeline(PolynomialFeatures(poly), SVC(degree=svc))))
    assert (found["degree"], found["PolynomialFeatures.degree"], found["SVC.degree"]) == (meant, poly, svc)


def test_a_setting_that_two_steps_share_is_searched_and_compared_by_step():
    X = RNG.normal(size=(60, 2))
    loop = "for d in (1, 2, 3): make_pipeline(PolynomialFeatures(d, interaction_only=True), SVC()).fit(X, y)"
    checks = """
@task.check("Compares", points=1)
def compares(work): return expect.compares(work.sweeps("degree")[0], 3)
@task.check("Sets", points=1)
def sets(work, model): return expect.given_settings(work, model, only=["degree"])
"""
    lab = lab_of(X, 1.0 * (X[:, 0] > 0), loop, checks)
    assert lab.outcomes() == {}
    assert "`PolynomialFeatures.degree=" in lab.outcomes(task=loop.replace("2, 3", "2, 4"))["task"][1]


def test_a_full_depth_regression_tree_is_scored_as_a_regressor():
    X = RNG.normal(size=(90, 2))
    code = "for n in (2, 3): print(DecisionTreeRegressor(min_samples_split=n).fit(X[:60], y[:60])"
    code += ".score(X[60:], y[60:]))"
    checks = """
@task.check("Prints", points=1)
def scores(work): return expect.prints_all_scores(work, work.searches("min_samples_split")[0])
"""
    assert lab_of(X, X @ [3, 1], code, checks).outcomes() == {}


ANSWERS = RNG.integers(0, 2, (240, 3)).astype(float)
VOTES = 1.0 * (ANSWERS.sum(axis=1) + RNG.normal(0, 0.8, 240) > 1.5)
TREE = "t = DecisionTreeClassifier().fit(X[:120], y[:120])\nprint('Error:', 1 - t.score(X[{0}], y[{0}]))"
SPLITS = """
@task.check("Trains", points=1)
def rows(work, model): return expect.trains_on(work, model, work.rows(range(120)), work.rows(range(120, 240)))
@task.check("Prints", points=1)
def error(work, model): return expect.prints_error(work, model, {})
"""


def test_a_table_of_yes_and_no_is_graded_exactly():
    lab = lab_of(ANSWERS, VOTES, TREE.format("120:"), SPLITS.format('"test"'))
    assert lab.outcomes() == {}
    assert "is not printed" in lab.outcomes(task=TREE.format(":120"))["task"][1]
    assert "of them test rows" in lab.outcomes(task=TREE.format("120:").replace(":120]", ":]"))["task"][1]
    assert (
        "labels that don't belong"
        in lab.outcomes(task=TREE.format("120:").replace("y[:120]", "y[119::-1]"))["task"][1]
    )


@pytest.mark.parametrize(
    "X", [ANSWERS, ANSWERS + RNG.normal(0, 0.1, ANSWERS.shape)], ids=["equal", "distinct"]
)
def test_validation_is_not_test(X):
    lab = lab_of(
        X, VOTES, TREE.format("120:170"), SPLITS.format('Split("validation", work.rows(range(120, 170)))')
    )
    assert lab.outcomes() == {}
    assert lab.outcomes(task=TREE.format("170:"))["task"][0] == "lost"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(0, 4), min_size=3, max_size=30), st.randoms(use_true_random=False))
def test_rows_overlap_no_more_than_their_positions_do(values, random):
    dataset = Dataset(np.c_[values], np.zeros(len(values)))
    positions = [random.sample(range(len(values)), random.randint(1, len(values))) for _ in range(2)]
    one, other = (
        Rows(dataset.canonical[p], np.zeros(1), np.ones(1), copies=dataset.copies) for p in positions
    )
    shared = len(set(positions[0]) & set(positions[1])) / len(positions[0])
    assert one.same_as(other) or one.overlap(other) <= shared + 1e-9
    assert shared <= one.share_in(other) + 1e-9
