"""An estimator's settings, in a form that compares by meaning."""

import math
from typing import Any

from grader.execution.protocol import estimator_spec

Settings = dict[str, Any]
# These change how long a fit runs or what it says, and not what is being tried.
INCIDENTAL = ("max_iter", "verbose", "n_iter_no_change", "warm_start", "random_state", "cache_size")


def final(spec: Any) -> Any:
    """The estimator that does the learning, inside any pipeline or one-against-the-rest wrapper."""
    last = estimator_spec.stages(spec)[-1]
    return final(last[3]["estimator"]) if last[2].startswith("OneVs") else last


def of(spec: Any) -> Settings:
    """A pipeline's earlier steps add theirs where the names are free, and so do estimators inside others."""
    stages = [*estimator_spec.stages(spec)[:-1], final(spec)]
    stages = [inner for stage in stages for inner in _inside(list(stage[3].values()))] + stages
    found = {name: estimator_spec.read(value) for stage in stages for name, value in stage[3].items()}
    if isinstance(found.get("hidden_layer_sizes"), int):
        found["hidden_layer_sizes"] = (found["hidden_layer_sizes"],)
    return found


def _inside(spec: Any) -> list[Any]:
    match spec:
        case ["object", str(module), _, dict(arguments)] if "model_selection" not in module:
            return [*_inside(list(arguments.values())), spec]
        case ["list" | "tuple", parts] | [*parts] if not isinstance(parts, str):
            return [each for part in parts for each in _inside(part)]
    return []


def with_values(spec: Any, changes: Settings) -> Any:
    target = final(spec)

    def rebuilt(part: Any) -> Any:
        if part is target:
            return [
                *part[:3],
                part[3] | {name: estimator_spec.write(value) for name, value in changes.items()},
            ]
        if isinstance(part, dict):
            return {name: rebuilt(each) for name, each in part.items()}
        return [rebuilt(each) for each in part] if isinstance(part, list | tuple) else part

    return rebuilt(spec)


def same(name: str, one: Any, other: Any) -> bool:
    if name == "batch_size":
        one, other = (200 if each == "auto" else each for each in (one, other))
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-6)
    return bool(one == other)


def among(name: str, value: Any, values: list[Any]) -> bool:
    return any(same(name, value, each) for each in values)
