"""The convnet lab's private checks: a function on unseen rows, what is reported, and the hidden labels."""

import numpy as np
from checks import COLUMNS, todo1, todo4, todo5

from grader.rubric import File, Findings, Network, Right, Work, Wrong, expect

CASE, SHAPE = "six rows of grey values", (6, 28, 28, 1)
ROWS = np.random.default_rng(0).integers(0, 256, (6, 784))
rows = todo1.probe({CASE: (ROWS,)})


def slips(said: str, cell: int, output: np.ndarray, scaled_later: bool) -> Findings:
    if output.shape != SHAPE:
        advice = "A convolution expects the channel last, even if there is only one."
        yield Wrong(f"{said} the shape {output.shape} for six rows.", advice, cell=cell, cost=0.5)
    if output.dtype != np.float32:
        advice = 'Convert last, with `astype("float32")`. That takes half the memory of `float64`.'
        yield Wrong(f"{said} `{output.dtype}` values.", advice, cell=cell, cost=0.25)
    values = output.reshape(ROWS.shape)
    unscaled = np.array_equal(values, ROWS)
    if not np.allclose(values, ROWS / 255, atol=0.005) and not (unscaled and scaled_later):
        what = "values from 0 to 255" if unscaled else "values that are not the scaled pixels"
        advice = "Divide by 255, and reshape without moving any pixel."
        yield from expect.caused([Wrong(f"{said} {what}.", advice, cell=cell, cost=0.5)], "scale")


@todo1.check("Turns rows into float32 pictures of shape (n, 28, 28, 1), scaled to [0, 1]", points=8)
def pictures(work: Work) -> Findings:
    networks = [each for each in work.whole.networks if len(each.rows)]
    scaled = any(map(expect.is_scaled, networks))
    judged = [
        (
            list(slips(f"The function of cell {each.at.cell} returns", each.at.cell, output, scaled)),
            each.at.cell,
        )
        for each in work.whole.functions(rows)
        for output in each.calls[CASE].outputs
        if output.size == ROWS.size and output.ndim > 2
    ]
    if judged:
        wrongs, cell = min(judged, key=lambda each: len(each[0]))
        return wrongs or [
            Right(f"The function of cell {cell} does so on rows that you haven't seen.", cell=cell)
        ]
    if not networks:
        return expect.computes(work, rows, "pictures", lambda each: (each / 255).reshape(SHAPE))
    # The function may take a data frame. Keras then vouches for the shape.
    cell = networks[0].at.cell
    if scaled:
        return [Right(f"Cell {cell} trains on such pictures.", cell=cell)]
    message = f"The pictures that cell {cell} trains on have values from 0 to 255."
    return expect.caused([Wrong(message, "Divide them by 255.", cell=cell, cost=0.5)], "scale")


@todo4.check("Plots the training accuracy", points=4)
def training_accuracy(work: Work, network: Network) -> Findings:
    return expect.plots_history(work, network, "accuracy", "training")


@todo4.check("Plots the validation accuracy", points=4)
def validation_accuracy(work: Work, network: Network) -> Findings:
    return expect.plots_history(work, network, "accuracy", "validation")


@todo4.check("Prints the accuracy on the whole validation set", points=4)
def full_accuracy(work: Work, network: Network) -> Findings:
    # A student's own split may hold out fewer rows than the given fifth.
    unseen = min(work.dataset.labelled // 5, work.dataset.labelled - len(network.rows))
    return expect.prints_validation_accuracy(work, network, at_least=0.6 * unseen)


@todo5.check("Scores well on the hidden labels", points=5)
def submission_score(work: Work, submission: File) -> Findings:
    return expect.submission_score(work, submission, COLUMNS, margin=0.1)
