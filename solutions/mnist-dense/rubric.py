"""The dense lab's private checks: functions on unseen inputs, what is plotted, and the hidden labels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from checks import COLUMNS, todo2, todo3, todo4, todo5, todo6, todo7, todo8, todo9, todo10, validation

from grader.rubric import File, Findings, Held, Missing, Model, Network, Plot, Right, Work, Wrong, expect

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
        "labels without a 9": ([4, 0, 3, 3, 7, 1, 2, 5, 8, 6, 0],),
    },
    spare=(10,),
)
numbers = todo4.probe({"a row of numbers": (SCORES[0],), "a table of numbers": (SCORES,)})
scores = todo4.probe(
    {
        "six rows of scores": (SCORES,),
        "scores near 1,000": (SCORES + 1000,),
        "some rows of scores near 1,000 and some near 0": (np.vstack([SCORES[:3] + 1000, SCORES[3:]]),),
    }
)


def scaled_down(rows: Any) -> Any:
    return rows / 255


def standardised(rows: Any, ddof: int = 0) -> Any:
    deviation = rows.std(axis=0, ddof=ddof)
    return (rows - rows.mean(axis=0)) / np.where(deviation > 0, deviation, 1)


def relu(z: Any) -> Any:
    return np.maximum(z, 0)


def softmax(z: Any, axis: int | None = -1) -> Any:
    powers = np.exp(z - z.max(axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


def best(*attempts: Findings) -> Findings:
    """The first that is right, or else the first that is held, or else the very first."""

    def rank(findings: Findings) -> list[bool]:
        return [any(isinstance(finding, kind) for finding in findings) for kind in (Wrong, Held)]

    return min(map(list, attempts), key=rank)


def unless_used(tried: Findings, slips: Mapping[str, Any], networks: list[Network]) -> Findings:
    """A function may rely on the training set. If a network gets right pixels, only a slip is sure."""
    for finding in tried:
        if type(finding) is Wrong and finding.advice not in slips and networks:
            message = f"{finding.message} Yet cell {networks[0].at.cell} trains on rightly prepared pixels."
            yield Held(message, cell=finding.cell, cost=finding.cost)
        else:
            yield finding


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
    return expect.caused(unless_used(tried, slips, scaled), "scale")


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
    networks = [n for n in work.whole.networks if expect.is_standardised(n) and not n.diverged]
    return expect.caused(unless_used(best(*tried), slips, networks), "standardise")


@todo3.check("One-hot encodes labels", points=4)
def encoding(work: Work) -> Findings:
    slips = {
        "Make ten columns, whichever digits occur.": lambda labels: labels[:, None] == np.unique(labels),
        "Make ten columns, however large the largest label is.": lambda labels: np.eye(labels.max() + 1)[
            labels
        ],
        "Columns count from 0, as the digits do.": lambda labels: np.eye(10)[labels - 1],
    }
    found = expect.computes(work, digits, "one-hot labels", lambda labels: np.eye(10)[labels], slips=slips)
    return expect.caused(found, "labels")


@todo4.sign
def relu_drawn(work: Work) -> list[Plot]:
    return [c.plot for c in work.curves if c.series.x.min() < 0 and np.allclose(c.series.y, relu(c.series.x))]


@todo4.check("Plots ReLU", points=2)
def relu_plot(work: Work) -> Findings:
    return expect.plots_function(work, relu, "ReLU")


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
        "Less the whole table's maximum, small scores give 0 / 0. Use `axis=1, keepdims=True`.": lambda z: (
            (powers := np.exp(z - z.max())) / powers.sum(1, keepdims=True)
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
    others = [other for other in [plain, *work.networks] if other and other is not dropped]
    if not others:
        return [Missing("There is no network without dropout to compare with.", "Finish TODO 5.")]
    return best(*(expect.plots_history(work, other, "loss", "validation") for other in others))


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


@todo8.check("Shows five or more validation images with their predictions", points=2)
def predictions(work: Work, narrowing: Network) -> Findings:
    answers = [
        dict(zip(result.rows.index.tolist(), result.answers.tolist(), strict=True))
        for result in narrowing.results
        if result.answers is not None
    ]
    together = {row: answer for reading in answers for row, answer in reading.items()}
    (finding,) = expect.captions_images(work, [together, *answers], "this network's prediction", at_least=5)
    shown = np.array([row for plot in work.plots for row in plot.images], int)
    if len(shown) and (
        not len(narrowing.rows) or (narrowing.has_unknown_rows and isinstance(finding, Wrong))
    ):
        return [Held("The network's rows were not recognised, so the captions could not be checked.")]
    # Training on the validation rows is another check's matter.
    first = validation(work)
    unseen = ~np.isin(shown, narrowing.rows.distinct) & (shown < work.dataset.labelled)
    count = (unseen | np.isin(shown, first.rows.distinct if first else [])).sum()
    if isinstance(finding, Right) and count < 5:
        message = f"Of the {len(shown)} images in cell {finding.cell}, {count} are validation images."
        advice = "A network does well on images that it has learnt. Show it the validation images."
        return [Wrong(message, advice, cell=finding.cell, found=str(count), expected="5 or more", cost=0.5)]
    return [finding]


def scored(work: Work, rival: Model) -> Findings:
    printed = work.printed.since(rival.at).numbers
    if not len(rival.rows.distinct) and any(not number.whole for number in printed):
        return [Held("It is trained on features of your own, so its accuracy could not be recomputed.")]
    return expect.prints_validation_accuracy(work, rival)


@todo9.check("Prints the linear model's validation accuracy", points=1)
def linear_accuracy(work: Work, linear: Model) -> Findings:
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


def overfitting(name: str, network: Network) -> str | None:
    losses = [(made.value("loss"), made.step) for made in network.measures if made.held_out]
    if not (losses := [(loss, step) for loss, step in losses if np.isfinite(loss)]):
        return None
    (lowest, step), (last, end) = min(losses), max(losses, key=lambda pair: pair[1])
    return f"{name}: lowest validation loss {lowest:.3f} at step {step:,}; {last:.3f} at step {end:,}."


def accuracy(work: Work, name: str, model: Model) -> str | None:
    value = work.measured(model, "accuracy", "validation")
    return (
        None if np.isnan(value) else f"{name}, on {len(model.rows):,} rows: validation accuracy {value:.3f}."
    )


@todo5.fact
def plain_overfitting(plain: Network) -> str | None:
    return overfitting("Without dropout", plain)


@todo6.fact
def dropped_overfitting(dropped: Network) -> str | None:
    return overfitting("With dropout", dropped)


@todo7.fact
def deep_accuracy(work: Work, deep: Network) -> str | None:
    return accuracy(work, "Deep network", deep)


@todo7.fact
def commonest_confusions(deep: Network) -> str | None:
    if not (results := [result for result in deep.results if result.held_out and result.is_answered]):
        return None
    result = max(results, key=lambda result: len(result.rows))
    pairs = Counter(zip(result.truth.tolist(), result.answers.tolist(), strict=True)).most_common()
    said = [f"{truth:g} as {answer:g} ({count}×)" for (truth, answer), count in pairs if truth != answer]
    return f"It most often reads {', '.join(said[:3])}." if said else None


@todo9.fact
def linear_result(work: Work, linear: Model) -> str | None:
    return accuracy(work, "Linear model", linear)


@todo9.fact
def forest_result(work: Work, forest: Model) -> str | None:
    return accuracy(work, "Forest", forest)


@todo9.fact
def boosted_result(work: Work, boosted: Model) -> str | None:
    return accuracy(work, "Boosted trees", boosted)
