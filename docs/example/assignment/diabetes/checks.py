from sklearn.model_selection import train_test_split

from grader.rubric import Task, expect

measure, tune, assess = Task("measure"), Task("tune"), Task("assess")


@tune.subject("No search over `alpha` was found. Fit a `RandomizedSearchCV`.")
def search(work):
    return work.searches("alpha", "cross-validation")


@tune.check("Searches a pipeline on the training rows, as the task says", points=6)
def setup(work, search):
    training, test = train_test_split(range(len(work.dataset.labels)), random_state=work.seed or 0)
    yield from expect.searches_with(work, search, "RandomizedSearchCV", at_least=8)
    yield from expect.pipeline(search, "StandardScaler", "Ridge")
    yield from expect.cross_validates(work, search)
    yield from expect.trains_on(work, search, work.rows(training), work.rows(test))


@assess.subject("No model predicts anything here. Predict the test rows with the winner.")
def model(work):
    return [result.model for result in work.results()]
