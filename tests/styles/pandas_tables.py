# %%
# Data lives in DataFrames; every result is a table or a Styler, and pandas draws the plots.

# %%
import gzip
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

ID = 2019876
np.random.seed(ID)

# %%
with gzip.open("data/Ktrain-images-idx3-ubyte.gz") as a, gzip.open("data/Ktrain-labels-idx1-ubyte.gz") as b:
    features = pd.DataFrame(np.frombuffer(a.read(), np.uint8, -1, 16).reshape(-1, 784) / 255.0)
    classes = pd.Series(np.frombuffer(b.read(), np.uint8, -1, 8), name="kana")
features = features.add_prefix("px")

p = np.random.permutation(len(features))
features, classes = features.iloc[p], classes.iloc[p]
Xtr, ytr = features.iloc[:600], classes.iloc[:600]
Xte, yte = features.iloc[600:4600], classes.iloc[600:4600]
display(ytr.value_counts().sort_index().to_frame().T)

# %% [markdown]
# ### TO DO 1

# %%
opts = {"solver": "sgd", "alpha": 1e-4, "tol": 1e-4, "random_state": ID, "learning_rate_init": 0.1}
opts["max_iter"] = 25
grid = {"hidden_layer_sizes": [(10,), (25,), (50,), (25, 25)]}
cv1 = GridSearchCV(MLPClassifier(**opts), grid, cv=5, return_train_score=True).fit(Xtr, ytr)
opts.update(cv1.best_params_)
display(pd.Series({"best parameters": cv1.best_params_, "best score": cv1.best_score_}).to_frame("value"))
display(pd.DataFrame(cv1.cv_results_))

# %% [markdown]
# ### TO DO 2

# %%
cv2 = GridSearchCV(MLPClassifier(**opts), {"batch_size": [60, 160, 480]}, cv=KFold(n_splits=5)).fit(Xtr, ytr)
opts.update(cv2.best_params_)
ranking = pd.DataFrame(cv2.cv_results_).sort_values("rank_test_score", kind="stable")
ranking = ranking[["param_batch_size", "mean_test_score", "std_test_score"]]
display(ranking.head(1).style.set_caption("Best parameters and score").hide(axis="index"))
display(ranking.style.background_gradient(subset="mean_test_score").format(precision=3))

# %% [markdown]
# ### QUESTION 1

# %% [markdown]
# | Change | Effect |
# |---|---|
# | wider | usually better |
# | deeper | no clear gain |

# %% [markdown]
# ### TO DO 3

# %%
records = []
for hidden in grid["hidden_layer_sizes"]:
    tic = time.time()
    m = MLPClassifier(**{**opts, "hidden_layer_sizes": hidden}).fit(Xtr, ytr)
    records.append(
        {
            "layers": str(hidden),
            "time (s)": time.time() - tic,
            "n_params": sum(map(np.size, m.coefs_)) + sum(map(np.size, m.intercepts_)),
            "train accuracy": m.score(Xtr, ytr),
            "test accuracy": m.score(Xte, yte),
        }
    )
sizes = pd.DataFrame(records).sort_values("n_params")
display(sizes)
sizes.plot.bar(x="n_params", y=["train accuracy", "test accuracy"], ylabel="accuracy", rot=0)
plt.show()

# %% [markdown]
# ### TO DO 4

# %%
lrs = [0.002, 0.02, 0.2]
cv3 = GridSearchCV(MLPClassifier(**opts), {"learning_rate_init": lrs}, cv=5).fit(Xtr, ytr)
opts.update(cv3.best_params_)
fitted = {lr: MLPClassifier(**{**opts, "learning_rate_init": lr}).fit(Xtr, ytr) for lr in lrs}
pd.DataFrame({lr: pd.Series(m.loss_curve_) for lr, m in fitted.items()}).plot(xlabel="epoch", ylabel="loss")
plt.show()
display(pd.DataFrame([{"best learning rate": opts["learning_rate_init"], "best score": cv3.best_score_}]))

# %% [markdown]
# ### TO DO 5

# %%
nn600 = MLPClassifier(**{**opts, "max_iter": 40}).fit(Xtr, ytr)
errors = pd.DataFrame(columns=["training error", "test error"], dtype=float)
errors.loc["NN, 600"] = [1 - nn600.score(Xtr, ytr), 1 - nn600.score(Xte, yte)]
display(errors)
pd.Series(nn600.loss_curve_).plot(xlabel="epoch", ylabel="loss", grid=True)
plt.show()

# %% [markdown]
# ### TO DO 6

# %%
features, classes = features.iloc[p], classes.iloc[p]
Xtr, ytr, Xte, yte = features.iloc[:4000], classes.iloc[:4000], features.iloc[4000:], classes.iloc[4000:]
nn4000 = MLPClassifier(**{**opts, "max_iter": 20}).fit(Xtr, ytr)
errors.loc["NN, 4000"] = [1 - nn4000.score(Xtr, ytr), 1 - nn4000.score(Xte, yte)]
display(errors.style.format("{:.2%}"))

# %% [markdown]
# ### TO DO 7

# %%
guesses = yte.to_frame().assign(before=nn600.predict(Xte), after=nn4000.predict(Xte))
example = guesses.query("before != kana and after == kana").sample(1)
display(example)
plt.imshow(Xte.loc[example.index].to_numpy().reshape(28, 28), cmap="Greys")
plt.show()

# %% [markdown]
# ### TO DO 8

# %%
for name, m in {"600 samples": nn600, "4000 samples": nn4000}.items():
    fig, axs = plt.subplots(3, 3)
    fig.suptitle(name)
    for k, ax in enumerate(axs.flat):
        ax.imshow(m.coefs_[0].reshape(28, 28, -1)[:, :, k], cmap="gray")
    plt.show()

# %% [markdown]
# ### TO DO 9

# %%
parts = {"train": slice(0, 1500), "test": slice(1500, 3000)}
table = {}
for m in SVC(C=10, gamma=0.01), LogisticRegression(C=1, max_iter=250):
    m.fit(features.iloc[parts["train"]], classes.iloc[parts["train"]])
    table[type(m).__name__] = {
        f"{part} error": 1 - m.score(features.iloc[s], classes.iloc[s]) for part, s in parts.items()
    }
pd.DataFrame(table).round(4)
