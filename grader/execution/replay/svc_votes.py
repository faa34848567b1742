"""An RBF `SVC`'s predictions from one kernel matrix. They are libsvm's, which takes a row at a time."""

from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.svm._base import BaseLibSVM

from grader.records.codec import Array

# Numbers in one block of the kernel matrix, which is then 8 MB.
_BLOCK = 2**20


def dense_predict(model: Any, X: Array) -> Array:
    """Stands in for `SVC._dense_predict`. A row on which rounding could change a vote goes to libsvm."""
    found = np.full(len(X), np.nan)
    if model.kernel == "rbf" and len(model.support_vectors_):
        size = _BLOCK // max(len(model.support_vectors_), len(model._n_support) ** 2) + 1
        with np.errstate(all="ignore"):
            found = np.concatenate([_winners(model, X[at : at + size]) for at in range(0, len(X), size)])
    if (close := np.isnan(found)).any():
        found[close] = BaseLibSVM._dense_predict(model, X if close.all() else X[close])
    return found


def _winners(model: Any, X: Array) -> Array:
    """Each row's class by its position, or NaN if a vote is too close to call."""
    vectors, weights, gamma = model.support_vectors_, model._dual_coef_, model._gamma
    own, theirs = (np.einsum("ij,ij->i", rows, rows) for rows in (X, vectors))
    kernel = np.exp(-gamma * (own[:, None] + theirs - 2 * (X @ vectors.T)))
    classes = list(pairwise([0, *np.cumsum(model._n_support)]))
    sums = np.array([weights[:, start:end] @ kernel[:, start:end].T for start, end in classes])
    first, second = np.triu_indices(len(classes), 1)
    decisions = sums[first, second - 1] + sums[second, first] + model._intercept_[:, None]
    # A sum of n terms is off by at most n roundings, here and in libsvm. The margin is several times that.
    roundings = (X.shape[1] + 4) * gamma * (own + theirs.max()) + len(vectors) + 4
    margin = 16 * np.finfo(float).eps * roundings * (np.abs(weights).sum() + np.abs(model._intercept_).max())
    votes = np.zeros((len(classes), len(X)), int)
    np.add.at(votes, (np.where(decisions > 0, first[:, None], second[:, None]), np.arange(len(X))), 1)
    clear = (np.abs(decisions) > margin).all(axis=0) & (kernel.max(axis=1) < 2)
    return np.where(clear, votes.argmax(axis=0), np.nan)
