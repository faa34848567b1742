"""A task can forbid a library, or a name in one."""

import pytest
from small_lab import SETUP, SmallLab

from grader.rubric import Task

RUBRIC = """
import numpy as np
from grader.rubric import Task, expect

fit, spread = Task("fit"), Task("spread")
points = fit.probe({"three points": ([1.0, 2.0, 4.0], [2.0, 1.0, 7.0]), "two": ([0.0, 2.0], [1.0, 4.0])})
fit.forbid("sklearn", "numpy.polyfit", "numpy.linalg.lstsq")
fit.expects("Computes it", 1, expect.computes, points, "the slope", lambda x, y: np.polyfit(x, y, 1)[0])

spread.forbid("sklearn", "numpy.std")
spread.expects("Prints the spread", 1, expect.prints_value, 0.80954, "the spread")
"""
SLOPE = "def slope(x, y):\n    return ((x - x.mean()) * y).sum() / ((x - x.mean()) ** 2).sum()\n"
LINE = "from sklearn.linear_model import LinearRegression as Line\n"
WRAPPER = LINE + "def theirs(x, y): return Line().fit(x[:, None], y).coef_[0]\n"
SPREAD = "a = X[:, 0]\nprint('Spread:', ((a - a.mean()) ** 2).mean() ** 0.5)\n"
LAB = SmallLab({"fit": SLOPE, "spread": SPREAD}, RUBRIC, SETUP)


@pytest.mark.parametrize(
    "code",
    [
        {},
        {"fit": SLOPE + WRAPPER + "print(theirs(X[:, 0], X[:, 1]), np.polyfit(X[:, 0], X[:, 1], 1))"},
        {"spread": LINE + "print(len(Xa))\n" + SPREAD},
    ],
)
def test_work_by_hand_earns_its_points_whatever_checks_it(code):
    assert LAB.outcomes(**code) == {}


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (WRAPPER, "sklearn"),
        (LINE + "model = Line()\ndef slope(x, y): return model.fit(x[:, None], y).coef_[0]", "sklearn"),
        (
            "p = np.polyfit\ndef aid(*a): return p(*a, 1)\ndef slope(x, y): return aid(x, y)[0]",
            "numpy.polyfit",
        ),
        ("def slope(x, y): return np.linalg.lstsq(np.c_[x, x * 0 + 1], y)[0][0]", "numpy.linalg.lstsq"),
    ],
)
def test_a_wrapper_is_wrong(code, name):
    ((kind, message),) = LAB.outcomes(fit=code).values()
    assert kind == "lost" and f"calls `{name}`" in message


def test_a_wrapper_takes_nothing_from_a_function_that_is_partly_right():
    partly = "def slope(x, y): return (y[1] - y[0]) / (x[1] - x[0])\n"
    assert LAB.grade(fit=partly + WRAPPER).tasks[0].points == 2


def test_a_forbidden_name_that_only_a_library_calls_is_held():
    code = "def slope(x, y): return np.polynomial.polynomial.polyfit(x, y, 1)[1]"
    assert LAB.outcomes(fit=code)["fit"][0] == "held"


@pytest.mark.parametrize(
    "code",
    [
        {"spread": "print('Spread:', np.std(X[:, 0]))"},
        {"spread": "from numpy import *\nprint('Spread:', std(X[:, 0]))"},
        {"fit": SLOPE + "s = np.std\ndef aid(a): return s(a)", "spread": "print('Spread:', aid(X[:, 0]))"},
        {
            "fit": SLOPE + "from sklearn import preprocessing as p\nscaler = p.StandardScaler().fit(X)",
            "spread": "print('Spread:', scaler.scale_[0])",
        },
    ],
)
def test_without_a_function_a_use_of_the_library_is_held(code):
    outcomes = LAB.outcomes(**code)
    assert list(outcomes) == ["spread"] and outcomes["spread"][0] == "held"
    assert "cannot tell" in outcomes["spread"][1]


@pytest.mark.parametrize(
    ("name", "cause"), [("numpy.polyfitt", "not an installed"), ("numpy.exp", "compiled")]
)
def test_a_name_that_would_forbid_nothing_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        Task("task").forbid(name)
