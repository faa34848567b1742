"""A Keras model's layers, in a form that does not depend on how they were written."""

import re

from grader.records.networks import Blueprint, Part, Setting

# These only bring rows into shape or to scale.
_PLUMBING = ("InputLayer", "Flatten", "Reshape", "Identity", "Rescaling", "Normalization")
_ACTIVATIONS = {
    "relu",
    "sigmoid",
    "softmax",
    "tanh",
    "elu",
    "gelu",
    "silu",
    "selu",
    "leakyrelu",
    "logsoftmax",
}
_MAIN = ("units", "filters", "rate", "pool_size")


def plain(blueprint: Blueprint) -> list[Part]:
    """An activation that stands alone becomes the setting of the layer that it belongs to."""
    found: list[Part] = []
    for part in blueprint.layers:
        name = _activation(part)
        if name and (owner := _awaiting(found, name)) is not None:
            found[owner] = Part(found[owner].kind, found[owner].settings | {"activation": name})
        elif part.kind not in _PLUMBING and name != "linear":
            found.append(part)
    return found


def _activation(part: Part) -> str | None:
    if part.kind == "Activation":
        return str(part.settings.get("activation"))
    altered = part.settings.get("max_value") or part.settings.get("negative_slope")
    return (
        part.kind.lower()
        if part.kind.lower() in _ACTIVATIONS and not (part.kind == "ReLU" and altered)
        else None
    )


def _awaiting(layers: list[Part], activation: str) -> int | None:
    """ReLU gives the same after max pooling or dropout as before."""
    for position in reversed(range(len(layers))):
        if layers[position].settings.get("activation") == "linear":
            return position
        if activation != "relu" or not re.match("MaxPool|Dropout", layers[position].kind):
            break
    return None


def outputs_probabilities(blueprint: Blueprint) -> bool:
    return any(part.settings.get("activation") == "softmax" for part in plain(blueprint)[-1:])


def takes_logits(blueprint: Blueprint) -> bool:
    return bool(blueprint.loss and blueprint.loss.settings.get("from_logits"))


def loss_name(blueprint: Blueprint) -> str:
    """As `compile` takes it in a string."""
    kind = blueprint.loss.kind if blueprint.loss else "None"
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind).lower()


def spelt(kind: str, settings: dict[str, Setting]) -> str:
    main = [str(settings[name]) for name in _MAIN if name in settings][:1]
    activation = [str(each) for each in [settings.get("activation")] if each not in (None, "linear")]
    return f"{kind}({', '.join([*main, *activation])})".replace("`", "")
