"""A Keras model's layers, in a form that does not depend on how they were written."""

import re
from collections.abc import Mapping
from itertools import takewhile

from grader.records.networks import Blueprint, Component, Setting

_RESHAPERS = ("InputLayer", "Flatten", "Reshape", "Identity", "Cast", "ExpandDims")
# Before the first layer with weights, these only bring the rows to scale.
_RESCALERS = ("Rescaling", "Normalization", "Lambda", "TrueDivide", "Divide", "Multiply")
_ACTIVATIONS = ("relu", "sigmoid", "softmax", "tanh", "elu", "gelu", "silu", "selu", "leakyrelu")
_MAIN = ("units", "filters", "rate", "pool_size")


def plain(blueprint: Blueprint) -> list[Component]:
    """An activation that stands alone becomes the setting of the layer that it belongs to."""
    found: list[Component] = []
    for part in blueprint.layers[len(_lead_in(blueprint)) :]:
        name = _activation(part)
        if name and (owner := _awaiting(found, name)) is not None:
            found[owner] = Component(found[owner].kind, found[owner].settings | {"activation": name})
        elif part.kind not in _RESHAPERS and name != "linear":
            found.append(part)
    return found


def widths(blueprint: Blueprint) -> tuple[Setting, ...]:
    """The units or filters of each layer that has any."""
    return tuple(
        part.settings[k] for part in blueprint.layers for k in ("units", "filters") if k in part.settings
    )


def rescalers(blueprint: Blueprint) -> list[str]:
    return [kind for kind in _lead_in(blueprint) if kind in _RESCALERS]


def _lead_in(blueprint: Blueprint) -> list[str]:
    return list(takewhile((*_RESHAPERS, *_RESCALERS).__contains__, (part.kind for part in blueprint.layers)))


def _activation(part: Component) -> str | None:
    if part.kind == "Activation":
        return str(part.settings.get("activation"))
    altered = part.settings.get("max_value") or part.settings.get("negative_slope")
    return (
        part.kind.lower()
        if part.kind.lower() in _ACTIVATIONS and not (part.kind == "ReLU" and altered)
        else None
    )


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


def loss_name(blueprint: Blueprint) -> str:
    """As `compile` takes it in a string."""
    kind = blueprint.loss.kind if blueprint.loss else "None"
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind).lower()


def spelt(kind: str, settings: Mapping[str, object]) -> str:
    main = [str(settings[name]).strip("()") for name in _MAIN if name in settings][:1]
    activation = [each for each in [settings.get("activation")] if isinstance(each, str) and each != "linear"]
    return f"{kind}({', '.join([*main, *activation])})".replace("`", "")
