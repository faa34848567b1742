# %%
# The functional API with plain operations and a shared layer, a schedule of its own, and accuracies by hand.
import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import layers, ops

np.random.seed(2044120)
table = np.loadtxt("data/train.csv", "uint8", delimiter=",", skiprows=1)

# %% [markdown]
# # Todo 1


# %%
def prepare(a):
    return np.expand_dims(a.reshape(len(a), 28, 28), -1).astype(np.float32) / np.float32(255)


x, y = prepare(table[:, 1:]), table[:, 0].astype(int)
held = len(x) // 5

# %% [markdown]
# # Todo 2

# %%
draft = keras.Sequential([keras.Input((28, 28, 1)), layers.Conv2D(8, 3), layers.Flatten(), layers.Dense(10)])

start = keras.initializers.get({"class_name": "TruncatedNormal", "config": {"stddev": 0.1}})
pool = layers.MaxPooling2D()
h = entry = keras.Input((28, 28, 1))
for depth in 32, 64:
    h = ops.relu(pool(layers.Convolution2D(depth, 5, padding="same", kernel_initializer=start)(h)))
h = layers.Dense(1024, kernel_initializer=start)(layers.Reshape((-1,))(h))
h = layers.Dropout(1 - 0.75)(layers.ReLU()(h))
cnn = keras.Model(entry, layers.Dense(10, kernel_initializer=start)(h))

# %% [markdown]
# # Todo 3


# %%
class Stairs(keras.optimizers.schedules.LearningRateSchedule):
    def __call__(self, step):
        return 0.0004 * ops.power(0.98, ops.floor(step / 1000))


cnn.compile(keras.optimizers.Adam(Stairs()), keras.losses.SparseCategoricalCrossentropy(from_logits=True))

# %% [markdown]
# # Todo 4


# %%
def accuracy(rows):
    parts = [ops.argmax(cnn(x[each], training=False), 1) for each in np.array_split(rows, len(rows) // 50)]
    return 100 * np.mean(np.concatenate(parts) == y[rows])


points = {}
for i in range(250):
    rows = held + (50 * i + np.arange(50)) % (len(x) - held)
    if i in (0, 1, 2, 5, 10, 20, 50, 100, 200, 249):
        points[i + 1] = accuracy(rows), accuracy(np.arange(100))
    cnn.train_on_batch(x[rows], y[rows])
plt.semilogx(list(points), list(points.values()))
plt.legend(["Training", "Validation"])
print(f"{accuracy(np.arange(held)):.1f}% of the held-out digits are right")

# %% [markdown]
# # Todo 5

# %%
for rows in np.random.permutation(len(x)).reshape(-1, 50):
    cnn.train_on_batch(x[rows], y[rows])
test = prepare(np.loadtxt("data/test.csv", delimiter=",", skiprows=1))
with open("submission.csv", "w") as file:  # noqa: PTH123
    print("ImageId,Label", file=file)
    for first in range(0, len(test), 100):
        for number, scores in enumerate(np.array(cnn(test[first : first + 100])), first + 1):
            print(f"{number},{scores.argmax()}", file=file)
