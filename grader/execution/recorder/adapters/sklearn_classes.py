"""scikit-learn's estimators. Its own `all_estimators` would also import pytest, Dask and PyTorch."""

import importlib
import importlib.util
import inspect

import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

_MODULES = [name for name in sklearn.__all__ if importlib.util.find_spec(f"sklearn.{name}")]
_MODULES += ["feature_extraction.image", "feature_extraction.text"]
# These are fitted on labels, and not on rows.
OF_LABELS = ("LabelBinarizer", "LabelEncoder", "MultiLabelBinarizer")

ESTIMATORS = {
    kind
    for module in _MODULES
    for name, kind in vars(importlib.import_module(f"sklearn.{module}")).items()
    if inspect.isclass(kind) and issubclass(kind, BaseEstimator) and not inspect.isabstract(kind)
    if not name.startswith("_") and name not in ("BaseEstimator", *OF_LABELS)
}
SUPERVISED = {kind for kind in ESTIMATORS if issubclass(kind, ClassifierMixin | RegressorMixin)}
