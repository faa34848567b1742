"""Limits which files this process and its children can reach. See landlock(7)."""

import ctypes
import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.execution.sandbox.libc import syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(6))
_MAKE_DIR, _MAKE_REG, _MAKE_SOCK, _MAKE_FIFO = (1 << bit for bit in range(7, 11))
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_SCOPE_SOCKETS_AND_SIGNALS = 0b11

_READ = _EXECUTE | _READ_FILE | _READ_DIR
# No symbolic links: the grader connects to sockets in the scratch folder, and must not be led elsewhere.
_WRITE = (
    _READ | _WRITE_FILE | _TRUNCATE | _REFER | _REMOVE_DIR | _REMOVE_FILE
    | _MAKE_DIR | _MAKE_REG | _MAKE_SOCK | _MAKE_FIFO
)  # fmt: skip
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE

TRUNCATION_SINCE = 3
SIGNALS_SINCE = 6


def version() -> int:
    """The kernel's Landlock version, or 0 if it has none."""
    try:
        return syscall(_CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def restrict(read: Iterable[Path], write: Iterable[Path], hidden: list[Path], abi: int) -> None:
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
    scoped = _SCOPE_SOCKETS_AND_SIGNALS if abi >= SIGNALS_SINCE else 0
    attributes = ctypes.create_string_buffer(struct.pack("QQQ", handled, 0, scoped))
    ruleset = syscall(_CREATE_RULESET, ctypes.addressof(attributes), 24, 0)
    rules = [rule for path in read for rule in _around(path.resolve(), hidden)]
    for path, access in [*rules, *((path, _WRITE) for path in write)]:
        _allow(ruleset, path, access & handled)
    syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _around(path: Path, hidden: list[Path]) -> Iterator[tuple[Path, int]]:
    """Landlock only allows, so a hidden folder is left out by allowing its neighbours one by one."""
    inside = [folder for folder in hidden if folder.is_relative_to(path)]
    if not inside:
        yield path, _READ
    elif path not in inside:
        yield path, _READ_DIR
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _around(child, inside)


def _allow(ruleset: int, path: Path, access: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return
    rule = ctypes.create_string_buffer(
        struct.pack("=Qi", access if path.is_dir() else access & _OF_FILES, descriptor)
    )
    syscall(_ADD_RULE, ruleset, 1, ctypes.addressof(rule), 0)
    os.close(descriptor)
