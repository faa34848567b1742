"""Whatever a lab has its students fit is recorded, and recomputed to the same answers."""

import functools

import engine
import numpy as np
import pytest
from sklearn.utils import all_estimators

from grader.execution.recorder.adapters import sklearn_classes
from grader.records.dataset import Dataset
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Work

X = np.random.default_rng(0).uniform(1, 5, (90, 4))
Y = (X[:, 0] + X[:, 1] > 6) + 1
SETUP = """
import inspect, numpy as np, pandas as pd, sklearn
from scipy.stats import loguniform
from sklearn.experimental import enable_halving_search_cv, enable_iterative_imputer
from sklearn.compose import *
from sklearn.feature_selection import *
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import *
from sklearn.pipeline import *
globals().update(sklearn.utils.all_estimators())
table = np.loadtxt("rows.csv")
X, y = table[:, :4], table[:, 4].astype(int)
F = pd.DataFrame(X, columns=list("abcd"))
def use(model, rows=X):
    print(*model.fit(rows[:60], y[:60]).predict(rows[60:]).ravel().tolist())
def search(made, rows=X):
    use(made, rows)
    print(made.best_score_, *made.best_params_.values())
def small(name, inner):
    takes = inspect.signature(globals()[name]).parameters
    given = {"estimators": [("a", inner)], "n_estimators": 3, "n_components": 1, "radius": 9}
    given |= {} if name.startswith(("AdaBoost", "RANSAC")) else {"estimator": inner}
    return globals()[name](**{key: value for key, value in given.items() if key in takes})
"""
MODELS = (
    "use(SVR())",
    "use(RandomForestClassifier(3, n_jobs=-1))",
    "use(HistGradientBoostingRegressor(max_iter=3), F)",
    "use(GaussianProcessRegressor(RBF(), optimizer=None))",
    "use(TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp))",
    "use(StackingClassifier([('a', GaussianNB()), ('b', KNeighborsClassifier())], cv=2), X.tolist())",
    "use(make_pipeline(ColumnTransformer([('s', PCA(), ['a'])], remainder='passthrough'), SVC()), F)",
    "use(make_pipeline(make_column_transformer((PCA(1), make_column_selector('a|b'))), Ridge()), F)",
    "use(make_pipeline(StandardScaler(), PCA(2), Ridge()).set_output(transform='pandas'), F)",
    "with sklearn.config_context(transform_output='pandas'): use(make_pipeline(SimpleImputer(), "
    "make_column_transformer((RobustScaler(), ['a']), remainder='passthrough'), Lasso(0.01)), F)",
    "use(make_pipeline(SelectKBest(mutual_info_classif, k=2), 'passthrough', LinearSVC()))",
    "use(make_pipeline(make_union(PCA(1), PolynomialFeatures()), RFE(Ridge()), Ridge()))",
    "use(make_pipeline(Isomap(eigen_solver='arpack'), Ridge()))",
    "use(Ridge(), (X - X[:50].mean(axis=0)) / X[:50].std(axis=0))",
    "use(Ridge(), PCA(2, whiten=True).fit_transform(MinMaxScaler().fit_transform(X)))",
    "G = F.assign(d=np.where(F.d > 3, 'high', 'low')); use(make_pipeline(make_column_transformer("
    "(OneHotEncoder(), ['d']), remainder='passthrough'), Ridge()), G)",
    # The steps that the notebook holds are the ones that were fitted.
    "a, b = StandardScaler(), Ridge(); use(make_pipeline(a, b)); assert a.mean_[0] and b.coef_[0]",
)
SEARCHES = {
    "search(GridSearchCV(Ridge(), {'alpha': [0.1, 1, 10]}, cv=TimeSeriesSplit(3)), F)": "alpha",
    "search(RandomizedSearchCV(SVR(), {'C': loguniform(0.01, 10)}, n_iter=3, cv=2, n_jobs=2))": "C",
    "search(GridSearchCV(make_pipeline(SimpleImputer(), PCA(), SVC()), {'pca__n_components': [1, 4]}, cv=2, "
    "scoring=['accuracy', 'f1'], refit='f1'), F)": "n_components",
    "search(HalvingRandomSearchCV(SVC(), {'C': loguniform(0.01, 10)}, cv=3, factor=2))": "C",
    "search(HalvingGridSearchCV(Ridge(), {'alpha': [0.1, 1, 3, 10, 30, 100]}, cv=3, factor=2))": "alpha",
    "search(HalvingGridSearchCV(RandomForestRegressor(random_state=0), {'max_depth': [1, 2, 3, 4]}, "
    "resource='n_estimators', max_resources=4, cv=2, factor=2))": "max_depth",
    "search(GridSearchCV(BaggingRegressor(ExtraTreeRegressor(), 2), {'estimator__max_depth': [1, 3]}, "
    "cv=2))": "max_depth",
    "search(GridSearchCV(make_pipeline(ColumnTransformer([('p', PolynomialFeatures(), ['a'])]), Ridge()), "
    "{'columntransformer__p__degree': [1, 2]}, cv=2), F)": "degree",
}
# The others need several targets, or a single feature.
EVERY = tuple(
    f"use(small({name!r}, {inner}))"
    for kind, inner in (("classifier", "LogisticRegression()"), ("regressor", "Ridge()"))
    for name, _ in all_estimators(kind)
    if not any(part in name for part in ("Chain", "MultiOutput", "MultiTask", "Isotonic"))
)
LOOP = "print(*(Ridge(a).fit(X[:60], y[:60]).score(X[60:], y[60:]) for a in (0.1, 500)))"
SAMPLE = (*MODELS, *SEARCHES, LOOP)


@functools.cache
def run_of(cells):
    table = "\n".join(" ".join(map(repr, row)) for row in np.column_stack([X, Y]).tolist())
    notebook, dataset = engine.notebook_of(SETUP, *cells), Dataset(X, Y)
    trace = engine.trace_of(notebook, dataset, {"rows.csv": table.encode()})
    return Run(Attempt(trace, notebook, {}, dataset, None))


def recorded(cells, source):
    """The cell's work, once its model has been found to be the one that the cell used."""
    run, number = run_of(cells), cells.index(source) + 2
    cell, work = (
        run.attempt.trace.cells[number - 1],
        Work(run, frozenset(a for a in run.places if a.cell == number)),
    )
    assert not cell.incident, cell.incident
    assert not [flag for flag in run.attempt.trace.flags if flag.message.startswith(f"Cell {number} ")]
    (model,) = work.models()
    answers, *rest = engine.printed(cell).splitlines()
    assert model.rows.index.tolist() == [*range(60)] and model.fit.meanings == {}
    assert model.results[0].answers == pytest.approx([*map(float, answers.split())])
    return work, [float(word) for line in rest for word in line.split()]


@pytest.mark.parametrize("source", MODELS)
def test_a_model_or_pipeline(source):
    recorded(SAMPLE, source)


@pytest.mark.parametrize(("source", "over"), SEARCHES.items())
def test_a_search(source, over):
    work, (score, winner, *_) = recorded(SAMPLE, source)
    (search,) = work.searches(over, "cross-validation")
    assert search.best[0].score == pytest.approx(score) and winner in search.winners
    assert len(search.rows.distinct) == 60 and search.refit is work.models()[0]
    assert search.varied - {"n_estimators"} == {over}


def test_a_loop_over_regressors_is_won_by_the_best_score():
    run = run_of(SAMPLE)
    work = Work(run, frozenset(at for at in run.places if at.cell == len(SAMPLE) + 1))
    (search,) = work.searches("alpha", "held-out accuracy")
    printed = [*map(float, engine.printed(run.attempt.trace.cells[-1]).split())]
    assert [trial.score for trial in search.trials] == pytest.approx(printed) and search.winners == [0.1]


def test_a_sparse_matrix_is_recorded():
    run = run_of(("import scipy.sparse; Ridge().fit(scipy.sparse.csr_array(X), y)",))
    assert not run.attempt.trace.gaps and run.models[-1].rows.known


@pytest.mark.slow
def test_every_classifier_and_regressor():
    assert len(EVERY) > 80
    for source in EVERY:
        recorded(EVERY, source)


def test_the_recorder_knows_the_estimators_that_scikit_learn_lists():
    listed = {kind for name, kind in all_estimators() if name not in sklearn_classes.OF_LABELS}
    supervised = {kind for _, kind in all_estimators(["classifier", "regressor"])}
    assert (listed, supervised) == (sklearn_classes.ESTIMATORS, sklearn_classes.SUPERVISED)
