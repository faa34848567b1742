"""Correct work earns full marks and no flag, however it is written."""

# ruff: noqa: E501

import random
import re

import pytest
from kmnist_lab import PLAIN, edited, grade, losses, without_headings

FIRST_REPORT = 'print("Best parameters:", first ... first.cv_results_["mean_test_score"])'
RATE_SEARCH = "third = ... label=str(each))"
SMALL_REPORT = 'print("Training error:", 1 - small ... small.score(Xb, yb))'
SIZE_PLOT = 'plt.plot(counts, seen ... label="test")'

# Edits of unrelated tasks share a notebook, to save runs.
WAYS = {
    "plain": [],
    "loops instead of searches": [
        (
            'first = ... first.cv_results_["mean_test_score"])',
            """\
means = {}
for shape in shapes:
    means[shape] = cross_val_score(net(hidden_layer_sizes=shape), Xa, ya, cv=5).mean()
    print(f"{'-'.join(map(str, shape))}: {means[shape]:.3f}")
best = {"hidden_layer_sizes": max(means, key=means.get)}
print(f"Chosen: {best['hidden_layer_sizes']} at {max(means.values()):.1%}")""",
        ),
        (
            RATE_SEARCH,
            """\
found = {}
for each in rates:
    one = GridSearchCV(net(**best), {"learning_rate_init": [each]}, cv=KFold(5)).fit(Xa, ya)
    found[each] = one.best_score_
    plt.plot(np.log(one.best_estimator_.loss_curve_))
rate = max(found, key=found.get)
print("Best parameters set found:")
print(rate)
print("Score with best parameters:")
print(found[rate])""",
        ),
    ],
    "statements written out one by one": [
        (
            RATE_SEARCH,
            """\
a = net(**best, learning_rate_init=0.001).fit(Xa, ya)
b = net(**best, learning_rate_init=0.01).fit(Xa, ya)
c = net(**best, learning_rate_init=0.08).fit(Xa, ya)
plt.plot(a.loss_curve_); plt.plot(b.loss_curve_); plt.plot(c.loss_curve_[1:])
score, rate = max((m.score(Xb, yb), m.learning_rate_init) for m in (a, b, c))
print((rate, score))""",
        ),
        (SMALL_REPORT, "(1 - small.score(Xa, ya), 1 - small.score(Xb, yb))\n# %%"),
    ],
    "whole results dumped": [
        (FIRST_REPORT, "print(first.best_estimator_)\nprint(first.best_score_)\nprint(first.cv_results_)"),
        (
            'print("Best parameters:", second ... second.cv_results_["mean_test_score"])',
            "pd.DataFrame(second.cv_results_)",
        ),
        (
            SMALL_REPORT,
            "print(pd.DataFrame({'train err': [1 - small.score(Xa, ya)], 'test err': [1 - small.score(Xb, yb)]}))",
        ),
    ],
    "labels after the numbers": [
        (
            SMALL_REPORT,
            'print(f"{1 - small.score(Xa, ya):.2%} training error, {1 - small.score(Xb, yb):.2%} test error")',
        ),
        ('"Training error:", 1 - large', '"Error after training on 4000 samples (train set):", 1 - large'),
        ('"Test error:", 1 - large', '"Test error with 4000 training samples:", 1 - large'),
        (
            'print("SVM test error:", 1 - svm.score(Xf, yf))',
            'print(f"Test error {100 - 100 * svm.score(Xf, yf):.1f}")',
        ),
        (
            'print("Test error:", 1 - logistic.score(Xf, yf))',
            'print(f"Test: {1 - logistic.score(Xf, yf):.3f}".replace(".", ","))',
        ),
    ],
    "the winner scored on test rows": [
        ('"Best score:", first.best_score_', '"Score with best parameters:", first.score(Xb, yb)'),
        ("third.best_score_", "third.best_estimator_.score(Xb, yb)"),
    ],
    "bigger grids": [
        (
            '{"batch_size": [60, 120, 480]}',
            '{"batch_size": [60, "auto", 480], "hidden_layer_sizes": shapes[1:3]}',
        ),
        ("GridSearchCV(net(), ", "GridSearchCV(net(batch_size=200, verbose=True), "),
        ('{"learning_rate_init": rates}, cv=5', '{"learning_rate_init": rates}, cv=KFold(5, shuffle=True)'),
    ],
    "a split of its own": [
        ("order = np.random.permutation", "np.random.rand(3)\norder = np.random.permutation"),
        (
            "Xa, ya, Xb, yb = ... y[600:4600]",
            "Xa, Xb, ya, yb = train_test_split(X, y, train_size=600, test_size=4000, stratify=y)",
        ),
    ],
    "comparisons with earlier models": [
        ("large = net", 'print("Test error of the small model:", 1 - small.score(Xb, yb))\nlarge = net'),
        (
            "# ## TODO 7",
            "# %%\nnet(hidden_layer_sizes=5).fit(Xc, yc).score(Xd, yd)\n# %% [markdown]\n# ## TODO 7",
        ),
        (
            'print("Test error:", 1 - logistic',
            'print("NN test error:", 1 - large.score(Xd, yd))\nprint("Test error:", 1 - logistic',
        ),
    ],
    "errors in a summary at the end": [
        (SMALL_REPORT, "errors = 1 - small.score(Xa, ya), 1 - small.score(Xb, yb)"),
        ("logistic = ", 'print("Small: train error %.4f, test error %.4f" % errors)\n# %%\nlogistic = '),
    ],
    "results drawn and not printed": [
        (
            'print("Scores:", first.cv_results_["mean_test_score"])',
            'plt.bar(range(4), first.cv_results_["mean_test_score"])',
        ),
        (
            SMALL_REPORT,
            'plt.title(f"train error {1 - small.score(Xa, ya):.3f}, test error {1 - small.score(Xb, yb):.3f}")',
        ),
        (
            SIZE_PLOT,
            'plt.plot(np.round(seen, 2)); plt.plot(np.round(unseen, 2))\nplt.xticks(range(4), [f"{n / 1000:.1f}k" for n in counts])',
        ),
    ],
    "models trained again where they are needed": [
        (
            "fixed = ",
            "small = net(**best, learning_rate_init=rate, max_iter=9).fit(X[:600], y[:600])\nfixed = ",
        ),
        (
            "for model in small, large:",
            'for name, model in ("4000 images", large), ("600 images", small):\n    print(name)',
        ),
        ("model.coefs_[0][:, 1].reshape(28, 28))", "model.coefs_[0][:, 1].reshape(28, 28))\n    plt.show()"),
    ],
    "work under the wrong heading": [
        ("# %% [markdown]\n# ## TODO 2\n", ""),
        ("# ## TODO 3", "# ## TODO 2\n# %% [markdown]\n# ## TODO 3"),
        ("# %% [markdown]\n# ## TODO 6\n", ""),
    ],
    "one table for two models, and no headings": [
        ("# %% [markdown]\n# ## TODO 5\n", ""),
        (SMALL_REPORT, 'print("Scores:", small.score(Xa, ya), small.score(Xb, yb))'),
        ("# %% [markdown]\n# ## TODO 6\n", ""),
        (
            'print("Training error:", 1 - large ... large.score(Xd, yd))',
            "pd.DataFrame([[1 - m.score(Xc, yc), 1 - m.score(Xd, yd)] for m in (small, large)], columns=['train error', 'test error']).round(3)",
        ),
        (
            "plt.imshow(Xd[fixed][0].reshape(28, 28))",
            "from PIL import Image\nImage.fromarray((Xd[fixed][0] * 255).astype('B').reshape(28, 28)).resize((200, 200))",
        ),
        ('"SVM training error:", 1 - svm', '"SVM training score:", svm'),
        ('"SVM test error:", 1 - svm.score(Xf, yf))\n# %%', '"SVM test score:", svm.score(Xf, yf))'),
    ],
    "clumsy and chatty": [
        (
            FIRST_REPORT,
            """\
for n, (score, shape) in enumerate(sorted(zip(first.cv_results_["mean_test_score"], shapes))[::-1], 1):
    print("Best model number", n, ":", shape)
    print("Score: %.4f" % score)""",
        ),
        ('"Best score:", second.best_score_', '"Best score: %d%%" % (100 * second.best_score_)'),
        ("shape).fit(Xa, ya)", "shape).fit(Xa, ya).fit(Xa, ya)"),
        (
            '"Score of the best rate:", third.best_score_',
            'f"The best gets {1 - third.best_score_:.1%} of them amiss"',
        ),
        ('"Test error:", 1 - small.score(Xb, yb)', '"Test error: %f" % round(1 - small.score(Xb, yb), 2)'),
    ],
    "epoch by epoch": [
        (
            "small = net(**best, learning_rate_init=rate, max_iter=12).fit(Xa, ya)",
            "small = net(**best, learning_rate_init=rate)\nfor _ in range(6):\n    small.partial_fit(Xa, ya, classes=range(10))",
        ),
        (
            "1 - large.score(Xd, yd)",
            "np.mean(np.concatenate([large.predict(b) for b in np.split(Xd, 6)]) != yd)",
        ),
        ("SVC(C=10, gamma=0.01).fit", 'GridSearchCV(SVC(), {"C": [1, 10]}, cv=2).fit'),
    ],
}


@pytest.mark.parametrize("way", WAYS)
def test_full_marks(way):
    judgement = grade(edited(*WAYS[way]))
    assert not losses(judgement), str(losses(judgement))
    assert not judgement.flags


def test_a_notebook_that_is_one_function():
    body = re.sub(r"(?m)^# %%.*\n", "", without_headings(PLAIN))
    body = re.sub(r"(?m)^(small =|fixed =|rates =)", r"plt.figure()\n\1", body)
    text = "# %%\ndef main():\n" + re.sub(r"(?m)^(?=.)", "    ", body) + "main()"
    assert losses(grade(text)) == {}


@pytest.mark.parametrize("seed", range(6))
def test_splitting_repeating_padding_and_renaming_change_nothing(seed):
    rng = random.Random(seed)
    text = without_headings(PLAIN) if seed % 2 else PLAIN
    names = ["first", "second", "third", "small", "large", "svm", "logistic", "shapes", "fixed"]
    renamed = dict(zip(names, rng.sample(names, len(names)), strict=True))
    text = re.sub(rf"(?<![\w.])({'|'.join(names)})\b", lambda name: renamed[name[0]], text)
    # Before a statement that does not carry on a figure, which a new cell would close.
    text = re.sub(r"(?m)^(?=print|for |\w+ = )", lambda _: rng.choice(["", "", "# %%\n"]), text)
    padding = [
        "# %%\n",
        "# %%\n1 + 1\n",
        "# %%\nprint('fine', 0.5)\n",
        "# %% [markdown]\n# Notes\n",
        "# %%\nnot valid(\n",
    ]
    cells = []
    for cell in re.split(r"(?m)^(?=# %%)", text):
        # Running these twice would shuffle again or count each model twice.
        repeatable = "order" not in cell and ("append" not in cell or "[], []" in cell)
        cells += [cell] * (2 if repeatable and rng.random() < 0.25 else 1) + rng.sample(
            padding, rng.randrange(2)
        )
    assert losses(grade("".join(cells))) == {}


def test_a_typed_winner_counts_if_the_saved_output_shows_it():
    text = edited(("best = dict(first.best_params_)", 'best = {"hidden_layer_sizes": (8, 4)}'))
    judgement = grade(text, saved={"first = ": "Best parameters: {'hidden_layer_sizes': (8, 4)}"})
    assert losses(judgement) == {}
    assert [flag.id for flag in judgement.flags] == ["saved-winner"]


def test_choosing_the_rate_on_test_rows_gets_a_note():
    judgement = grade(edited(*WAYS["statements written out one by one"]))
    assert any("leaks" in note for check in judgement.tasks[3].checks for note in check.notes)


def test_flags_change_no_points():
    text = edited(("ID = 55", "ID = 1234"), ("# ## TODO 9", "# ## TODO 9\n# %%\nfirst.grid_scores_"))
    judgement = grade(text, saved={"grid_scores_": "[]", "large = ": "Test error: 0.9"})
    assert losses(judgement) == {}
    assert {flag.id for flag in judgement.flags} == {"default-id", "fails-only-here", "saved-numbers"}
