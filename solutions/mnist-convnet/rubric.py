"""The convnet lab's private checks: a function on unseen rows, what is reported, and the hidden labels."""

import numpy as np
from checks import COLUMNS, todo1, todo2, todo3, todo4, todo5

from grader.rubric import Design, File, Findings, Held, Network, Right, Work, Wrong, expect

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
    scaled = any(map(expect.is_scaled, work.whole.networks))
    judged = []
    for function in work.whole.functions(rows):
        cell = function.at.cell
        for output in function.calls[CASE].outputs:
            if output.size == ROWS.size and output.ndim > 2:
                right = Right(
                    f"The function of cell {cell} does so on rows that you haven't seen.", cell=cell
                )
                judged.append(
                    list(slips(f"The function of cell {cell} returns", cell, output, scaled)) or [right]
                )
    if judged:
        return min(judged, key=lambda findings: sum(f.cost for f in findings if isinstance(f, Wrong)))
    (finding,) = expect.computes(work, rows, "pictures", lambda pixels: (pixels / 255).reshape(SHAPE))
    if scaled and type(finding) is Wrong:
        # It may take the rows in another form, such as with their labels.
        return [Held(f"{finding.message} Yet the network trains on scaled pictures.", cell=finding.cell)]
    return [finding]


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


@todo2.fact
def their_layers(design: Design) -> str:
    return f"Layers: {', '.join(layer.kind for layer in design.blueprint.layers)}."


@todo3.fact
def their_rates(compiled: Design) -> str | None:
    said = [
        f"{rate:.3g} at step {step:,}" for step, rate in compiled.blueprint.rates if step in (0, 500, 10_000)
    ]
    return f"Learning rate: {', '.join(said)}." if said else None


@todo4.fact
def their_accuracy(work: Work, network: Network) -> str:
    value = work.measured(network, "accuracy", "validation")
    said = "not measured" if np.isnan(value) else f"{value:.3f}"
    return f"After {network.steps:,} steps on {len(network.rows):,} rows: validation accuracy {said}."


@todo5.fact
def their_final(final: Network) -> str:
    return f"The final network takes {final.steps:,} steps on {len(final.rows):,} rows."
