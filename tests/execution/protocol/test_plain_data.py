"""Tables and specs come back as they went, and can name nothing outside scikit-learn."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from grader.execution.protocol import estimator_spec, tables
from grader.records.codec import dumps, loads

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
scalars = st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.floats(allow_nan=False)
values = st.recursive(
    scalars | st.text("abc", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(scalars, inner),
    max_leaves=6,
)


def sent(spec):
    return loads(dumps(spec), Any)


@quick
@given(arrays.arrays(st.sampled_from(["u1", "i8", "f4", "f8", "?"]), arrays.array_shapes()), st.booleans())
def test_an_array_keeps_its_bits_and_layout(array, fortran):
    array = np.asfortranarray(array) if fortran else array
    table, content = tables.pack(array)
    back = tables.unpack(table, content)
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())
    assert array.ndim != 2 or back.flags.f_contiguous == array.flags.f_contiguous
    assert tables.holds(table, content)
    assert not tables.holds(table, bytes(content) + b".")


def test_a_frame_of_mixed_columns_comes_back():
    frame = pd.DataFrame({"size": [1.5, np.nan], "n": [1, 2], "kind": pd.Series(["a", "b"], dtype=object)})
    pd.testing.assert_frame_equal(tables.unpack(*tables.pack(frame)), frame)


@quick
@given(values)
def test_a_setting_comes_back_with_its_type(value):
    spec = sent(estimator_spec.write(value))
    assert repr(estimator_spec.build(spec)) == repr(value)
    assert estimator_spec.read(spec) in {estimator_spec.read(estimator_spec.write(value))}


def test_a_pipeline_comes_back():
    model = make_pipeline(PCA(3, random_state=0), MLPClassifier((np.int64(4), 2)))
    spec = sent(estimator_spec.write(model))
    assert repr(estimator_spec.build(spec)) == repr(model)
    assert [estimator_spec.read(stage) for stage in estimator_spec.stages(spec)] == ["PCA", "MLPClassifier"]
    assert not estimator_spec.is_seeded(spec)
    assert estimator_spec.is_seeded(estimator_spec.write(model.set_params(mlpclassifier__random_state=1)))


@pytest.mark.parametrize("value", [len, lambda: 0, type("Own", (BaseEstimator,), {})(), 2**70])
def test_a_students_own_code_is_not_plain_data(value):
    with pytest.raises(tables.Unsupported):
        estimator_spec.write(value)


@pytest.mark.parametrize(
    "spec",
    [
        ["object", "pathlib", "Path", {}],
        ["object", "sklearn.pipeline", "Parallel", {}],
        ["object", "sklearn.pipeline", "make_pipeline", {}],
        ["object", "sklearn.pipeline", "Pipeline", {"steps": ["list", []], "memory": "pickles"}],
        ["ufunc", "load"],
        ["selector", "RFE"],
    ],
)
def test_a_spec_cannot_name_other_code(spec):
    with pytest.raises(tables.Unsupported):
        estimator_spec.build(spec)
