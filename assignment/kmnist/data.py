"""The K-MNIST training set, under the course's file names or the official ones."""

from grader.errors import UserError
from grader.labs import idx
from grader.labs.recipe import Data, DataFile
from grader.records.dataset import Dataset

IMAGES, LABELS = "Ktrain-images-idx3-ubyte", "Ktrain-labels-idx1-ubyte"
SHAPE = (28, 28)
# TODO 9 takes 5,000 images for training and 5,000 for testing.
FEWEST = 10_000

_HOME = "https://codh.rois.ac.jp/kmnist/dataset/kmnist"
FILES = (
    DataFile(
        (IMAGES, "train-images-idx3-ubyte"),
        f"{_HOME}/train-images-idx3-ubyte.gz",
        "sha256:51467d22d8cc72929e2a028a0428f2086b092bb31cfb79c69cc0a90ce135fde4",
    ),
    DataFile(
        (LABELS, "train-labels-idx1-ubyte"),
        f"{_HOME}/train-labels-idx1-ubyte.gz",
        "sha256:e38f9ebcd0f3ebcdec7fc8eabdcdaef93bb0df8ea12bee65224341c8183d8e17",
    ),
)


def prepare(files: dict[str, bytes]) -> Data:
    images, labels = idx.labelled_images(files, IMAGES, LABELS, SHAPE)
    if len(images) < FEWEST:
        raise UserError(f"The data has {len(images):,} images, and the lab needs at least {FEWEST:,}.")
    dataset = Dataset(images, labels, SHAPE)
    return Data(dataset, {f"data/{name}.gz": content for name, content in files.items()})


def stand_in() -> dict[str, bytes]:
    # Imported here, as it takes scipy with it.
    from .glyphs import draw  # type: ignore[import-not-found, unused-ignore]

    images, labels = draw(FEWEST, seed=0)
    return {IMAGES: idx.write(images.reshape(-1, *SHAPE)), LABELS: idx.write(labels)}
