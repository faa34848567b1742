"""Tells the grader every row that a notebook can load, so that it can recognise them."""

from sklearn.datasets import load_wine

from grader.labs.recipe import Data
from grader.records.dataset import Dataset


def prepare(files: dict[str, bytes]) -> Data:
    features, labels = load_wine(return_X_y=True)
    return Data(Dataset(features, labels))
