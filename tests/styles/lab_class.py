# %%
# No headings: one class holds the state, and a manual KFold loop picks the rate.

# %%
import gzip
import struct
import time
from dataclasses import asdict, dataclass, replace

import numpy as np
from matplotlib import pyplot
from sklearn import linear_model, model_selection, neural_network, svm

STUDENT = 2084410
np.random.seed(STUDENT)


@dataclass(frozen=True)
class Config:
    hidden_layer_sizes: tuple = (100,)
    batch_size: object = "auto"
    learning_rate_init: float = 0.1
    max_iter: int = 24
    solver: str = "sgd"
    alpha: float = 0.0001
    tol: float = 0.0001
    random_state: int = STUDENT

    def build(self, **changes):
        return neural_network.MLPClassifier(**asdict(replace(self, **changes)))


class Lab:
    def __init__(self):
        with gzip.open("data/Ktrain-images-idx3-ubyte.gz") as f:
            _, n, h, w = struct.unpack(">IIII", f.read(16))
            self.x = np.frombuffer(f.read(), np.uint8).reshape(n, h * w) / 255
        with gzip.open("data/Ktrain-labels-idx1-ubyte.gz") as f:
            self.y = np.array(list(f.read()[8:]))
        self.perm = np.random.permutation(n)
        self.config = Config()
        self.models = {}

    def shuffle(self):
        self.x, self.y = self.x[self.perm], self.y[self.perm]

    def split(self, cut, end=None):
        self.xa, self.ya = self.x[:cut], self.y[:cut]
        self.xb, self.yb = self.x[cut:end], self.y[cut:end]

    def search(self, cv, **grid):
        found = model_selection.GridSearchCV(self.config.build(), grid, cv=cv, refit=False)
        found.fit(self.xa, self.ya)
        self.config = replace(self.config, **found.best_params_)
        print("winner", found.best_params_, "score", round(found.best_score_, 4))
        print("all scores", np.round(found.cv_results_["mean_test_score"], 4).tolist())

    def validate(self, **changes):
        hits = []
        for inside, outside in model_selection.KFold(n_splits=5).split(self.xa):
            model = self.config.build(**changes).fit(self.xa[inside], self.ya[inside])
            hits.append(np.mean(model.predict(self.xa[outside]) == self.ya[outside]))
        return sum(hits) / len(hits)

    def run(self, name, model):
        self.models[name] = model.fit(self.xa, self.ya)
        summary = {
            "train_error": float((model.predict(self.xa) != self.ya).mean()),
            "test_error": float((model.predict(self.xb) != self.yb).mean()),
        }
        print(name, summary)


lab = Lab()
lab.shuffle()
lab.split(600, 4600)

# %%
layouts = [(15,), (30,), (15, 15), (30, 20, 15)]
lab.search(5, hidden_layer_sizes=layouts)

# %%
lab.search(model_selection.KFold(n_splits=5), batch_size=[48, 96, 480])

# %%
figure, (left, right) = pyplot.subplots(1, 2, sharey=True)
for layout in layouts:
    t0 = time.time()
    model = lab.config.build(hidden_layer_sizes=layout, batch_size="auto").fit(lab.xa, lab.ya)
    print(layout, "elapsed:", round(time.time() - t0, 3), "seconds")
    weights = sum(w.size + b.size for w, b in zip(model.coefs_, model.intercepts_, strict=True))
    left.scatter(weights, model.score(lab.xa, lab.ya), label=str(layout))
    right.scatter(weights, model.score(lab.xb, lab.yb))
left.set(title="train", xlabel="parameters", ylabel="accuracy")
right.set(title="test", xlabel="parameters")
figure.legend()
pyplot.show()

# %%
etas = [0.005, 0.05, 0.15]
quality = [lab.validate(learning_rate_init=eta) for eta in etas]
lab.config = replace(lab.config, learning_rate_init=etas[int(np.argmax(quality))])
print("winner", lab.config.learning_rate_init, "score", round(max(quality), 4))

figure, panels = pyplot.subplots(1, len(etas), figsize=(10, 3))
for eta, panel in zip(etas, panels, strict=True):
    panel.plot(lab.config.build(learning_rate_init=eta).fit(lab.xa, lab.ya).loss_curve_)
    panel.set(title=f"eta = {eta}", xlabel="epoch", ylabel="loss")
pyplot.show()

# %%
lab.run("small", lab.config.build(max_iter=40))
pyplot.plot(lab.models["small"].loss_curve_, "k.-")
pyplot.gca().set(xlabel="epoch", ylabel="loss")
pyplot.show()

# %%
lab.shuffle()
lab.split(4000)
lab.run("big", lab.config.build(max_iter=20))

# %%
right_small, right_big = (lab.models[k].predict(lab.xb) == lab.yb for k in ("small", "big"))
pyplot.matshow(lab.xb[right_big & ~right_small][3].reshape(28, 28), cmap="bone")
pyplot.show()

# %%
figure, panels = pyplot.subplots(2, 5)
for key, row in zip(("small", "big"), panels, strict=True):
    row[0].set_ylabel(key)
    for unit, panel in enumerate(row):
        panel.imshow(lab.models[key].coefs_[0][:, unit].reshape(28, 28), cmap="coolwarm")
pyplot.show()

# %%
lab.split(1600, 3200)
lab.run("svm", svm.SVC(C=10.0, gamma=1e-2))
lab.run("logistic regression", linear_model.LogisticRegression(max_iter=300))
