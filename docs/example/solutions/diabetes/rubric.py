from checks import assess, measure, tune
from sklearn.metrics import mean_squared_error, root_mean_squared_error

from grader.rubric import expect

pairs = measure.probe({"two arrays": ([3.0, -1.0, 2.0], [2.5, 1.0, 8.0])})


@measure.check("Computes the RMSE", points=1)
def metric(work):
    slips = {"That is the MSE. Take its square root.": mean_squared_error}
    return expect.computes(work, pairs, "RMSE", root_mean_squared_error, slips=slips)


@tune.check("Prints the best `alpha` and its score", points=2)
def winner(work, search):
    yield from expect.prints_winner(work, search)
    yield from expect.prints_best_score(work, search)


@assess.check("Prints the winner's test RMSE", points=1)
def error(work, model, search):
    yield from expect.carries(work, model, search)
    yield from expect.prints_metric(work, model, "RMSE", "test")


@assess.check("Plots its test residuals", points=1)
def residuals(work, model):
    return expect.plots_residuals(work, model, "test")
