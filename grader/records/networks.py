"""Keras models, as the kernel describes them. Training is not replayed; rows and labels are checked."""

from msgspec import Struct

from grader.records.codec import Array

Setting = bool | int | float | str | tuple[int, ...] | None
# By name, such as "loss" or "val_accuracy".
Curves = dict[str, Array]
# The kind of a layer, a loss, an optimiser or a subclassed model whose work is the notebook's own code.
OWN_CODE = "OwnCode"


class Component(Struct, frozen=True):
    """A layer, an optimiser or a loss. Nested settings have names like "kernel_initializer.stddev"."""

    kind: str
    settings: dict[str, Setting] = {}


class Blueprint(Struct, frozen=True, kw_only=True):
    # In order, with nested models opened up.
    layers: tuple[Component, ...]
    # These are set once it is compiled.
    optimizer: Component | None = None
    loss: Component | None = None
    # The learning rate at some steps, whatever kind of schedule gives it.
    rates: tuple[tuple[int, float], ...] = ()


class History(Struct, frozen=True, eq=False, kw_only=True):
    """One call of `fit`, or one statement's calls of `train_on_batch`."""

    steps: int
    batch_size: int
    by_epoch: Curves = {}
    by_step: Curves = {}
