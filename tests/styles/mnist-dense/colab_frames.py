# %%
# Written on Colab, without headings or a seed: TensorFlow's Keras, data frames, seaborn and progress bars.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import tensorflow as tf
from sklearn import ensemble, linear_model, metrics, model_selection
from tensorflow.keras.layers import Activation, Dense, Dropout
from tensorflow.keras.models import Sequential

train = pd.read_csv("/content/drive/MyDrive/digits/train.csv")
test = pd.read_csv("/content/drive/MyDrive/digits/test.csv")
sns.countplot(data=train, x="label", hue="label", legend=False)

# %%
y = train.pop("label")
plt.figure(figsize=(6, 4))
for i in range(6):
    plt.subplot(2, 3, i + 1)
    plt.imshow(train.iloc[i].values.reshape(28, 28), cmap="gray")
    plt.xlabel(f"#{i}: it is a {y[i]}")


# %%
def normalize(df):
    return df.div(255.0)


def zscore(df):
    return ((df - df.mean()) / df.std()).fillna(0)


def encode(values, classes):
    out = np.zeros((len(values), classes), int)
    for row, value in enumerate(values):
        out[row, value] = 1
    return out


X, X2, y, y2 = model_selection.train_test_split(normalize(train), y, test_size=0.2)


# %%
def ReLU(x):
    return x * (x > 0)


def Softmax(x):
    return np.array([np.exp(row - max(row)) / sum(np.exp(row - max(row))) for row in x])


sns.lineplot(x=np.arange(-5, 6), y=ReLU(np.arange(-5, 6)))

# %%
model = Sequential()
model.add(Dense(100, input_dim=784))
model.add(Activation("sigmoid"))
model.add(Dense(10))
model.add(Activation("softmax"))
model.compile(loss="categorical_crossentropy", optimizer="adam")
h1 = model.fit(X, encode(y, 10), 100, 6, validation_data=(X2, encode(y2, 10)))

# %%
df = pd.DataFrame(h1.history)
df.plot()
plt.axvline(df["val_loss"].idxmin(), linestyle="--")

# %%
model = Sequential([Dense(100, activation=tf.nn.sigmoid), Dropout(0.5), Dense(10, activation=tf.nn.softmax)])
model.compile(loss=tf.keras.losses.CategoricalCrossentropy(), optimizer=tf.keras.optimizers.Adam())
h2 = model.fit(X, encode(y, 10), 100, 6, validation_data=(X2, encode(y2, 10)))
sns.lineplot(pd.DataFrame({"without": h1.history["val_loss"], "with dropout": h2.history["val_loss"]}))

# %%
best = Sequential([Dense(256, "relu"), Dropout(0.5), Dense(128, "relu"), Dense(10, "softmax")])
best.compile(loss="sparse_categorical_crossentropy", optimizer="adam", metrics=["acc"])
h = best.fit(X, y, epochs=5, validation_split=0.1)
pd.DataFrame(h.history).plot(subplots=True, layout=(2, 2))

# %%
cm = metrics.confusion_matrix(y2, np.argmax(best.predict(X2), axis=-1), normalize="true")
sns.heatmap(pd.DataFrame(cm).round(2), annot=True)

# %%
Z = zscore(train)
model = Sequential([Dense(n, "relu") for n in (128, 64, 32)] + [Dense(10, "softmax")])
model.compile(loss="sparse_categorical_crossentropy", optimizer="sgd")
model.fit(Z.loc[X.index], y, epochs=3)
for row in X2.index[:5]:
    image = Z.loc[[row]].values
    print("Prediction:", model.predict(image, verbose=0).argmax())
    plt.imshow(image.reshape(28, 28))
    plt.show()

# %%
rows = []
for clf in (
    linear_model.SGDClassifier(max_iter=10),
    ensemble.RandomForestClassifier(20, n_jobs=-1),
    ensemble.GradientBoostingClassifier(n_estimators=3, max_features=10),
):
    rows.append((type(clf).__name__, 100 * metrics.accuracy_score(y2, clf.fit(X, y).predict(X2))))
pd.DataFrame(rows, columns=["model", "accuracy (%)"]).round(1)

# %%
out = pd.Series(best.predict(normalize(test)).argmax(1), name="Label")
out.index += 1
out.to_csv("/content/drive/MyDrive/digits/submission.csv", index_label="ImageId")
