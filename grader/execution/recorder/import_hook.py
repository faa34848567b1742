"""Acts on a library's modules as a notebook imports them, so that no other notebook waits for the import."""

import functools
import importlib.abc
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, wants: Callable[[str], bool], then: Callable[[ModuleType], None]) -> None:
        self._wants, self._then = wants, then
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not self._wants(name):
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        loader: Any = spec and spec.loader
        if loader:
            loader.exec_module = functools.partial(self._load, loader.exec_module)
        return spec

    def _load(self, run: Callable[[ModuleType], None], module: ModuleType) -> None:
        run(module)
        self._then(module)
