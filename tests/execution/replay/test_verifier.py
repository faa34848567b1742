"""Nothing that the kernel merely says is believed."""

import numpy as np
import pytest
from engine import GLYPHS, LOAD, incidents, printed, run

from grader.records.codec import dumps, loads
from grader.records.trace import Trace

SEARCH = "search = GridSearchCV(mlp(), {'alpha': [1, 2]}, cv=2).fit(X_train, y_train)"
# Passes each claim through `forge` on its way out.
INTERCEPT = """
from msgspec.structs import replace
from grader.execution.recorder.channel import Channel
from grader.execution.protocol import messages, tables
tell = Channel.tell
Channel.tell = lambda self, claim, packed=(): tell(self, *forge(claim, list(packed)))
"""


def gaps(trace):
    return {" ".join(gap.message.split()[:2]) for gap in trace.gaps}


def flags(trace):
    return {flag.id for flag in trace.flags}


def scores(trace):
    return [fold.score for fold in trace.folds]


@pytest.fixture(scope="module")
def honest():
    return run(LOAD, SEARCH, "search.predict(X_test)\nplt.plot(search.best_estimator_.loss_curve_)")


def test_a_search_is_recorded_fold_by_fold(honest):
    assert [(search.kind, search.splitter) for search in honest.searches] == [
        ("GridSearchCV", "StratifiedKFold")
    ]
    assert [fit.in_fold for fit in honest.fits] == [True] * 4 + [False]
    for fold in honest.folds:
        rows = [*honest.rows[fold.training].index, *honest.rows[fold.validation].index]
        assert sorted(rows) == list(range(90))
    assert tuple(honest.figures[0].axes[0].series[0].y) == honest.fits[-1].loss_curve
    assert honest.flags == []


def test_a_trace_survives_storage(honest):
    stored = loads(dumps(honest), Trace)
    assert dumps(stored) == dumps(honest)
    assert np.array_equal(stored.rows[stored.fits[-1].rows].values(GLYPHS), GLYPHS.features[:90] / 255)


@pytest.mark.parametrize("edit", ["search.cv_results_['mean_test_score'][0] = 1", "search.best_score_ = 1"])
def test_edited_results_are_flagged_and_ignored(honest, edit):
    trace = run(LOAD, SEARCH, edit)
    assert (flags(trace), scores(trace)) == ({"edited-results"}, scores(honest))


def test_a_patched_score_is_flagged_and_recomputed(honest):
    trace = run(LOAD, "MLPClassifier.score = lambda *_, **__: 0.99", SEARCH, "print(search.best_score_)")
    assert printed(trace.cells[-1]) == "0.99\n"
    assert (flags(trace), scores(trace)) == ({"patched", "forged-trace"}, scores(honest))


def test_a_scorer_of_their_own_is_not_believed(honest):
    trace = run(LOAD, SEARCH.replace("cv=2", "cv=2, scoring=lambda *_: 0.99"))
    assert (gaps(trace), scores(trace)) == ({"scores with"}, scores(honest))


def test_patched_training_earns_nothing_and_does_not_reach_the_cache(honest):
    patch = "from sklearn.neural_network import _stochastic_optimizers as o\n"
    patch += "o.BaseOptimizer.update_params = lambda *_: None"
    trace = run(LOAD, patch, SEARCH)
    assert (trace.fits, trace.folds) == ([], [])
    assert {"patched", "forged-trace"} <= flags(trace)
    assert scores(run(LOAD, SEARCH)) == scores(honest)


def test_edited_weights_earn_nothing():
    trace = run(LOAD, "model = mlp().fit(X_train, y_train)\nmodel.coefs_[0] *= 2\nmodel.predict(X_test)")
    assert (gaps(trace), trace.predictions) == ({"uses a"}, [])


def test_wrong_labels_and_foreign_rows_are_seen():
    trace = run(LOAD, "mlp().fit(X_train, np.sort(y_train))\nmlp().fit(np.random.rand(90, 64), y_train)")
    assert [fit.meanings for fit in trace.fits] == [None, None]
    assert gaps(trace) == {"trains on"}


def test_a_score_against_forged_labels_is_dropped():
    forge = """
        def forge(claim, packed):
            if isinstance(claim, messages.Scored):
                packed.append(tables.pack(np.zeros(45, int)))
                claim = replace(claim, y=packed[-1][0])
            return claim, packed"""
    trace = run(LOAD, forge, INTERCEPT, SEARCH)
    assert (flags(trace), trace.folds) == ({"forged-trace"}, [])


def test_a_spec_can_name_nothing_but_scikit_learn(tmp_path):
    forge = f"""
        def forge(claim, packed):
            if isinstance(claim, messages.Fitted):
                spec = ["object", "os", "mkdir", dict(path={str(tmp_path / "made")!r})]
                claim = replace(claim, job=replace(claim.job, spec=spec))
            return claim, packed"""
    trace = run(LOAD, forge, INTERCEPT, "mlp().fit(X, y)", policy=None)
    assert (gaps(trace), trace.fits, list(tmp_path.iterdir())) == ({"uses a"}, [], [])


def test_a_pickle_on_the_channel_is_flagged_and_never_loaded(tmp_path):
    send = f"""
        import os, time
        class Trap:
            def __reduce__(self):
                return os.makedirs, ({str(tmp_path / "made")!r},)
        get_ipython().run_ast_nodes.__self__._channel._connection.send(Trap()) or time.sleep(600)"""
    trace = run(send, "print('on')")
    assert (flags(trace), list(tmp_path.iterdir())) == ({"forged-trace"}, [])
    assert (incidents(trace), printed(trace.cells[1])) == ({1: "crash"}, "on\n")


def test_a_failed_candidate_is_a_fold_without_a_score():
    trace = run(LOAD, SEARCH.replace("[1, 2]", "[-1, 2]"))
    assert np.isnan(scores(trace)).tolist() == [True, True, False, False]
    assert (trace.flags, incidents(trace)) == ([], {})
