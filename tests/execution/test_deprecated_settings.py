"""A setting that scikit-learn is phasing out still reads as what the model does."""

import inspect

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.utils import all_estimators
from threadpoolctl import threadpool_limits

from grader.execution.protocol import estimator_spec
from grader.execution.protocol.estimator_settings import FORMER_DEFAULTS, Settings


def of(model):
    return Settings(estimator_spec.write(model))


def test_every_such_default_is_known():
    signatures = [inspect.signature(kind).parameters.values() for _, kind in all_estimators()]
    names = {
        each.name for parameters in signatures for each in parameters if str(each.default) == "deprecated"
    }
    assert names == {"C", *FORMER_DEFAULTS}


def test_leaving_one_out_is_the_same_as_giving_its_former_default():
    assert of(LogisticRegression()) == of(LogisticRegression(C=1, dual=False))
    assert of(SVC()) == of(SVC(probability=False)) != of(SVC(probability=True))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_alpha_is_the_inverse_of_c():
    old, new = LogisticRegression(C=0.25, max_iter=999), LogisticRegression(alpha=4, max_iter=999)
    assert of(old) == of(new) and (of(old)["alpha"], of(new)["C"]) == (4, 0.25)
    with threadpool_limits(1):
        assert np.allclose(*(model.fit(*load_iris(return_X_y=True)).coef_ for model in (old, new)), atol=1e-3)
