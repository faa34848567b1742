"""Stand-in data for the MNIST labs: the 8 by 8 digits that come with scikit-learn, enlarged and distorted.

Those are "Optical Recognition of Handwritten Digits" by Alpaydin and Kaynak, doi:10.24432/C50P49, CC BY 4.0.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import affine_transform
from sklearn.datasets import load_digits

SIDE = 28
# As in MNIST, a digit is about 20 pixels high, so the corners are always blank.
_SHRINK = 8 / 20
_SLANT, _SHIFT = 0.07, 0.25


def draw(count: int, seed: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Returns `count` images, ink bright on a background of 0, and their labels."""
    rng, digits = np.random.default_rng(seed), load_digits()
    chosen = rng.integers(len(digits.target), size=count)
    images = np.zeros((count, SIDE, SIDE))
    for image, small in zip(images, digits.images[chosen], strict=True):
        matrix = _SHRINK * (np.eye(2) + rng.normal(0, _SLANT, (2, 2)))
        offset = rng.normal(3.5, _SHIFT, 2) - matrix @ np.full(2, (SIDE - 1) / 2)
        affine_transform(small / 16, matrix, offset, output=image, order=1, mode="grid-constant")
    return np.rint(255 * np.clip(2 * images - 0.6, 0, 1)).astype(np.uint8), digits.target[chosen].astype(
        np.uint8
    )
