"""Public checks. Students get this file, and `grade check` runs it."""

import numpy as np
from sklearn.model_selection import train_test_split

from grader.rubric import Findings, Model, Task, Work, expect

train = Task("train")


@train.subject("No decision tree was trained. Fit a `DecisionTreeClassifier`.")
def tree(work: Work) -> list[Model]:
    return work.models("DecisionTreeClassifier")


@train.check("Trains on the training rows", points=2)
def rows(work: Work, tree: Model) -> Findings:
    training, test = train_test_split(np.arange(len(work.dataset.labels)), random_state=work.seed or 0)
    return expect.trains_on(work, tree, work.rows(training), work.rows(test))


@train.check("Uses the settings that the task gives", points=2)
def settings(work: Work, tree: Model) -> Findings:
    return expect.given_settings(work, tree)
