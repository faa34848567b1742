"""The same images give the same two files, however they were saved, and neither holds a test label."""

import gzip
import importlib.util
import io
import re

import numpy as np
import pandas as pd
import pytest

from grader import bundled
from grader.errors import UserError
from grader.labs import idx
from grader.labs.data_files import obtain
from grader.labs.lab import labs_in, locate
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution

LABS = [locate("mnist-dense"), locate("mnist-convnet")]
needs_keras = pytest.mark.skipif(not importlib.util.find_spec("keras"), reason="needs the keras extra")
_rng = np.random.default_rng(0)
IMAGES, LABELS = _rng.integers(0, 256, (1000, 784)) * (_rng.random((1000, 784)) < 0.05), np.arange(1000) % 10
HEADER = ",".join(["label", *(f"pixel{i}" for i in range(784))])
ROWS = [",".join(map(str, row)) for row in np.c_[LABELS, IMAGES].tolist()]
CSV = "\n".join([HEADER, *ROWS, ""])


def prepared(folder, files, lab=LABS[0]):
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    recipe = Recipe(lab)
    return recipe.prepare(obtain(recipe, folder, [], folder).files)


def as_idx(images, labels):
    return {
        "t10k-images-idx3-ubyte.gz": gzip.compress(idx.write(images.reshape(-1, 28, 28)), 1),
        "t10k-labels.idx1-ubyte": idx.write(labels),
    }


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("idx"), as_idx(IMAGES, LABELS), LABS[1])


@needs_keras
def test_a_fifth_is_held_out_without_its_labels(data):
    train, test = (pd.read_csv(io.BytesIO(data.files[f"data/{name}.csv"])) for name in ("train", "test"))
    assert (",".join(train), list(test), len(data.files)) == (HEADER, list(train)[1:], 2)
    assert (len(train), len(test), data.dataset.hidden) == (800, 200, 200)
    assert np.array_equal(np.vstack([train.values[:, 1:], test]), data.dataset.features)
    own = {row.astype(np.uint8).tobytes(): label for row, label in zip(IMAGES, LABELS, strict=True)}
    assert [own[row.tobytes()] for row in data.dataset.features] == data.dataset.labels.tolist()
    assert Recipe(LABS[0]).for_students(data, {}).labels.tolist() == [*train["label"], *[0] * 200]


SAVED = {
    "kaggle": lambda: CSV,
    "excel": lambda: (
        "\ufeffDigits;;\r\n\r\n" + CSV.upper().replace(",", ";").replace("\n", "\r\n") + ";;;\r\n"
    ),
    "no header, reversed, with repeats": lambda: "\n".join([*ROWS[::-1], *ROWS[:5]]),
    "index": lambda: "\n".join([f",{HEADER}", *(f"{i},{row}" for i, row in enumerate(ROWS))]),
    "label last": lambda: re.sub(r"(?m)^(\w+),(.*)$", r'\2, "\1"', CSV),
}


@needs_keras
@pytest.mark.parametrize("way", SAVED)
def test_a_csv_file_gives_the_same_as_idx_files(data, tmp_path, way):
    assert prepared(tmp_path, {"Train.CSV": SAVED[way](), "test.csv": "ignored"}).files == data.files


@needs_keras
@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["a,b", "1,2"], "784 columns of pixels"),
        ([HEADER], "no images"),
        ([HEADER, ROWS[0], "", ROWS[1][:-2]], "line 4: it has 784 values"),
        ([HEADER, ROWS[0], ROWS[1][:-1] + "0.5"], r"line 3: \d*0.5 is not a whole number"),
        ([HEADER, "-1" + ROWS[0][1:]], "line 2: -1 is not"),
        ([HEADER, ROWS[0][1:]], "line 2: nan is not"),
        ([HEADER, "seven" + ROWS[0][1:]], "only numbers.*seven"),
        ([HEADER, *ROWS[:5] * 200], "5 different images"),
        ([HEADER, *("1" + row for row in ROWS)], "must be the ten digits"),
    ],
    ids=range(9),
)
def test_a_bad_csv_file_is_refused_with_its_cause(tmp_path, lines, cause):
    with pytest.raises(UserError, match=cause):
        prepared(tmp_path, {"train.csv": "\n".join(lines)})


@needs_keras
def test_large_data_is_cut_down_and_the_students_copy_is_refused(tmp_path):
    images = np.zeros((10_100, 784), np.uint8)
    images[:, :2] = np.c_[np.divmod(np.arange(10_100), 256)]
    (tmp_path / "handout").mkdir()
    data = prepared(tmp_path, as_idx(images, np.arange(10_100) % 10))
    assert (data.dataset.labelled, data.dataset.hidden) == (8000, 2000)
    with pytest.raises(UserError, match="the students' copy"):
        prepared(tmp_path / "handout", {"train.csv": data.files["data/train.csv"]})


@needs_keras
def test_a_folder_without_the_data_is_told_both_formats(tmp_path):
    with pytest.raises(UserError, match=r"(?s)t10k-images-idx3-ubyte.*or else:.*train\.csv"):
        prepared(tmp_path, {"test.csv": ""})


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.name)
def test_without_the_extra_a_lab_says_what_to_install(lab, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(UserError, match=r"pip install '\.\[keras\]'"):
        Recipe(lab)


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.name)
def test_the_stub_is_current_and_the_lab_is_worth_100(lab):
    assert lab.stub.read_bytes() == Solution.of(lab).stub().ipynb()
    assert lab.settings.max_points == 100


def test_the_engine_names_no_lab():
    names = "|".join(lab.name.partition("-")[0] for lab in labs_in(bundled.ASSIGNMENTS.parent))
    files = [file for file in bundled.PACKAGE.rglob("*.py") if "_bundled" not in file.parts]
    assert files and not [file for file in files if re.search(names, file.read_text("utf-8"), re.I)]
