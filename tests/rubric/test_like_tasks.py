"""Like tasks are written once, and a ready-made check takes one line."""

import pytest
from small_lab import SETUP, SmallLab

from grader.errors import UserError

RUBRIC = """\
from sklearn.model_selection import train_test_split

from grader.rubric import Task, expect


def training_rows(work, trained):
    training, test = train_test_split(range(len(work.dataset.labels)), test_size=0.4, random_state=3)
    return expect.trains_on(work, trained, work.rows(training), work.rows(test))


for name in ("linear", "poly", "rbf", "sigmoid", "small_c", "large_c", "large_gamma"):
    task = Task(name)

    @task.subject("No `SVC` was trained.")
    def model(work):
        return work.models("SVC")

    task.expects("Trains on the training rows", 1, training_rows)
    task.expects("Uses the given kernel, `C` and `gamma`", 1, expect.given_settings)
    task.expects("Prints the training error", 1, expect.prints_error, "training")
    task.expects("Prints the test error", 1, expect.prints_error, "test")

curve = Task("curve")


@curve.subject("No models with different `C` were trained.")
def sweep(work):
    return work.sweeps("C")


curve.expects("Tries four values", 1, expect.compares, at_least=4)
curve.expects("Plots the test accuracy", 1, expect.plots_accuracies, "test")

for setting in ("C", "gamma"):
    task = Task(f"tune_{setting}")

    @task.subject(f"No search over `{setting}` was found.")
    def search(work, setting=setting):
        return work.searches(setting, "cross-validation")

    task.expects("Searches on the training rows", 1, training_rows)
    task.expects("Cross-validates", 1, expect.cross_validates)
    task.expects("Prints the winner", 1, expect.prints_winner)

final = Task("final")


@final.subject("No `SVC` was trained.")
def model(work):
    return work.models("SVC")


@final.check("Uses the best `gamma`", points=1)
def winner(work, model, search):
    return expect.carries(work, model, search)


final.expects("Prints the test error", 1, expect.prints_error, "test")
"""
ERRORS = (
    "m = SVC({}).fit(Xa, ya)\n"
    "print('Training error:', 1 - m.score(Xa, ya))\nprint('Test error:', 1 - m.score(Xb, yb))"
)
SEARCH = "g = GridSearchCV(SVC(), {}, cv=3).fit(Xa, ya)\nprint('Best:', g.best_params_)"
SOLUTION = {
    **{kernel: ERRORS.format(f"kernel={kernel!r}") for kernel in ("linear", "poly", "rbf", "sigmoid")},
    "small_c": ERRORS.format("C=0.01"),
    "large_c": ERRORS.format("C=1000"),
    "large_gamma": ERRORS.format("gamma=0.01"),
    "curve": "cs = [0.1, 3, 30, 300]\n"
    "plt.plot(cs, [SVC(C=c).fit(Xa, ya).score(Xb, yb) for c in cs]); plt.ylabel('accuracy')",
    "tune_C": SEARCH.format({"C": [0.1, 10, 5000]}),
    "tune_gamma": SEARCH.format({"gamma": [0.0001, 0.1, 1]}),
    "final": ERRORS.format("**g.best_params_"),
}
IMPORTS = "\nfrom sklearn.svm import SVC\nfrom sklearn.model_selection import GridSearchCV"
LAB = SmallLab(SOLUTION, RUBRIC, SETUP + IMPORTS)


def test_an_eleven_task_lab_takes_under_seventy_lines():
    assert len(SOLUTION) == 11 and RUBRIC.count("\n") < 70
    assert LAB.outcomes() == {}


def test_each_like_task_has_its_own_subject_and_a_later_task_gets_the_nearest():
    outcomes = LAB.outcomes(poly=ERRORS.format("kernel='poly', degree=2"), final=ERRORS.format("gamma=1"))
    assert {task: kind for task, (kind, _) in outcomes.items()} == {"poly": "lost", "final": "lost"}
    assert "`degree=2`" in outcomes["poly"][1] and "search in tune_gamma" in outcomes["final"][1]


def test_the_best_of_a_search_reads_as_one_trial_and_as_a_list():
    check = """
from grader.rubric import Right
@final.check("Reads", points=1)
def reads(search):
    return Right(f"{search.best.settings['gamma']} {search.best.score == search.best[0].score}")
"""
    assert SmallLab(SOLUTION, RUBRIC + check, LAB.setup).grade().tasks[-1].checks[-1].message == "0.0001 True"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (", setting=setting", "", r"rubric\.py:39: 'setting' will have the loop's last value"),
        (', "training")', ")", r"rubric\.py:20: TypeError: missing a required argument: 'split'"),
        ("expect.cross_validates", "expect.cross_validates, of='s'", r"rubric\.py:42: .* asks for 's'"),
        ("Task(name)", "Task('rbf')", "'rbf' is made twice"),
    ],
)
def test_a_mistake_is_named_by_line(old, new, cause):
    with pytest.raises(UserError, match=cause):
        _ = SmallLab(SOLUTION, RUBRIC.replace(old, new)).rubric
