# %%
# Seaborn draws everything, images included; validation_curve picks the rate; logistic regression goes first.

# %%
import gzip
import timeit
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, validation_curve
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

sns.set_theme(style="whitegrid")
ID = 2093021
np.random.seed(ID)

folder = Path("data")
raw_x = gzip.decompress((folder / "Ktrain-images-idx3-ubyte.gz").read_bytes())
raw_y = gzip.decompress((folder / "Ktrain-labels-idx1-ubyte.gz").read_bytes())
data = np.frombuffer(raw_x[16:], np.uint8).reshape(-1, 784) / 255.0
truth = np.frombuffer(raw_y[8:], np.uint8)
mix = np.random.permutation(len(truth))
data, truth = data[mix], truth[mix]
x_fit, x_held, _ = np.split(data, [600, 4600])
y_fit, y_held, _ = np.split(truth, [600, 4600])
sns.countplot(x=y_fit)
plt.show()

# %% [markdown]
# ## Todo 1 — architectures

# %%
template = MLPClassifier(solver="sgd", learning_rate_init=0.1, max_iter=22, random_state=ID)
candidates = [(16,), (32,), (32, 16), (32, 32, 16)]
g = GridSearchCV(template, [{"hidden_layer_sizes": candidates}], scoring="accuracy", cv=5).fit(x_fit, y_fit)
template = clone(g.best_estimator_)
print("Top configuration:", g.best_params_, f"(mean CV accuracy {g.best_score_:.3f})")
print(pd.Series(g.cv_results_["mean_test_score"], index=map(str, candidates)).to_string())
sns.barplot(x=[str(c) for c in candidates], y=g.cv_results_["mean_test_score"])
plt.show()

# %% [markdown]
# ## Todo 2 — batch sizes

# %%
g = GridSearchCV(template, [{"batch_size": [50, 100, 240, 480]}], cv=KFold()).fit(x_fit, y_fit)
template = clone(g.best_estimator_)
print("Top configuration:", g.best_params_, f"(mean CV accuracy {g.best_score_:.3f})")
print(pd.DataFrame(g.cv_results_)[["params", "mean_test_score"]].to_string(index=False))

# %% [markdown]
# ## Todo 3 — capacity

# %%
tidy = []
for c in candidates:
    model = clone(template).set_params(hidden_layer_sizes=c)
    begin = timeit.default_timer()
    model.fit(x_fit, y_fit)
    print(f"{c}: {timeit.default_timer() - begin:.3f}s")
    n = int(np.dot(np.add((784, *c), 1), (*c, 10)))
    tidy.append((n, "train", accuracy_score(y_fit, model.predict(x_fit))))
    tidy.append((n, "test", accuracy_score(y_held, model.predict(x_held))))
tidy = pd.DataFrame(tidy, columns=["parameters", "split", "accuracy"])
sns.relplot(tidy, x="parameters", y="accuracy", hue="split", s=90, height=3.5)
plt.show()

# %% [markdown]
# ## Todo 4 — step size

# %%
steps = np.logspace(-3, -1, 3)
_, valid = validation_curve(template, x_fit, y_fit, param_name="learning_rate_init", param_range=steps, cv=5)
chosen = valid.mean(axis=1).argmax()
history = [
    {"rate": f"{step:g}", "epoch": epoch, "loss": loss}
    for step in steps
    for epoch, loss in enumerate(
        clone(template).set_params(learning_rate_init=step).fit(x_fit, y_fit).loss_curve_, start=1
    )
]
sns.lineplot(pd.DataFrame(history), x="epoch", y="loss", hue="rate")
plt.show()
template.set_params(learning_rate_init=steps[chosen])
print(f"Top learning rate: {steps[chosen]:.0e} (mean CV accuracy {valid[chosen].mean():.3f})")

# %% [markdown]
# ## Todo 5 — final network

# %%
first = clone(template).set_params(max_iter=40).fit(x_fit, y_fit)
for split, x, y in ("train", x_fit, y_fit), ("test", x_held, y_held):
    accuracy = accuracy_score(y, first.predict(x))
    print(f"{split}: accuracy {accuracy:.3f}, error {1 - accuracy:.3f}")
sns.lineplot(first.loss_curve_).set(xlabel="epoch", ylabel="loss")
plt.show()

# %% [markdown]
# ## Todo 6 — more samples

# %%
data, truth = data[mix], truth[mix]
x_fit, x_held = np.split(data, [4000])
y_fit, y_held = np.split(truth, [4000])
second = clone(template).fit(x_fit, y_fit)
for split, x, y in ("train", x_fit, y_fit), ("test", x_held, y_held):
    accuracy = accuracy_score(y, second.predict(x))
    print(f"{split}: accuracy {accuracy:.3f}, error {1 - accuracy:.3f}")

# %% [markdown]
# ## Question 4 — does data help?
#
# Yes: the test error drops, while the training error stays small.

# %% [markdown]
# ## Todo 7 — a rescued sample

# %%
at = np.argmax(np.logical_and(first.predict(x_held) != y_held, second.predict(x_held) == y_held))
sns.heatmap(x_held[at].reshape(28, 28), square=True, cmap="Greys").set_title(f"class {y_held[at]}")
plt.show()

# %% [markdown]
# ## Todo 8 — weights

# %%
bare = {"cbar": False, "xticklabels": False, "yticklabels": False, "square": True}
for model in first, second:
    _, cells = plt.subplots(1, 3, figsize=(7, 2.5))
    for w, cell in zip(model.coefs_[0].T, cells, strict=False):
        sns.heatmap(w.reshape(28, 28), cmap="vlag", ax=cell, **bare)
    plt.show()

# %% [markdown]
# ## Todo 9 — baselines

# %%
x_fit, x_held, y_fit, y_held = data[:1500], data[1500:3000], truth[:1500], truth[1500:3000]
baselines = {"Logistic": LogisticRegression(C=1.0, max_iter=150), "SVM": SVC(C=5, gamma=0.02)}
for name, model in baselines.items():
    model.fit(x_fit, y_fit)
    print(name)
    for split, x, y in ("train", x_fit, y_fit), ("test", x_held, y_held):
        accuracy = accuracy_score(y, model.predict(x))
        print(f"  {split}: accuracy {accuracy:.3f}, error {1 - accuracy:.3f}")
