"""MNIST, from IDX files or a Kaggle-style CSV file. Notebooks get two CSV files, one without its labels."""

import hashlib
import io
import re

import numpy as np
from numpy.typing import NDArray

from grader.errors import UserError
from grader.labs import idx
from grader.labs.recipe import Data, DataFile
from grader.records.dataset import Dataset

Bytes = NDArray[np.uint8]

IMAGES, LABELS, TABLE = "train-images-idx3-ubyte", "train-labels-idx1-ubyte", "train.csv"
SHAPE, PIXELS = (28, 28), 784
# The labs' epochs and steps are sized for MOST images, of which a fifth become the test part.
FEWEST, MOST = 1_000, 10_000

_HOME = "https://ossci-datasets.s3.amazonaws.com/mnist"
FILES = (
    DataFile(
        (IMAGES, "train-images.idx3-ubyte", "t10k-images-idx3-ubyte", "t10k-images.idx3-ubyte"),
        f"{_HOME}/{IMAGES}.gz",
        "md5:f68b3c2dcbeaaa9fbdd348bbdeb94873",
    ),
    DataFile(
        (LABELS, "train-labels.idx1-ubyte", "t10k-labels-idx1-ubyte", "t10k-labels.idx1-ubyte"),
        f"{_HOME}/{LABELS}.gz",
        "md5:d53e105ee54ea40749a09fcbcd1e9432",
    ),
)
# Kaggle's test.csv has no labels to score against, so it is not used.
OTHER_FILES = (DataFile((TABLE, "mnist_train.csv")),)


def prepare(files: dict[str, bytes]) -> Data:
    images, labels = (
        _from_csv(files[TABLE]) if TABLE in files else idx.labelled_images(files, IMAGES, LABELS, SHAPE)
    )
    # Shuffled by content, so the same images give the same parts from any file, and none is in both.
    by_digest = {hashlib.sha256(image.tobytes()).digest(): row for row, image in enumerate(images)}
    order = [by_digest[digest] for digest in sorted(by_digest)]
    if len(order) < FEWEST:
        raise UserError(
            f"The data has {len(order):,} different images, and the lab needs at least {FEWEST:,}."
        )
    if order == list(range(len(order))):
        raise UserError(
            f"This {TABLE} is the students' copy, which lacks the test part. "
            "Pass as --data the folder that the handout was made from."
        )
    images, labels = images[order[:MOST]], labels[order[:MOST]]
    if np.unique(labels).tolist() != list(range(10)):
        raise UserError(f"The labels must be the ten digits, but they are {np.unique(labels)[:20].tolist()}.")
    known = len(labels) - len(labels) // 5
    names = [f"pixel{number}" for number in range(PIXELS)]
    given = {
        "data/train.csv": _csv(["label", *names], np.column_stack([labels, images])[:known]),
        "data/test.csv": _csv(names, images[known:]),
    }
    return Data(Dataset(images, labels, SHAPE, hidden=len(labels) - known), given)


def stand_in() -> dict[str, bytes]:
    # Imported here, as it takes scikit-learn with it.
    from .digits import draw  # type: ignore[import-not-found, unused-ignore]

    images, labels = draw(2_500, seed=0)
    return {IMAGES: idx.write(images), LABELS: idx.write(labels)}


def _csv(header: list[str], table: Bytes) -> bytes:
    spelt = np.arange(256).astype(str).astype(object)
    return "\n".join([*map(",".join, [header, *spelt[table].tolist()]), ""]).encode()


def _from_csv(content: bytes) -> tuple[Bytes, Bytes]:
    """The label's column is the one named so, or else the one before the pixels."""
    import pandas as pd

    lines = enumerate(content.decode("utf-8-sig", errors="replace").splitlines(), 1)
    rows = {number: re.sub(r"[;\t|]", ",", line).rstrip(", ") for number, line in lines}
    rows = {number: row for number, row in rows.items() if row}
    # A title may stand above the table, and an index to the left of it.
    first = next((number for number, row in rows.items() if row.count(",") in (PIXELS, PIXELS + 1)), 0)
    if not first:
        raise UserError(
            f"{TABLE} needs a column of labels and {PIXELS} columns of pixels, and no row has those."
        )
    names = [name.strip('" ').lower() for name in rows[first].split(",")]
    has_header = not names[-1][:1].isdigit() or "label" in names
    rows = {number: row for number, row in rows.items() if number >= first + has_header}
    for number, row in rows.items():
        if (cells := row.count(",") + 1) != len(names):
            raise UserError(f"{TABLE}, line {number}: it has {cells} values instead of {len(names)}.")
    if not rows:
        raise UserError(f"{TABLE} has a header but no images.")
    label = names.index("label") if "label" in names else len(names) - PIXELS - 1
    columns = [label, *[column for column in range(len(names)) if column != label][-PIXELS:]]
    try:
        text = io.StringIO("\n".join(rows.values()))
        values = pd.read_csv(text, header=None, dtype=np.float32, skipinitialspace=True).to_numpy()[
            :, columns
        ]
    except ValueError as error:
        raise UserError(f"{TABLE} must hold only numbers below its header: {error}") from None
    if len(odd := np.argwhere(values != values.clip(0, 255).round())):
        line, value = list(rows)[odd[0, 0]], values[tuple(odd[0])]
        raise UserError(f"{TABLE}, line {line}: {value:g} is not a whole number from 0 to 255.")
    table = values.astype(np.uint8)
    return table[:, 1:], table[:, 0]
