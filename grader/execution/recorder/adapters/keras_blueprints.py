"""Describes a Keras model as plain data."""

import contextlib
from collections.abc import Iterator
from typing import Any

import keras

from grader.records.networks import OWN_CODE, Blueprint, Component, Setting

# Either side of the round numbers at which schedules take a step.
_STEPS = (0, 1, 99, 100, 499, 500, 999, 1000, 1500, 1999, 2000, 5000, 10_000)
_MOST_LAYERS = 500


def describe(model: Any) -> Blueprint:
    layers = tuple(_layers(model))[:_MOST_LAYERS]
    if getattr(model, "optimizer", None) is None:
        return Blueprint(layers=layers)
    loss = model.loss
    if isinstance(loss, list | tuple | dict) and len(loss) == 1:
        (loss,) = loss.values() if isinstance(loss, dict) else loss
    optimizer = getattr(model.optimizer, "inner_optimizer", model.optimizer)
    return Blueprint(layers=layers, optimizer=_part(optimizer), loss=_part(loss), rates=_rates(optimizer))


def _layers(model: Any) -> Iterator[Component]:
    # A functional model may apply one layer twice, and plain operations such as `keras.ops.relu`.
    nodes = getattr(model, "_nodes_by_depth", {})
    applied = [node.operation for depth in sorted(nodes, reverse=True) for node in nodes[depth]]
    if not applied and not isinstance(model, keras.Sequential) and model.layers:
        # A subclass lists its layers, but only its `call` knows how they are used.
        yield Component(OWN_CODE)
    for layer in applied or model.layers:
        if hasattr(layer, "layers"):
            yield from _layers(layer)
        else:
            yield _part(layer)


def _part(thing: Any) -> Component:
    """A layer, an optimiser or a loss. A name says nothing about the notebook's own class or function."""
    if not str(getattr(thing, "__module__", "keras.")).startswith("keras."):
        return Component(OWN_CODE)
    if not hasattr(thing, "get_config"):
        return Component(str(getattr(thing, "__name__", thing))[:80])
    settings: dict[str, Setting] = {}
    with contextlib.suppress(Exception):
        settings = dict(_settings(thing.get_config()))
    if callable(activation := getattr(thing, "activation", None)):
        settings["activation"] = getattr(activation, "__name__", type(activation).__name__).lower()
    return Component(type(thing).__name__, settings)


def _settings(config: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Setting]]:
    for name, value in config.items():
        if name in ("name", "dtype", "seed"):
            continue
        if isinstance(value, dict) and isinstance(value.get("config"), dict):
            yield prefix + name, str(value.get("class_name"))
            yield from _settings(value["config"], f"{prefix}{name}.")
        elif isinstance(value, list | tuple) and all(hasattr(item, "__index__") for item in value):
            yield prefix + name, tuple(map(int, value))
        elif value is None or isinstance(value, bool | int | float | str) or getattr(value, "shape", 0) == ():
            yield prefix + name, value.item() if hasattr(value, "item") else value


def _rates(optimizer: Any) -> tuple[tuple[int, float], ...]:
    rate = optimizer._learning_rate
    with contextlib.suppress(Exception):
        return tuple((step, float(rate(step) if callable(rate) else rate)) for step in _STEPS)
    return ()
