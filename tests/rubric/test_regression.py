"""Printed metrics, scatter plots and searches of regressors, in the forms that students give them."""

import functools

import engine
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics

from grader.records.dataset import Dataset
from grader.rubric import Flag, Held, Note, Right, Wrong, cross_validations, expect
from grader.rubric.attempt import Attempt
from grader.rubric.evidence import vocabulary
from grader.rubric.evidence.models import MEASURES
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Ledger, Work

RNG = np.random.default_rng(3)
X = RNG.normal(size=(160, 3))
Y = X @ [90, -40, 10] + 30 * X[:, 0] ** 2 + RNG.normal(0, 45, 160) + 150
SETUP = """
import numpy as np, pandas as pd, matplotlib.pyplot as plt, seaborn as sns
from scipy.stats import loguniform
from sklearn.linear_model import *
from sklearn.metrics import *
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
plt.rcParams["figure.dpi"] = 10
table = np.loadtxt("rows.csv")
X, y = table[:, :3], table[:, 3]
Xa, ya, Xb, yb = X[:110], y[:110], X[110:], y[110:]
other = Ridge(500).fit(Xa, ya).predict(Xb)
model = Ridge(20).fit(Xa, ya)
pa, p = model.predict(Xa), model.predict(Xb)
mse, mae, r2 = mean_squared_error(yb, p), mean_absolute_error(yb, p), r2_score(yb, p)
rmse, seen = mse ** 0.5, root_mean_squared_error(ya, pa)
def tuned(scoring, kind=RandomizedSearchCV):
    steps = make_pipeline(PolynomialFeatures(), StandardScaler(), Ridge())
    space = {"ridge__alpha": loguniform(0.01, 300), "polynomialfeatures__degree": [1, 2]}
    return kind(steps, space, n_iter=3, cv=2, scoring=scoring, random_state=4).fit(Xa, ya)
"""
# Each: a cell, the metric asked for, and what is said if it is wrong.
PRINTS = [
    ("print('Test RMSE:', rmse)", "RMSE", ""),
    ("print(f'RMSE = {rmse:.0f}')", "RMSE", ""),
    ("rmse", "RMSE", ""),
    ("print(f'Mean squared error: {mse:,.2f}')", "MSE", ""),
    ("print(f'MSE {mse:.3e}')", "MSE", ""),
    ("print(f'{mae:.1f} mean absolute error on the test set')", "MAE", ""),
    ("print(f'R2: {r2:.2f}  RMSE: {rmse:.1f}')", "RMSE", ""),
    ("print(f'R^2 = {r2:.1%}')", "R²", ""),
    ("print('score', model.score(Xb, yb))", "R²", ""),
    ("print(f'RMSE train {seen:.2f}, test {rmse:.2f}')", "RMSE", ""),
    ("pd.DataFrame({'RMSE': [seen, rmse], 'MAE': [1.5, mae]}, ['train', 'test'])", "RMSE", ""),
    ("print(pd.DataFrame({'RMSE': [seen, rmse], 'MAE': [1.5, mae]}, ['train', 'test']))", "MAE", ""),
    (
        "print('Baseline test RMSE', root_mean_squared_error(yb, other), '\\nRidge test RMSE', rmse)",
        "RMSE",
        "",
    ),
    ("print('Test RMSE:', np.sqrt(np.mean((yb - p).astype('f') ** 2)))", "RMSE", ""),
    ("plt.title(f'Test R² = {r2:.3f}'); plt.show()", "R²", ""),
    ("print('Test RMSE:', mse)", "RMSE", "which is the MSE"),
    ("print(f'Test MSE: {mae:.2f}')", "MSE", "which is the MAE"),
    ("print('Test MAE:', -mae)", "MAE", "wrong sign"),
    ("print('Test R2:', r2_score(p, yb))", "R²", "swapping its arguments"),
    ("print('Test RMSE:', seen)", "RMSE", "its figure on the training rows"),
    ("print('Test RMSE:', root_mean_squared_error(yb, other))", "RMSE", "belongs to the `Ridge`"),
    ("print('Test RMSE: 12.34', '\\nchecked', rmse)", "RMSE", "gives 12.34 under that name"),
    ("print('Test RMSE: 12.34')", "RMSE", "no model of yours gets"),
    ("print('Training RMSE:', seen)", "RMSE", "is not printed"),
    ("print('MSE:', mse)", "RMSE", "is not printed"),
    ("print('Test RMSE:', root_mean_squared_error(y, model.predict(X)))", "RMSE", "69% were used to train"),
]
PLOTS = [
    ("plt.scatter(p, yb - p); plt.axhline(0)", ""),
    ("plt.plot(p, p - yb, 'o')", ""),
    ("o = np.argsort(p); plt.scatter(p[o].round(2), (yb - p)[o].round(2))", ""),
    ("plt.scatter(p, (yb - p) / (yb - p).std())", ""),
    ("plt.scatter(pa, ya - pa); plt.scatter(p, yb - p)", ""),
    ("sns.residplot(x=p, y=yb - p)", ""),
    ("PredictionErrorDisplay.from_estimator(model, Xb, yb)", ""),
    ("plt.scatter(yb, yb - p)", "against the true values"),
    ("plt.scatter(yb, p)", "the predictions against the true values"),
    ("plt.scatter(p, abs(yb - p))", "without its sign"),
    ("plt.plot(yb - p, '.')", "in row order"),
    ("plt.scatter(pa, ya - pa)", "the training rows, not the test rows"),
    ("plt.scatter(other, yb - other)", "predictions of the `Ridge`"),
    ("plt.scatter(np.sort(p), yb - p)", "does not hold"),
    ("plt.scatter(p[:20], (yb - p)[:20])", "does not hold"),
    ("print(yb - p)", "No figure is drawn"),
]
MSE, RMSE, MAE = (
    f"s = tuned('neg_{each}_error'); " for each in ("mean_squared", "root_mean_squared", "mean_absolute")
)
BEST_SCORES = [
    (MSE + "print('Best score:', s.best_score_)", ""),
    (MSE + "print(f'Best MSE: {-s.best_score_:,.1f}')", ""),
    (MSE + "print(f'Best CV RMSE: {(-s.best_score_) ** 0.5:.2f}')", ""),
    (RMSE + "print(f'{s.best_score_:.1f}')", ""),
    (MAE + "print(f'Lowest MAE {-s.best_score_:.0f} with', s.best_params_)", ""),
    ("s = tuned('r2'); print(f'Best R²: {s.best_score_:.2f}')", ""),
    (RMSE + "print(f'Best RMSE: {(-s.best_score_) ** 0.5:.2f}')", "no model of yours gets"),
    (RMSE + "print(f'Best error: {1 - s.best_score_:.2f}')", "no model of yours gets"),
    (RMSE + "print('Best RMSE:', -min(s.cv_results_['mean_test_score']))", "the score of"),
    (RMSE + "print('spread 0.000')", "is not printed"),
]
REPORT = RMSE + "print('Best:', s.best_params_); print(-s.cv_results_['mean_test_score'].round(2))"
TYPED = "a = s.best_params_['ridge__alpha']; Ridge(round(a, 3)).fit(Xa, ya); Ridge(a * 2).fit(Xa, ya)"
# Each: a cell, the value asked for, and what is said if it is wrong.
VALUES = [
    ("print('F1: 0.87')", 0.8712, ""),
    ("print('F1 is 87.1%')", 0.8712, ""),
    ("print('F1 in per cent', 87.12)", 0.8712, ""),
    ("print('coefficients', [-41.27, 3.5])", -41.268, ""),
    ("print('Total: 12,345.7')", 12345.68, ""),
    ("print('Leaves:', 17)", 17, ""),
    ("print('Recall', 1.0)", 1, ""),
    ("print('about 0.9')", 0.8712, "too few digits"),
    ("print('F1: 0.8701')", 0.8712, "is not printed"),
    ("print('on 87 rows')", 0.8712, "is not printed"),
    ("print('coefficient 41.27')", -41.268, "is not printed"),
    ("print('Leaves:', 18)", 17, "is not printed"),
    ("print('F1: 0.4321')", 0.8712, "gives 0.4321 as the figure. It is 0.8712"),
]
FOLDED = "for m in (Ridge(), Lasso()): print(f'mean {cross_val_score(m, Xa, ya, cv=3).mean():.5f}')"
HEXAGONS = "plt.hexbin(p, yb - p, gridsize=5)"
CELLS = [SETUP, *(case[0] for case in [*PRINTS, *PLOTS, *BEST_SCORES, *VALUES]), REPORT, TYPED, FOLDED]
CELLS += [HEXAGONS]


def run_of(cells, X, y):
    table = "\n".join(" ".join(map(repr, row)) for row in np.column_stack([X, y]).tolist())
    notebook, dataset = engine.notebook_of(*cells), Dataset(X, y)
    trace = engine.recorded_trace(notebook, dataset, {"rows.csv": table.encode()})
    assert not engine.incidents(trace) and not trace.flags
    return Run(Attempt(trace, notebook, {}, dataset, None))


@functools.cache
def run():
    return run_of(CELLS, X, Y)


def work_of(source):
    return Work(run(), frozenset(at for at in run().places if at.cell == CELLS.index(source) + 1))


def fault(findings):
    findings = list(findings)
    assert any(isinstance(each, Right | Wrong | Held) for each in findings)
    return " ".join(each.message for each in findings if isinstance(each, Wrong | Held))


def judged(findings, expected):
    said = fault(findings)
    assert expected in said and bool(said) == bool(expected), said


@pytest.mark.parametrize(("source", "metric", "expected"), PRINTS)
def test_a_printed_metric(source, metric, expected):
    findings = list(expect.prints_metric(work_of(source), run().models[1], metric, "test"))
    judged(findings, expected)
    assert any(isinstance(each, Flag) for each in findings) == ("no model" in expected)


@pytest.mark.parametrize(("source", "expected"), PLOTS)
def test_a_residual_plot(source, expected):
    judged(expect.plots_residuals(work_of(source), run().models[1], "test"), expected)


def test_a_residual_plot_that_cannot_be_read_is_held():
    (finding,) = expect.plots_residuals(work_of(HEXAGONS), run().models[1], "test")
    assert isinstance(finding, Held)


def test_other_scatter_plots():
    work, model = work_of("plt.scatter(yb, p)"), run().models[1]
    assert [type(each) for each in expect.plots_predictions(work, model, "test")] == [Right, Note]
    judged(expect.plots_predictions(work_of(PLOTS[0][0]), model, "test"), "plots the residuals")
    judged(expect.plots_points(work, model.predictions[1].answers, Y[110:], "them"), "")
    judged(expect.plots_points(work, X[110:, 0], Y[110:], "the first feature"), "No figure shows the first")


@pytest.mark.parametrize(("source", "expected"), BEST_SCORES)
def test_the_best_of_negated_scores(source, expected):
    work = work_of(source)
    judged(expect.prints_best_score(work, work.searches("alpha", "cross-validation")[-1]), expected)


@pytest.mark.parametrize(("source", "value", "expected"), VALUES)
def test_any_printed_value(source, value, expected):
    judged(expect.prints_value(work_of(source), value, "the figure", {"Swap them.": 0.43212}), expected)


# Each: what is printed, whether the precision is asked for and not the accuracy, and what is said.
SCORES = [
    ("f'Test accuracy: {c.score(Xb, yb):.1%}'", False, ""),
    ("classification_report(yb, p)", False, ""),
    ("classification_report(yb, p)", True, ""),
    ("'Test precision', precision_score(yb, p)", True, ""),
    ("'Test accuracy', c.score(Xa, ya)", False, "figure on the training rows"),
    ("'Test accuracy', 1 - c.score(Xb, yb)", False, "which is the error"),
    ("'Precision', precision_score(p, yb)", True, "true values first"),
    ("'Training accuracy', c.score(Xb, yb)", False, "labels it as something else"),
    ("'Test accuracy 0.123'", False, "no model of yours"),
]


def test_a_classifiers_printed_score():
    fitting = "c = LogisticRegression().fit(Xa, ya); p = c.predict(Xb); print({})"
    run = run_of([SETUP, *(fitting.format(case[0]) for case in SCORES)], X, 1.0 * (Y > 190))
    for number, (_, precise, expected) in enumerate(SCORES, 2):
        work = Work(run, frozenset(at for at in run.places if at.cell == number))
        asked = ("precision", sklearn_metrics.precision_score) if precise else ()
        finding, *_ = expect.prints_score(work, work.models()[0], "test", *asked)
        assert expected in finding.message + finding.advice if expected else isinstance(finding, Right), (
            number,
            finding,
        )


def test_a_cross_validation_of_one_model():
    work = work_of(FOLDED).under(Ledger("c", {"c.folds": 3, "c.rows": 110, "c.divisor": 1}))
    assert [each.kind for each in cross_validations(work)] == ["Ridge", "Lasso"]
    assert not cross_validations(work_of(REPORT))
    (lasso,) = cross_validations(work, "Lasso")
    judged(expect.cross_validates(work, lasso), "")
    judged(expect.trains_on(work, lasso, work.rows(range(110))), "")
    judged(expect.prints_value(work, lasso.trials[0].score, "its mean score"), "")


def test_a_random_search_over_a_pipeline():
    work = work_of(REPORT).under(Ledger("c", {"c.scoring": "neg_root_mean_squared_error"}))
    (search,), (by_degree,) = (work.searches(name, "cross-validation") for name in ("alpha", "degree"))
    for each in (search, by_degree):
        judged(expect.prints_winner(work, each), "")
    judged(expect.prints_all_scores(work, search), "")
    judged(expect.pipeline(search, "StandardScaler", "Ridge"), "")
    judged(expect.pipeline(search.refit, "MinMaxScaler"), "no `MinMaxScaler`")
    judged(expect.searches_with(work, search, "RandomizedSearchCV", at_least=3), "")
    judged(expect.searches_with(work, search, "RandomizedSearchCV", at_least=4), "tries 3 candidates")
    judged(expect.searches_with(work, search, "GridSearchCV"), "searches with `RandomizedSearchCV`")
    work = work.under(Ledger("c", {"c.scoring": "r2"}))
    judged(expect.searches_with(work, search, "RandomizedSearchCV"), 'asks for `scoring="r2"`')
    rounded, doubled = work_of(TYPED).models()
    judged(expect.carries(work, rounded, search), "")
    judged(expect.carries(work, doubled, search), "but your search")


def test_identical_rows_with_different_targets_cost_nothing():
    twins = X.copy()
    twins[150:] = twins[120:130]
    both = run_of([SETUP, "print('Test RMSE:', rmse, 'R2:', r2); plt.scatter(p, yb - p)"], twins, Y)
    work, model = Work(both, both.places), both.models[1]
    for metric in ("RMSE", "R²"):
        judged(expect.prints_metric(work, model, metric, "test"), "")
    judged(expect.plots_residuals(work, model, "test"), "")


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("root_mean_squared_error", ["RMSE"]),
        ("Square root of the MSE", ["RMSE"]),
        ("neg_mean_squared_error", ["MSE"]),
        ("test_rmse", ["RMSE"]),
        ("R-squared", ["R²"]),
        ("r2_score", ["R²"]),
        ("MAE and MSE", ["MSE", "MAE"]),
        ("mean absolute percentage error", []),
        ("layer 2, terms and themselves", []),
    ],
)
def test_what_a_label_names(label, names):
    assert vocabulary.metrics(label) - {"error"} == set(names)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.integers(-99, 99), st.integers(-99, 99)), min_size=2, unique_by=lambda p: p[0]))
def test_metrics_are_scikit_learns(pairs):
    truth, answers = np.array(pairs).T
    theirs = {
        "MSE": sklearn_metrics.mean_squared_error,
        "RMSE": sklearn_metrics.root_mean_squared_error,
        "MAE": sklearn_metrics.mean_absolute_error,
        "R²": sklearn_metrics.r2_score,
    }
    for name, function in theirs.items():
        assert MEASURES[name](truth, answers) == pytest.approx(function(truth, answers))
