"""The K-MNIST lab's public checks: what each task works on, and whether it follows the instructions."""

from collections import Counter
from functools import lru_cache, partial

import numpy as np

from grader.rubric import (
    Findings,
    Held,
    Model,
    Plot,
    Result,
    Right,
    Rows,
    Search,
    Sweep,
    Task,
    Work,
    Wrong,
    expect,
)

todo1, todo2, todo3, todo4, todo5, todo6, todo7, todo8, todo9 = (Task(f"todo{n}") for n in range(1, 10))

NETWORK = "MLPClassifier"
TUNED = LAYERS, BATCH, RATE = "hidden_layer_sizes", "batch_size", "learning_rate_init"
SMALL, TEST = 600, 4000
# Choosing the learning rate on test rows, or scaling before the split, gets a note and no deduction.
trains_on = partial(expect.trains_on, choosing_on_test=0, leaking=0)


def first_split(work: Work) -> tuple[Rows, Rows | None]:
    """The training and test rows that the student's seed gives, unless the notebook shuffles its own way."""
    return _first_split(work.whole)


@lru_cache(maxsize=1)
def _first_split(work: Work) -> tuple[Rows, Rows | None]:
    order = np.random.RandomState((work.seed or 0) % 2**32).permutation(len(work.dataset.labels))
    training, test = work.rows(order[:SMALL]), work.rows(order[SMALL : SMALL + TEST])
    searches = [search for name in TUNED for search in work.searches(name, "cross-validation")]
    used = [model.rows for model in work.models(NETWORK)] + [search.rows for search in searches]
    if any(rows.same_as(training) or rows.share_in(test) == 1 for rows in used):
        return training, test
    votes = Counter(rows.distinct.tobytes() for rows in used)
    own = max(used, key=lambda rows: (len(rows) == SMALL, votes[rows.distinct.tobytes()]), default=training)
    held_out = [result.rows for result in work.results(NETWORK) if result.model.rows.same_as(own)]
    return own, next((rows for rows in held_out if rows.overlap(own) < 0.02), None)


def lone_networks(work: Work) -> list[Model]:
    """Those trained for their own sake, and not as part of a comparison."""
    compared = {model for name in TUNED for sweep in work.sweeps(name) for model in sweep.models}
    return [model for model in work.models(NETWORK) if model not in compared and model.fit.search is None]


def is_large(work: Work, model: Model) -> bool:
    return len(model.rows) > min(len(first_split(work)[0]), TEST - 1)


def unrecognised(work: Work) -> list[Plot]:
    """Figures with pictures that are neither images of the data set nor weights, as far as can be told."""
    return [plot for plot in work.plots if plot.pictures and not plot.images and not plot.shows_weights]


def unknown_picture(plot: Plot) -> Held:
    cell = plot.at.cell
    return Held(
        f"Cell {cell} draws a picture that was not recognised.", cause="An unknown picture", cell=cell
    )


# TODO 1


@todo1.subject("No search over `hidden_layer_sizes` was found. Fit a `GridSearchCV` on the training images.")
def layer_search(work: Work) -> list[Search]:
    return work.searches(LAYERS, "cross-validation", "held-out accuracy")


@todo1.sign
def layers_cross_validated(work: Work) -> list[Search]:
    return work.searches(LAYERS, "cross-validation")


@todo1.check("Cross-validates four or more architectures", points=2)
def architectures(work: Work, layer_search: Search) -> Findings:
    yield from expect.compares(layer_search, at_least=4)
    yield from expect.cross_validates(work, layer_search)


@todo1.check("Searches on the training images, with the settings that the task gives", points=4)
def layer_setup(work: Work, layer_search: Search) -> Findings:
    training, test = first_split(work)
    findings = [
        *trains_on(work, layer_search, training, test),
        *expect.given_settings(work, layer_search),
        *expect.seeded(work, layer_search, cost=0.25),
    ]
    return expect.score_table(work, layer_search, findings, training)


# TODO 2


@todo2.subject("No search over `batch_size` was found. Fit a second `GridSearchCV` on the training images.")
def batch_search(work: Work) -> list[Search]:
    return work.searches(BATCH, "cross-validation", "held-out accuracy")


@todo2.check("Cross-validates three or more batch sizes on plain folds", points=2)
def batch_sizes(work: Work, batch_search: Search) -> Findings:
    yield from expect.compares(batch_search, at_least=3)
    yield from expect.cross_validates(work, batch_search, plain=True)


@todo2.check("Searches on the training images, with your best architecture and the given settings", points=4)
def batch_setup(work: Work, batch_search: Search, layer_search: Search | None) -> Findings:
    training, test = first_split(work)
    findings = [
        *trains_on(work, batch_search, training, test),
        *expect.given_settings(work, batch_search, free=[LAYERS]),
        *expect.carries(work, batch_search, layer_search),
    ]
    return expect.score_table(work, batch_search, findings, training)


# TODO 3


@todo3.subject("No networks of different sizes were trained. Fit one for each architecture.")
def sizes(work: Work) -> list[Sweep]:
    return work.sweeps(LAYERS)


@todo3.check("Trains three or more architectures on the training images, with the given settings", points=2)
def size_setup(work: Work, sizes: Sweep) -> Findings:
    yield from expect.compares(sizes, at_least=3)
    yield from trains_on(work, sizes, *first_split(work))
    yield from expect.given_settings(work, sizes, free=[BATCH])


@todo3.check("Prints the training times", points=1)
def times(work: Work, sizes: Sweep) -> Findings:
    return expect.prints_times(work, sizes)


@todo3.check("Plots the training accuracies", points=2)
def training_accuracies(work: Work, sizes: Sweep) -> Findings:
    return expect.plots_accuracies(work, sizes, "training")


@todo3.check("Plots the test accuracies", points=2)
def test_accuracies(work: Work, sizes: Sweep) -> Findings:
    return expect.plots_accuracies(work, sizes, "test")


# TODO 4


@todo4.subject("No comparison of `learning_rate_init` was found. Train a network for each rate.")
def rate_search(work: Work) -> list[Search]:
    return work.searches(RATE)


@todo4.check("Compares three or more learning rates", points=1)
def rates(rate_search: Search) -> Findings:
    return expect.compares(rate_search, at_least=3)


@todo4.check("Trains on the training images, with your winners so far and the given settings", points=4)
def rate_setup(
    work: Work, rate_search: Search, layer_search: Search | None, batch_search: Search | None
) -> Findings:
    training, test = first_split(work)
    findings = [
        *trains_on(work, rate_search, training, test),
        *expect.given_settings(work, rate_search, free=TUNED),
        *expect.carries(work, rate_search, layer_search, batch_search),
    ]
    cross_validated = rate_search.method == "cross-validation"
    return expect.score_table(work, rate_search, findings, training if cross_validated else None)


@todo4.check("Plots the loss curve of each rate", points=3)
def rate_curves(work: Work, rate_search: Search) -> Findings:
    networks = [*work.models(NETWORK), *rate_search.models]
    tried = len(rate_search.values)
    return expect.plots_loss_curves(work, networks, over=RATE, at_least=min(tried, 4) if tried > 1 else 3)


# TODO 5


@todo5.subject("No network is trained or scored here. Fit one with your three winners.")
def small_model(work: Work) -> list[Model]:
    # The last search has already trained it, and may simply be scored.
    return list(dict.fromkeys([*(result.model for result in work.results(NETWORK)), *work.models(NETWORK)]))


@todo5.sign
def small_model_trained(work: Work) -> list[Model | Result]:
    lone = [model for model in lone_networks(work) if not is_large(work, model)]
    refits = [search.refit for search in work.searches(RATE) if search.refit]
    return [
        *lone,
        *(each for model in [*lone, *refits] for each in model.results if each.split == "training"),
    ]


@todo5.check("Trains on the training images, with your three winners and the given settings", points=4)
def small_setup(
    work: Work,
    small_model: Model,
    layer_search: Search | None,
    batch_search: Search | None,
    rate_search: Search | None,
) -> Findings:
    yield from trains_on(work, small_model, *first_split(work))
    yield from expect.given_settings(work, small_model, free=TUNED)
    yield from expect.carries(work, small_model, layer_search, batch_search, rate_search)


@todo5.check("Plots its loss curve", points=2)
def small_curve(work: Work, small_model: Model) -> Findings:
    return expect.plots_loss_curves(work, [small_model])


# TODO 6


@todo6.subject("No network is trained here. Fit a new one on the larger training set.")
def large_model(work: Work) -> list[Model]:
    networks = work.models(NETWORK)
    return [model for model in networks if is_large(work, model)] or networks


@todo6.sign
def large_model_trained(work: Work) -> list[Model]:
    return [model for model in work.models(NETWORK) if is_large(work, model)]


@todo6.check("Trains on more images, with your three winners and the given settings", points=4)
def large_setup(
    work: Work,
    large_model: Model,
    layer_search: Search | None,
    batch_search: Search | None,
    rate_search: Search | None,
) -> Findings:
    cell, size = large_model.at.cell, f"{len(large_model.rows):,}"
    if is_large(work, large_model):
        yield Right(f"Cell {cell} trains on {size} rows.", cell=cell)
    else:
        message = f"Cell {cell} trains on {size} rows, no more than before."
        yield Wrong(message, "Fit on the new, larger training set.", cell=cell, found=size, expected="4,000")
    yield from expect.sound_data(work, large_model)
    yield from expect.given_settings(work, large_model, free=TUNED)
    yield from expect.carries(work, large_model, layer_search, batch_search, rate_search)


# TODO 7


@todo7.subject(
    "No image of the data set is shown. Find one that only the large model gets right, and draw it."
)
def example(work: Work) -> list[Plot]:
    return [plot for plot in work.plots if plot.images] or unrecognised(work)


@todo7.sign
def image_after_more_data(work: Work) -> list[Plot]:
    return [
        plot for plot in work.plots if plot.images and any(plot.at >= m.at for m in large_model_trained(work))
    ]


@todo7.check("Shows a test image", points=1)
def test_image(work: Work, example: Plot, large_model: Model | None) -> Findings:
    cell, (training, test) = example.at.cell, first_split(work)
    seen = set((large_model.rows if large_model else training).distinct)
    # The first split's test images will do, if those are what the models were compared on.
    asked = [each.rows for model in large_model_trained(work.whole) for each in model.predictions]
    if test and any(rows.share_in(test) == 1 for rows in asked):
        seen -= set(test.distinct)
    if not example.images:
        yield unknown_picture(example)
    elif set(example.images) <= seen:
        advice = "A model has seen its training images, so getting one right proves little."
        yield Wrong(f"Cell {cell} shows a training image.", advice, cell=cell)
    else:
        yield Right(f"Cell {cell} shows a test image.", cell=cell)


# TODO 8


@todo8.subject("No figure shows first-layer weights. Reshape each column of `coefs_[0]` to 28 × 28.")
def weights(work: Work) -> list[Plot]:
    return weights_drawn(work) or unrecognised(work)


@todo8.sign
def weights_drawn(work: Work) -> list[Plot]:
    return [plot for plot in work.plots if plot.shows_weights]


@todo8.check("Draws first-layer weights as images", points=1)
def weight_images(weights: Plot) -> Right | Held:
    if not weights.shows_weights:
        return unknown_picture(weights)
    return Right(f"Cell {weights.at.cell} draws them.", cell=weights.at.cell)


# TODO 9


@todo9.subject("No support vector machine is trained. Fit an `SVC`.")
def svm(work: Work) -> list[Model]:
    return work.models("SVC", "NuSVC", "LinearSVC")


@todo9.subject("No logistic regression is trained. Fit a `LogisticRegression`.")
def logistic(work: Work) -> list[Model]:
    return work.models("LogisticRegression", "LogisticRegressionCV")


@todo9.check("Trains an SVM", points=2)
def svm_setup(work: Work, svm: Model) -> Findings:
    yield Right(f"Cell {svm.at.cell} trains it on {len(svm.rows):,} rows.", cell=svm.at.cell)
    yield from expect.sound_data(work, svm)


@todo9.check("Trains logistic regression with the given `C`", points=2)
def logistic_setup(work: Work, logistic: Model) -> Findings:
    yield from expect.given_settings(work, logistic, only=["C"])
    yield from expect.sound_data(work, logistic)
