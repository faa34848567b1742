"""The checks on Keras models and charts, on traces that are made up here."""

import numpy as np
import pytest
from engine import GLYPHS

from grader.labs.lab import locate
from grader.labs.solution import Solution
from grader.records.dataset import Dataset, Rows
from grader.records.figures import Axes, Picture, Series
from grader.records.networks import OWN_CODE, Blueprint, Component, History
from grader.records.notebook import Cell, Notebook, Output
from grader.records.trace import At, Design, Evaluation, Figure, Trace, Training
from grader.rubric import Held, Missing, Right, Wrong, expect, facts, loading
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Ledger, Work

DATA = Dataset(GLYPHS.features, GLYPHS.labels, (8, 8), hidden=30)
TRAINING, VALIDATION, HIDDEN = np.arange(80), np.arange(80, 120), np.arange(120, 150)
# The network gets one row in ten wrong.
ANSWERS = np.where(np.arange(150) % 10, DATA.labels, (DATA.labels + 1) % 3)
LOSS, VAL_LOSS = np.array([0.9, 0.5, 0.3]), np.array([1.0, 0.6, 0.7])


def dense(units, activation="linear"):
    return Component("Dense", {"units": units, "activation": activation})


def design(*layers, loss="sparse_categorical_crossentropy", logits=False, rates=()):
    loss = Component(loss, {"from_logits": logits})
    blueprint = Blueprint(layers=layers, optimizer=Component("Adam"), loss=loss, rates=rates)
    return Design(at=At(1, 0), model="m", blueprint=blueprint)


def work_of(
    *axes, validation=VALIDATION, test_divisor=255, printed="", divisor=255, layers=(), training=TRAINING
):
    parts = [(training, divisor), (validation, divisor), (HIDDEN, test_divisor)]
    progress = History(steps=3, batch_size=80, by_epoch={"loss": LOSS})
    trace = Trace(
        cells=(Cell(4, "code", "", (Output("stdout", printed),)),),
        rows=[Rows(index, np.zeros(1), np.full(1, divisor)) for index, divisor in parts],
        designs=[design(*layers, dense(3, "softmax"))],
        trainings=[Training(at=At(2, 0), design=0, until=3, rows=0, labelled=True, progress=progress)],
        figures=[Figure(at=At(4, 0), title="", axes=axes)],
    )
    for step, (loss, (index, _)) in enumerate(zip(VAL_LOSS, parts, strict=True), 1):
        trace.readings.append(Evaluation(at=At(2, 0), design=0, step=step, rows=1, metrics={"loss": loss}))
        trace.readings.append(
            Evaluation(at=At(3, step), design=0, step=3, rows=step - 1, answers=ANSWERS[index])
        )
    run = Run(Attempt(trace, Notebook(()), {}, DATA, None))
    return Work(run, run.places).under(Ledger("c", {"c.accuracy": 0.9, "c.rows": 80}))


def said(findings):
    return " ".join(f"{each.message} {each.advice}" for each in findings if isinstance(each, Wrong))


def holds(findings, message):
    """With no message, all must be right."""
    return message in said(findings) if message else kinds(findings) == {Right}


def kinds(findings):
    return {type(finding) for finding in findings} & {Right, Wrong, Missing, Held}


DROP, RELU = Component("Dropout", {"rate": 0.5}), Component("ReLU")
NO_DROP = Component("Dropout", {"rate": 0.0})


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ((dense(8, "relu"), DROP, dense(3, "softmax")), ""),
        (
            (Component("Lambda"), Component("Flatten"), dense(8), DROP, RELU, dense(3), Component("Softmax")),
            "",
        ),
        ((dense(8), Component("Activation", {"activation": "relu"}), DROP, dense(3)), ""),
        ((dense(8, "relu"), dense(3)), "lacks a `Dropout` layer"),
        ((DROP, dense(8, "relu"), dense(3)), "another order"),
        ((dense(8, "relu"), DROP, DROP, dense(3)), "extra `Dropout`"),
        ((NO_DROP, Component("Rescaling"), dense(8), NO_DROP, RELU, DROP, dense(3), NO_DROP), ""),
        ((dense(8, "relu"), NO_DROP, dense(3)), "lacks a `Dropout` layer"),
        ((dense(8), DROP, dense(3)), "`activation='linear'`"),
        ((dense(9, "relu"), DROP, dense(3)), "layer 1 (`Dense`) has `units=9`"),
        ((dense(8, "relu"), DROP, dense(3, "sigmoid")), "last layer"),
    ],
)
def test_layers_are_compared_by_what_they_compute(layers, message):
    wanted = (
        ("Dense", {"units": 8, "activation": "relu"}),
        ("Dropout", {"rate": 0.5}),
        ("Dense", {"units": 3}),
    )
    assert holds(list(expect.has_layers(design(*layers), *wanted)), message)


@pytest.mark.parametrize(("last", "spelt"), [("softmax", "3, softmax"), ("linear", "3"), ("relu", "3")])
def test_an_allowed_ending_is_not_shown_as_a_difference(last, spelt):
    (wrong,) = expect.has_layers(design(dense(3, last)), ("Dense", {"units": 8}), ("Dense", {"units": 3}))
    assert wrong.expected == f"Dense(8) → Dense({spelt})"


@pytest.mark.parametrize(
    ("last", "logits", "message"),
    [
        ("softmax", False, ""),
        ("linear", True, ""),
        ("softmax", True, "expects logits"),
        ("linear", False, "no softmax"),
    ],
)
def test_the_loss_must_suit_the_last_layer(last, logits, message):
    built = design(dense(3, last), loss="SparseCategoricalCrossentropy", logits=logits)
    assert holds(expect.compiled_with(built, "Adam", "sparse_categorical_crossentropy"), message)


@pytest.mark.parametrize(
    ("rates", "message"),
    [((4, 4, 4, 2), ""), ((4, 4, 4, 4), "no decay is attached"), ((4, 3.9999, 2.1, 2), "2.1 at step 999")],
)
def test_a_schedule_is_judged_by_its_rates(rates, message):
    built = design(dense(3), rates=tuple(zip((0, 1, 999, 1000), rates, strict=True)))
    assert holds(expect.learns_at(built, lambda step: 4 / 2 ** (step // 1000)), message)


def curve(values, label=""):
    return Series("line", np.arange(1.0, len(values) + 1), np.asarray(values, float), label)


@pytest.mark.parametrize(
    ("series", "marks", "message"),
    [
        ((curve(LOSS), curve(VAL_LOSS)), ((2, np.nan),), ""),
        ((curve(LOSS), curve(VAL_LOSS), Series("points", np.array([2.0]), np.array([0.6]))), (), ""),
        ((curve(LOSS), curve(VAL_LOSS)), ((1, 0.6),), "lowest at 2"),
        ((curve(LOSS), curve(VAL_LOSS)), (), "does not mark"),
        ((curve(LOSS, "val"), curve(VAL_LOSS, "train")), ((2, 0.6),), "labels it as training"),
        ((curve(LOSS, "train"), curve(LOSS, "val")), (), "No curve shows the validation loss"),
    ],
)
def test_curves_and_their_minimum(series, marks, message):
    work = work_of(Axes(series=series, marks=marks))
    (network,) = work.networks
    findings = [
        f for split in ("training", "validation") for f in expect.plots_history(work, network, "loss", split)
    ]
    assert holds([*findings, *expect.marks_minimum(work, network)], message)


def confusions(rows):
    return np.histogram2d(DATA.labels[rows], ANSWERS[rows], 3)[0]


def test_validating_on_training_rows_is_one_mistake_however_it_shows():
    axes = Axes(series=(curve(VAL_LOSS),), marks=((2, 0.6),), pictures=(Picture(confusions(TRAINING[:40])),))
    work = work_of(axes, validation=TRAINING[:40], printed="Accuracy: 0.900")
    (network,) = work.networks
    findings = [
        *expect.validates(network),
        *expect.plots_history(work, network, "loss", "validation"),
        *expect.marks_minimum(work, network),
        *expect.plots_confusions(work, network),
        *expect.prints_validation_accuracy(work, network),
    ]
    assert "validates on its own training rows" in said(findings)
    assert [finding.once for finding in findings if isinstance(finding, Wrong)] == [
        ("network", "validation")
    ] * 5


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (confusions(VALIDATION), ""),
        ((confusions(VALIDATION) / confusions(VALIDATION).sum(1, keepdims=True)).round(2).T, ""),
        (confusions(TRAINING), "counts 80 training rows"),
        (np.eye(3) * 13, "does not hold this model's confusions"),
    ],
)
def test_a_confusion_matrix_is_recomputed(matrix, message):
    work = work_of(Axes(pictures=(Picture(matrix),)))
    assert holds(expect.plots_confusions(work, work.networks[0]), message)


@pytest.mark.parametrize(
    ("heights", "message"), [([27, 27, 26], ""), ([0.325, 0.3375, 0.3375], ""), ([1, 1, 1], "not the size")]
)
def test_class_counts_may_be_shares_in_any_order(heights, message):
    work = work_of(Axes(series=(Series("bars", np.arange(3.0), np.array(heights, float)),)))
    assert holds(list(expect.plots_class_counts(work, work.rows(TRAINING))), message)


@pytest.mark.parametrize(
    ("shift", "count", "message"), [(0, 4, ""), (1, 4, "4 of the 4 captions"), (0, 2, "only 2")]
)
def test_captions_must_belong_to_their_images(shift, count, message):
    panels = [
        Axes(title=f"class {DATA.labels[i + shift]} (99.5%)", pictures=(Picture(row=i),))
        for i in range(count)
    ]
    assert holds(
        expect.captions_images(work_of(*panels), [dict(enumerate(DATA.labels))], "the label", 3), message
    )


def test_only_the_end_of_a_progress_bar_counts_as_printed():
    bars = " 1/16 ━━━━ 3s 2ms/step - accuracy: 0.1000\b\b\r16/16 ━━━━ 0s 2ms/step - accuracy: 0.9000\n"
    assert [each.text for each in work_of(printed=bars).printed.numbers if not each.whole] == ["0.9000"]


def rescaling(scale):
    return Component("Rescaling", {"scale": scale})


@pytest.mark.parametrize(
    ("divisor", "layers", "message"),
    [
        (255, (), ""),
        (127.5, (), ""),
        (1, (rescaling(1 / 255),), ""),
        (1, (Component("Normalization"),), ""),
        (1, (), "unscaled"),
        (1, (rescaling(1),), "unscaled"),
        (255 * 255, (), "scaled twice"),
        (255, (rescaling(1 / 255),), "scaled twice"),
    ],
)
def test_the_scale_is_what_reaches_the_first_weights(divisor, layers, message):
    work = work_of(divisor=divisor, layers=layers)
    assert holds(expect.learns_from(work, work.networks[0]), message)


@pytest.mark.parametrize("kind", [OWN_CODE, "Lambda"])
def test_a_models_own_code_is_held(kind):
    built = design(dense(8, "relu"), Component(kind), dense(3))
    assert kinds(expect.has_layers(built, ("Dense", {"units": 8}), ("Dense", {"units": 3}))) == {Held}
    assert kinds(expect.initialised_with(built, {"kernel_initializer": "Zeros"})) == {Held}
    assert kinds(expect.compiled_with(built, "Adam", "sparse_categorical_crossentropy")) == {Held}
    assert kinds(expect.learns_at(built, 0.1)) == {Held}
    work = work_of(divisor=1, layers=(Component(kind),))
    assert kinds(expect.learns_from(work, work.networks[0])) == {Held}


def figure_checks(work):
    (network,) = work.networks
    return [
        *expect.plots_history(work, network, "loss", "validation"),
        *expect.marks_minimum(work, network),
        *expect.plots_confusions(work, network),
        *expect.plots_class_counts(work, work.rows(TRAINING)),
        *expect.plots_function(work, np.abs, "the size"),
    ]


def test_a_figure_that_cannot_be_read_is_held_and_none_is_missing():
    assert kinds(figure_checks(work_of(Axes(title="A pie")))) == {Held}
    work = work_of()
    work.plots = []
    assert kinds([*figure_checks(work), *expect.captions_images(work, [], "the label", 1)]) == {Missing}


@pytest.mark.parametrize(
    "panels",
    [
        [Axes(title="1", pictures=(Picture(),))],
        [Axes(title=word, pictures=(Picture(row=row),)) for row, word in enumerate(["zero", "one"])],
    ],
)
def test_images_and_captions_that_cannot_be_read_are_held(panels):
    assert kinds(expect.captions_images(work_of(*panels), [{0: 0, 1: 1}], "the label", 1)) == {Held}


@pytest.mark.parametrize("unknown", ["training", "validation"])
def test_rows_that_are_not_recognised_are_held(unknown):
    axes = Axes(series=(curve([3, 2, 1]),), pictures=(Picture(np.eye(3) * 13),))
    work = work_of(axes, **{unknown: np.full(40, -1)})
    assert kinds([*expect.validates(work.networks[0]), *figure_checks(work)[:3]]) == {Held}


@pytest.mark.parametrize(
    ("printed", "kind", "message"),
    [
        ("Validation accuracy: 0.900", Right, "accuracy on 40"),
        ("Validation error rate: 0.100", Right, "error on 40"),
        ("Validation accuracy: 0.100", Wrong, "which is the error"),
    ],
)
def test_an_error_rate_is_not_called_the_accuracy(printed, kind, message):
    work = work_of(printed=printed)
    finding, *_ = expect.prints_validation_accuracy(work, work.networks[0])
    assert type(finding) is kind and message in finding.message


@pytest.mark.parametrize(
    ("last", "loss", "logits", "answers"),
    [
        ("sigmoid", "binary_crossentropy", False, [0, 0, 1]),
        ("linear", "BinaryCrossentropy", True, [1, 1, 1]),
        ("linear", "hinge", False, [1, 1, 1]),
        ("sigmoid", "mse", False, [0, 0, 1]),
        ("linear", "mse", False, [0.1, 0.4, 0.9]),
    ],
)
def test_a_single_output_is_read_by_its_activation_and_loss(last, loss, logits, answers):
    built, progress = design(dense(1, last), loss=loss, logits=logits), History(steps=1, batch_size=3)
    trace = Trace(
        rows=[Rows(np.arange(3), np.zeros(1), np.ones(1))],
        designs=[built],
        trainings=[Training(at=At(2, 0), design=0, until=1, rows=0, labelled=True, progress=progress)],
        readings=[Evaluation(at=At(3, 0), design=0, step=1, rows=0, answers=np.array([0.1, 0.4, 0.9]))],
    )
    (network,) = Run(Attempt(trace, Notebook(()), {}, Dataset(DATA.features, DATA.labels % 2), None)).networks
    assert network.results[0].answers.tolist() == answers
    assert kinds(
        [*expect.has_layers(built, ("Dense", {"units": 1})), *expect.compiled_with(built, "Adam", loss)]
    ) == {Right}


@pytest.mark.parametrize(
    ("lab", "said"),
    [
        ("mnist-dense", "Without dropout: lowest validation loss 0.600 at step 2; 0.700 at step 3."),
        ("mnist-dense", "Deep network, on 80 rows: validation accuracy 0.900."),
        ("mnist-dense", "It most often reads"),
        ("mnist-convnet", "After 3 steps on 80 rows: validation accuracy 0.900."),
        ("mnist-convnet", "Learning rate: 0.01 at step 0, 0.005 at step 500."),
    ],
)
def test_the_keras_labs_facts_are_read_from_the_record(lab, said):
    found = locate(lab)
    rubric = loading.load(found.rubric_files, [task.id for task in Solution.of(found).lab_summary().tasks])
    built = design(dense(3), rates=((0, 0.01), (1, 0.01), (500, 0.005)))
    available = dict.fromkeys(["design", "compiled"], built)
    names = {subject.name for task in rubric.tasks.values() for subject in task.subjects}
    work = work_of()
    available = dict.fromkeys(names, work.networks[0]) | available | {"work": work}
    assert said in " ".join(
        line for task in rubric.tasks.values() for line in facts.of(task, available, True)
    )
