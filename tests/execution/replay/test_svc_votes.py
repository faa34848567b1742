"""The quick way to an SVC's predictions gives libsvm's answers."""

import numpy as np
import pytest
from sklearn.svm import SVC, _libsvm

from grader.execution.replay import svc_votes


@pytest.fixture
def compare(monkeypatch):
    """Requires equal answers, and returns the share of rows that were left to libsvm."""

    def compare(model, X):
        expected, left, predict = model.predict(X), [], _libsvm.predict
        with monkeypatch.context() as patch:
            patch.setattr(SVC, "_dense_predict", svc_votes.dense_predict, raising=False)
            patch.setattr(svc_votes, "_BLOCK", 2000)
            patch.setattr(_libsvm, "predict", lambda X, *a, **k: left.append(len(X)) or predict(X, *a, **k))
            found = model.predict(X)
        assert (found.dtype, found.tolist()) == (expected.dtype, expected.tolist())
        return sum(left) / len(X)

    return compare


@pytest.mark.parametrize("seed", range(60))
def test_any_model_and_scale(compare, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, rng.choice([1, 2, 10, 200])))
    # Whole numbers make equal rows and exact ties.
    X = (X.round() if seed % 2 else X) * rng.choice([1e-6, 1, 255])
    y = rng.choice(list("abcdefg")[: rng.integers(2, 8)], 400)
    model = SVC(
        C=rng.choice([0.01, 1, 100]),
        gamma=["scale", "auto", 0.0, 0.01, 50.0][rng.integers(5)],
        class_weight=[None, "balanced"][rng.integers(2)],
    )
    compare(model.fit(X[:120], y[:120], sample_weight=rng.integers(0, 3, 120) if seed % 3 else None), X)
    # Far from the origin, the quick way's distances lose their digits.
    for shift in (1e3, 1e6, 1e9):
        model.support_vectors_ += shift
        compare(model, X := X + shift)


def test_ordinary_rows_skip_libsvm_and_those_on_the_boundary_do_not(compare):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 5))
    model = SVC().fit(X, X[:, 0] > 0)
    assert compare(model, X) == 0
    inside, outside = X[model.predict(X)][:100], X[~model.predict(X)][:100]
    for _ in range(60):
        middle = (inside + outside) / 2
        side = model.predict(middle)[:, None]
        inside, outside = np.where(side, middle, inside), np.where(side, outside, middle)
    assert compare(model, np.vstack([inside, outside])) == 1
    assert compare(model, X * 1e200) == 1


@pytest.mark.parametrize("kernel", ["linear", "poly", "sigmoid", "precomputed"])
def test_other_kernels_are_left_to_libsvm(compare, kernel):
    X = np.random.default_rng(0).normal(size=(40, 40))
    assert compare(SVC(kernel=kernel).fit(X @ X.T / 40, X[:, 0] > 0), X @ X.T / 40) == 1
