"""scikit-learn's wines, without their labels."""

from sklearn.datasets import load_wine

from grader.labs.recipe import Data
from grader.records.dataset import Dataset


def prepare(files):
    return Data(Dataset(load_wine().data))
