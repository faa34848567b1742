"""Estimators of the libraries that a lab names. Those that are not installed are skipped."""

import engine
import pytest
import tiny_lab

from grader import libraries
from grader.cli import main
from grader.execution.protocol import estimator_spec
from grader.execution.protocol.messages import PredictJob
from grader.execution.protocol.tables import Unsupported
from grader.labs import student_wheel
from grader.labs.lab import Settings
from grader.records.requests import Requests

MODELS = {
    "xgboost": "xgboost.XGBClassifier(n_estimators=3, random_state=1, n_jobs=2)",
    "lightgbm": "lightgbm.LGBMClassifier(n_estimators=3, random_state=1, verbose=-1, min_child_samples=3)",
}
NATIVE_HOME = {"xgboost": "xgboost.training", "lightgbm": "lightgbm.engine"}
NATIVE = {"xgboost": "DMatrix", "lightgbm": "Dataset"}


@pytest.mark.parametrize("seed", [None, 7])
@pytest.mark.parametrize("library", MODELS)
def test_a_named_librarys_models_are_replayed(library, seed):
    pytest.importorskip(library)
    trace = engine.run(
        f"{engine.LOAD}\nimport {library}\nmake = lambda: {MODELS[library]}",
        "one, two = make().fit(X_train, y_train), make().fit(X[:30], y[:30])",
        "print(one.score(X_test, y_test), two.score(X_test, y_test)); _ = one.predict_proba(X_test)",
        """
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        _ = make_pipeline(StandardScaler(), make()).fit(X_train, y_train).predict(X_test)
        """,
        "print(GridSearchCV(make(), {'max_depth': [1, 2]}, cv=2).fit(X_train, y_train).best_score_)",
        f"_ = {library}.train({{}}, {library}.{NATIVE[library]}(X, y), 1)",
        f"from {NATIVE_HOME[library]} import train\n_ = train({{}}, {library}.{NATIVE[library]}(X, y), 1)",
        requests=Requests(libraries=(library,)),
        seed=seed,
    )
    assert not engine.incidents(trace) and not trace.flags
    assert [(gap.at.cell, f"`{library}.train`" in gap.message) for gap in trace.gaps] == [
        (6, True),
        (7, True),
    ]
    assert not engine.printed(trace.cells[1]) and not engine.printed(trace.cells[1], "stderr")
    assert [prediction.fit for prediction in trace.predictions] == [0, 1, 0, 2]
    accuracies = [(made.values == engine.GLYPHS.labels[90:]).mean() for made in trace.predictions[:2]]
    assert accuracies == pytest.approx([float(word) for word in engine.printed(trace.cells[2]).split()])
    assert trace.predictions[2].scores.shape == (60, 3) and len(trace.folds) == 4
    assert trace.versions[library] == libraries.version(library)


def test_a_spec_names_only_the_allowed_libraries_estimators(monkeypatch, tmp_path):
    source = (
        "class Plain: pass\nclass Mean:\n    def get_params(self, deep): return {}\n    def fit(self): pass"
    )
    (tmp_path / "means.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(estimator_spec, "_libraries", set())
    spec = ["object", "means", "Mean", {}]
    with pytest.raises(Unsupported):
        estimator_spec.build(spec)
    estimator_spec.allow(("means",))
    assert estimator_spec.write(estimator_spec.build(spec)) == spec
    for module, name in [("means", "Plain"), ("meansx", "Mean"), ("pathlib", "Path")]:
        with pytest.raises(Unsupported):
            estimator_spec.build(["object", module, name, {}])


def test_a_librarys_version_is_in_the_cache_key_and_the_pins():
    job = PredictJob(model="", X=None)
    assert engine.replayer().key(job) != engine.replayer(libraries=("pytest",)).key(job)
    assert f"pytest=={pytest.__version__}" in student_wheel.pins(Settings("A lab", libraries=("pytest",)))


def test_a_missing_library_stops_the_run_before_anybody_is_graded(tmp_path, capsys):
    lab = tiny_lab.write(tmp_path / "lab")
    tiny_lab.change(lab.public / "lab.toml", "seed_line", 'libraries = ["no_such_boost"]\nseed_line')
    (tmp_path / "a.ipynb").write_bytes(tiny_lab.notebook(lab, 9))
    assert main([str(tmp_path / "a.ipynb"), "--lab", str(lab.root), "--out", str(tmp_path / "out")]) == 1
    assert "needs the library no_such_boost" in capsys.readouterr().err
    assert not list(tmp_path.rglob("result.json"))
