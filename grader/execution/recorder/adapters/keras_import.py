"""Prepares Keras when a notebook imports it, so that other notebooks never wait for it."""

import importlib
import importlib.abc
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_TENSORFLOW = "tensorflow"


class KerasFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Also resolves `tensorflow.keras`, which Colab notebooks import, to the same Keras."""

    def __init__(self, on_import: Callable[[], None]) -> None:
        self._on_import, self._loading = on_import, False
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name == "keras" and (spec := PathFinder.find_spec(name)):
            return self._watched(spec)
        wanted = name == _TENSORFLOW or f"{name}.".startswith(f"{_TENSORFLOW}.keras.")
        if wanted and not self._loading and _asked_by_notebook() and PathFinder.find_spec("keras"):
            return ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        # Keras must not find this stand-in while it looks for TensorFlow.
        del sys.modules[name]
        real = importlib.import_module(name.partition(".")[2] or "keras")
        if name == _TENSORFLOW:
            random = ModuleType("random")
            vars(random)["set_seed"] = real.utils.set_random_seed
            vars(module).update(keras=real, random=random, nn=real.ops, __version__="(Keras only)")
        sys.modules[name] = module if name == _TENSORFLOW else real

    def _watched(self, spec: ModuleSpec) -> ModuleSpec:
        loader: Any = spec.loader
        run = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            os.environ["KERAS_BACKEND"], self._loading = "jax", True
            try:
                run(module)
                lazy = importlib.import_module("keras.src.utils.module_utils")
                lazy.tensorflow._available = lazy.gfile._available = False
                self._on_import()
            finally:
                self._loading = False

        loader.exec_module = exec_module
        return spec


def install_for_students() -> None:
    """The handout's wheel calls this as Python starts, so that a student's kernel imports as grading does."""
    if (
        PathFinder.find_spec("keras")
        and PathFinder.find_spec("jax")
        and not PathFinder.find_spec(_TENSORFLOW)
    ):
        KerasFinder(lambda: None)


def _asked_by_notebook() -> bool:
    frame: Any = sys._getframe(2)
    while frame.f_back and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return bool(frame.f_globals.get("__name__") == "__main__")
