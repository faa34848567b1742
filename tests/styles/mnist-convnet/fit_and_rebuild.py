# %%
# From Colab, without headings: `fit` in short epochs, one-hot labels, and a new network for all the rows.
import numpy as np
import pandas as pd
import tensorflow as tf
from sklearn.model_selection import train_test_split
from tensorflow.keras import layers, models

tf.random.set_seed(7)
data = pd.read_csv("../input/train.csv")


def images_of(frame):
    return frame.filter(like="pixel").to_numpy("float32").reshape(-1, 28, 28, 1) / 255


X, Y = images_of(data), tf.keras.utils.to_categorical(data.label)
X_tr, X_va, Y_tr, Y_va = train_test_split(X, Y, test_size=0.1)


# %%
def new_model():
    init = {"kernel_initializer": tf.keras.initializers.TruncatedNormal(0.0, 0.1)}
    m = models.Sequential()
    m.add(layers.InputLayer((28, 28, 1)))
    for filters in 32, 64:
        m.add(layers.Conv2D(filters, (5, 5), padding="SAME", **init))
        m.add(layers.Activation("relu"))
        m.add(layers.MaxPool2D((2, 2), strides=2, padding="same"))
    m.add(layers.Flatten())
    m.add(layers.Dense(1024, activation="relu", bias_initializer=tf.keras.initializers.Constant(0.1), **init))
    m.add(layers.Dropout(0.25))
    m.add(layers.Dense(10, **init))
    lr = tf.keras.optimizers.schedules.ExponentialDecay(4e-4, 1000, 0.98, True)
    m.compile(
        tf.keras.optimizers.Adam(lr), tf.keras.losses.CategoricalCrossentropy(True), metrics=["accuracy"]
    )
    return m


# %%
def batches():
    while True:
        rows = np.random.randint(len(X_tr), size=50)
        yield X_tr[rows], Y_tr[rows]


net = new_model()
history = net.fit(batches(), steps_per_epoch=50, epochs=5, validation_data=(X_va, Y_va))

# %%
curves = pd.DataFrame(history.history, index=50 * np.arange(1, 6))
curves[["accuracy", "val_accuracy"]].plot()
net.evaluate(X_va, Y_va, return_dict=True, verbose=0)

# %%
net = new_model()
net.fit(X, Y, batch_size=50, epochs=3)

# %%
result = net.predict(images_of(pd.read_csv("../input/test.csv")), batch_size=100).argmax(-1)
pd.DataFrame({"Label": result}, index=pd.RangeIndex(1, len(result) + 1, name="ImageId")).to_csv(
    "submission.csv"
)
