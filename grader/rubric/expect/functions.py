"""Whether any of the notebook's functions behaves as it should, and if none does, how the nearest misses."""

import difflib
import re
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np

from grader.records.trace import Call
from grader.rubric.evidence.functions import Faulty, Function, Probe, tried
from grader.rubric.evidence.work import Work
from grader.rubric.expect.training import unseen
from grader.rubric.findings import Findings, Held, Missing, Right, Wrong
from grader.rubric.words import counted

Behaviour = Callable[..., Any]
# What an array says to a column's name or to an argument of pandas, and what a slow function is told.
_NOT_FOR_ARRAYS = re.compile("only integers, slices|unexpected keyword argument|^it ran for more than")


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
        return [case for case, call in calls if not _miss(call, probe.apply(behaviour, case), tolerance)]

    def slip(function: Function) -> str:
        known = (slips or {}).items() if is_meant(function) else ()
        return next((said for said, wrong in known if len(passed(function, wrong)) == len(probe.cases)), "")

    def is_meant(function: Function) -> bool:
        return function.at.cell in cells or _is_named(function, what)

    def nearness(pair: tuple[Function, Behaviour]) -> tuple[float, ...]:
        function, behaviour = pair
        signs = bool(slip(function)), _is_named(function, what), function.at in work.places
        returns = any(call.outputs for call in function.calls.values())
        right = len(passed(function, behaviour))
        by_hand = right > 0 and not function.uses(probe, directly=False)
        return right + by_hand / 2, *signs, returns, *function.at

    # A task with no heading and no other sign could be anywhere.
    cells = work.cells or work.whole.cells
    functions = [found for found in work.whole.functions(probe) if not (besides and passed(found, besides))]
    nearest = max(product(functions, correct), key=nearness, default=None)
    passes, slipped, named, here = nearness(nearest)[:4] if nearest else (0, 0, 0, 0)
    every = tried(work.run.attempt.trace, probe)
    # A function that is partly right by hand keeps its points, whatever else compares it with a library.
    for function in () if passes else every:
        if (used := function.uses(probe, directly=True)) and any(passed(function, each) for each in correct):
            cell, advice = function.at.cell, "Write the steps yourself. You may use it to check your result."
            message = f"{_named(function)} calls `{used[0]}`, but the task is to compute {what} without it."
            return [Wrong(message, advice, cell=cell)]
    # Functions that need other arguments than the probe's have no calls.
    defined = {s.at for s in work.run.code.statements if s.defines and s.at.cell in cells}
    untried = [function.at for function in functions if is_meant(function) and _is_untried(function)]
    untried += sorted(defined - work.run.code.given - {function.at for function in every})
    is_seen = passes or named or (slipped and here)
    if untried and not (nearest and is_seen and not _is_untried(nearest[0])):
        return [unseen(untried[0].cell, "has a function that could not be tried on NumPy arrays")]
    if not nearest or not (passes or slipped or named or here):
        arguments = counted(len(next(iter(probe.cases.values())).arguments), "argument")
        advice = f"Write it as a function of {arguments} that returns its result."
        return [Missing(f"No function that computes {what} was found.", advice)]
    function, behaviour = nearest
    name, cell, right = _named(function), function.at.cell, passed(function, behaviour)
    advice = slip(function) or "Try it on a small input of that kind, for which you know the answer."
    for case in probe.cases:
        if miss := _miss(function.calls.get(case), probe.apply(behaviour, case), tolerance):
            cost, once = 0.5 if right else 1, Faulty(function.name, what)
            return [Wrong(f"Given {case}, {name} {miss}.", advice, cell=cell, cost=cost, once=once)]
    if used := function.uses(probe, directly=False):
        cause = f"A function uses `{used[0]}` through another library function"
        return [Held(f"{name} calls a library function that uses `{used[0]}`.", cause=cause, cell=cell)]
    return [Right(f"{name} computes {what} on inputs that you haven't seen.", cell=cell)]


def _named(function: Function) -> str:
    return f"`{function.name.replace('`', '')}` in cell {function.at.cell}"


def _is_named(function: Function, what: str) -> bool:
    own, wanted = (re.sub(r"[^a-z]", "", text.lower()) for text in (function.name, what))
    return difflib.SequenceMatcher(None, own, wanted).ratio() > 0.6


def _is_untried(function: Function) -> bool:
    """Whether it is too slow, or fails as one that is written for a data frame does."""
    import pandas as pd

    for call in function.calls.values():
        lacking = re.match(r"AttributeError: 'numpy.ndarray' object has no attribute '(\w+)'", call.error)
        if lacking and (hasattr(pd.DataFrame, lacking[1]) or hasattr(pd.Series, lacking[1])):
            return True
    return any(_NOT_FOR_ARRAYS.search(call.error) for call in function.calls.values())


def _miss(call: Call | None, expected: Any, tolerance: float) -> str:
    """Empty if it returns each part of `expected`. It may return more, such as a mean that it subtracted."""
    if call is None or call.error:
        return f"fails ({call.error.replace('`', '') if call else 'it was not called'})"
    if not call.outputs:
        return "returns no numbers"
    for part in map(np.asarray, expected if isinstance(expected, tuple) else [expected]):
        alike = [output.ravel() for output in call.outputs if output.squeeze().shape == part.squeeze().shape]
        if not alike:
            return f"returns an array of the wrong shape, {call.outputs[0].shape} in place of {part.shape}"
        true = part.ravel().astype(float)
        close = np.isclose(alike, true, tolerance, tolerance, equal_nan=True)
        if not close.all(axis=1).any():
            return f"returns {alike[0][close[0].argmin()]:.6g} where {true[close[0].argmin()]:.6g} is right"
    return ""
