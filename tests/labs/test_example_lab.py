"""Right and wrong submissions of the guide's regression lab, in several styles."""

import json

import example_lab
import pytest
from example_lab import LAB, notebook

from grader.grading import machine, whole_class

METRIC = "def error_of(a, b):\n    return np.sqrt(((a - b) ** 2).sum() / len(a))"
SPACE = "{'r__alpha': loguniform(0.01, 1000)}, scoring='neg_root_mean_squared_error'"
TUNE = (
    f"s = RandomizedSearchCV(Pipeline([('s', StandardScaler()), ('r', Ridge())]), {SPACE})\n"
    "s.fit(X_train, y_train)\n"
)
REPORT = "print(s.best_params_, s.best_score_)"
ASSESS = "p = s.predict(X_test)\nprint('RMSE on test', error_of(y_test, p))\nplt.plot(p, y_test - p, '.');"


def written(*cells, headings=True):
    """The stub's first cells, then one cell for each task, with no code of the solution's."""
    kept = json.loads(notebook(seed=90210))["cells"][:2]
    for number, source in enumerate(cells, 1):
        kept += [{"cell_type": "markdown", "source": f"## Task {number}"}] * headings
        kept += [{"cell_type": "code", "source": source}]
    return json.dumps({"cells": kept}).encode()


# Each: the notebook, and for each task that loses points, some of what is said.
QUICK = {
    "no-headings": (
        written(
            "loss = lambda a, b: float(np.linalg.norm(a - b) / len(a) ** 0.5)",
            "from sklearn.pipeline import make_pipeline\nfrom sklearn.model_selection import KFold\n"
            "rs = RandomizedSearchCV(make_pipeline(StandardScaler(), Ridge()), "
            "{'ridge__alpha': np.logspace(-2, 3, 40)}, cv=KFold(5, shuffle=True), "
            "scoring='neg_root_mean_squared_error', n_jobs=-1, refit=False)\n"
            "rs.fit(X_train.values, y_train.values)\nalpha = f\"{rs.best_params_['ridge__alpha']:.4g}\"\n"
            "print('best alpha', alpha)\nprint('best score', rs.best_score_)",
            "final = make_pipeline(StandardScaler(), Ridge(float(alpha))).fit(X_train, y_train)\n"
            "guess = final.predict(X_test)\n"
            "display(pd.DataFrame({'RMSE': [loss(y_test, guess)]}, index=['test']).round(1))\n"
            "import seaborn as sns\nsns.scatterplot(x=guess, y=guess - y_test);",
            headings=False,
        ),
        {},
    ),
    "leak": (notebook((").fit(X_train, y_train)", ").fit(X, y)")), {"tune": "25% of them test rows"}),
    "untuned": (
        notebook(("search.predict(", "pipeline.fit(X_train, y_train).predict(")),
        {"assess": "`alpha=1`, but your search in Task 2 chose"},
    ),
}
MORE = {
    "terse": (written(METRIC, TUNE + REPORT, ASSESS), {}),
    "last-expressions": (
        written(
            METRIC,
            TUNE + "s.best_params_['r__alpha'], -s.best_score_",
            "from sklearn.metrics import PredictionErrorDisplay as D\n"
            "D.from_estimator(s.best_estimator_, X_test, y_test)\n-s.score(X_test, y_test)",
        ),
        {},
    ),
    "sentences": (
        written(
            METRIC,
            TUNE + "print(f\"The search picks alpha = {s.best_params_['r__alpha']:.3f}, \"\n"
            "      f'whose cross-validated RMSE is {-s.best_score_:.1f}.')",
            "from sklearn.dummy import DummyRegressor\n"
            "for name, m in [('Ridge', s), ('Mean', DummyRegressor().fit(X_train, y_train))]:\n"
            "    print(f'{name}: train {error_of(y_train, m.predict(X_train)):.2f}, '\n"
            "          f'test {error_of(y_test, m.predict(X_test)):.2f}')\n"
            "_, (a, b) = plt.subplots(1, 2)\nt = pd.DataFrame({'fit': s.predict(X_test), 'y': y_test})\n"
            "t.assign(e=t.y - t.fit).plot.scatter('fit', 'e', ax=a)\nb.hist(t.y - t.fit);",
        ),
        {},
    ),
    "columns-and-a-table": (
        written(
            METRIC,
            "from sklearn.compose import ColumnTransformer as C\n"
            + TUNE.replace("StandardScaler()", "C([('n', StandardScaler(), list(X))])")
            + "t = pd.DataFrame(s.cv_results_).sort_values('rank_test_score')\n"
            "t[['params', 'mean_test_score']].head(3)",
            ASSESS,
        ),
        {},
    ),
    "own-scorer-of-the-same-metric": (
        written(
            METRIC,
            "from sklearn.metrics import make_scorer\n"
            + TUNE.replace(
                "'neg_root_mean_squared_error'",
                "make_scorer(root_mean_squared_error, greater_is_better=False)",
            )
            + REPORT,
            ASSESS,
        ),
        {},
    ),
    "scaled-beforehand": (
        written(
            METRIC,
            "z = StandardScaler().fit(X_train)\nX_train, X_test = z.transform(X_train), z.transform(X_test)\n"
            + TUNE.replace("('s', StandardScaler()), ", "")
            + REPORT,
            ASSESS,
        ),
        {"tune": "has no `StandardScaler`"},
    ),
    "grid": (
        written(
            METRIC,
            "from sklearn.model_selection import GridSearchCV\n"
            + TUNE.replace("Randomized", "Grid").replace("loguniform(0.01, 1000)", "np.logspace(-2, 3, 9)")
            + REPORT,
            ASSESS,
        ),
        {"tune": "searches with `GridSearchCV`"},
    ),
    "few-candidates": (notebook(("n_iter=8", "n_iter=3")), {"tune": "tries 3 candidates"}),
    "mae-for-rmse": (
        written(
            "def rmse(a, b): return np.abs(a - b).mean()", TUNE + REPORT, ASSESS.replace("error_of", "rmse")
        ),
        {"measure": "where 3.66288 is right", "assess": "which is the MAE"},
    ),
    "seen-rows": (
        notebook(("predicted = search", "X_test, y_test = X_train, y_train\npredicted = search")),
        {"assess": "its figure on the training rows"},
    ),
    "typed-in": (
        written(
            "", "print('Best alpha 1.5, best RMSE 54.8')", "print('Test RMSE: 54.31')\nplt.scatter([1], [2]);"
        ),
        {"measure": "No function", "tune": "No search", "assess": "No model"},
    ),
}


@pytest.mark.parametrize(
    "submissions", [QUICK, pytest.param(MORE, marks=pytest.mark.slow)], ids=["quick", "more"]
)
def test_each_loses_what_it_deserves(tmp_path, monkeypatch, submissions):
    example_lab.grade_inline(monkeypatch)
    (tmp_path / "class").mkdir()
    for name, (content, _) in submissions.items():
        (tmp_path / f"class/{name}.ipynb").write_bytes(content)
    options = whole_class.Options(sandbox=machine.can_confine())
    results = whole_class.grade(tmp_path / "class", LAB, tmp_path / "out", options).results
    assert [result.status for result in results] == ["graded"] * len(submissions)
    misjudged = {}
    for result in results:
        expected = submissions[result.student][1]
        lost = {t.id: " ".join(c.message for c in t.checks) for t in result.tasks if t.points < t.max_points}
        if lost.keys() != expected.keys() or not all(said in lost[task] for task, said in expected.items()):
            misjudged[result.student] = lost
    assert not misjudged, json.dumps(misjudged, indent=1)
