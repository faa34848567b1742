"""The dense lab's private checks: functions on unseen inputs, what is plotted, and the hidden labels."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from checks import COLUMNS, relu, todo2, todo3, todo4, todo5, todo6, todo7, todo8, todo9, todo10

from grader.rubric import File, Findings, Model, Network, Note, Right, Work, Wrong, expect

_rng = np.random.default_rng(0)
# Like the real images, these have blank columns, and both ends of the range.
IMAGES = _rng.integers(0, 256, (20, 784)) * (np.arange(784) % 28 > 2)
SCORES = _rng.normal(0, 2, (6, 10))

images = todo2.probe({"images with some blank columns": (IMAGES,)}, spare=(IMAGES,))
images_and_statistics = todo2.probe(
    {"images with some blank columns": (IMAGES,)}, spare=(IMAGES.mean(axis=0), IMAGES.std(axis=0))
)
digits = todo3.probe(
    {
        "labels of every digit": (_rng.permutation(30) % 10,),
        "labels without a 4": ([9, 0, 3, 3, 7, 1, 2, 5, 8, 6, 0],),
    },
    spare=(10,),
)
numbers = todo4.probe({"a row of numbers": (SCORES[0],), "a table of numbers": (SCORES,)})
scores = todo4.probe({"six rows of scores": (SCORES,), "scores near 1,000": (SCORES + 1000,)})


def scaled_down(rows: Any) -> Any:
    return rows / 255


def standardised(rows: Any, ddof: int = 0) -> Any:
    deviation = rows.std(axis=0, ddof=ddof)
    return (rows - rows.mean(axis=0)) / np.where(deviation > 0, deviation, 1)


def softmax(z: Any, axis: int | None = -1) -> Any:
    powers = np.exp(z - z.max(axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


def any_right(*attempts: Findings) -> Findings:
    """The first that finds nothing wrong, or else the very first."""
    found = [list(each) for each in attempts]
    return next((each for each in found if each and not any(isinstance(f, Wrong) for f in each)), found[0])


def seen_in(networks: list[Network], what: str) -> Iterator[Right]:
    """A function may take a data frame, or rely on the training set. Then its results speak for it."""
    for network in [each for each in networks if not each.diverged][:1]:
        yield Right(f"Cell {network.at.cell} trains on rightly {what} pixels.", cell=network.at.cell)


@todo2.check("Scales pixels to [0, 1]", points=3)
def scaling(work: Work) -> Findings:
    samples = {
        n: n.rows.at(n.rows.index[:500]).values(work.dataset) for n in work.whole.networks if len(n.rows)
    }
    scaled = [
        n for n, values in samples.items() if np.allclose([values.min(), values.max()], [0, 1], atol=0.01)
    ]
    slips = {"It returns the pixels as they are. Divide them by 255.": lambda rows: rows}
    tried = expect.computes(work, images, "scaled pixels", scaled_down, slips=slips, besides=standardised)
    return expect.caused(any_right(tried, seen_in(scaled, "scaled")), "scale")


@todo2.check("Standardises each column, and leaves constant ones at 0", points=5)
def standardising(work: Work) -> Findings:
    slips = {
        "A constant column has a deviation of 0, and 0 / 0 is NaN. Divide such columns by 1 instead.": (
            lambda rows: (rows - rows.mean(axis=0)) / rows.std(axis=0)
        ),
        "That is the mean and deviation of the whole table. Take those of each column, with `axis=0`.": (
            lambda rows: (rows - rows.mean()) / rows.std()
        ),
    }
    correct = (standardised, lambda rows: standardised(rows, ddof=1))
    tried = (
        expect.computes(
            work, probe, "standardised pixels", *correct, slips=slips, besides=scaled_down, tolerance=1e-3
        )
        for probe in (images, images_and_statistics)
    )
    networks = list(filter(expect.is_standardised, work.whole.networks))
    return expect.caused(any_right(*tried, seen_in(networks, "standardised")), "standardise")


@todo3.check("One-hot encodes labels", points=4)
def encoding(work: Work) -> Findings:
    slips = {
        "Make ten columns, whichever digits occur.": lambda labels: labels[:, None] == np.unique(labels),
        "Columns count from 0, as the digits do.": lambda labels: np.eye(10)[labels - 1],
    }
    found = expect.computes(work, digits, "one-hot labels", lambda labels: np.eye(10)[labels], slips=slips)
    return expect.caused(found, "labels")


@todo4.check("Computes ReLU", points=2)
def rectifier(work: Work) -> Findings:
    return [
        replace(f, once="ReLU") if isinstance(f, Wrong) else f
        for f in expect.computes(work, numbers, "ReLU", relu, besides=softmax)
    ]


@todo4.check("Computes softmax for each row, without overflow", points=4)
def normaliser(work: Work) -> Findings:
    slips = {
        "`np.exp` overflows. Subtract each row's maximum first.": lambda z: (
            np.exp(z) / np.exp(z).sum(1, keepdims=True)
        ),
        "The whole table sums to 1, but each row should. Use `axis=1, keepdims=True`.": lambda z: softmax(
            z, None
        ),
        "Divide each row by its own sum, with `axis=1, keepdims=True`.": lambda z: (
            (powers := np.exp(z - z.max(1, keepdims=True))) / powers.sum()
        ),
        "Each column sums to 1, but each row should. Use `axis=1, keepdims=True`.": lambda z: softmax(z, 0),
    }
    return expect.computes(work, scores, "softmax", softmax, slips=slips, besides=relu)


@todo5.check("Plots the training loss", points=1)
def plain_training_loss(work: Work, plain: Network) -> Findings:
    return expect.plots_history(work, plain, "loss", "training")


@todo5.check("Plots the validation loss", points=1)
def plain_validation_loss(work: Work, plain: Network) -> Findings:
    return expect.plots_history(work, plain, "loss", "validation")


@todo5.check("Marks the lowest validation loss", points=2)
def minimum(work: Work, plain: Network) -> Findings:
    return expect.marks_minimum(work, plain)


@todo6.check("Plots its validation loss", points=2)
def dropped_loss(work: Work, dropped: Network) -> Findings:
    return expect.plots_history(work, dropped, "loss", "validation")


@todo6.check("Plots the first network's too", points=1)
def comparison(work: Work, dropped: Network, plain: Network | None) -> Findings:
    # It may have been trained again for the comparison.
    others = [each for each in [plain, *work.networks] if each and each is not dropped]
    if not others:
        return [Wrong("There is no network without dropout to compare with.", "Finish TODO 5.")]
    return any_right(*(expect.plots_history(work, each, "loss", "validation") for each in others))


@todo7.check("Plots the training loss", points=1)
def deep_training_loss(work: Work, deep: Network) -> Findings:
    return expect.plots_history(work, deep, "loss", "training")


@todo7.check("Plots the validation loss", points=1)
def deep_validation_loss(work: Work, deep: Network) -> Findings:
    return expect.plots_history(work, deep, "loss", "validation")


@todo7.check("Plots the training accuracy", points=1)
def deep_training_accuracy(work: Work, deep: Network) -> Findings:
    return expect.plots_history(work, deep, "accuracy", "training")


@todo7.check("Plots the validation accuracy", points=1)
def deep_validation_accuracy(work: Work, deep: Network) -> Findings:
    return expect.plots_history(work, deep, "accuracy", "validation")


@todo7.check("Plots the confusion matrix of the validation rows", points=3)
def confusions(work: Work, deep: Network) -> Findings:
    return expect.plots_confusions(work, deep)


@todo8.check("Shows five or more images with their predictions", points=2)
def predictions(work: Work, narrowing: Network) -> Findings:
    answers = [
        dict(zip(each.rows.index.tolist(), each.answers.tolist(), strict=True))
        for each in narrowing.results
        if each.answers is not None
    ]
    together = {row: answer for each in answers for row, answer in each.items()}
    return expect.captions_images(work, [together, *answers], "this network's prediction", at_least=5)


def scored(work: Work, rival: Model | Network) -> Findings:
    printed = work.printed.since(rival.at).numbers
    if not len(rival.rows.distinct) and any(not number.whole for number in printed):
        return [Note("It is trained on features of your own, so its accuracy was not recomputed.")]
    return expect.prints_validation_accuracy(work, rival)


@todo9.check("Prints the linear model's validation accuracy", points=1)
def linear_accuracy(work: Work, linear: Model | Network) -> Findings:
    return scored(work, linear)


@todo9.check("Prints the forest's validation accuracy", points=1)
def forest_accuracy(work: Work, forest: Model) -> Findings:
    return scored(work, forest)


@todo9.check("Prints the boosted trees' validation accuracy", points=1)
def boosted_accuracy(work: Work, boosted: Model) -> Findings:
    return scored(work, boosted)


@todo10.check("Scores well on the hidden labels", points=3)
def submission_score(work: Work, submission: File) -> Findings:
    return expect.submission_score(work, submission, COLUMNS, margin=0.1)
