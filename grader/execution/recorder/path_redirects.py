"""Redirects paths from a student's own machine to the lab's data, or to the scratch folder."""

import builtins
import functools
import io
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pandas.io import common as pandas_files

from grader.execution.recorder.patching import wrap


class Paths:
    def __init__(self, data_files: tuple[str, ...], variables: dict[str, Any]) -> None:
        self._scratch = Path.cwd()
        self._data = {Path(name).name.lower(): str(self._scratch / name) for name in data_files}
        self._folder = str((self._scratch / data_files[0]).parent) if data_files else str(self._scratch)
        wrap(builtins, "open", self._open)
        io.open = builtins.open
        # IPython gives the notebook an `open` of its own.
        redirected = functools.partial(self._open, variables["open"])
        variables["open"] = functools.update_wrapper(redirected, variables["open"])
        wrap(os, "mkdir", self._mkdir)
        # pandas looks for the folder before it opens a file.
        wrap(pandas_files, "check_parent_directory", lambda *_: None)
        for name in ("stat", "listdir", "scandir", "chdir"):
            wrap(os, name, self._look)

    def _open(
        self, original: Callable[..., Any], file: Any, mode: str = "r", *args: Any, **kwargs: Any
    ) -> Any:
        __tracebackhide__ = True
        try:
            return original(file, mode, *args, **kwargs)
        except FileNotFoundError, PermissionError:
            name = _name(file)
            instead = self._data.get(name.lower()) if mode[0] == "r" else None
            # A figure or a model saved to a folder of their own, and perhaps read back.
            if (
                not instead
                and name
                and _in_notebook()
                and (mode[0] != "r" or (self._scratch / name).is_file())
            ):
                instead = str(self._scratch / name)
            if not instead:
                raise
        return original(instead, mode, *args, **kwargs)

    def _look(self, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        try:
            return original(*args, **kwargs)
        except FileNotFoundError:
            name = _name(args[0]).lower() if args else ""
            if name in self._data:
                return original(self._data[name], **kwargs)
            is_data = name == Path(self._folder).name or original.__name__ in ("listdir", "chdir")
            if not is_data or not _in_notebook():
                raise
        return None if original.__name__ == "chdir" else original(self._folder, **kwargs)

    def _mkdir(self, original: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        """Files meant for a folder elsewhere go to the scratch folder, so it need not exist."""
        __tracebackhide__ = True
        try:
            original(*args, **kwargs)
        except FileNotFoundError, PermissionError:
            inside = Path(os.fsdecode(args[0])).resolve().is_relative_to(self._scratch) if args else True
            if not _in_notebook() or inside:
                raise


def _name(path: Any) -> str:
    return (
        re.split(r"[\\/]", os.fsdecode(path).rstrip("/\\"))[-1] if isinstance(path, str | os.PathLike) else ""
    )


def _in_notebook() -> bool:
    """Whether the notebook made this call, and not the import system."""
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "__main__":
        if "importlib" in frame.f_code.co_filename:
            return False
        frame = frame.f_back
    return True
