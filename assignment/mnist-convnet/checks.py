"""The convnet lab's public checks: what each task works on, and whether it follows the instructions."""

from grader.rubric import Design, File, Findings, Held, Network, Right, Task, Work, Wrong, expect

todo1, todo2, todo3, todo4, todo5 = (Task(f"todo{n}") for n in range(1, 6))

SUBMISSION, COLUMNS = todo5.collect("submission.csv"), ("ImageId", "Label")
WEIGHTS = {"kernel_initializer": "TruncatedNormal", "kernel_initializer.stddev": 0.1}
CONVOLUTION = {"kernel_size": (5, 5), "strides": (1, 1), "padding": "same", "activation": "relu", **WEIGHTS}
POOLING = ("MaxPooling2D", {"pool_size": (2, 2), "strides": (2, 2)})
LAYERS = (
    ("Conv2D", {"filters": 32, **CONVOLUTION}),
    POOLING,
    ("Conv2D", {"filters": 64, **CONVOLUTION}),
    POOLING,
    ("Dense", {"units": 1024, "activation": "relu", **WEIGHTS}),
    ("Dropout", {"rate": 0.25}),
    ("Dense", {"units": 10, **WEIGHTS}),
)
LOSSES = ("sparse_categorical_crossentropy", "categorical_crossentropy")
STEPS = 500


def rate(step: int) -> float:
    return 0.0004 * 0.98 ** (step // 1000)


def used(work: Work) -> list[Design]:
    """The designs of the models that are trained, if any is. A draft that was left behind is not marked."""
    networks, designs = work.whole.networks, work.whole.designs
    return [d for d in designs if any(d.blueprint.layers == n.blueprint.layers for n in networks)] or designs


def departures(work: Work, network: Network) -> Findings:
    """A network that is built anew may differ from the one that TODO 2 and TODO 3 marked."""
    findings = [
        *expect.has_layers(network, *LAYERS),
        *expect.compiled_with(network, "Adam", *LOSSES),
        *expect.learns_at(network, rate),
    ]
    # What cannot be seen of the first design is already held there.
    is_new = network.blueprint.layers != used(work)[0].blueprint.layers
    return [found for found in findings if isinstance(found, Wrong) or (is_new and isinstance(found, Held))]


def sees_all(work: Work, network: Network) -> bool:
    """Random batches miss some rows, so it is enough that they are drawn from the validation rows too."""
    earlier = [other for other in work.whole.networks if other.at < network.at]
    held_out = [result.rows for other in earlier for result in other.measures if result.held_out]
    if held_out:
        return max(held_out, key=len).share_in(network.rows) > 0.3
    return len(network.rows) > 0.82 * work.dataset.labelled


# TODO 2


@todo2.subject("No Keras model is built. Stack the layers in a `keras.Sequential`.")
def design(work: Work) -> list[Design]:
    return used(work)[::-1]


@todo2.sign
def first_built(work: Work) -> list[Design]:
    return used(work)[:1]


@todo2.check("Has the given layers", points=13)
def layers(design: Design) -> Findings:
    shapes = [(kind, {k: v for k, v in settings.items() if k not in WEIGHTS}) for kind, settings in LAYERS]
    return expect.has_layers(design, *shapes)


@todo2.check("Starts from truncated-normal weights with a deviation of 0.1", points=5)
def weights(design: Design) -> Findings:
    return expect.initialised_with(design, WEIGHTS)


# TODO 3


@todo3.subject("No model is compiled. Call `compile` with an optimiser and a loss.")
def compiled(work: Work) -> list[Design]:
    designs = [design for design in used(work) if design.blueprint.optimizer][::-1]
    return [d for d in designs if any(d.blueprint == n.blueprint for n in work.whole.networks)] or designs


@todo3.sign
def first_compiled(work: Work) -> list[Design]:
    return compiled(work)[-1:]


@todo3.check("Uses Adam, and a cross-entropy that suits the last layer", points=6)
def optimiser(compiled: Design) -> Findings:
    return expect.compiled_with(compiled, "Adam", *LOSSES)


@todo3.check("The optimiser's rate falls from 0.0004 by 0.98 every 1,000 steps", points=8)
def decay(compiled: Design) -> Findings:
    return expect.learns_at(compiled, rate)


# TODO 4


@todo4.subject("No network is trained here. Loop over `train_on_batch`, or call `fit`.")
def network(work: Work) -> list[Network]:
    return work.networks


@todo4.sign
def first_trained(work: Work) -> list[Network]:
    watched = [n for n in work.networks if any(result.step < n.steps for result in n.measures)]
    return [network for network in watched if not sees_all(work, network)] or work.networks[:1]


@todo4.check("Trains that network on about 500 minibatches of 50", points=8)
def training(work: Work, network: Network) -> Findings:
    yield from expect.learns_from(work, network, batch_size=50)
    if (steps := network.steps) < STEPS / 2:
        message, advice = f"Cell {network.at.cell} trains for {steps} steps.", "A step is one minibatch."
        short = Wrong(message, advice, cell=network.at.cell, found=str(steps), expected=str(STEPS), cost=0.5)
        yield from expect.caused([short], "steps")
    yield from departures(work, network)


@todo4.check("Validates on other rows while it trains", points=4)
def validation(network: Network) -> Findings:
    return expect.validates(network)


# TODO 5


@todo5.subject("No network is trained here. Train on all the labelled rows, the validation rows included.")
def final(work: Work) -> list[Network]:
    return work.networks


@todo5.subject("No `submission.csv` is written. Save it beside the notebook, under just that name.")
def submission(work: Work) -> list[File]:
    return work.whole.files(SUBMISSION)[-1:]


@todo5.sign
def trained_again(work: Work) -> list[Network]:
    return [network for network in work.networks if network.at > first_trained(work)[-1].at]


@todo5.sign
def written(work: Work) -> list[File]:
    return submission(work)


@todo5.check("Trains the network on all the labelled rows", points=6)
def retraining(work: Work, final: Network) -> Findings:
    cell, found = final.at.cell, f"{len(final.rows):,}"
    if sees_all(work, final):
        yield Right(f"Cell {cell} trains on the validation rows too.", cell=cell)
    elif not work.run.attempt.rows[final.fit.rows].known:
        yield Held(f"Cell {cell} trains on rows that were not recognised as the lab's data.", cell=cell)
    else:
        message = f"Cell {cell} trains on {found} rows, and still leaves out the validation rows."
        advice = "Prepare all the labelled rows, and train on those."
        yield Wrong(message, advice, cell=cell, found=found, expected=f"{work.dataset.labelled:,}")
    yield from (found for found in expect.learns_from(work, final) if not isinstance(found, Right))
    yield from departures(work, final)


@todo5.check("Writes the header, and a numbered line for each test picture", points=5)
def submission_format(work: Work, submission: File) -> Findings:
    return expect.submission_format(work, submission, COLUMNS)
