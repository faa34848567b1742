"""Wraps library functions without changing how they look, and notices when a notebook replaces them."""

import functools
import inspect
import operator
import sys
from collections.abc import Callable
from typing import Any


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Calls `around(original, *args, **kwargs)` in place of `owner.name`."""
    found = vars(owner)[name]
    # An `available_if` method keeps its descriptor, so that `hasattr` answers as before.
    conditional = hasattr(found, "check") and hasattr(found, "fn")
    original = found.fn if conditional else found
    if not callable(original):
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return around(original, *args, **kwargs)

    if conditional:
        found.fn = wrapper
    else:
        setattr(owner, name, wrapper)


class PatchDetector:
    """Remembers a library's functions and methods as they are now."""

    def __init__(self, package: str) -> None:
        modules = [module for name, module in sys.modules.items() if name.partition(".")[0] == package]
        values = [value for module in modules for value in vars(module).values()]
        classes = {
            value for value in values if inspect.isclass(value) and value.__module__.startswith(package)
        }
        self._owners: list[tuple[Any, dict[str, Any]]] = [
            (owner, dict(vars(owner))) for owner in [*modules, *classes]
        ]

    def broken(self) -> list[str]:
        """What has been replaced since the last call."""
        changed = []
        for owner, before in self._owners:
            now = vars(owner)
            if len(now) == len(before) and all(map(operator.is_, now.values(), before.values(), strict=True)):
                continue
            for name, value in now.items():
                overrides = inspect.isclass(owner) and any(name in vars(base) for base in owner.__mro__[1:])
                replaced = callable(before[name]) or callable(value) if name in before else overrides
                if replaced and value is not before.get(name) and not name.startswith("__"):
                    changed.append(f"{owner.__name__}.{name}")
            before.clear()
            before.update(now)
        return changed
