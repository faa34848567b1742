"""Pickles a model that a worker trained. Pickles go from workers to kernels, and never the other way."""

import io
import pickle
from typing import Any

import numpy as np


def global_generator() -> np.random.RandomState:
    generator: np.random.RandomState = vars(np.random.mtrand)["_rand"]
    return generator


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # An unseeded model holds the global generator itself, and must not be left with a copy.
        return (global_generator, ()) if value is global_generator() else NotImplemented


def freeze(model: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer, protocol=5).dump(model)
    return buffer.getvalue()
