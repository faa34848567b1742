# %%
# float32 data, results rendered as Markdown, best_estimator_ reused, predict_proba, and weight montages.

# %%
import gzip
import time

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import Markdown, display
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

ID = 2078231
np.random.seed(ID)


def load(stem, start):
    with gzip.open(f"data/Ktrain-{stem}-ubyte.gz") as source:
        return np.frombuffer(source.read(), np.uint8, offset=start)


def say(*lines):
    display(Markdown("\n".join(lines)))


def summarise(search):
    ((name, winner),) = search.best_params_.items()
    scores = zip(search.param_grid[name], search.cv_results_["mean_test_score"], strict=True)
    say(f"The best `{name}` is **{winner}**, which scores **{search.best_score_:.3f}**.")
    say(f"| {name} | CV score |", "|---|--:|", *(f"| {value} | {score:.3f} |" for value, score in scores))


def error_table(models):
    rows = [
        f"| {name} | {1 - model.score(*training):.4f} | {1 - model.score(*testing):.4f} |"
        for name, model in models.items()
    ]
    say("| Model | Training error | Test error |", "|---|--:|--:|", *rows)


inputs = load("images-idx3", 16).reshape(-1, 784).astype(np.float32) / 255
outputs = load("labels-idx1", 8).astype(np.int64)
draw = np.random.permutation(len(outputs))
inputs, outputs = inputs[draw], outputs[draw]
training, testing = (inputs[:600], outputs[:600]), (inputs[600:4600], outputs[600:4600])

# %% [markdown]
# ## TODO 1: Architecture

# %%
start = MLPClassifier(
    solver="sgd", alpha=1e-4, tol=1e-4, learning_rate_init=0.1, max_iter=30, random_state=ID
)
options = [(16,), (32,), (48,), (48, 24)]
stage1 = GridSearchCV(start, {"hidden_layer_sizes": options}, cv=StratifiedKFold(5)).fit(*training)
summarise(stage1)

# %% [markdown]
# ## TODO 2: Batch size

# %%
stage2 = GridSearchCV(stage1.best_estimator_, {"batch_size": [40, 160, 480]}, cv=KFold(5)).fit(*training)
summarise(stage2)

# %% [markdown]
# ## TODO 3: Size

# %%
figure, axis = plt.subplots()
labels, seen, unseen = [], [], []
for option in options:
    tick = time.monotonic()
    net = MLPClassifier(**start.get_params() | {"hidden_layer_sizes": option}).fit(*training)
    say(f"- `{option}` trained in *{time.monotonic() - tick:.2f} s*")
    labels.append(f"{sum(c.size + c.shape[1] for c in net.coefs_):,}\n{option}")
    seen.append(net.score(*training))
    unseen.append(net.score(*testing))
axis.plot(labels, seen, "o:", label="training")
axis.plot(labels, unseen, "o:", label="test")
axis.axhline(0.1, color="grey", label="chance")
axis.set(xlabel="trainable parameters", ylabel="accuracy")
axis.legend()
plt.show()

# %% [markdown]
# ## TODO 4: Rate

# %%
speeds = [0.002, 0.02, 0.08]
stage3 = GridSearchCV(stage2.best_estimator_, {"learning_rate_init": speeds}, cv=KFold(5)).fit(*training)
summarise(stage3)
figure, axis = plt.subplots()
for speed in speeds:
    net = MLPClassifier(**stage2.best_estimator_.get_params() | {"learning_rate_init": speed})
    axis.plot(net.fit(*training).loss_curve_, label=rf"$\eta={speed}$")
axis.set(xlabel="epoch", ylabel="loss", yscale="log")
axis.legend()
plt.show()

# %% [markdown]
# ## Question 3
# A small $\eta$ is smooth but slow, and a large one is quick until it overshoots.

# %% [markdown]
# ## TODO 5: Best network
# The last search has already refitted the best configuration on all 600 samples.

# %%
champion = stage3.best_estimator_
error_table({"MLP": champion})
figure, axis = plt.subplots()
axis.plot(np.arange(len(champion.loss_curve_)) + 1, champion.loss_curve_)
axis.set(xlabel="epoch", ylabel="loss")
plt.show()

# %% [markdown]
# ## TODO 6: More data

# %%
inputs, outputs = inputs[draw], outputs[draw]
training, testing = (inputs[:4000], outputs[:4000]), (inputs[4000:], outputs[4000:])
heavyweight = MLPClassifier(**champion.get_params()).fit(*training)
error_table({"MLP": heavyweight})

# %% [markdown]
# ## TODO 7: The biggest change of mind

# %%
images, answers = testing
before, after = champion.predict_proba(images), heavyweight.predict_proba(images)
eligible = (before.argmax(1) != answers) & (after.argmax(1) == answers)
gain = (after - before)[np.arange(len(answers)), answers]
pick = np.where(eligible, gain, -np.inf).argmax()
figure, (picture, bars) = plt.subplots(1, 2, figsize=(8, 3))
picture.imshow(images[pick].reshape(28, 28), cmap="magma")
bars.bar(np.arange(10) - 0.2, before[pick], 0.4, label="600")
bars.bar(np.arange(10) + 0.2, after[pick], 0.4, label="4000")
bars.set(xlabel="class", ylabel="probability")
bars.legend()
plt.show()

# %% [markdown]
# ## TODO 8: Weights

# %%
for title, net in ("600 samples", champion), ("4000 samples", heavyweight):
    tiles = net.coefs_[0].T[:16].reshape(4, 4, 28, 28)
    tiles = np.pad(tiles, [(0, 0), (0, 0), (1, 1), (1, 1)])
    figure, axis = plt.subplots()
    figure.colorbar(axis.imshow(tiles.swapaxes(1, 2).reshape(120, 120), cmap="PuOr"))
    axis.set_title(title)
    plt.show()

# %% [markdown]
# ## TODO 9: Other models

# %%
training, testing = (inputs[:1800], outputs[:1800]), (inputs[1800:3600], outputs[1800:3600])
error_table(
    {
        "SVM": SVC(C=10, gamma=0.01).fit(*training),
        "Logistic regression": LogisticRegression(C=1, max_iter=300).fit(*training),
    }
)
