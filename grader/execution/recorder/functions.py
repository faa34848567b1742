"""Remembers the functions that a notebook defines, and at its end tries them on the rubric's inputs."""

import contextlib
import functools
import inspect
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from grader.execution.protocol.forbidden import Forbidden
from grader.execution.protocol.messages import Called, Defined, Stepped
from grader.execution.recorder.channel import Channel
from grader.records.codec import Array, digest
from grader.records.requests import Inputs, Requests

# Of processor time, so that a busy machine changes nothing.
_SECONDS = 3
_TOO_SLOW = f"it ran for more than {_SECONDS} seconds"
_MOST_FUNCTIONS, _MOST_NUMBERS, _MOST_PARTS = 200, 100_000, 8


class _TooSlow(BaseException):
    pass


class Functions:
    def __init__(self, channel: Channel, requests: Requests, variables: dict[str, Any]) -> None:
        self._channel, self._inputs, self._variables = channel, requests.inputs, variables
        self._forbidden = requests.forbidden
        self._folder = f"{Path.cwd()}{os.sep}"
        # Kept even when their names are reused.
        self._found: dict[object, tuple[str, Callable[..., Any]]] = {}

    def notice(self, place: tuple[int, int]) -> None:
        if not self._inputs:
            return
        for variable, value in list(self._variables.items()):
            with contextlib.suppress(Exception):
                for name, function in self._callables(variable, value):
                    identity = getattr(function, "__func__", function)
                    if identity not in self._found and len(self._found) < _MOST_FUNCTIONS:
                        self._found[identity] = (key := digest(place, name), function)
                        self._channel.tell(Defined(key=key, name=name))

    def try_from(self, first: int) -> None:
        """Each function is a step, so that a new kernel can carry on after one that ended this kernel."""
        forbidden = [Forbidden(name) for name in self._forbidden]
        for step, (key, function) in list(enumerate(self._found.values()))[first:]:
            self._channel.tell(Stepped(step=step))
            for inputs in self._inputs:
                if (arguments := _fitting(function, inputs)) is None:
                    continue
                with self._channel.muted(), _watching(forbidden) as called:
                    outputs, error = _call(function, arguments)
                self._channel.tell(
                    Called(key=key, inputs=digest(inputs), outputs=outputs, error=error, forbidden=called)
                )
                if error == _TOO_SLOW:
                    break

    def _callables(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        kind = value if isinstance(value, type) else type(value)
        members = [(name, value)]
        if kind.__module__ == "__main__":
            plain = (staticmethod, classmethod) if value is kind else (type(_call),)
            methods = [method for method, member in vars(kind).items() if isinstance(member, plain)]
            members = [
                (f"{name}.{method}", getattr(value, method)) for method in methods if method != "__init__"
            ]
        elif type(value) is dict and len(value) <= 20:
            members = [(f"{name}[{key!r}]", item) for key, item in value.items()]
        return ((name, member) for name, member in members if callable(member) and self._is_own(member))

    def _is_own(self, function: Any) -> bool:
        if isinstance(function, functools.partial | np.vectorize):
            return self._is_own(function.func if isinstance(function, functools.partial) else function.pyfunc)
        variables = getattr(inspect.unwrap(function), "__globals__", {})
        # A module in the notebook's folder is the student's too.
        return variables is self._variables or str(variables.get("__file__")).startswith(self._folder)


def _fitting(function: Callable[..., Any], inputs: Inputs) -> list[Any] | None:
    for extra in range(len(inputs.spare) + 1):
        given = (*inputs.arguments, *inputs.spare[:extra])
        with contextlib.suppress(TypeError, ValueError):
            inspect.signature(function).bind(*given)
            return [argument.copy() if argument.ndim else argument.item() for argument in given]
    return None


@contextlib.contextmanager
def _watching(forbidden: list[Forbidden]) -> Iterator[dict[str, bool]]:
    """Collects the forbidden names that are called, each with whether the notebook's own code did so."""
    called: dict[str, bool] = {}

    def profile(frame: FrameType, event: str, argument: Any) -> None:
        for target in forbidden:
            is_new = not called.get(target.name) and target.is_called(frame, event, argument)
            if is_new and (direct := target.is_direct(frame, event)) is not None:
                called[target.name] = direct

    sys.setprofile(profile if forbidden else None)
    try:
        yield called
    finally:
        sys.setprofile(None)


def _call(function: Callable[..., Any], arguments: list[Any]) -> tuple[tuple[Array, ...], str]:
    """Calls the function, and returns its numeric results and its error message."""
    deadline = time.thread_time() + _SECONDS

    def watch(frame: FrameType, *_: object) -> Any:
        if time.thread_time() > deadline:
            raise _TooSlow
        return watch if frame.f_globals.get("__name__") == "__main__" else None

    np.random.seed(0)
    random.seed(0)
    sys.settrace(watch)
    try:
        return _plain(function(*arguments)), ""
    except _TooSlow:
        return (), _TOO_SLOW
    except BaseException as error:
        return (), f"{type(error).__name__}: {error}"[:200].encode(errors="replace").decode()
    finally:
        sys.settrace(None)


def _plain(result: Any) -> tuple[Array, ...]:
    """The numbers in a result, or in each part of a tuple or dictionary."""
    if isinstance(result, dict):
        result = tuple(result.values())
    parts = result if isinstance(result, tuple) else (result,)
    arrays = []
    for part in parts[:_MOST_PARTS]:
        with contextlib.suppress(TypeError, ValueError):
            if (array := np.asarray(part)).dtype.kind in "biuf" and array.size <= _MOST_NUMBERS:
                arrays.append(array.copy())
    return tuple(arrays)
