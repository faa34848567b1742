"""Makes a result computed elsewhere look as if the call had run here."""

import functools
import importlib
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from types import ModuleType

import numpy as np

from grader.execution.protocol import estimator_spec
from grader.execution.protocol.messages import Outcome


class SideEffects:
    def __init__(self) -> None:
        # Notebooks time their fits, and a cached fit should not appear to take no time.
        self._ahead = {"time": 0.0, "perf_counter": 0.0, "process_time": 0.0}
        self._real = {name: getattr(time, name) for name in self._ahead}
        for name, clock in self._real.items():
            setattr(time, name, self._shifted(name, clock))
        timeit.default_timer = time.perf_counter

    def _shifted(self, name: str, clock: Callable[[], float]) -> Callable[[], float]:
        # A partial, like the built-in that it stands for, does not become a method inside a class.
        return functools.update_wrapper(functools.partial(lambda: clock() + self._ahead[name]), clock)

    def apply(self, outcome: Outcome, asked_at: float) -> None:
        waited = time.monotonic() - asked_at
        for name in self._ahead:
            self._ahead[name] += max(outcome.seconds - (0 if name == "process_time" else waited), 0)
        if outcome.rng:
            np.random.set_state(estimator_spec.build(outcome.rng))
        print(outcome.stdout, end="")
        print(outcome.stderr, end="", file=sys.stderr)
        # Input validation does this too, and it makes Python forget which warnings it has shown.
        with warnings.catch_warnings():
            pass
        for warning in outcome.warnings:
            category = getattr(importlib.import_module(warning.module), warning.category)
            # Filters go by the module that warns, which also remembers what it has shown.
            origin = _module_at(warning.filename)
            registry = vars(origin).setdefault("__warningregistry__", {})
            warnings.warn_explicit(
                warning.message, category, warning.filename, warning.line, origin.__name__, registry
            )


@functools.cache
def _module_at(filename: str) -> ModuleType:
    modules = list(sys.modules.values())
    for module in modules:
        if getattr(module, "__dict__", {}).get("__file__") == filename:
            return module
    return sys.modules["__main__"]
