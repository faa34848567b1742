# %%
# No headings: one verbose estimator is refitted throughout, and the training loss picks the rate.

# %%
import copy
import gzip
import time

import matplotlib.pyplot as plt
import numpy as np
import sklearn.linear_model
import sklearn.model_selection
import sklearn.neural_network
import sklearn.svm

# %%
ID = 2045008
np.random.seed(ID)

# %%
with gzip.open("data/Ktrain-images-idx3-ubyte.gz") as f:
    X = np.array(bytearray(f.read())[16:], dtype=float).reshape(-1, 784)
with gzip.open("data/Ktrain-labels-idx1-ubyte.gz") as f:
    Y = np.array(bytearray(f.read())[8:], dtype=int)
X /= X.max()
index = np.random.permutation(Y.shape[0])
X, Y = X[index], Y[index]
x, y, xt, yt = X[:600], Y[:600], X[600:4600], Y[600:4600]

# %%
clf = sklearn.neural_network.MLPClassifier(solver="sgd", max_iter=30, random_state=ID)
clf.set_params(alpha=1e-4, tol=1e-4, learning_rate_init=0.1)
values = [[20], [35], [20, 15], [35, 25, 15]]
res = sklearn.model_selection.GridSearchCV(clf, {"hidden_layer_sizes": values}, cv=5, verbose=3)
res.fit(x, y)

# %%
print(res.best_params_)
print(res.best_score_)
print(res.cv_results_["mean_test_score"])
clf.set_params(**res.best_params_)

# %%
res = sklearn.model_selection.GridSearchCV(
    clf, {"batch_size": [16, 100, 480]}, cv=sklearn.model_selection.KFold(5), verbose=2
)
res.fit(x, y)

# %%
print(res.best_params_)
print(res.best_score_)
print(res.cv_results_["mean_test_score"])
clf.set_params(**res.best_params_)

# %%
keep = clf.hidden_layer_sizes
res = np.zeros((3, len(values)))
for i, value in enumerate(values):
    clf.hidden_layer_sizes = value
    t = time.time()
    clf.fit(x, y)
    print(value, time.time() - t, "sec")
    res[:, i] = sum(a.size for a in clf.coefs_ + clf.intercepts_), clf.score(x, y), clf.score(xt, yt)
clf.hidden_layer_sizes = keep

# %%
plt.scatter(res[0], res[1], label="train")
plt.scatter(res[0], res[2], label="test")
plt.xlabel("number of parameters")
plt.ylabel("accuracy")
plt.legend()
plt.show()

# %%
values = [0.0005, 0.005, 0.05]
res = []
for value in values:
    clf.learning_rate_init = value
    clf.fit(x, y)
    res.append(clf.loss_)
    plt.plot(clf.loss_curve_)
plt.legend(values)
plt.xlabel("epoch")
plt.ylabel("loss")
plt.show()
clf.learning_rate_init = values[res.index(min(res))]
print("Best learning rate:", clf.learning_rate_init)
print("Score (final training loss):", min(res))

# %%
clf.set_params(max_iter=40, verbose=True)
clf.fit(x, y)
err = 1 - clf.score(x, y)
print("training error")
print(err)
err = 1 - clf.score(xt, yt)
print("test error")
print(err)
plt.plot(clf.loss_curve_)
plt.xlabel("epoch")
plt.ylabel("loss")
plt.show()
old = copy.deepcopy(clf)

# %%
X, Y = X[index], Y[index]
x, y, xt, yt = X[:4000], Y[:4000], X[4000:], Y[4000:]
clf.set_params(max_iter=20)
clf.fit(x, y)
err = 1 - clf.score(x, y)
print("training error")
print(err)
err = 1 - clf.score(xt, yt)
print("test error")
print(err)

# %%
i = 0
while old.predict([xt[i]])[0] == yt[i] or clf.predict([xt[i]])[0] != yt[i]:
    i += 1
print("sample", i, "has label", yt[i])
plt.imshow(xt[i].reshape(28, 28))
plt.show()

# %%
for res in old.coefs_[0], clf.coefs_[0]:
    for i in range(12):
        plt.subplot(3, 4, i + 1)
        plt.imshow(res[:, i].reshape(28, 28), cmap="gray")
    plt.show()

# %%
x, y, xt, yt = X[:1500], Y[:1500], X[1500:3000], Y[1500:3000]
clf = sklearn.linear_model.LogisticRegression(C=1, max_iter=500)
clf.fit(x, y)
print("training error", 1 - clf.score(x, y))
print("test error", 1 - clf.score(xt, yt))

# %%
clf = sklearn.svm.SVC(C=10, gamma=0.01)
clf.fit(x, y)
print("training error", 1 - clf.score(x, y))
print("test error", 1 - clf.score(xt, yt))
