# %%
# A beginner's many small cells: late imports, errors counted in loops, and a figure for every rate.

# %%
# ruff: noqa: E402
import gzip

import matplotlib.pyplot as plt
import numpy as np

ID = 2012645
np.random.seed(ID)

# %%
with gzip.open("data/Ktrain-images-idx3-ubyte.gz", "rb") as file1:
    content1 = file1.read()
with gzip.open("data/Ktrain-labels-idx1-ubyte.gz", "rb") as file2:
    content2 = file2.read()
all_y = np.frombuffer(content2[8:], dtype=np.uint8)
all_X = np.frombuffer(content1[16:], dtype=np.uint8).reshape(len(all_y), 28, 28) / 255.0
plt.imshow(all_X[0])
plt.show()
all_X = all_X.reshape(len(all_y), 784)

# %%
random_order = np.random.permutation(len(all_y))
all_X = all_X[random_order]
all_y = all_y[random_order]
trainX = all_X[0:600]
trainY = all_y[0:600]
testX = all_X[600:4600]
testY = all_y[600:4600]

# %% [markdown]
# ##### TO DO 1.

# %%
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier

my_mlp = MLPClassifier(max_iter=25, solver="sgd", random_state=ID, learning_rate_init=0.1)
my_mlp.fit(trainX[:100], trainY[:100])
print("it works!")

# %%
my_sizes = [(10,), (20,), (30,), (10, 10)]
grid1 = GridSearchCV(estimator=my_mlp, param_grid={"hidden_layer_sizes": my_sizes}, cv=5)
grid1.fit(X=trainX, y=trainY)

# %%
grid1.best_params_  # noqa: B018

# %%
grid1.best_score_  # noqa: B018

# %%
grid1.cv_results_["mean_test_score"]

# %% [markdown]
# ##### TO DO 2.

# %%
from sklearn.model_selection import KFold

size = grid1.best_params_["hidden_layer_sizes"]
my_mlp2 = MLPClassifier(size, max_iter=25, solver="sgd", random_state=ID, learning_rate_init=0.1)
grid2 = GridSearchCV(estimator=my_mlp2, param_grid={"batch_size": [20, 200, 480]}, cv=KFold(n_splits=5))
grid2.fit(X=trainX, y=trainY)
batch = grid2.best_params_["batch_size"]
print("The best batch size is " + str(batch) + " and its score is " + str(grid2.best_score_) + ".")
for i in range(3):
    print(str(grid2.cv_results_["params"][i]) + " has " + str(grid2.cv_results_["mean_test_score"][i]))

# %% [markdown]
# ##### QUESTION 1.

# %% [markdown]
# I think more neurons are better. With batch 480 there is only one update in each epoch, so it is slow.

# %% [markdown]
# ##### TO DO 3.

# %%
import time

list1 = []
list2 = []
list3 = []
for s in my_sizes:
    time1 = time.time()
    mlp3 = MLPClassifier(s, max_iter=25, solver="sgd", random_state=ID, learning_rate_init=0.1)
    mlp3.fit(trainX, trainY)
    time2 = time.time()
    print("The time for " + str(s) + " is " + str(time2 - time1))
    number = 0
    for j in range(len(mlp3.coefs_)):
        number = number + mlp3.coefs_[j].size + mlp3.intercepts_[j].size
    list1.append(str(number))
    list2.append(mlp3.score(trainX, trainY))
    list3.append(mlp3.score(testX, testY))

# %%
plt.barh(list1, list2)
plt.xlabel("train accuracy")
plt.ylabel("parameters")
plt.show()

# %%
plt.barh(list1, list3)
plt.xlabel("test accuracy")
plt.ylabel("parameters")
plt.show()

# %% [markdown]
# ##### TO DO 4.

# %%
# The last 120 training samples are my validation set.
my_rates = [0.001, 0.01, 0.05, 0.1]
my_scores = []
for r in my_rates:
    mlp4 = MLPClassifier(size, batch_size=batch, max_iter=25, solver="sgd", random_state=ID)
    mlp4.set_params(learning_rate_init=r)
    mlp4.fit(trainX[:480], trainY[:480])
    my_scores.append(mlp4.score(trainX[480:], trainY[480:]))
    mlp4.fit(trainX, trainY)
    plt.plot(mlp4.loss_curve_)
    plt.title("learning rate " + str(r))
    plt.show()
rate = my_rates[my_scores.index(max(my_scores))]
print("The best learning rate is " + str(rate) + " and its score is " + str(max(my_scores)) + ".")

# %% [markdown]
# ##### TO DO 5.


# %%
def my_error(predicted, real):
    wrong = 0
    for i in range(len(real)):
        if predicted[i] != real[i]:
            wrong = wrong + 1
    return wrong / len(real)


# %%
mlp5 = MLPClassifier(size, batch_size=batch, max_iter=40, solver="sgd", random_state=ID)
mlp5.set_params(learning_rate_init=rate)
mlp5.fit(trainX, trainY)

# %%
print("The training error is " + str(round(my_error(mlp5.predict(trainX), trainY), 2)) + ".")
print("The test error is " + str(round(my_error(mlp5.predict(testX), testY), 2)) + ".")

# %%
plt.scatter(range(len(mlp5.loss_curve_)), mlp5.loss_curve_)
plt.show()

# %%
all_X = all_X[random_order]
all_y = all_y[random_order]
trainX = all_X[0:4000]
trainY = all_y[0:4000]
testX = all_X[4000:]
testY = all_y[4000:]

# %% [markdown]
# ##### TO DO 6.

# %%
mlp6 = MLPClassifier(size, batch_size=batch, max_iter=20, solver="sgd", random_state=ID)
mlp6.set_params(learning_rate_init=rate)
mlp6.fit(trainX, trainY)
print("The training error is " + str(round(my_error(mlp6.predict(trainX), trainY), 2)) + ".")
print("The test error is " + str(round(my_error(mlp6.predict(testX), testY), 2)) + ".")

# %%
print("Now I try also a bigger network.")
extra = MLPClassifier((50, 30), batch_size=batch, max_iter=20, solver="sgd", random_state=ID)
extra.set_params(learning_rate_init=rate)
extra.fit(trainX, trainY)
print("The training error is " + str(round(my_error(extra.predict(trainX), trainY), 2)) + ".")
print("The test error is " + str(round(my_error(extra.predict(testX), testY), 2)) + ".")

# %% [markdown]
# ##### TO DO 7.

# %%
for i in range(len(testY)):
    answer5 = mlp5.predict(testX[i].reshape(1, -1))
    answer6 = mlp6.predict(testX[i].reshape(1, -1))
    if answer5[0] != testY[i] and answer6[0] == testY[i]:
        plt.imshow(testX[i].reshape(28, 28), cmap="gray")
        plt.show()
        print("real", testY[i], "first network", answer5, "second network", answer6)
        break

# %% [markdown]
# ##### TO DO 8.

# %%
for j in range(2):
    plt.imshow(mlp5.coefs_[0][:, j].reshape(28, 28))
    plt.title("600 samples, neuron " + str(j))
    plt.show()

# %%
for j in range(2):
    plt.imshow(mlp6.coefs_[0][:, j].reshape(28, 28))
    plt.title("4000 samples, neuron " + str(j))
    plt.show()

# %% [markdown]
# ##### TO DO 9.

# %%
from sklearn.svm import SVC

trainX = all_X[0:1500]
trainY = all_y[0:1500]
testX = all_X[1500:3000]
testY = all_y[1500:3000]
my_svm = SVC(kernel="rbf", C=10, gamma=0.01)
my_svm.fit(trainX, trainY)
print("The training error is " + str(round(my_error(my_svm.predict(trainX), trainY), 2)) + ".")
print("The test error is " + str(round(my_error(my_svm.predict(testX), testY), 2)) + ".")

# %%
from sklearn.linear_model import LogisticRegression

my_logistic = LogisticRegression(C=1)
my_logistic.fit(trainX, trainY)
print("The training error is " + str(round(my_error(my_logistic.predict(trainX), trainY), 2)) + ".")
print("The test error is " + str(round(my_error(my_logistic.predict(testX), testY), 2)) + ".")
