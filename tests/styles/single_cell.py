# %%
# A script pasted into a single cell, with comment banners for the tasks and figures shown at the very end.

# %%
import gzip
from datetime import datetime

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression as LR
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.neural_network import MLPClassifier as MLP
from sklearn.svm import SVC

ID = 2067542
np.random.seed(ID)
with gzip.open("data/Ktrain-images-idx3-ubyte.gz") as f:
    A = np.frombuffer(f.read(), np.uint8)[16:].reshape(-1, 784) / 255.0
with gzip.open("data/Ktrain-labels-idx1-ubyte.gz") as f:
    b = np.frombuffer(f.read(), np.uint8)[8:]
P = np.random.permutation(len(b))
tr, te = P[:600], P[600:4600]
kw = {"solver": "sgd", "alpha": 1e-4, "tol": 1e-4, "random_state": ID, "max_iter": 20}

# ---------- TODO 1 ----------
H = [(14,), (28,), (42,), (28, 14)]
g = GridSearchCV(MLP(learning_rate_init=0.1, **kw), {"hidden_layer_sizes": H}, cv=5).fit(A[tr], b[tr])
h = g.best_estimator_.hidden_layer_sizes
print("best layers", h, "best score", f"{g.best_score_:.5g}")
print("scores", *(f"{s:.5g}" for s in g.cv_results_["mean_test_score"]))

# ---------- TODO 2 ----------
g = GridSearchCV(MLP(h, learning_rate_init=0.1, **kw), {"batch_size": [30, 60, 480]}, cv=KFold(5))
bs = g.fit(A[tr], b[tr]).best_estimator_.batch_size
print("best batch", bs, "best score", f"{g.best_score_:.5g}")
print("scores", *(f"{s:.5g}" for s in g.cv_results_["mean_test_score"]))

# ---------- TODO 3 ----------
R = []
for k in H:
    t = datetime.now()
    m = MLP(k, learning_rate_init=0.1, **kw).fit(A[tr], b[tr])
    print(k, "time", datetime.now() - t)
    R += [(sum(c.size for c in m.coefs_) + sum(k) + 10, m.score(A[tr], b[tr]), m.score(A[te], b[te]))]
n, a1, a2 = zip(*R, strict=True)
plt.figure()
plt.plot(n, a1, "bo", n, a2, "r^")
plt.legend(["train", "test"])
plt.xlabel("params")
plt.ylabel("acc")

# ---------- TODO 4 ----------
plt.figure()
S = []
for r in 0.004, 0.02, 0.1:
    m = MLP(h, batch_size=bs, learning_rate_init=r, **kw)
    S += [(cross_validate(m, A[tr], b[tr], cv=KFold(5))["test_score"].mean(), r)]
    plt.plot(m.fit(A[tr], b[tr]).loss_curve_, label=str(r))
plt.legend()
plt.xlabel("epoch")
plt.ylabel("loss")
s, r = max(S)
print("best lr", r, "best score", f"{s:.5g}")

# ---------- TODO 5 ----------
m1 = MLP(h, batch_size=bs, learning_rate_init=r, **(kw | {"max_iter": 35})).fit(A[tr], b[tr])
print(f"train err {1 - m1.score(A[tr], b[tr]):.3e}  test err {1 - m1.score(A[te], b[te]):.3e}")
plt.figure()
plt.plot(m1.loss_curve_)
plt.xlabel("epoch")
plt.ylabel("loss")

# ---------- TODO 6 ----------
P = P[P]
tr, te = P[:4000], P[4000:]
m2 = MLP(h, batch_size=bs, learning_rate_init=r, **kw).fit(A[tr], b[tr])
print(f"train err {1 - m2.score(A[tr], b[tr]):.3e}  test err {1 - m2.score(A[te], b[te]):.3e}")

# ---------- TODO 7 ----------
i = np.random.choice(te[(m1.predict(A[te]) != b[te]) * (m2.predict(A[te]) == b[te])])
plt.figure()
plt.imshow(1 - A[i].reshape(28, 28), cmap="gray")

# ---------- TODO 8 ----------
for m in m1, m2:
    plt.figure()
    plt.imshow(np.hstack(m.coefs_[0].T[:5].reshape(5, 28, 28)))

# ---------- TODO 9 ----------
tr, te = P[:1500], P[1500:3000]
for m in SVC(C=10, gamma=0.01), LR(C=1, max_iter=200):
    m.fit(A[tr], b[tr])
    print(m, f"train err {1 - m.score(A[tr], b[tr]):.3e}  test err {1 - m.score(A[te], b[te]):.3e}")
plt.show()
