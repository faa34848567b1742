# %%
# Raw pixels go into Pipelines that scale them; searches use n_jobs; train_test_split cuts the rows.

# %%
import gzip
import time

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

ID = 2033104
np.random.seed(ID)

arrays = []
for kind, offset in ("images-idx3", 16), ("labels-idx1", 8):
    with gzip.GzipFile("data/Ktrain-" + kind + "-ubyte.gz") as stream:
        arrays.append(np.frombuffer(stream.read(), dtype="B", offset=offset))
X, y = arrays[0].reshape(-1, 784), arrays[1]
perm = np.random.permutation(len(X))
X, y = X[perm], y[perm]
X_tr, X_te, y_tr, y_te = train_test_split(X, y, train_size=600, test_size=4000, shuffle=False)


def to_unit_range(pixels):
    return pixels / 255.0


def scaled(classifier):
    return Pipeline([("scale", FunctionTransformer(to_unit_range)), ("clf", classifier)])


chosen = {}


def pipe(**extra):
    mlp = MLPClassifier(solver="sgd", alpha=1e-4, tol=1e-4, learning_rate_init=0.1, random_state=ID)
    return scaled(mlp).set_params(**{"clf__max_iter": 20, **chosen, **extra})


def show(search):
    print("best_params_ =", search.best_params_)
    print("best_score_  =", search.best_score_)
    print("mean_test_score =", search.cv_results_["mean_test_score"])


def errors(model):
    print("Error (train / test):", 1 - model.score(X_tr, y_tr), "/", 1 - model.score(X_te, y_te))


# %% [markdown]
# # TODO 1

# %%
layers = [10, 20, 40, (20, 20)]
search = GridSearchCV(pipe(), {"clf__hidden_layer_sizes": layers}, cv=5, n_jobs=2, verbose=1).fit(X_tr, y_tr)
chosen.update(search.best_params_)
show(search)

# %% [markdown]
# # TODO 2

# %%
search = GridSearchCV(pipe(), {"clf__batch_size": (32, 128, 480)}, cv=KFold(5), n_jobs=2).fit(X_tr, y_tr)
chosen.update(search.best_params_)
show(search)

# %% [markdown]
# # TODO 3

# %%
stats = {}
for size in layers:
    model = pipe(clf__hidden_layer_sizes=size, clf__batch_size="auto")
    start = time.process_time()
    model.fit(X_tr, y_tr)
    print("hidden =", size, "CPU time =", time.process_time() - start)
    total = sum(w.size + w.shape[1] for w in model["clf"].coefs_)
    stats[total] = model.score(X_tr, y_tr), model.score(X_te, y_te)

for column, name in enumerate(["Train accuracy", "Test accuracy"]):
    plt.figure()
    plt.semilogx(sorted(stats), [stats[n][column] for n in sorted(stats)], "x--")
    plt.xlabel("# parameters")
    plt.ylabel(name)
plt.show()

# %% [markdown]
# # TODO 4

# %%
space = {"clf__learning_rate_init": [3e-3, 3e-2, 1e-1]}
search = GridSearchCV(pipe(), space, cv=KFold(5), n_jobs=2).fit(X_tr, y_tr)
show(search)
for params in search.cv_results_["params"]:
    mlp = pipe(**params).fit(X_tr, y_tr)[-1]
    plt.plot(mlp.loss_curve_, label=mlp.learning_rate_init)
plt.gca().set(xlabel="iteration", ylabel="cross-entropy")
plt.legend(title="learning rate")
plt.show()
chosen.update(search.best_params_)

# %% [markdown]
# # TODO 5

# %%
pipe_600 = pipe(clf__max_iter=40).fit(X_tr, y_tr)
errors(pipe_600)

# %%
plt.plot(pipe_600.named_steps["clf"].loss_curve_)
plt.gca().set(xlabel="iteration", ylabel="cross-entropy")
plt.show()

# %% [markdown]
# # TODO 6

# %%
X, y = X[perm], y[perm]
X_tr, X_te, y_tr, y_te = train_test_split(X, y, train_size=4000, shuffle=False)
pipe_4000 = pipe().fit(X_tr, y_tr)
errors(pipe_4000)

# %% [markdown]
# # TODO 7

# %%
missed = pipe_600.predict(X_te) != y_te
X_missed, y_missed = X_te[missed], y_te[missed]
recovered = X_missed[pipe_4000.predict(X_missed) == y_missed]
plt.imshow(recovered[0].reshape(28, 28), cmap="gray_r")
plt.colorbar()
plt.show()

# %% [markdown]
# # TODO 8

# %%
_, axes = plt.subplots(2, 5)
for ax, w in zip(axes.flat, pipe_600[-1].coefs_[0].T, strict=False):
    ax.matshow(w.reshape(28, 28))
plt.show()

# %%
_, axes = plt.subplots(2, 5)
for ax, w in zip(axes.flat, pipe_4000[-1].coefs_[0].T, strict=False):
    ax.matshow(w.reshape(28, 28))
plt.show()

# %% [markdown]
# # TODO 9

# %%
X_tr, X_te, y_tr, y_te = train_test_split(X, y, train_size=1500, test_size=1500, shuffle=False)
print("SVM")
errors(scaled(SVC(C=10, gamma=0.01)).fit(X_tr, y_tr))
print("Logistic regression")
errors(scaled(LogisticRegression(C=1, max_iter=200)).fit(X_tr, y_tr))
