"""A Keras model's layers, in a form that does not depend on how they were written."""

import re
from collections.abc import Mapping
from itertools import takewhile

from grader.records.networks import OWN_CODE, Blueprint, Component, Setting

_RESHAPERS = ("InputLayer", "Flatten", "Reshape", "Identity", "Cast", "ExpandDims")
# Before the first layer with weights, these only bring the rows to scale.
_RESCALERS = ("Rescaling", "Normalization", "Lambda", "TrueDivide", "Divide", "Multiply")
_ACTIVATIONS = ("relu", "sigmoid", "softmax", "tanh", "elu", "gelu", "silu", "selu", "leakyrelu")
_LOSSES = {"mse": "mean_squared_error", "mae": "mean_absolute_error", "own_code": OWN_CODE}


def plain(blueprint: Blueprint) -> list[Component]:
    """An activation that stands alone becomes the setting of the layer that it belongs to."""
    found: list[Component] = []
    for part in blueprint.layers[len(_lead_in(blueprint)) :]:
        name = _activation(part)
        if name and (owner := _awaiting(found, name)) is not None:
            found[owner] = Component(found[owner].kind, found[owner].settings | {"activation": name})
        elif not _does_nothing(part):
            found.append(part)
    return found


def _does_nothing(part: Component) -> bool:
    amount = part.settings.get("rate", part.settings.get("stddev"))
    return part.kind in _RESHAPERS or _activation(part) == "linear" or amount == 0


def has_own_code(blueprint: Blueprint) -> bool:
    return any(part.kind in (OWN_CODE, "Lambda") for part in plain(blueprint))


def widths(blueprint: Blueprint) -> tuple[Setting, ...]:
    """The units or filters of each layer that has any."""
    sizes = (part.settings.get("units", part.settings.get("filters")) for part in blueprint.layers)
    return tuple(filter(None, sizes))


def rescalers(blueprint: Blueprint) -> list[Component]:
    return [part for part in _lead_in(blueprint) if part.kind in _RESCALERS]


def _lead_in(blueprint: Blueprint) -> list[Component]:
    return list(takewhile(lambda part: part.kind in _RESCALERS or _does_nothing(part), blueprint.layers))


def _activation(part: Component) -> str | None:
    if part.kind == "Activation":
        return str(part.settings.get("activation"))
    altered = part.kind == "ReLU" and (part.settings.get("max_value") or part.settings.get("negative_slope"))
    return part.kind.lower() if part.kind.lower() in _ACTIVATIONS and not altered else None


def _awaiting(layers: list[Component], activation: str) -> int | None:
    """ReLU gives the same after max pooling or dropout as before."""
    for position in reversed(range(len(layers))):
        if layers[position].settings.get("activation") == "linear":
            return position
        if activation != "relu" or not re.match("MaxPool|Dropout", layers[position].kind):
            break
    return None


def last_activation(blueprint: Blueprint) -> Setting:
    return next((part.settings.get("activation") for part in plain(blueprint)[-1:]), None)


def takes_logits(blueprint: Blueprint) -> bool:
    return bool(blueprint.loss and blueprint.loss.settings.get("from_logits"))


def loss_name(loss: Component | None) -> str:
    """As `compile` takes it in a string, spelt out."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", loss.kind if loss else "None").lower()
    return _LOSSES.get(name, name)


def spelt(kind: str, settings: Mapping[str, object]) -> str:
    names = ("units", "filters", "rate", "pool_size", "activation")
    main = [str(settings[name]).strip("()") for name in names if settings.get(name) not in (None, "linear")]
    return f"{kind}({', '.join(main)})".replace("`", "")
