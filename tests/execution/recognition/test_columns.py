import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.preprocessing import PolynomialFeatures

from grader.execution.recognition.rows import Recogniser, RowIndex
from grader.records.dataset import Dataset

CHANGES = {
    "standardised by hand": lambda X: (X - X.mean(axis=0)) / X.std(axis=0),
    "reversed, in 32 bits": lambda X: X[:, ::-1].astype(np.float32),
    "a column dropped, the rest scaled": lambda X: (X / X.max(axis=0))[:, 1:],
    "products added": lambda X: PolynomialFeatures().fit_transform(X[:, :9]),
    "a column logged": lambda X: np.column_stack([np.log(X[:, 0]), X[:, 1:]]),
    "text added": lambda X: pd.DataFrame(X).assign(town="a"),
    "text added, as an array": lambda X: pd.DataFrame(X).assign(town="a").to_numpy(),
}
SETS = {
    "wine": datasets.load_wine(return_X_y=True),
    "diabetes": datasets.load_diabetes(return_X_y=True, scaled=False),
    "cancer": datasets.load_breast_cancer(return_X_y=True),
}


def found(name, table):
    return Recogniser(RowIndex(Dataset(*SETS[name]))).rows(table)


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("change", CHANGES)
def test_rows_are_known_by_the_columns_that_are_left(name, change):
    X = SETS[name][0]
    for seed, share in enumerate((1, 0.75, 0.25)):
        rows = np.random.default_rng(seed).permutation(len(X))[: int(share * len(X))]
        assert found(name, CHANGES[change](X[rows])).index.tolist() == rows.tolist()


def test_only_rescaled_rows_can_be_rebuilt():
    X, y = SETS["wine"]
    scaled = CHANGES["standardised by hand"](X[:120])
    assert found("wine", scaled).values(Dataset(X, y)) == pytest.approx(scaled)
    assert found("wine", X[:120, ::-1]).columns == ()


def test_gaps_may_be_filled():
    X, y = SETS["wine"]
    gaps = np.where(np.random.default_rng(0).random(X.shape) < [0.2, 0.2, *[0] * 11], np.nan, X)
    rows = Recogniser(RowIndex(Dataset(gaps, y))).rows(
        np.where(np.isnan(gaps), np.nanmean(gaps, axis=0), gaps)
    )
    assert rows.index.tolist() == [*range(len(X))]


@pytest.mark.parametrize("name", SETS)
def test_rows_with_noise_added_keep_their_identity(name):
    X = SETS[name][0]
    noisy = X + np.random.default_rng(0).normal(size=X.shape) * X.std(axis=0) / 9
    assert found(name, noisy).index.tolist() == list(range(len(X)))


@pytest.mark.parametrize("name", SETS)
def test_other_tables_stay_unknown(name):
    X, rng = SETS[name][0], np.random.default_rng(0)
    grid = np.stack(np.meshgrid(np.linspace(0, 9, 20), np.linspace(0, 9, 20)), -1).reshape(-1, 2)
    for table in (rng.normal(size=X.shape), grid, rng.integers(0, 2, (50, 3)), np.array([["a"], ["b"]])):
        assert (found(name, table).index == -1).all()
