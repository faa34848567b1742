"""Whether any of the notebook's functions behaves as it should, and if none does, how the nearest misses."""

import difflib
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from grader.records.codec import Array
from grader.records.trace import Call
from grader.rubric.evidence.functions import Function, Probe
from grader.rubric.evidence.work import Work
from grader.rubric.findings import Findings, Missing, Right, Wrong

Behaviour = Callable[..., Any]


def computes(
    work: Work,
    probe: Probe,
    what: str,
    *correct: Behaviour,
    slips: Mapping[str, Behaviour] | None = None,
    besides: Behaviour | None = None,
    tolerance: float = 1e-5,
) -> Findings:
    """Some function returns what one of `correct` does in every case. Messages call that `what`.

    `slips` are known wrong ways to write it, by the advice that each gets. A function that is right in
    some cases keeps half of the points. One that behaves like `besides` answers another part of the task.
    """

    def passed(function: Function, behaviour: Behaviour) -> list[str]:
        calls = function.calls.items()
        return [case for case, call in calls if _returns(call, probe.apply(behaviour, case), tolerance)]

    def slip(function: Function) -> str:
        known = (slips or {}).items()
        return next((advice for advice, each in known if len(passed(function, each)) == len(probe.cases)), "")

    def nearness(pair: tuple[Function, Behaviour]) -> tuple[float, ...]:
        function, behaviour = pair
        named = difflib.SequenceMatcher(None, _letters(function.name), _letters(what)).ratio() > 0.6
        returns = any(call.outputs for call in function.calls.values())
        here = function.at in work.places
        return len(passed(function, behaviour)), bool(slip(function)), named, here, returns, *function.at

    functions = [each for each in work.whole.functions(probe) if not (besides and passed(each, besides))]
    pairs = [(function, each) for function in functions for each in correct]
    nearest = max(pairs, key=nearness, default=None)
    if nearest is None or not any(nearness(nearest)[:4]):
        count = len(next(iter(probe.cases.values())).arguments)
        advice = f"Write it as a function of {count} argument{'s' * (count != 1)} that returns its result."
        yield Missing(f"No function that computes {what} was found.", advice)
        return
    function, behaviour = nearest
    name, cell, right = f"`{function.name.replace('`', '')}`", function.at.cell, passed(function, behaviour)
    if (case := next((each for each in probe.cases if each not in right), None)) is None:
        yield Right(f"{name} in cell {cell} computes {what} on inputs that you haven't seen.", cell=cell)
        return
    problem, found, expected = _miss(function.calls.get(case), probe.apply(behaviour, case), tolerance)
    yield Wrong(
        f"Given {case}, {name} in cell {cell} {problem}.",
        slip(function) or "Try it on a small input of that kind, for which you know the answer.",
        cell=cell,
        found=found,
        expected=expected,
        cost=0.5 if right else 1,
    )


def _letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())


def _parts(expected: Any) -> list[Array]:
    return [np.asarray(each, float) for each in (expected if isinstance(expected, tuple) else [expected])]


def _close(found: Array, expected: Array, tolerance: float) -> Array:
    close: Array = np.isclose(found.squeeze(), expected.squeeze(), tolerance, tolerance, equal_nan=True)
    return close


def _alike(found: Array, expected: Array) -> bool:
    return found.squeeze().shape == expected.squeeze().shape


def _among(call: Call, part: Array, tolerance: float) -> bool:
    return any(_alike(each, part) and _close(each, part, tolerance).all() for each in call.outputs)


def _returns(call: Call, expected: Any, tolerance: float) -> bool:
    """It may return more besides, such as the mean that it subtracted."""
    return all(_among(call, part, tolerance) for part in _parts(expected))


def _miss(call: Call | None, expected: Any, tolerance: float) -> tuple[str, str, str]:
    if call is None or call.error:
        return f"fails ({call.error.replace('`', '') if call else 'it was not called'})", "", ""
    if not call.outputs:
        return "returns no numbers", "", ""
    part = next(each for each in _parts(expected) if not _among(call, each, tolerance))
    if (found := next((each for each in call.outputs if _alike(each, part)), None)) is None:
        return "returns an array of the wrong shape", str(call.outputs[0].shape), str(part.shape)
    first = _close(found, part, tolerance).argmin()
    own, true = f"{found.flat[first]:.6g}", f"{part.flat[first]:.6g}"
    return f"returns {own} where {true} is right", own, true
