"""A computed fit, and a cached one, cannot be told from stock scikit-learn's."""

import os
import subprocess
import sys

import numpy as np
import pytest
from engine import GLYPHS, LOAD, incidents, printed, replayer, run

from grader.execution.protocol import estimator_spec
from grader.execution.replay.recompute import Recomputer
from grader.records.dataset import Rows
from grader.records.trace import Trace

SCRIPT = """
import hashlib, warnings
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import Ridge, SGDClassifier
from sklearn.svm import SVC
warnings.showwarning = lambda message, category, file, line, *_: print(category, message, file, line)
def show(*arrays):
    print([(part.dtype, part.shape, hashlib.md5(part.tobytes()).hexdigest()) for part in arrays])
np.random.seed(4)
models = [
    mlp(verbose=True), mlp(), mlp(random_state=None, solver="sgd"), mlp(solver="lbfgs"), SVC(), Ridge(),
    LogisticRegression(max_iter=2), SGDClassifier(), RandomForestClassifier(3),
    GradientBoostingClassifier(n_estimators=2),
]
for model in models:
    for rows in (X_train, np.asfortranarray(X_train, np.float32)):
        print(model.fit(rows, y_train) is model, sorted(vars(model)), np.random.rand())
        methods = [name for name in ("predict", "predict_proba", "decision_function") if hasattr(model, name)]
        show(*(getattr(model, name)(X_test) for name in methods))
for solver in ("sgd", "adam"):
    # With this tolerance it stops after 4 iterations, if it may run that long.
    for cap in (50, 99, 5, 4, 3, 50.0):
        try:
            model = mlp(solver=solver, tol=9, n_iter_no_change=2, max_iter=cap, verbose=True).fit(X, y)
        except ValueError as error:
            print(error)
        print(model.max_iter, model.n_iter_)
        show(*model.coefs_, model.predict_proba(X))
search = GridSearchCV(mlp(random_state=None), {"alpha": [0.1, 9]}, cv=3, verbose=1).fit(X, y)
show(search.cv_results_["mean_test_score"], *search.best_estimator_.coefs_, np.random.rand(2))
for wrong in (lambda: mlp(alpha=-1).fit(X, y), lambda: mlp().predict(X), lambda: search.predict(X[:, :9])):
    try:
        wrong()
    except Exception as error:
        print(repr(error))
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", module="sklearn")
    mlp().fit(X, y)
    warnings.simplefilter("error")
    try:
        (model := mlp()).fit(X, y)
    except Warning as error:
        print(repr(error), model.loss_curve_)
"""


def test_cold_and_warm_runs_print_what_plain_python_does(tmp_path):
    (tmp_path / "data").mkdir()
    np.savez(tmp_path / "data/glyphs.npz", X=GLYPHS.features, y=GLYPHS.labels)
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", LOAD.replace(", matplotlib.pyplot as plt", "") + SCRIPT]
    stock = subprocess.check_output(command, cwd=tmp_path, env=one_thread, text=True)
    assert "ConvergenceWarning" in stock and "Iteration 5" in stock

    entries = []
    for _ in ("cold", "warm"):
        trace = run(LOAD, SCRIPT, cache=tmp_path / "cache")
        assert printed(trace.cells[1]).splitlines() == stock.splitlines()
        assert (trace.flags, incidents(trace)) == ([], {})
        entries.append({entry.name: entry.stat().st_ino for entry in (tmp_path / "cache/entries").iterdir()})
    assert entries[0] == entries[1] != {}


def test_a_damaged_cache_changes_nothing(tmp_path):
    cells = LOAD, "print(mlp().fit(X, y).predict_proba(X).sum(axis=0))"
    first = run(*cells, cache=tmp_path)
    for entry in (tmp_path / "entries").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9] + bytes(9 * [7]))
    second = run(*cells, cache=tmp_path)
    assert printed(second.cells[1]) == printed(first.cells[1]) != ""
    assert second.flags == []


@pytest.mark.parametrize("seed", [1, None])
def test_what_ifs_are_what_scikit_learn_gives(seed):
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.svm import SVC

    model, trace = SVC(random_state=seed), Trace()
    rows = Rows(np.arange(90), np.zeros(1), np.full(1, 255.0))
    expected = cross_val_score(model, rows.values(GLYPHS), GLYPHS.labels[:90], cv=KFold(3)).tolist()
    served = replayer(cores=2)
    try:
        found = Recomputer(served, GLYPHS, trace).cross_validate(
            estimator_spec.write(model), rows, "KFold", 3
        )
    finally:
        served.close()
    assert found.tolist() == expected
    assert [replay.tolist() for replay in trace.replays.values()] == [expected]


def test_a_model_can_be_asked_about_rows_that_it_never_saw():
    trace = run(LOAD, "print(*LogisticRegression().fit(X_train, y_train).predict(X_test))", cores=2)
    served, (fit,) = replayer(), trace.fits
    try:
        found = Recomputer(served, GLYPHS, trace).predict(fit, trace.rows[fit.rows].at(np.arange(100, 150)))
    finally:
        served.close()
    assert list(map(str, found)) == printed(trace.cells[1]).split()[10:]
