# %%
# Helpers defined up front do all the work; cross_val_score picks the rate; headings are spelled oddly.

# %%
import gzip
from contextlib import contextmanager
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import zero_one_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

ID = 2071353
np.random.seed(ID)


def idx(name, skip):
    with gzip.open(f"data/Ktrain-{name}-ubyte.gz") as f:
        return np.frombuffer(f.read()[skip:], "uint8")


def make_net(**changes):
    base = {"max_iter": 25, "alpha": 1e-4, "solver": "sgd", "tol": 1e-4, "learning_rate_init": 0.1}
    return MLPClassifier(random_state=ID, **(base | changes))


def tune(name, values, cv, **fixed):
    gs = GridSearchCV(make_net(**fixed), {name: values}, cv=cv).fit(*train)
    results = gs.cv_results_
    for value, mean, std in zip(values, results["mean_test_score"], results["std_test_score"], strict=True):
        print(f"{mean:.3f} (+/-{2 * std:.3f}) for {name}={value}")
    print(f"--> best {name} is {gs.best_params_[name]}, with a score of {gs.best_score_:.3f}")
    return gs.best_params_


def evaluate(name, model, seen, unseen):
    model.fit(*seen)
    errors = [zero_one_loss(y, model.predict(x)) for x, y in (seen, unseen)]
    print(f"[{name}] train error = {errors[0]:.3f} | test error = {errors[1]:.3f}")
    return model


def plot_losses(models):
    for label, model in models.items():
        plt.semilogy(range(1, model.n_iter_ + 1), model.loss_curve_, label=label)
    plt.xlabel("epoch")
    plt.ylabel("loss (log scale)")
    plt.legend()
    plt.show()


def plot_filters(model, n=6):
    plt.figure(figsize=(n * 1.5, 2))
    for i in range(n):
        plt.subplot(1, n, i + 1)
        plt.imshow(model.coefs_[0][:, i].reshape(28, 28))
        plt.axis("off")
    plt.show()


@contextmanager
def stopwatch(what):
    start = perf_counter()
    yield
    print(f"{what} took {1000 * (perf_counter() - start):.0f} ms")


# %%
pixels, target = idx("images-idx3", 16).reshape(-1, 784) / 255.0, idx("labels-idx1", 8)
shuffle = np.random.permutation(target.size)


def rows(which):
    return pixels[which], target[which]


train, test = rows(shuffle[:600]), rows(shuffle[600:4600])

# %% [markdown]
# # TO-DO #1

# %%
shapes = [(12,), (24,), (36,), (24, 12)]
best = tune("hidden_layer_sizes", shapes, cv=5)

# %% [markdown]
# #### to do 2 - batches

# %%
best |= tune("batch_size", [40, 120, 480], cv=KFold(5), **best)

# %% [markdown]
# ### QUESTION N. 1
# Width matters more than depth, and the full batch takes too few steps in 25 epochs.

# %% [markdown]
# **ToDo 3:**

# %%
points = []
for shape in shapes:
    with stopwatch(f"Fitting {shape}"):
        net = make_net(hidden_layer_sizes=shape).fit(*train)
    size = sum(a.size for a in net.coefs_ + net.intercepts_)
    points.append((size, net.score(*train), net.score(*test)))
points = np.array(sorted(points))
plt.plot(points[:, 0], points[:, 1:], marker="d")
plt.legend(["train", "test"])
plt.xlabel("parameters")
plt.ylabel("accuracy")
plt.show()

# %% [markdown]
# ### question 2)
# The gap between the two lines is overfitting.

# %% [markdown]
# ## Todo4

# %%
nets = {lr: make_net(learning_rate_init=lr, **best) for lr in (0.001, 0.01, 0.1)}
cv_mean = {lr: cross_val_score(net, *train, cv=5).mean() for lr, net in nets.items()}
best["learning_rate_init"] = max(cv_mean, key=cv_mean.get)
plot_losses({f"lr={lr}": net.fit(*train) for lr, net in nets.items()})
print(f"--> best rate is {best['learning_rate_init']}, with a score of {max(cv_mean.values()):.3f}")

# %% [markdown]
# ## 5. TO DO 5 ✔

# %%
few = evaluate("600 samples", make_net(max_iter=40, **best), train, test)
plot_losses({"best network": few})

# %% [markdown]
# TODO 6
# ------

# %%
again = shuffle[shuffle]
train, test = rows(again[:4000]), rows(again[4000:])
many = evaluate("4000 samples", make_net(max_iter=20, **best), train, test)

# %% [markdown]
# <h3>TO DO 7</h3>

# %%
wrong_before = set(np.where(few.predict(test[0]) != test[1])[0])
wrong_after = set(np.where(many.predict(test[0]) != test[1])[0])
plt.imshow(test[0][max(wrong_before - wrong_after)].reshape(28, 28), cmap="binary")
plt.show()

# %% [markdown]
# ### *To Do (8)*

# %%
plot_filters(few)
plot_filters(many)

# %% [markdown]
# ### TODO_9

# %%
train, test = rows(again[:1500]), rows(again[1500:3000])
evaluate("SVM", SVC(kernel="rbf", C=10, gamma=0.01), train, test)
evaluate("logistic", LogisticRegression(C=1, max_iter=200), train, test)
