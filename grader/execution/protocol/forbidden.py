"""Tells whether running code calls a library, a class or a function that a task forbids."""

import inspect
import pkgutil
from types import CodeType, FrameType
from typing import Any


class Forbidden:
    """Raises ValueError for a name that does not exist, or whose calls cannot be seen."""

    def __init__(self, name: str) -> None:
        self.name = name
        try:
            self._target = target = pkgutil.resolve_name(name)
        except ImportError, AttributeError, ValueError:
            raise ValueError(f"{name!r} is not an installed library, or a full name in one") from None
        functions = vars(target).values() if inspect.isclass(target) else [target]
        layers = [codes for function in functions if (codes := _layers(function))]
        self._codes = {codes[-1] for codes in layers}
        self._decorators = {code for codes in layers for code in codes[:-1]}
        if not (self._codes or inspect.ismodule(target) or inspect.isbuiltin(target)):
            raise ValueError(f"{name!r} is compiled code, whose calls the grader cannot see")

    def is_called(self, frame: FrameType, event: str, builtin: Any) -> bool:
        """Takes what a profile function is given."""
        if event == "c_call":
            return builtin is self._target or is_within(builtin.__module__ or "", self.name)
        return event == "call" and (frame.f_code in self._codes or is_within(_module(frame), self.name))

    def is_direct(self, frame: FrameType, event: str) -> bool | None:
        """Whether the notebook's code made this call, or another library did. None if an import did."""
        caller, direct = frame if event == "c_call" else frame.f_back, True
        while caller and (module := _module(caller)) != "__main__":
            # The recorder's own calls, while it tries a function, are nobody's work either.
            if module.startswith("importlib") or module == "grader.execution.recorder.functions":
                return None
            direct &= is_within(module, "grader") or caller.f_code in self._decorators
            caller = caller.f_back
        return direct if caller else None


def is_within(name: str, outer: str) -> bool:
    return name == outer or name.startswith(f"{outer}.")


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _layers(function: Any) -> list[CodeType]:
    """The code of its decorators and then its own, if that is Python."""
    if not inspect.isfunction(inspect.unwrap(function)):
        return []
    inner = _layers(function.__wrapped__) if hasattr(function, "__wrapped__") else []
    return [function.__code__, *inner] if inspect.isfunction(function) else inner
