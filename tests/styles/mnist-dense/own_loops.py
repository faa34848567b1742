# %%
# Plain NumPy, functional models that end in logits, and a training loop of its own.
import csv

import keras
import matplotlib.pyplot as plt
import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import RidgeClassifier

keras.utils.set_random_seed(2051993)

# %% [markdown]
# ### Todo 1

# %%
raw = np.loadtxt("data/train.csv", delimiter=",", skiprows=1)
t, P = raw[:, 0].astype(int), raw[:, 1:]
plt.barh(range(10), [np.mean(t == d) for d in range(10)])
plt.matshow(np.hstack(P[:8].reshape(8, 28, 28)))
plt.title(" ".join(map(str, t[:8])))

# %% [markdown]
# ### Todo 2


# %%
class Prep:
    @staticmethod
    def unit(a):
        return (a / 255).astype(np.float32)

    @staticmethod
    def z(a, mean, std):
        return np.divide(a - mean, std, out=np.zeros(a.shape), where=std > 0)


# %% [markdown]
# ### Todo 3

# %%
tools = {"onehot": lambda v, k=10: np.identity(k)[v]}
cut = int(0.8 * len(t))
A, B, a, b = Prep.unit(P[:cut]), Prep.unit(P[cut:]), t[:cut], t[cut:]

# %% [markdown]
# ### Todo 4


# %%
def f(v):
    return np.where(v < 0, 0, v)


def g(v):
    return np.exp(v - np.logaddexp.reduce(v, axis=-1, keepdims=True))


grid = np.arange(-5, 5, 0.5)
plt.scatter(grid, f(grid))

# %% [markdown]
# ### Todo 5


# %%
def make(spec, optimiser, loss):
    x = inputs = keras.Input((784,))
    for each in spec:
        x = keras.layers.Dropout(each)(x) if each == 0.5 else each[1](keras.layers.Dense(each[0])(x))
    net = keras.Model(inputs, keras.layers.Dense(10)(x))
    net.compile(optimiser, loss(from_logits=True), metrics=["accuracy"])
    return net


def run(net, X, y, V, v, epochs=5):
    log = []
    for _ in range(epochs):
        order = np.random.permutation(len(X)).reshape(-1, 100)
        seen = np.mean([net.train_on_batch(X[rows], y[rows]) for rows in order], axis=0)
        log.append([*seen, *net.test_on_batch(V, v)])
    return np.array(log)


hot = tools["onehot"]
one = make([(100, keras.ops.sigmoid)], "adam", keras.losses.CategoricalCrossentropy)
log1 = run(one, A, hot(a), B, hot(b))
plt.semilogy(log1[:, [0, 2]])
plt.legend(["train", "held out"])
plt.annotate("best", (log1[:, 2].argmin(), log1[:, 2].min()), (1, 1), arrowprops={})

# %% [markdown]
# ### Todo 6

# %%
two = make([(100, keras.activations.sigmoid), 0.5], "adam", keras.losses.CategoricalCrossentropy)
log2 = run(two, A, hot(a), B, hot(b))
_, (left, right) = plt.subplots(1, 2, sharey=True)
left.plot(log1[:, 2])
right.plot(log2[:, 2])

# %% [markdown]
# ### Todo 7

# %%
shared = keras.layers.ReLU()
three = make([(256, shared), 0.5, (128, shared)], "adam", keras.losses.SparseCategoricalCrossentropy)
log3 = run(three, A, a, B, b)
for column, name in enumerate(["train loss", "train %", "val loss", "val %"]):
    plt.figure()
    plt.plot(log3[:, column] * (100 if "%" in name else 1))
    plt.title(name)
M = np.zeros((10, 10))
np.add.at(M, (np.asarray(three(B)).argmax(1), b), 1)
plt.matshow(M)

# %% [markdown]
# ### Todo 8

# %%
S = Prep.z(P, P[:cut].mean(0), P[:cut].std(0))
sgd = keras.optimizers.SGD(learning_rate=1e-2)
four = make([(n, keras.ops.relu) for n in (128, 64, 32)], sgd, keras.losses.CategoricalCrossentropy)
run(four, S[:cut], hot(a), S[cut:], hot(b), 3)
said = g(four.predict_on_batch(S[cut : cut + 6]))
_, axes = plt.subplots(2, 3)
for ax, image, p, true in zip(axes.flat, P[cut:], said, b, strict=False):
    ax.imshow(255 - image.reshape(28, 28))
    ax.text(0, 0, f"{p.argmax()} ({p.max():.0%}), true {true}")

# %% [markdown]
# ### Todo 9

# %%
for rival in RidgeClassifier(), RandomForestClassifier(15), AdaBoostClassifier(n_estimators=5):
    print(rival, "error rate", np.mean(rival.fit(P[:1000], t[:1000]).predict(P[cut:]) != b))

# %% [markdown]
# ### Todo 10

# %%
T = Prep.unit(np.loadtxt("data/test.csv", delimiter=",", skiprows=1))
with open("submission.csv", "w", newline="") as file:  # noqa: PTH123
    writer = csv.writer(file)
    writer.writerow(["ImageId", "Label"])
    for start in range(0, len(T), 128):
        writer.writerows(enumerate(three.predict_on_batch(T[start : start + 128]).argmax(1), start + 1))
