"""Right work costs nothing in an unusual form, and one mistake costs once."""

import pytest
from sklearn.datasets import load_diabetes
from small_lab import SmallLab

from grader.records.dataset import Dataset

SETUP = """\
import numpy as np, matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsRegressor as KNN
plt.rcParams["figure.dpi"] = 10
Xa, Xb, ya, yb = train_test_split(*load_diabetes(return_X_y=True), random_state=3)"""
FIT = "model = Ridge().fit(Xa, ya)\np = model.predict(Xb)\nprint('MAE', mae(yb, p))\n"
SEARCH = "r = GridSearchCV(KNN(), {'n_neighbors': [2, 9, 70]}, cv=20).fit(Xa, ya).cv_results_\n"
LAB = SmallLab(
    {
        "write": "def mae(a, b): return np.abs(a - b).mean()",
        "use": FIT + "plt.scatter(p, yb - p); plt.show()",
        "tune": SEARCH + "print(r['mean_test_score'])",
        "fold": "print(cross_val_score(Ridge(), Xa, ya, cv=4).mean())",
        "reuse": "print('Training MAE', np.abs(model.predict(Xa) - ya).mean())",
    },
    """
from sklearn.metrics import mean_absolute_error
from grader.rubric import Task, cross_validations, expect
write, use, tune, fold, reuse = map(Task, ["write", "use", "tune", "fold", "reuse"])
pairs = write.probe({"two arrays": ([3.0, -1, 2], [2.5, 1, 8])})
@write.check("Computes", points=1)
def computes(work): return expect.computes(work, pairs, "MAE", mean_absolute_error)
@use.subject("No model is trained.")
def model(work): return work.models()
@use.check("Prints", points=1)
def prints(work, model): return expect.prints_metric(work, model, "MAE", "test")
@use.check("Plots", points=1)
def plots(work, model): return expect.plots_residuals(work, model, "test")
@tune.subject("No search is made.")
def search(work): return work.searches("n_neighbors", "cross-validation")
@tune.check("Prints", points=1)
def scores(work, search):
    yield from expect.prints_all_scores(work, search)
    if work.run.attempt.trace.searches:
        yield from expect.searches_with(work, search, "GridSearchCV")
@fold.subject("Nothing is cross-validated.")
def folds(work): return cross_validations(work)
fold.expects("Has 4 folds", 1, expect.cross_validates)
@reuse.check("Prints", points=1)
def again(work, model): return expect.prints_metric(work, model, "MAE", "training")
""",
    SETUP,
    Dataset(*load_diabetes(return_X_y=True)),
)
WAYS = {
    "a stray number after a list": {
        "use": LAB.solution["use"].replace("'MAE',", "'Test MAE\\n ridge',") + "\nprint(12.345)"
    },
    "the default scoring by its name": {"tune": LAB.solution["tune"].replace("cv=20", "cv=20, scoring='r2'")},
    "two figures in a line, the second under an unknown word": {
        "use": LAB.solution["use"].replace("'MAE',", "'train MAE', mae(ya, model.predict(Xa)), 'oos MAE',")
    },
    "several numbers of folds in one loop": {
        "fold": "for k in (4, 3): cross_val_score(Ridge(), Xa, ya, cv=k)"
    },
    "going on with the first of two good models": {
        "use": LAB.solution["use"] + "\nq = Ridge(0.01).fit(Xa, ya).predict(Xb)\n"
        "print('MAE', mae(yb, q)); plt.scatter(q, yb - q); plt.show()"
    },
    "points in two colours": {
        "use": FIT + "for side in (p < yb, p >= yb): plt.scatter(p[side], (yb - p)[side])\nplt.show()"
    },
    "a spread, and then the label": {
        "tune": SEARCH + "for m, s, k in zip(r['mean_test_score'], r['std_test_score'], r['params']):\n"
        "    print(f'{m:.3f} (+/- {s:.3f}) for {k}')"
    },
    "small folds of models that store the same rows": {
        "tune": "for k in (2, 9, 70):\n"
        "    folds = [KNN(k).fit(Xa[i], ya[i]).score(Xa[j], ya[j]) for i, j in KFold(12).split(Xa)]\n"
        "    print(k, np.mean(folds))"
    },
}


@pytest.mark.parametrize("way", WAYS)
def test_it_earns_full_points(way):
    assert LAB.outcomes(**WAYS[way]) == {}


def test_a_wrong_function_does_not_cost_again_where_it_is_used():
    found = LAB.outcomes(write="def mae(a, b): return abs((a - b).mean())")
    assert {task: kind for task, (kind, _) in found.items()} == {"write": "lost", "use": "held"}


COMPARED = SmallLab(
    {"task": "for k in (2, 9, 70): print(k, KNN(k).fit(Xa, ya).score(Xb, yb), 'took 3.5 ms')"},
    """
from grader.rubric import Task, expect
task = Task("task")
@task.subject("Nothing is compared.")
def search(work): return work.searches("n_neighbors", "held-out accuracy")
task.expects("Prints", 1, expect.prints_all_scores)
task.expects("Times", 1, expect.prints_times)
""",
    SETUP,
    LAB.dataset,
)


def test_a_search_of_one_fold_compares_on_held_out_rows():
    search = "s = GridSearchCV(KNN(), {'n_neighbors': [2, 9, 70]}, cv=[np.split(np.arange(331), [200])])\n"
    assert (
        COMPARED.outcomes(task=search + "print(s.fit(Xa, ya).cv_results_['mean_test_score'], 'in 9.5 ms')")
        == {}
    )


VALIDATED = SmallLab(
    {"task": "for k in (2, 9, 70): print(k, KNN(k).fit(Xa[:200], ya[:200]).score(Xa[200:], ya[200:]))"},
    """
from grader.rubric import Right, Task, Wrong, expect
task = Task("task")
@task.subject("No models are compared.")
def sweep(work): return work.sweeps("n_neighbors")
task.expects("Compares", 1, expect.compares, 3)
@task.check("Scores on the validation rows", points=1)
def validates(work):
    scores = tuple(round(r.score, 9) for r in work.results() if len(r.rows) == 131 and r.held_out)
    return Right("It does.") if scores == work.given("scores", scores) else Wrong("It does not.")
""",
    f"""{SETUP}
from sklearn.model_selection import PredefinedSplit
split = PredefinedSplit([-1] * 200 + [0] * 131)""",
    LAB.dataset,
)


@pytest.mark.parametrize(
    ("code", "short"),
    [
        ("GridSearchCV(KNN(), {'n_neighbors': [2, 9, 70]}, cv=split).fit(Xa, ya)", []),
        (
            "GridSearchCV(KNN(), {'n_neighbors': [2, 9, 70]}, cv=split, scoring='neg_max_error').fit(Xa, ya)",
            [],
        ),
        ("for k in (2, 9, 70): cross_val_score(KNN(k), Xa, ya, cv=split)", []),
        ("GridSearchCV(KNN(), {'n_neighbors': [2, 9, 70]}, cv=3).fit(Xa, ya)", ["task"]),
    ],
)
def test_a_single_fold_gives_the_models_and_results_that_a_loop_does(code, short):
    assert list(VALIDATED.outcomes(task=code)) == short


def test_whole_numbers_under_unknown_words_may_be_times():
    assert (
        COMPARED.outcomes(task=COMPARED.solution["task"].replace("took 3.5 ms", "所要 31"))["task"][0]
        == "held"
    )


def test_a_time_that_equals_a_score_is_still_a_time():
    scored = "for k in (2, 9, 70): print(k, score := KNN(k).fit(Xa, ya).score(Xb, yb)"
    assert COMPARED.outcomes(task=f"{scored}, score if k == 9 else 7.5)") == {}
    assert COMPARED.outcomes(task=f"{scored})")["task"][0] == "lost"
