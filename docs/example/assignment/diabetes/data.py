"""The diabetes data set, which notebooks find as a CSV file."""

from sklearn.datasets import load_diabetes

from grader.labs.recipe import Data
from grader.records.dataset import Dataset


def prepare(files):
    bunch = load_diabetes(as_frame=True, scaled=False)
    csv = bunch.frame.to_csv(index=False, lineterminator="\n").encode()
    return Data(Dataset(bunch.data.to_numpy(), bunch.target.to_numpy()), {"data/diabetes.csv": csv})
