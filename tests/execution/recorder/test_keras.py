"""What the recorder sees of Keras, in a confined kernel."""

import importlib.util
import io
import subprocess
import sys
import zipfile

import engine
import numpy as np
import pytest

from grader.labs import student_wheel
from grader.records.networks import OWN_CODE
from grader.rubric import Held, Right, Wrong, expect
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.run import Run

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("keras"), reason="needs the keras extra")
BUILD = """
from tensorflow import keras
model = keras.Sequential([keras.Input((64,)), keras.layers.Dropout(0.5), keras.layers.Dense(3, "softmax")])
rate = keras.optimizers.schedules.ExponentialDecay(0.1, 1000, 0.5, staircase=True)
model.compile(keras.optimizers.SGD(rate), "sparse_categorical_crossentropy", metrics=["acc"])
"""
FIT = "print(model.fit(X_train, y_train, 30, 2, 0, validation_data=(X_test, y_test)).history)"


def test_a_notebook_without_keras_never_loads_it():
    trace = engine.run(engine.LOAD, "import sys\nprint({'keras', 'jax'} & sys.modules.keys())")
    assert engine.printed(trace.cells[1]) == "set()\n"


def test_fits_and_loops_are_recorded_with_their_rows():
    loop = "for start in 90, 100:\n    model.train_on_batch(X[start : start + 10], y[start + 1 : start + 11])"
    trace = engine.run(engine.LOAD, BUILD, FIT, loop, "print(model.predict(X_test).argmax(1).tolist())")
    assert not engine.incidents(trace) and not trace.flags
    fitted, looped = Run(Attempt(trace, engine.notebook_of(), {}, engine.GLYPHS, None)).networks
    assert [part.kind for part in fitted.blueprint.layers] == ["Dropout", "Dense"]
    assert [dict(fitted.blueprint.rates)[step] for step in (999, 1000)] == pytest.approx([0.1, 0.05])
    assert (fitted.steps, fitted.batch_size, sorted(fitted.rows.index)) == (6, 30, list(range(90)))
    assert (looped.steps, len(looped.rows), looped.rows.divisor.tolist()) == (8, 110, [255])
    assert [training.labelled for training in looped.trainings] == [True, False]
    assert [(measure.step, measure.held_out) for measure in fitted.measures] == [(3, True), (6, True)]
    history = engine.printed(trace.cells[2])
    assert f"'acc': {fitted.curves('accuracy')[0].tolist()}" in history
    assert f"'val_loss': {[measure.value('loss') for measure in fitted.measures]}" in history
    assert engine.printed(trace.cells[4]).endswith(f"{looped.results[0].answers.tolist()}\n")


def test_a_loss_or_an_optimiser_of_the_notebooks_own_is_held():
    own = """
    def sparse_categorical_crossentropy(y, p): return keras.losses.sparse_categorical_crossentropy(y, p)
    class Loss(keras.losses.SparseCategoricalCrossentropy): pass
    class Optimiser(keras.optimizers.SGD): pass
    """
    ways = {
        "'sgd', keras.losses.sparse_categorical_crossentropy": Right,
        "'sgd', keras.losses.SparseCategoricalCrossentropy()": Right,
        "'sgd', sparse_categorical_crossentropy": Held,
        "'sgd', lambda y, p: sparse_categorical_crossentropy(y, p)": Held,
        "'sgd', Loss()": Held,
        "Optimiser(), 'sparse_categorical_crossentropy'": Held,
        "'sgd', keras.losses.mean_squared_error": Wrong,
    }
    trace = engine.run(engine.LOAD, BUILD, own, *(f"model.compile({way})" for way in ways))
    for cell, verdict in enumerate(ways.values(), 4):
        built = [design for design in trace.designs if design.at.cell <= cell][-1]
        (finding,) = expect.compiled_with(built, "SGD", "sparse_categorical_crossentropy")
        assert type(finding) is verdict, cell


@pytest.mark.slow
def test_one_output_is_a_probability_a_logit_or_a_value():
    source = """
    import keras
    of_logits = keras.losses.BinaryCrossentropy(from_logits=True)
    for last, loss, cut in ("sigmoid", "binary_crossentropy", 0.5), (None, of_logits, 0), (None, "mse", None):
        model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(1, last)])
        model.compile(keras.optimizers.Adam(0.05), loss, metrics=["acc" if cut else "mae"])
        model.fit(X_train, y_train if cut is None else y_train == 1, epochs=10, verbose=0)
        outputs = model.predict(X_test, verbose=0)[:, 0]
        print((outputs if cut is None else (outputs > cut).astype(int)).tolist())
        model.evaluate(X_test, y_test if cut is None else y_test == 1, verbose=0)
    """
    trace = engine.run(engine.LOAD, source)
    networks = Run(Attempt(trace, engine.notebook_of(), {}, engine.GLYPHS, None)).networks
    assert [network.task for network in networks] == ["classification", "classification", "regression"]
    answers = [network.results[0].answers.tolist() for network in networks]
    assert list(map(str, answers)) == engine.printed(trace.cells[1]).splitlines()
    assert set(answers[0]) == set(answers[1]) == {0, 1}
    assert networks[0].results[1].accuracy > 0.5
    predicted, evaluated = networks[2].results[:2]
    for metric in ("MSE", "MAE"):
        assert evaluated.value(metric) == pytest.approx(predicted.value(metric), rel=1e-4)


@pytest.mark.slow
def test_a_subclass_and_a_loop_in_jax_are_reported_as_unseen():
    subclass = """
    class Mine(keras.Model):
        def __init__(self):
            super().__init__()
            self.last = keras.layers.Dense(3, "softmax")
        def call(self, x):
            return self.last(x)
    model = Mine()
    model.compile("sgd", "sparse_categorical_crossentropy")
    """
    loop = """
    import jax
    def loss(weights):
        return model.stateless_call(weights, model.non_trainable_variables, X_train)[0].sum()
    jax.grad(loss)([variable.value for variable in model.trainable_variables]);
    """
    trace = engine.run(engine.LOAD, "import keras", subclass, FIT, loop)
    assert not engine.incidents(trace)
    assert [part.kind for part in trace.designs[-1].blueprint.layers] == [OWN_CODE, "Dense"]
    assert [(gap.at.cell, "loop of its own" in gap.message) for gap in trace.gaps] == [(5, True)]


@pytest.mark.slow
def test_the_students_wheel_imports_keras_as_grading_does(tmp_path):
    zipfile.ZipFile(io.BytesIO(student_wheel.wheel()[1])).extractall(tmp_path)
    # As Python does for the folder that pip installs into.
    source = f"import site; site.addsitedir({str(tmp_path)!r})\n{BUILD}\nprint(keras.backend.backend())"
    done = subprocess.run(
        [sys.executable, "-c", source], env={"HOME": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.stdout == "jax\n", done.stderr


@pytest.mark.slow
def test_an_unseeded_network_learns_the_same_every_time():
    first, second = (engine.run(engine.LOAD, BUILD, FIT).trainings[0].progress for _ in range(2))
    assert np.array_equal(first.by_step["loss"], second.by_step["loss"])


@pytest.mark.slow
def test_confinement_and_limits_hold_for_jax(tmp_path, limit_one_cell):
    limit_one_cell(5, seconds=5)
    (tmp_path / "labels.npy").write_bytes(b"secret")
    trace = engine.run(
        "import jax, jax.numpy as jnp, time\nsquare = jnp.ones((1500, 1500))\nprint(square @ square)",
        """
        wall, used = time.monotonic(), time.process_time()
        for _ in range(10):
            (square @ square).block_until_ready()
        assert time.process_time() - used < 1.3 * (time.monotonic() - wall), "more than one core"
        """,
        f"jnp.load({str(tmp_path / 'labels.npy')!r})",
        "held = [jnp.full(2**26, i).block_until_ready() for i in range(40)]",
        "jax.lax.while_loop(lambda x: x >= 0, lambda x: x % 7 + 1, 0).block_until_ready()",
        "print(int(square.sum()))",
        memory_bytes=2**30,
    )
    assert engine.incidents(trace) == {3: "error", 4: "memory", 5: "timeout"}
    assert "PermissionError" in trace.cells[2].incident.message
    assert engine.printed(trace.cells[5]) == "2250000\n"
