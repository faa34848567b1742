import numpy as np
import pytest
from engine import GLYPHS
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from grader.execution.recognition import labels, pictures
from grader.execution.recognition.rows import Recogniser, RowIndex

INDEX = RowIndex(GLYPHS)
quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)


@quick
@given(
    st.lists(st.integers(0, 149), min_size=1, max_size=30),
    st.sampled_from([0, 127.5, 33.3]),
    st.sampled_from([1, 127.5, 255, 256]),
    st.sampled_from(["f4", "f8"]),
)
def test_rows_are_found_at_any_scale(index, offset, divisor, dtype):
    held = ((GLYPHS.features[index].astype(float) - offset) / divisor).astype(dtype)
    rows = Recogniser(INDEX).rows(held)
    assert rows.index.tolist() == index
    assert np.array_equal(rows.values(GLYPHS), held)


def test_rows_standardised_by_hand_are_found():
    recogniser, X = Recogniser(INDEX), GLYPHS.features
    scaled = (X - X[:90].mean(axis=0)) / X[:90].std(axis=0)
    assert recogniser.rows(scaled[:90]).index.tolist() == list(range(90))
    assert recogniser.rows(scaled[90:92]).index.tolist() == [90, 91]


def test_other_rows_are_not_mistaken_for_the_data():
    noise = np.random.default_rng(0).random((500, 64))
    assert Recogniser(INDEX).rows(noise).index.tolist() == [-1] * 500


@quick
@given(st.integers(1, 3), st.integers(1, 3), st.integers(0, 3), st.integers(0, 3))
def test_each_tile_of_a_padded_montage_is_found(height, width, before, kind):
    padding = [(before, before), (0, before), (before, 0), (0, 0)][kind]
    tiles = GLYPHS.features[: height * width].reshape(height, width, 8, 8)
    montage = np.block([[np.pad(tile, padding) for tile in row] for row in tiles])
    assert [picture.row for picture in pictures.identify(montage, Recogniser(INDEX), dict)] == list(
        range(height * width)
    )


@quick
@given(st.integers(0, 149), st.integers(40, 200), st.sampled_from(["NEAREST", "BICUBIC", "LANCZOS"]))
def test_an_enlarged_picture_is_found(row, side, method):
    image = Image.fromarray(GLYPHS.features[row].reshape(8, 8)).resize((side, side), Image.Resampling[method])
    assert [picture.row for picture in pictures.identify(np.asarray(image), Recogniser(INDEX), dict)] == [row]


def test_enlarged_noise_is_no_row():
    noise = np.kron(np.random.default_rng(0).random((8, 8)), np.ones((5, 5)))
    assert [picture.row for picture in pictures.identify(noise, Recogniser(INDEX), dict)] == [None]


@pytest.mark.parametrize(
    ("y", "meaning"),
    [
        (GLYPHS.labels[:, None], {}),
        (np.eye(3)[GLYPHS.labels], {}),
        (np.array(["o", "ki", "su"])[GLYPHS.labels], {"o": 0, "ki": 1, "su": 2}),
        (np.sort(GLYPHS.labels), None),
    ],
)
def test_labels_are_understood_in_any_form(y, meaning):
    assert labels.meanings(y, np.arange(len(y)), GLYPHS) == meaning
