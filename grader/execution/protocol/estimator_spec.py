"""Estimators and their settings as plain data. Only scikit-learn's and allowed libraries' can be named."""

import functools
import importlib
import inspect
from typing import Any

import numpy as np

from grader.execution.protocol.tables import Unsupported

_CONTAINERS = {"list": list, "tuple": tuple}
# Among a transformer's arguments: the kind of table that it returns, unless that is an array.
_OUTPUT = "set_output"
# These draw from NumPy's global generator, and take no `random_state`.
_UNSEEDABLE = ("SVR", "NuSVR", "mutual_info_classif", "mutual_info_regression")
_libraries: set[str] = set()


def allow(libraries: tuple[str, ...]) -> None:
    """Lets this process name these libraries' estimators. Kernels and workers serve one lab each."""
    _libraries.update(set(libraries) - {"sklearn"})


def in_library(module: str) -> bool:
    return module.partition(".")[0] in _libraries


def is_library_estimator(kind: type) -> bool:
    return in_library(kind.__module__) and hasattr(kind, "get_params") and hasattr(kind, "fit")


def stock_class(value: object) -> type | None:
    """The class of scikit-learn or an allowed library that `value` is, or is a subclass of."""
    for base in type(value).__mro__:
        if is_library_estimator(base):
            return base
        if base.__module__.startswith("sklearn.") and base.__module__ != "sklearn.base" and _usable(base):
            return base
    return None


def _usable(kind: type) -> bool:
    """Estimators, kernels, splitters and column selectors."""
    return hasattr(kind, "get_params") or hasattr(kind, "split") or kind.__name__ == "make_column_selector"


def write(value: Any) -> Any:
    """A scalar, or a list of a tag and its parts."""
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return ["scalar", value.dtype.str, value.item()]
    if isinstance(value, str):
        return str(value)
    if value is None or type(value) in (bool, float) or (type(value) is int and abs(value) < 2**63):
        return value
    if type(value) in _CONTAINERS.values():
        return [type(value).__name__, [write(item) for item in value]]
    if isinstance(value, dict):
        return ["dict", [[write(key), write(item)] for key, item in value.items()]]
    if isinstance(value, np.random.RandomState):
        return ["rng", write(value.get_state())]
    if isinstance(value, slice):
        return ["slice", value.start, value.stop, value.step]
    if isinstance(value, type) and value.__module__ in ("numpy", "builtins"):
        return ["type", np.dtype(value).str]
    if isinstance(value, np.ufunc):
        return ["ufunc", value.__name__]
    if inspect.isfunction(value) and value.__module__.startswith("sklearn.feature_selection."):
        return ["selector", value.__name__]
    if kind := stock_class(value):
        return ["object", kind.__module__, kind.__name__, _arguments(value, kind)]
    if isinstance(value, range) or hasattr(value, "__array__"):
        array = np.asarray(value)
        return ["array", array.dtype.str, write(array.tolist())]
    raise Unsupported(type(value).__name__)


@functools.cache
def _parameters(kind: type) -> list[str]:
    return list(inspect.signature(kind).parameters)


def _arguments(value: Any, kind: type) -> dict[str, Any]:
    if is_library_estimator(kind):
        # Its constructor may take `**kwargs`, and it may keep `n_jobs` with what it learns.
        given = value.get_params(deep=False)
    else:
        names = [name for name in _parameters(kind) if hasattr(value, name) and name != "n_jobs"]
        given = {name: getattr(value, name) for name in names}
    # A pipeline's `memory` is a folder of pickles, and neither it nor `n_jobs` changes a result.
    found = {name: write(argument) for name, argument in given.items() if name != "memory"}
    if hasattr(value, "set_output") and kind.__name__ != "Pipeline" and not hasattr(value, "predict"):
        usual = importlib.import_module("sklearn").get_config()["transform_output"]
        output = getattr(value, "_sklearn_output_config", {}).get("transform", usual)
        found |= {} if output == "default" else {_OUTPUT: write(output)}
    return found


def build(spec: Any) -> Any:
    match spec:
        case None | bool() | int() | float() | str():
            return spec
        case ["scalar", dtype, value]:
            return np.dtype(dtype).type(value)
        case ["list" | "tuple" as kind, items]:
            return _CONTAINERS[kind](build(item) for item in items)
        case ["dict", items]:
            return {build(key): build(item) for key, item in items}
        case ["rng", state]:
            generator = np.random.RandomState()
            generator.set_state(build(state))
            return generator
        case ["slice", *bounds]:
            return slice(*bounds)
        case ["type", dtype]:
            return np.dtype(dtype).type
        case ["ufunc", name] if isinstance(getattr(np, name), np.ufunc):
            return getattr(np, name)
        case ["selector", name] if name.endswith(("_classif", "_regression", "chi2")):
            return getattr(importlib.import_module("sklearn.feature_selection"), name)
        case ["array", dtype, values]:
            return np.array(build(values), dtype)
        case ["object", module, name, arguments] if "memory" not in arguments:
            given = {key: build(argument) for key, argument in arguments.items()}
            output = given.pop(_OUTPUT, None)
            made = _class(module, name)(**given)
            return made.set_output(transform=output) if output else made
    raise Unsupported(repr(spec)[:80])


def _class(module: str, name: str) -> Any:
    allowed = module.startswith("sklearn.") or in_library(module)
    if allowed and not any(part in module for part in ("._build_utils", ".tests", ".__main__")):
        kind = getattr(importlib.import_module(module), name)
        usable = is_library_estimator if in_library(module) else _usable
        if isinstance(kind, type) and kind.__module__ == module and usable(kind):
            return kind
    raise Unsupported(f"{module}.{name}")


def read(spec: Any) -> Any:
    """The value as a rubric compares it: hashable, with sequences as tuples and objects by class name."""
    match spec:
        case ["scalar", _, value]:
            return read(value)
        case float() if np.isnan(spec):
            return "nan"  # An imputer's `missing_values` has to equal itself.
        case ["list" | "tuple" | "dict" as kind, items]:
            return tuple(tuple(map(read, item)) if kind == "dict" else read(item) for item in items)
        case ["array", _, values]:
            return read(values)
        case ["object", _, name, _] | ["ufunc" | "selector" | "type", name]:
            return name
        case ["rng", _]:
            return "RandomState"
        case [tag, *parts]:
            return f"{tag}{tuple(parts)}"
    return spec


def stages(spec: Any) -> list[Any]:
    """A pipeline's steps in order; any other estimator is its own only step."""
    match spec:
        case ["object", _, "Pipeline", {"steps": [_, steps]}]:
            return [stage for _, (_, step) in steps for stage in stages(step)]
        case ["object", *_]:
            return [spec]
    return []


def is_seeded(spec: Any) -> bool:
    """Whether a fit leaves NumPy's global generator alone."""
    if isinstance(spec, dict):
        return spec.get("random_state", 0) is not None and is_seeded(list(spec.values()))
    return all(map(is_seeded, spec)) if isinstance(spec, list) else spec not in _UNSEEDABLE
