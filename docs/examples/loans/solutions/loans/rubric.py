from sklearn.model_selection import train_test_split

from grader.rubric import Task, expect

fit, rank, confuse = Task("fit"), Task("rank"), Task("confuse")


def split(work):
    parts = train_test_split(range(len(work.dataset.labels)), random_state=work.seed or 0)
    return [work.rows(part) for part in parts]


@fit.subject("No `LogisticRegression` is fitted.")
def model(work):
    return work.models("LogisticRegression")


@fit.check("Learns from the training rows alone", points=1)
def rows(work, model):
    yield from expect.trains_on(work, model, *split(work))
    yield from expect.scales(model)


@fit.check("Has the given `C`", points=1)
def penalty(work, model):
    return expect.given_settings(work, model, only=["C"])


@rank.subject("No model is tried here. Use the one from Task 1.")
def tried(work, model):
    return [model] if model else [result.model for result in work.results()]


@rank.check("Prints the test AUC", points=1)
def area(work, tried):
    return expect.prints_score(work, tried, "test", "AUC")


@rank.check("Plots the ROC curve", points=1)
def curve(work, tried):
    return expect.plots_roc(work, tried, "test")


@confuse.check("Prints the confusion matrix", points=1)
def matrix(work, model):
    return expect.prints_confusions(work, model, "test")
