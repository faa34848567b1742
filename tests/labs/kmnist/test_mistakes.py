"""A mistake costs points once, in its own task, and is called by its name."""

import re

import pytest
from kmnist_lab import PLAIN, edited, grade, losses, without_headings

# Each notebook makes several unrelated mistakes: {task: (what the feedback says, *edits)}.
NOTEBOOKS = {
    "one slip that is kept throughout": {
        "todo1": ("`solver='adam'`", ('solver="sgd"', 'solver="adam"')),
        "todo5": ("which is the accuracy", ("1 - small.score", "small.score")),
        "todo6": (
            "figure on the test rows",
            ("large.score(Xc, yc)", "large.score(Xd[:], yd)"),
            ("large.score(Xd, yd)", "large.score(Xc, yc)"),
        ),
        "todo9": ("`C=100`", ("LogisticRegression(C=1,", "LogisticRegression(C=100,")),
    },
    "unscaled pixels": {
        "todo1": (
            "unscaled",
            (" / 255\n", "\n"),
            ("fixed = ", "fixed = (yd >= 0) & "),
            ("[fixed][0]", "[fixed.argmax()]"),
        ),
    },
    "winners left behind": {
        "todo2": (
            r"`hidden_layer_sizes=\(5,\)`, but your search in TODO 1",
            ("best = dict(first.best_params_)", 'best = {"hidden_layer_sizes": (5,)}'),
        ),
        "todo5": (
            "`learning_rate_init=0.01`",
            ("learning_rate_init=rate, max_iter=12", "learning_rate_init=0.01, max_iter=12"),
        ),
        "todo9": ("belongs to the `SVC`", ("1 - logistic.score(Xf", "1 - svm.score(Xf")),
    },
    "wrong things called best": {
        "todo1": (r"the score of `\(3,\)`", ("first.best_score_", 'first.cv_results_["mean_test_score"][0]')),
        "todo2": ("its own training rows", ("second.best_score_", "second.score(Xa, ya)")),
        "todo4": ("gives `0.01` as the best", ('third.best_params_["learning_rate_init"]', "0.01")),
    },
    "stale variables": {
        "todo2": ("the best score of TODO 1", ("second.best_score_", "first.best_score_")),
        "todo3": ("as the test accuracy is the training", ("model.score(Xb, yb)", "model.score(Xa, ya)")),
        "todo6": ("no more than before", ("X[:4000], y[:4000], X[4000:], y[4000:]", "Xa, ya, Xb, yb")),
    },
    "things not printed": {
        "todo1": (
            "best score is not singled out",
            ('print("Best score:", first.best_score_)', 'print("Best score:")'),
        ),
        "todo2": ("No mean score is shown", ('print("Scores:", second.cv_results_["mean_test_score"])', "")),
        "todo3": ("No training times", ('print(shape, "took", time.time() - began)', "print(shape)")),
        "todo4": ("`learning_rate_init` is not printed", ('print("Best rate:", rate)', "")),
        "todo5": ("training error is not printed", ('print("Training error:", 1 - small.score(Xa, ya))', "")),
        "todo9": ("test error is not printed", ('print("SVM test error:", 1 - svm.score(Xf, yf))', "")),
    },
    "wrong rows": {
        "todo1": ("600 test rows", ("shapes}, cv=5).fit(Xa, ya)", "shapes}, cv=5).fit(Xb[:600], yb[:600])")),
        "todo2": ("stratified", ("cv=KFold(5)", "cv=5")),
        "todo3": (
            "300 rows instead of",
            ("shape).fit(Xa, ya)", "shape).fit(Xa[:300], ya[:300])"),
            ("model.score(Xa, ya)", "model.score(Xa[:300], ya[:300])"),
        ),
        "todo6": ("were used to train this model", ("large.score(Xd, yd)", "large.score(Xb, yb)")),
        "todo9": ("labels that don't belong", ("gamma=0.01).fit(Xe, ye)", "gamma=0.01).fit(Xe, ye[::-1])")),
    },
    "wrong figures": {
        "todo3": ("own model's number of parameters", ("plt.plot(counts,", "plt.plot(sorted(counts),")),
        "todo4": ("only for `0.08`", ("    plt.plot(model.loss_curve_", "plt.plot(model.loss_curve_")),
        "todo5": (
            "plots the loss curve of the `MLPClassifier`",
            ("plt.plot(small.", "plt.plot(first.best_estimator_."),
        ),
        "todo7": ("large one as", ("large.predict(Xd) == yd", "large.predict(Xd) != yd")),
        "todo8": (
            "does not show the weights of the small model",
            ("in small, large:", "in first.best_estimator_, large:"),
        ),
    },
    "loops and fits gone astray": {
        "todo2": ("those of TODO 1", ('"Scores:", second.', '"Scores:", first.')),
        "todo3": (r"4 models, all with `hidden_layer_sizes=\(8,\)`", ("sizes=shape)", "sizes=8)")),
        "todo4": (
            "goes on training one model",
            ("third = ... cv=5).fit(Xa, ya)", "model, found = net(**best, warm_start=True), {}"),
            ("rate = third ... third.best_score_)", "rate = 0.08"),
            ("net(**best, learning_rate_init=each)", "model.set_params(learning_rate_init=each)"),
        ),
        "todo5": ("the model's final loss", ("1 - small.score(Xa, ya)", "small.loss_")),
        "todo9": (
            "belongs to the `LogisticRegression` trained on 600",
            ("1 - logistic.score(Xf", "1 - logistic.fit(Xf, yf).score(Xf"),
        ),
    },
    "a loser carried on, and a gallery of any images": {
        "todo2": (
            r"`hidden_layer_sizes=\(3,\)`, but your search",
            ("best = dict(first.best_params_)", "print((3,), 'lost; best so far', first.best_params_)"),
            ("second = ", "best = {'hidden_layer_sizes': (3,)}\nsecond = "),
        ),
        "todo5": ("from a cross-validation", ("1 - small.score(Xb, yb)", "1 - third.best_score_")),
        "todo7": (
            "The small model reads it as",
            (
                "plt.imshow(Xd[fixed][0].reshape(28, 28))",
                "for x in [Xd[fixed][0], *Xd[~fixed][:5]]:\n    plt.matshow(x.reshape(28, 28))",
            ),
        ),
    },
    "an index into the wrong images": {
        "todo7": (
            "shows a training image",
            (
                "plt.imshow(Xd[fixed][0]",
                "plt.imshow(Xc[(order[:4000] - 600 < 4000) & (order[:4000] >= 600)][0]",
            ),
        ),
    },
    "things the wrong way round": {
        "todo1": ("3 folds", ("shapes}, cv=5", "shapes}, cv=3")),
        "todo3": (
            "labels them as test",
            ('seen, label="train"', 'seen, label="test" '),
            ('unseen, label="test")', 'unseen, label="train")'),
        ),
        "todo6": (
            "belongs to the `MLPClassifier` trained on 600 rows in TODO 5",
            ("1 - large.score(Xd, yd)", "1 - small.score(Xb, yb)"),
        ),
        "todo8": ("large model's weights first", ("in small, large:", "in large, small:")),
        "todo9": ("no model of yours", ("1 - svm.score(Xf, yf)", "0.0123")),
    },
}


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_each_costs_points_in_its_own_task(name):
    lost = losses(grade(edited(*(edit for _, *edits in NOTEBOOKS[name].values() for edit in edits))))
    if name == "unscaled pixels":
        # These networks learn nothing, so there may be no image for TODO 7 to find.
        lost.pop("todo7", None)
    assert lost.keys() == NOTEBOOKS[name].keys(), lost
    for task, (saying, *_) in NOTEBOOKS[name].items():
        assert re.search(saying, lost[task]), lost[task]


def test_one_models_slip_is_not_charged_to_another_in_the_same_cell():
    text = edited(
        ('"SVM training error:", 1 - svm', '"SVM training score:", svm'),
        ('"SVM test error:", 1 - svm.score(Xf, yf))\n# %%', '"SVM test score:", svm.score(Xf, yf))'),
        ("1 - logistic.score", "logistic.score"),
    )
    judgement = grade(text)
    lost = [check.id for check in judgement.tasks[8].checks if check.status != "passed"]
    assert (lost, judgement.flags) == (["logistic_training_error", "logistic_test_error"], ())


@pytest.mark.parametrize("headings", [True, False])
def test_tasks_left_out_borrow_nothing_from_the_others(headings):
    left_out = [
        ("counts, seen, unseen = ... " + 'label="test")', ""),
        ("small = ... plt.plot(small.loss_curve_)", "small = model"),
        ("fixed = ... 28))", ""),
    ]
    text = edited(*left_out)
    judgement = grade(text if headings else without_headings(text))
    assert {task.id: task.points for task in judgement.tasks if task.points < task.max_points} == {
        "todo3": 0,
        "todo5": 0,
        "todo7": 0,
    }


def test_the_table_shows_what_the_right_settings_would_have_scored():
    def table(text):
        return next(check.grid for check in grade(text).tasks[0].checks if check.grid).rows

    right, wrong = table(PLAIN), table(edited(("GridSearchCV(net(), ", "GridSearchCV(net(alpha=1), ")))
    assert [row.expected for row in wrong] == [row.found for row in right] == [row.expected for row in right]
    assert [row.found for row in wrong] != [row.found for row in right]


def test_a_cell_that_fails_is_named_where_points_are_lost():
    judgement = grade(edited(("svm = SVC(", "svm = SVM(")))
    assert losses(judgement).keys() == {"todo9"}
    assert re.match(
        r"Cell \d+ did not run cleanly. NameError.*defined\.$", judgement.tasks[8].checks[0].message
    )
