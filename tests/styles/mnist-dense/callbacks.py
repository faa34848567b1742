# %%
# Keras's own machinery: pictures in, layers that rescale, a data set class, early stopping and a checkpoint.
import keras
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from keras import layers
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import ConfusionMatrixDisplay, classification_report, confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

np.random.seed(2070418)

# %% [markdown]
# ## TODO 1 - the data

# %%
frame = pd.read_csv("data/train.csv", dtype="uint8").sample(frac=1)
frame["label"].value_counts().plot.bar()
labels, flat = frame.values[:, 0], frame.values[:, 1:]
_, axes = plt.subplots(2, 5)
for digit, ax in enumerate(axes.flat):
    ax.imshow(flat[labels == digit][0].reshape(28, 28))
    ax.set_title(digit)

# %% [markdown]
# ## TODO 2 - rescaling


# %%
def rescale(x, top=255.0):
    return x / top


def standardize(x):
    x = x.astype("float32")
    return (x - x.mean(0)) / (x.std(0) + 1e-8)


# %% [markdown]
# ## TODO 3 - targets


# %%
def to_one_hot(y):
    return np.array([[int(k == label) for k in range(10)] for label in y])


n = len(flat) // 5
pictures = flat.reshape(-1, 28, 28)
print("train", pictures[n:].shape, "validation", pictures[:n].shape)

# %% [markdown]
# ## TODO 4 - activations

# %%
relu = np.vectorize(lambda z: max(0.0, z))


def softmax(z):
    z -= z.max(1)[:, None]
    return np.exp(z) / np.exp(z).sum(1)[:, None]


plt.plot([-5, 0, 5], relu([-5, 0, 5]))

# %% [markdown]
# ## TODO 5 - sigmoid


# %%
class Feed(keras.utils.PyDataset):
    def __init__(self, x, y):
        super().__init__()
        self.x, self.y = x, y

    def __len__(self):
        return len(self.x) // 100

    def __getitem__(self, i):
        return self.x[100 * i : 100 * (i + 1)], self.y[100 * i : 100 * (i + 1)]


def build(*hidden, loss="categorical_crossentropy"):
    front = [keras.Input((28, 28)), layers.Rescaling(1 / 255), layers.Flatten()]
    model = keras.Sequential([*front, keras.Sequential(list(hidden)), layers.Dense(10), layers.Softmax()])
    model.compile(keras.optimizers.Adam(0.01), loss, metrics=[keras.metrics.CategoricalAccuracy(name="top1")])
    return model


def losses(*hidden):
    stop = keras.callbacks.EarlyStopping(patience=1, restore_best_weights=True)
    parts = [Feed(pictures[rows], to_one_hot(labels[rows])) for rows in (slice(n, None), slice(n))]
    return (
        build(*hidden).fit(parts[0], validation_data=parts[1], epochs=8, callbacks=[stop], verbose=2).history
    )


first = losses(layers.Dense(100, activation="sigmoid"))

# %%
plt.plot(first["loss"], label="Training")
plt.plot(first["val_loss"], "-o", markevery=[int(np.argmin(first["val_loss"]))], label="Validation")
plt.legend()

# %% [markdown]
# ## TODO 6 - dropout

# %%
for extra in [], [layers.Dropout(rate=0.5)]:
    plt.plot(
        losses(layers.Dense(100, activation="sigmoid"), *extra)["val_loss"], label=f"{len(extra)} dropout"
    )
plt.legend()

# %% [markdown]
# ## TODO 7 - deeper

# %%
model = build(
    layers.Dense(256), layers.Dropout(0.5), layers.ReLU(), layers.Dense(128, keras.activations.relu)
)
named = keras.metrics.SparseCategoricalAccuracy(name="hits")
model.compile("adam", keras.losses.sparse_categorical_crossentropy, metrics=[named], steps_per_execution=3)
keep = keras.callbacks.ModelCheckpoint("best.keras", save_best_only=True)
history = model.fit(
    pictures[::-1], labels[::-1], batch_size=64, epochs=6, validation_split=0.2, callbacks=[keep], verbose=0
).history
_, ax = plt.subplots()
twin = ax.twinx()
for name, values in history.items():
    (ax if "loss" in name else twin).plot(range(1, 7), values, label=name)

# %%
loaded = keras.models.load_model("best.keras")
matrix = confusion_matrix(labels[:n], loaded.predict(pictures[:n]).argmax(1))
ConfusionMatrixDisplay(matrix).plot()

# %% [markdown]
# ## TODO 8 - SGD

# %%
scaler = StandardScaler().fit(flat[n:])
model = keras.Sequential([layers.Dense(width, activation="relu") for width in (128, 64, 32)])
model.add(layers.Dense(10, activation="softmax"))
model.compile(keras.optimizers.SGD(0.01), "categorical_crossentropy")
model.fit(scaler.transform(flat[n:]), to_one_hot(labels[n:]), epochs=2, verbose=0)
model.fit(scaler.transform(flat[n:]), to_one_hot(labels[n:]), epochs=1, verbose=0)
chosen = np.random.choice(n, 9, replace=False)
_, axes = plt.subplots(3, 3)
for ax, row, p in zip(axes.flat, chosen, model.predict(scaler.transform(flat[chosen])), strict=True):
    ax.imshow(pictures[row])
    ax.set_title(f"Pred: {p.argmax()}\nTrue: {labels[row]}")

# %% [markdown]
# ## TODO 9 - rivals

# %%
forest = RandomForestClassifier(60)
boosting = HistGradientBoostingClassifier(max_iter=2, max_depth=3, max_bins=4)
for rival in make_pipeline(StandardScaler(), LinearSVC(C=0.001)), forest, boosting:
    print(classification_report(labels[:n], rival.fit(flat[n:], labels[n:]).predict(flat[:n]), digits=3))

# %% [markdown]
# ## TODO 10 - submission

# %%
guess = forest.fit(flat, labels).predict(pd.read_csv("data/test.csv").values)
both = np.c_[np.arange(len(guess)) + 1, guess]
np.savetxt("submission.csv", both, "%d", ",", header="ImageId,Label", comments="")
