"""A quick, plain solution of the K-MNIST lab, and the means to grade edits of it in this process."""

import functools
import re

import engine
from msgspec.structs import replace

from grader.execution.replay.recompute import Recomputer
from grader.intake.outline.sections import outline
from grader.labs.lab import locate
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution
from grader.records.notebook import Output
from grader.records.outline import LabText
from grader.rubric import judging, loading
from grader.rubric.attempt import Attempt

PLAIN = """\
# %%
import gzip, time
import numpy as np, pandas as pd, matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
plt.rcParams["figure.dpi"] = 20
ID = 55
np.random.seed(ID)
X = np.frombuffer(gzip.open("data/Ktrain-images-idx3-ubyte.gz").read(), "B", offset=16).reshape(-1, 784) / 255
y = np.frombuffer(gzip.open("data/Ktrain-labels-idx1-ubyte.gz").read(), "B", offset=8)
order = np.random.permutation(len(y))
X, y = X[order], y[order]
Xa, ya, Xb, yb = X[:600], y[:600], X[600:4600], y[600:4600]
def net(**more):
    given = dict(solver="sgd", learning_rate_init=0.1, max_iter=8, random_state=ID)
    return MLPClassifier(**given | more)
# %% [markdown]
# ## TODO 1
# %%
shapes = [(3,), (8,), (24,), (8, 4)]
first = GridSearchCV(net(), {"hidden_layer_sizes": shapes}, cv=5).fit(Xa, ya)
best = dict(first.best_params_)
print("Best parameters:", first.best_params_)
print("Best score:", first.best_score_)
print("Scores:", first.cv_results_["mean_test_score"])
# %% [markdown]
# ## TODO 2
# %%
second = GridSearchCV(net(**best), {"batch_size": [60, 120, 480]}, cv=KFold(5)).fit(Xa, ya)
best |= second.best_params_
print("Best parameters:", second.best_params_)
print("Best score:", second.best_score_)
print("Scores:", second.cv_results_["mean_test_score"])
# %% [markdown]
# ## TODO 3
# %%
counts, seen, unseen = [], [], []
for shape in shapes:
    began = time.time()
    model = net(hidden_layer_sizes=shape).fit(Xa, ya)
    print(shape, "took", time.time() - began)
    counts.append(sum(part.size for part in model.coefs_ + model.intercepts_))
    seen.append(model.score(Xa, ya))
    unseen.append(model.score(Xb, yb))
plt.plot(counts, seen, label="train")
plt.plot(counts, unseen, label="test")
# %% [markdown]
# ## TODO 4
# %%
rates = [0.001, 0.01, 0.08]
third = GridSearchCV(net(**best), {"learning_rate_init": rates}, cv=5).fit(Xa, ya)
rate = third.best_params_["learning_rate_init"]
print("Best rate:", rate)
print("Score of the best rate:", third.best_score_)
for each in rates:
    model = net(**best, learning_rate_init=each).fit(Xa, ya)
    plt.plot(model.loss_curve_, label=str(each))
# %% [markdown]
# ## TODO 5
# %%
small = net(**best, learning_rate_init=rate, max_iter=12).fit(Xa, ya)
print("Training error:", 1 - small.score(Xa, ya))
print("Test error:", 1 - small.score(Xb, yb))
plt.plot(small.loss_curve_)
# %% [markdown]
# ## TODO 6
# %%
X, y = X[order], y[order]
Xc, yc, Xd, yd = X[:4000], y[:4000], X[4000:], y[4000:]
large = net(**best, learning_rate_init=rate).fit(Xc, yc)
print("Training error:", 1 - large.score(Xc, yc))
print("Test error:", 1 - large.score(Xd, yd))
# %% [markdown]
# ## TODO 7
# %%
fixed = (small.predict(Xd) != yd) & (large.predict(Xd) == yd)
plt.imshow(Xd[fixed][0].reshape(28, 28))
# %% [markdown]
# ## TODO 8
# %%
for model in small, large:
    plt.matshow(model.coefs_[0][:, 1].reshape(28, 28))
# %% [markdown]
# ## TODO 9
# %%
Xe, ye, Xf, yf = X[:300], y[:300], X[300:900], y[300:900]
svm = SVC(C=10, gamma=0.01).fit(Xe, ye)
print("SVM training error:", 1 - svm.score(Xe, ye))
print("SVM test error:", 1 - svm.score(Xf, yf))
# %%
logistic = LogisticRegression(C=1, max_iter=20).fit(Xe, ye)
print("Training error:", 1 - logistic.score(Xe, ye))
print("Test error:", 1 - logistic.score(Xf, yf))
"""
LAB = locate("kmnist")
LAB_SUMMARY = Solution.of(LAB).lab_summary()


@functools.cache
def _setting():
    recipe = Recipe(LAB)
    rubric = loading.load(LAB.rubric_files, [task.id for task in LAB_SUMMARY.tasks])
    files = {name.removesuffix(".gz"): content for name, content in recipe.stand_in().items()}
    return recipe.prepare(files), rubric


@functools.cache
def _reference():
    learnt = _using(PLAIN, {}, lambda attempt: judging.learn(_setting()[1], LAB_SUMMARY, attempt))
    return replace(learnt, seed=1234)


def _using(text, saved, use):
    data, notebook = _setting()[0], engine.percent_notebook(text)
    trace = engine.recorded_trace(notebook, data.dataset, dict(data.files))
    cells = [
        replace(
            cell, outputs=tuple(Output("stdout", out) for mark, out in saved.items() if mark in cell.source)
        )
        for cell in notebook.cells
    ]
    sections = outline(notebook, LAB_SUMMARY, LabText(frozenset(), ())).sections
    replayer = engine.replayer()
    try:
        recomputer = Recomputer(replayer, data.dataset, trace)
        return use(Attempt(trace, replace(notebook, cells=tuple(cells)), sections, data.dataset, recomputer))
    finally:
        replayer.close()


def edited(*edits):
    """Each edit is (old, new). In `old`, " ... " stands for anything up to the next place the rest occurs."""
    text = PLAIN
    for old, new in edits:
        pattern = ".*?".join(map(re.escape, old.split(" ... ")))
        text, count = re.subn(pattern, lambda _, new=new: new, text, flags=re.S)
        assert count, old
    return text


def without_headings(text):
    return re.sub(r"# %% \[markdown\]\n.*\n", "", text)


def grade(text, saved=None):
    """`saved` maps a piece of a cell's code to the output that was saved under that cell."""
    return _using(
        text, saved or {}, lambda attempt: judging.judge(_setting()[1], LAB_SUMMARY, attempt, _reference())
    )


def losses(judgement):
    """What each task that lost points says about it."""
    return {
        task.id: " ".join(
            ("HELD " if check.hold else "") + check.message
            for check in task.checks
            if check.status != "passed"
        )
        for task in judgement.tasks
        if task.points < task.max_points
    }
