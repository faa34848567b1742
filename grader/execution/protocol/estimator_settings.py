"""A scikit-learn estimator's settings, step by step, in a form that compares by meaning."""

import functools
import importlib
import inspect
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from grader.execution.protocol import estimator_spec

# These change how long a fit runs or what it says, and not what is being tried.
INCIDENTAL: tuple[str, ...] = (
    "max_iter",
    "verbose",
    "n_iter_no_change",
    "warm_start",
    "random_state",
    "cache_size",
)
INCIDENTAL += ("n_jobs", "verbosity")
# These learn nothing from the rows that they are fitted on, or only which categories there are.
_LEARN_NOTHING = {"Binarizer", "FunctionTransformer", "HashingVectorizer", "Normalizer", "PolynomialFeatures"}
_LEARN_NOTHING |= {"OneHotEncoder", "OrdinalEncoder", "DictVectorizer", "MissingIndicator"}
_LEARN_NOTHING |= {"ColumnTransformer", "FeatureUnion", "Pipeline", "make_column_selector"}
# What an MLP takes `batch_size="auto"` for.
_AUTOMATIC_BATCH = 200
# What scikit-learn does for a setting whose default has become the word "deprecated".
FORMER_DEFAULTS = {
    "criterion": "friedman_mse",
    "Cs": 10,
    "dual": False,
    "intercept_scaling": 1,
    "probability": False,
    "random_state": None,
    "shuffle": True,
    "use_legacy_attributes": None,
}


class Settings(Mapping[str, Any]):
    """Each step's are kept apart: a name that several steps have is listed as "SVC.degree".

    Looked up by that name alone, it is the one that the notebook set.
    """

    def __init__(self, spec: Any) -> None:
        self._steps = steps(spec)
        self._values: dict[str, Any] = {}
        self._owners: dict[str, list[Any]] = defaultdict(list)
        for step in self._steps:
            for name, value in _meant(step).items():
                self._values[f"{step[2]}.{name}"] = value
                self._owners[name].append(step)

    def __getitem__(self, name: str) -> Any:
        if name in self._values:
            return self._values[name]
        if not (owners := self._owners.get(plain(name))):
            if plain(name) == "alpha" and "LogisticRegression.C" in self._values:
                return _inverse(self._values["LogisticRegression.C"])
            raise KeyError(name)
        owner = (
            max(reversed(owners), key=lambda step: _intent(step, plain(name))) if owners[1:] else owners[0]
        )
        return self._values[f"{owner[2]}.{plain(name)}"]

    def __iter__(self) -> Iterator[str]:
        return (name if self._owners[plain(name)][1:] else plain(name) for name in self._values)

    def __len__(self) -> int:
        return len(self._values)

    def lists(self, name: str) -> bool:
        """Whether a setting goes by just this name here."""
        owners = len(self._owners.get(plain(name), ()))
        return owners > 1 and name in self._values if "." in name else owners == 1

    def by_step(self) -> dict[str, Any]:
        """Under names that mean the same in another pipeline: "PCA.tol", and "tol" for the last step."""
        last = f"{self._steps[-1][2]}."
        return {name.removeprefix(last): value for name, value in self._values.items()}

    def of_step(self, name: str) -> Any:
        """The value of one of `by_step`'s names. Raises KeyError if there is none."""
        last = f"{self._steps[-1][2]}.{name}"
        return self._values[last] if last in self._values else self[name]


def _meant(step: Any) -> dict[str, Any]:
    """Each setting in one spelling."""
    values = {name: estimator_spec.read(written) for name, written in step[3].items()}
    unset = {name for name, value in values.items() if isinstance(value, str) and value == "deprecated"}
    values |= {name: FORMER_DEFAULTS[name] for name in unset & FORMER_DEFAULTS.keys()}
    if isinstance(units := values.get("hidden_layer_sizes"), int):
        values["hidden_layer_sizes"] = (units,)
    if step[2] == "LogisticRegression" and "alpha" in values:
        alpha = values.pop("alpha")
        values["C"] = _inverse(alpha) if "C" in unset else values.get("C")
    return values


def _inverse(value: Any) -> Any:
    """Logistic regression's `alpha` is 1 / `C`."""
    if not isinstance(value, int | float):
        return value
    return 1 / value if value else math.inf


def plain(name: str) -> str:
    """Without its step."""
    return name.rpartition(".")[2].rpartition("__")[2]


def _intent(step: Any, name: str) -> tuple[bool, int]:
    """A setting is meant if it is not at its default, or else if it is among its class's first."""
    parameters = _parameters(step[1], step[2])
    if name not in parameters:
        return False, 0
    return not same(name, estimator_spec.read(step[3][name]), parameters[name].default), -list(
        parameters
    ).index(name)


@functools.cache
def _parameters(module: str, kind: str) -> Mapping[str, inspect.Parameter]:
    if not module.startswith("sklearn."):
        return {}
    return inspect.signature(getattr(importlib.import_module(module), kind)).parameters


def final(spec: Any) -> Any:
    """The estimator that does the learning, inside any pipeline or one-against-the-rest wrapper."""
    last = estimator_spec.stages(spec)[-1]
    return final(last[3]["estimator"]) if last[2].startswith("OneVs") else last


def steps(spec: Any) -> list[Any]:
    """Every estimator in this one, at any depth. The one that does the learning comes last."""
    stages = [*estimator_spec.stages(spec)[:-1], final(spec)]
    return [inner for stage in stages for inner in _inside(list(stage[3].values()))] + stages


def learning_steps(spec: Any) -> list[str]:
    """The classes in a transformer that learn from the rows, and so must not see test rows."""
    constant = [step for step in steps(spec) if step[3].get("strategy") == "constant"]
    return [step[2] for step in steps(spec) if step[2] not in _LEARN_NOTHING and step not in constant]


def _inside(spec: Any) -> list[Any]:
    match spec:
        case ["object", str(module), _, dict(arguments)] if "model_selection" not in module:
            return [*_inside(list(arguments.values())), spec]
        case ["list" | "tuple", parts] | [*parts] if not isinstance(parts, str):
            return [each for part in parts for each in _inside(part)]
    return []


def with_values(spec: Any, changes: Mapping[str, Any]) -> Any:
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
    if plain(name) == "batch_size":
        one, other = (_AUTOMATIC_BATCH if size == "auto" else size for size in (one, other))
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-6)
    return bool(one == other)


def among(name: str, value: Any, values: list[Any]) -> bool:
    return any(same(name, value, other) for other in values)
