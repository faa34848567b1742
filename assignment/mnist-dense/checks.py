"""The dense lab's public checks: what each task works on, and whether it follows the instructions."""

import re
from typing import Any

from grader.rubric import (
    File,
    Findings,
    Held,
    Missing,
    Model,
    Network,
    Plot,
    Result,
    Right,
    Task,
    Work,
    Wrong,
    expect,
)

todo1, todo2, todo3, todo4, todo5, todo6, todo7, todo8, todo9, todo10 = (
    Task(f"todo{n}") for n in range(1, 11)
)

SUBMISSION, COLUMNS = todo10.collect("submission.csv"), ("ImageId", "Label")
CATEGORICAL, SPARSE = "categorical_crossentropy", "sparse_categorical_crossentropy"
DROPOUT, OUTPUT = ("Dropout", {"rate": 0.5}), ("Dense", {"units": 10})
LINEAR = ("LogisticRegression", "LogisticRegressionCV", "SGDClassifier", "Perceptron", "RidgeClassifier")
LINEAR_TOO = ("RidgeClassifierCV", "LinearSVC", "LinearDiscriminantAnalysis", "PassiveAggressiveClassifier")
# Rows are recognised to within rounding, so a few may be taken for others.
MOST_SHARED = 0.02


def dense(units: int, activation: str) -> tuple[str, dict[str, Any]]:
    return "Dense", {"units": units, "activation": activation}


def beginning_with(work: Work, units: int) -> list[Network]:
    """The width of the first layer tells the tasks' networks apart, where no heading does."""
    return [network for network in work.whole.networks if network.widths[:1] == (units,)]


def has_dropout(network: Network) -> bool:
    return any(layer.kind == "Dropout" for layer in network.layers)


def before_training(work: Work) -> list[Plot]:
    return [plot for plot in work.plots if all(plot.at < network.at for network in work.networks)]


def held_out(work: Work) -> list[Result]:
    return [result for network in work.whole.networks for result in network.measures if result.held_out]


def validation(work: Work) -> Result | None:
    """The first use of TODO 3's split: a fifth of the rows, unseen by a network that trains on the rest."""
    total = work.dataset.labelled
    fifths = [result for result in held_out(work) if abs(len(result.rows.distinct) / total - 0.2) < 0.005]
    # The last batch may be dropped, and a quarter of the training rows is a fifth of all too.
    return next((result for result in fifths if len(result.model.rows) > 0.7 * total), None)


def leakage(work: Work, model: Model) -> Findings:
    """Nothing, unless the model trains on the validation rows."""
    first = validation(work)
    if first and (share := first.rows.overlap(model.rows)) > MOST_SHARED:
        message = (
            f"Cell {model.at.cell} trains on {share:.0%} of the validation rows of cell {first.at.cell}."
        )
        advice = "A second split puts other rows on each side. Keep TODO 3's split throughout."
        yield from expect.caused([Wrong(message, advice, cell=model.at.cell, cost=0.5)], "validation")


# TODO 1


@todo1.sign
def first_bars(work: Work) -> list[Plot]:
    return [plot for plot in before_training(work) if any(c.series.kind == "bars" for c in plot.curves)]


@todo1.sign
def first_images(work: Work) -> list[Plot]:
    return [plot for plot in before_training(work) if plot.images]


@todo1.check("Plots how many images each digit has", points=3)
def class_counts(work: Work) -> Findings:
    return expect.plots_class_counts(work, work.rows(range(work.dataset.labelled)))


@todo1.check("Shows five or more images with their labels", points=3)
def labelled_digits(work: Work) -> Findings:
    labels = dict(enumerate(work.dataset.labels[: work.dataset.labelled].tolist()))
    return expect.captions_images(work, [labels], "the label", at_least=5)


# TODO 3


@todo3.check("Splits off 20% for validation", points=4)
def split(work: Work) -> Findings:
    """Judged by the rows that models use. The printed sizes count where no model shows it."""
    total = work.dataset.labelled
    sizes = [len(result.rows.distinct) for result in held_out(work)]
    if fifths := [size for size in sizes if abs(size / total - 0.2) < 0.005]:
        return [Right(f"{fifths[0]:,} of the {total:,} rows are held out.")]
    text = re.sub(r"(?<=\d),(?=\d{3})", "", " ".join(line.text for line in work.printed.lines))
    printed = [int(digits) for digits in re.findall(r"\d{1,9}", text)]
    if all(any(abs(size - share * total) <= 10 for size in printed) for share in (0.2, 0.8)):
        return [Right("The printed sizes are those of an 80% and a 20% part.")]
    expected = f"{total // 5:,} of {total:,} rows"
    if any(network.has_unknown_rows or not len(network.rows) for network in work.whole.networks):
        return [Held("The networks' rows were not recognised, so the size of each part is not known.")]
    if sizes:
        message = (
            f"The validation set has {max(sizes):,} rows, {max(sizes) / total:.0%} of the labelled ones."
        )
        return expect.caused([Wrong(message, "Hold out a fifth.", expected=expected, cost=0.5)], "few rows")
    advice = "Divide the rows into two parts that share none, and print the size of each."
    return expect.caused(
        [Missing("No 20% of the rows are held out.", advice, expected=expected)], "validation"
    )


# TODO 5


@todo5.sign
def plain_trained(work: Work) -> list[Network]:
    return [network for network in beginning_with(work, 100) if not has_dropout(network)]


@todo5.subject("No Keras network is trained here. Build one, compile it and call `fit`.")
def plain(work: Work) -> list[Network]:
    return work.networks


@todo5.check("Has 100 sigmoid units, Adam and categorical cross-entropy", points=4)
def plain_design(plain: Network) -> Findings:
    yield from expect.has_layers(plain, dense(100, "sigmoid"), OUTPUT)
    yield from expect.compiled_with(plain, "Adam", CATEGORICAL)


@todo5.check("Trains on scaled pixels in batches of 100, and validates on other rows", points=4)
def plain_training(work: Work, plain: Network) -> Findings:
    yield from expect.learns_from(work, plain, batch_size=100)
    yield from expect.validates(plain)
    yield from leakage(work, plain)


# TODO 6


@todo6.sign
def dropped_trained(work: Work) -> list[Network]:
    return list(filter(has_dropout, beginning_with(work, 100))) or plain_trained(work)[1:]


@todo6.subject("No new network is trained here. Build a second one, with a `Dropout` layer.")
def dropped(work: Work) -> list[Network]:
    # One loop may train both networks.
    return work.networks or list(filter(has_dropout, dropped_trained(work)))


@todo6.check("Is the same network, with dropout of 0.5", points=3)
def dropped_design(dropped: Network) -> Findings:
    yield from expect.has_layers(dropped, dense(100, "sigmoid"), DROPOUT, OUTPUT)
    yield from expect.compiled_with(dropped, "Adam", CATEGORICAL)


@todo6.check("Is trained and validated like the first", points=2)
def dropped_training(work: Work, dropped: Network) -> Findings:
    yield from expect.learns_from(work, dropped, batch_size=100)
    yield from expect.validates(dropped)
    yield from leakage(work, dropped)
    yield from same_rate(work, dropped)


def same_rate(work: Work, dropped: Network) -> Findings:
    """The first network may have been trained more than once, and any of its rates will do."""
    firsts = [network.blueprint.rates for network in plain_trained(work) if network is not dropped]
    own, cell = dropped.blueprint.rates, dropped.at.cell
    if firsts and not (own and all(firsts)):
        yield Held("The learning rates of the two networks could not be read.", cell=cell, cost=0.5)
    elif firsts and own not in firsts:
        found, expected = f"{own[0][1]:.4g}", f"{firsts[-1][0][1]:.4g}"
        message = f"Cell {cell} trains with another learning rate than the network without dropout."
        advice = "Change only the dropout, or the comparison cannot show what it does."
        yield Wrong(message, advice, cell=cell, found=found, expected=expected, cost=0.5)


# TODO 7


@todo7.sign
def deep_trained(work: Work) -> list[Network]:
    return beginning_with(work, 256)


@todo7.subject("No Keras network is trained here. Build the deeper one, and call `fit`.")
def deep(work: Work) -> list[Network]:
    return work.networks


@todo7.check("Has 256 and 128 ReLU units with dropout between, Adam and sparse cross-entropy", points=3)
def deep_design(deep: Network) -> Findings:
    yield from expect.has_layers(deep, dense(256, "relu"), DROPOUT, dense(128, "relu"), OUTPUT)
    yield from expect.compiled_with(deep, "Adam", SPARSE)


@todo7.check("Trains on scaled pixels, and validates on other rows", points=2)
def deep_training(work: Work, deep: Network) -> Findings:
    yield from expect.learns_from(work, deep)
    yield from expect.validates(deep)
    yield from leakage(work, deep)


# TODO 8


@todo8.sign
def narrowing_trained(work: Work) -> list[Network]:
    return beginning_with(work, 128)


@todo8.subject("No Keras network is trained here. Build the one with three hidden layers, and call `fit`.")
def narrowing(work: Work) -> list[Network]:
    return work.networks


@todo8.check("Has 128, 64 and 32 ReLU units, and SGD at 0.01", points=2)
def narrowing_design(narrowing: Network) -> Findings:
    yield from expect.has_layers(narrowing, *(dense(units, "relu") for units in (128, 64, 32)), OUTPUT)
    yield from expect.compiled_with(narrowing, "SGD", SPARSE, CATEGORICAL)
    yield from expect.learns_at(narrowing, 0.01)


@todo8.check("Trains on standardised pixels", points=2)
def narrowing_training(work: Work, narrowing: Network) -> Findings:
    yield from expect.learns_from(work, narrowing, standardised=True)
    yield from leakage(work, narrowing)


# TODO 9


@todo9.subject("No linear model is trained. Fit a `LogisticRegression`, say.")
def linear(work: Work) -> list[Model]:
    machines = [model for model in work.models("SVC") if model.settings["kernel"] == "linear"]
    return [*work.models(*LINEAR, *LINEAR_TOO), *machines, *(n for n in work.networks if n.widths == (10,))]


@todo9.subject("No random forest is trained. Fit a `RandomForestClassifier`.")
def forest(work: Work) -> list[Model]:
    return work.models("RandomForestClassifier", "ExtraTreesClassifier")


@todo9.subject("No boosted trees are trained. Fit a `HistGradientBoostingClassifier`.")
def boosted(work: Work) -> list[Model]:
    return work.models("HistGradientBoostingClassifier", "GradientBoostingClassifier", "AdaBoostClassifier")


def competes(work: Work, rival: Model) -> Findings:
    cell = rival.at.cell
    if not len(rival.rows.distinct):
        return [Held(f"Cell {cell} trains it on rows that were not recognised as the lab's data.", cell=cell)]
    if rival.rows.known and rival.fit.meanings is None:
        message = f"Cell {cell} trains it on labels that don't belong to their rows."
        return expect.caused([Wrong(message, "Slice the rows and the labels alike.", cell=cell)], "labels")
    return [Right(f"Cell {cell} trains it on {len(rival.rows):,} rows.", cell=cell), *leakage(work, rival)]


@todo9.check("Trains a linear model", points=1)
def linear_trained(work: Work, linear: Model) -> Findings:
    return competes(work, linear)


@todo9.check("Trains a random forest", points=1)
def forest_trained(work: Work, forest: Model) -> Findings:
    return competes(work, forest)


@todo9.check("Trains boosted trees", points=1)
def boosted_trained(work: Work, boosted: Model) -> Findings:
    return competes(work, boosted)


# TODO 10


@todo10.subject("No `submission.csv` is written. Save it beside the notebook, under just that name.")
def submission(work: Work) -> list[File]:
    return work.whole.files(SUBMISSION)[-1:]


@todo10.check("Writes the header, and a numbered line for each test image", points=3)
def submission_format(work: Work, submission: File) -> Findings:
    return expect.submission_format(work, submission, COLUMNS)
