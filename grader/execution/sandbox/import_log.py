"""Notes each package that this process looks for, found or not. What it computes may depend on any."""

import sys
from collections.abc import Callable
from typing import Any


class _ImportLog:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self.on_new: Callable[[str], None] = lambda _: None

    def start(self) -> None:
        """Goes ahead of every other finder."""
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if finder is not self)]
        for name in list(sys.modules):
            self.find_spec(name)

    def note(self, name: str) -> None:
        if name not in self.names:
            self.names.add(name)
            self.on_new(name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if (package := name.partition(".")[0]) not in sys.stdlib_module_names:
            self.note(package)

    def find_distributions(self, context: Any) -> tuple[()]:
        """`importlib.metadata` calls this, as when a library asks for another's version."""
        if context.name:
            self.note(context.name)
        return ()


LOG = _ImportLog()
