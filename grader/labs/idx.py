"""IDX files of unsigned bytes, in which many sets of small images are published."""

import math
import struct

import numpy as np

from grader.errors import UserError
from grader.records.codec import Array


def labelled_images(
    files: dict[str, bytes], images: str, labels: str, shape: tuple[int, int]
) -> tuple[Array, Array]:
    """Each image of the file named `images` as a row of pixels, and its label."""
    pixels, classes = _read(images, files[images], shape), _read(labels, files[labels], ())
    if len(pixels) != len(classes):
        raise UserError(f"The data has {len(pixels):,} images but {len(classes):,} labels.")
    return pixels.reshape(len(pixels), math.prod(shape)), classes


def write(values: Array) -> bytes:
    return _header(values.shape) + values.astype(np.uint8).tobytes()


def _header(shape: tuple[int, ...]) -> bytes:
    return struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape)


def _read(name: str, content: bytes, row: tuple[int, ...]) -> Array:
    shape = (int.from_bytes(content[4:8]), *row)
    header = _header(shape)
    if not content.startswith(header) or len(content) != len(header) + math.prod(shape):
        what = f"{row[0]} × {row[1]} images" if row else "labels"
        raise UserError(f"The data file {name} is not a whole IDX file of {what}. Get it again.")
    return np.frombuffer(content, np.uint8, offset=len(header)).reshape(shape)
