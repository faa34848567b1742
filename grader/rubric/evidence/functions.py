"""The notebook's own functions, by what they return on the author's inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.records.codec import digest
from grader.records.requests import Inputs
from grader.records.trace import At, Call, Trace


@dataclass(frozen=True)
class Faulty:
    """The `once` of a function that computes `what` wrongly."""

    name: str
    what: str


@dataclass(frozen=True, eq=False)
class Probe:
    """Inputs that every function of the notebook is tried on. `Task.probe` makes one."""

    # By what messages call them, as in "a batch of rows".
    cases: dict[str, Inputs]
    # What its task forbids.
    forbidden: Sequence[str] = ()

    @classmethod
    def of(
        cls, cases: Mapping[str, Sequence[ArrayLike]], spare: Sequence[ArrayLike], forbidden: Sequence[str]
    ) -> Probe:
        if not cases or not all(isinstance(each, tuple | list) for each in cases.values()):
            raise TypeError('a probe takes a tuple of arguments for each case, as in {"a row": (row,)}')
        return cls({name: Inputs(_arrays(each), _arrays(spare)) for name, each in cases.items()}, forbidden)

    def apply(self, function: Callable[..., Any], case: str) -> Any:
        """What one of the author's own functions returns in this case."""
        with np.errstate(all="ignore"):
            return function(*(a.copy() if a.ndim else a.item() for a in self.cases[case].arguments))


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    # Where it was defined.
    at: At
    # By case. One that it cannot take, or that it was not tried on after it hung, is left out.
    calls: dict[str, Call]

    @property
    def places(self) -> list[At]:
        return [self.at]

    def uses(self, probe: Probe, directly: bool) -> list[str]:
        """The names that the probe's task forbids, and that it calls itself or only through a library."""
        calls = self.calls.values()
        return [name for name in probe.forbidden if any(c.forbidden.get(name) is directly for c in calls)]


def tried(trace: Trace, probe: Probe) -> list[Function]:
    cases = {digest(inputs): name for name, inputs in probe.cases.items()}
    found: dict[tuple[At, str], Function] = {}
    for call in trace.calls:
        if call.inputs in cases:
            function = found.setdefault((call.at, call.function), Function(call.function, call.at, {}))
            function.calls[cases[call.inputs]] = call
    return list(found.values())


def _arrays(values: Sequence[ArrayLike]) -> tuple[Any, ...]:
    arrays = tuple(map(np.array, values))
    if any(array.dtype.kind not in "biuf" for array in arrays):
        raise TypeError("a probe's arguments must be numbers, or arrays of numbers")
    return arrays
