"""Fingerprints of what a model has learnt, to tell one model from another without naming it."""

from typing import Any

import numpy as np
from blake3 import blake3

from grader.execution.protocol import estimator_spec

# Set on an estimator by its user, or by the search that is running it.
_BORROWED: tuple[str, ...] = (
    "_parent_callback_ctx",
    "_skl_callbacks",
    "_sklearn_output_config",
    "_stop_words_id",
)
# LightGBM's `set_params` writes to this.
_BORROWED += ("_other_params",)
# How another library's object gives up what it holds. The first two are XGBoost's and LightGBM's, whose
# whole state has settings that change after a fit.
_DUMPS = ("save_raw", "model_to_string", "__getstate__")

# A dictionary this large is a vocabulary, which its words tell from any other.
_VOCABULARY = 1000


def learnt(model: object) -> dict[str, Any]:
    """The attributes that fitting sets, which scikit-learn marks with an underscore."""
    return {
        name: value
        for name, value in vars(model).items()
        if (name.startswith("_") or name.endswith("_")) and name not in _BORROWED
    }


def fingerprints(model: object) -> dict[str, str]:
    """One per attribute, so that a subclass may add attributes and still match its replay."""
    found = {}
    for name, value in _parts(model).items():
        hasher = blake3()
        _feed(hasher, value, depth=0)
        found[name] = hasher.hexdigest(12)
    return found


def _parts(model: object) -> dict[str, Any]:
    # A pipeline keeps what it has learnt inside its `steps` parameter.
    steps = {"steps": [step for _, step in vars(model)["steps"]]} if "steps" in vars(model) else {}
    return {name: value for name, value in (learnt(model) | steps).items() if "time" not in name}


def _feed(hasher: blake3, value: Any, depth: int) -> None:
    if depth > 12:
        return
    if isinstance(value, np.ndarray) and not value.dtype.hasobject and not value.dtype.names:
        hasher.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
    elif isinstance(value, dict) and len(value) > _VOCABULARY:
        hasher.update("\0".join(sorted(map(str, value))).encode(errors="replace"))
    elif isinstance(value, bytes | bytearray):
        hasher.update(bytes(value))
    elif value is None or isinstance(value, bool | int | float | str | np.number):
        hasher.update(str(value).encode())
    else:
        for part in _inside(value):
            _feed(hasher, part, depth + 1)


def _inside(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        # The padding between a record's fields is arbitrary.
        return [value[name] for name in value.dtype.names] if value.dtype.names else list(value.flat)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, dict):
        return [value[key] for key in sorted(value, key=str) if "time" not in str(key)]
    if hasattr(value, "indptr"):
        return [value.data, value.indices]
    if hasattr(value, "get_params"):
        return [_parts(value)]
    if type(value).__name__ in ("Tree", "TreePredictor"):
        return [value.__getstate__()]
    if estimator_spec.in_library(type(value).__module__):
        return [getattr(value, next(name for name in _DUMPS if hasattr(value, name)))()]
    return []
