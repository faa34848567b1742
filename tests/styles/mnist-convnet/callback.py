# %%
# One call of `fit`, watched by a callback, with a smoothed training curve drawn by seaborn.
import keras
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from keras.layers import Conv2D, Dense, Dropout, Flatten, MaxPooling2D

keras.utils.set_random_seed(2063377)
train, test = pd.read_csv("data/train.csv"), pd.read_csv("data/test.csv")
valid = train.sample(frac=0.2)
rest = train.drop(valid.index)

# %% [markdown]
# ## TODO 1: pictures


# %%
def shape_up(values, side=28):
    return np.float32(np.asarray(values) / 255.0).reshape(-1, side, side, 1)


def xy(frame):
    return shape_up(frame.iloc[:, 1:]), frame["label"].values


# %% [markdown]
# ## TODO 2: network


# %%
def build():
    def init():
        return keras.initializers.TruncatedNormal(mean=0, stddev=0.1)

    def block(filters):
        convolution = Conv2D(
            filters, kernel_size=5, padding="same", activation="relu", kernel_initializer=init()
        )
        return keras.Sequential([convolution, MaxPooling2D(pool_size=(2, 2))])

    head = [
        Dense(1024, "relu", kernel_initializer=init()),
        Dropout(0.25),
        Dense(10, kernel_initializer=init()),
    ]
    return keras.Sequential([keras.Input((28, 28, 1)), block(32), block(64), Flatten(), *head])


# %% [markdown]
# ## TODO 3: optimiser


# %%
def ready(model):
    decay = keras.optimizers.schedules.ExponentialDecay(
        4e-4, decay_rate=0.98, decay_steps=1e3, staircase=True
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(optimizer=keras.optimizers.Adam(decay), loss=loss, metrics=["sparse_categorical_accuracy"])
    return model


# %% [markdown]
# ## TODO 4: training


# %%
class Watch(keras.callbacks.Callback):
    def __init__(self):
        self.train, self.valid = [], {}

    def on_train_batch_end(self, batch, logs):
        self.train.append(logs["sparse_categorical_accuracy"])
        if len(self.train) % 40 == 0:
            x, y = xy(valid[:200])
            self.valid[len(self.train)] = (self.model.predict(x, verbose=0).argmax(1) == y).mean()


model, watch = ready(build()), Watch()
model.fit(*xy(rest), batch_size=50, epochs=-(-250 * 50 // len(rest)), callbacks=[watch], verbose=0)
sns.lineplot(pd.Series(watch.train).rolling(10).mean(), label="train")
sns.lineplot(watch.valid, label="validation")
plt.show()
print("loss and accuracy on the validation set:", model.evaluate(*xy(valid), verbose=0))

# %% [markdown]
# ## TODO 5: submission

# %%
model.fit(*xy(train), batch_size=50, verbose=0)
labels = np.concatenate(
    [model.predict(part, verbose=0) for part in np.array_split(shape_up(test), 4)]
).argmax(1)
frame = pd.DataFrame({"ImageId": test.index + 1, "Label": labels})
frame.to_csv("submission.csv", index=False, quoting=2)
