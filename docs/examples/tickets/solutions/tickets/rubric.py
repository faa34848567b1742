from sklearn.model_selection import train_test_split

from grader.rubric import Task, expect

fit, report, mistake = Task("fit"), Task("report"), Task("mistake")


def split(work):
    parts = train_test_split(range(len(work.dataset.labels)), random_state=work.seed or 0)
    return [work.rows(part) for part in parts]


@fit.subject("No `MultinomialNB` is fitted.")
def model(work):
    return work.models("MultinomialNB")


@fit.check("Learns TF-IDF features and the teams from the training texts", points=1)
def rows(work, model):
    yield from expect.trains_on(work, model, *split(work))
    yield from expect.pipeline(model, "TfidfVectorizer", together=False)


@fit.check("Prints the test accuracy", points=1)
def accuracy(work, model):
    return expect.prints_score(work, model, "test")


@report.check("Prints each team's precision, recall and F1", points=1)
def table(work, model):
    return expect.prints_report(work, model, "test")


@mistake.check("Prints a ticket that is sent to the wrong team", points=1)
def example(work, model):
    return expect.shows_mistake(work, model, "test")
