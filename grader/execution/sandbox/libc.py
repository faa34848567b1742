"""The raw Linux calls that confinement needs."""

import ctypes
import os


def call(name: str, *arguments: int) -> int:
    function = getattr(ctypes.CDLL(None, use_errno=True), name)
    result: int = function(*map(ctypes.c_long, arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def syscall(number: int, *arguments: int) -> int:
    return call("syscall", number, *arguments)
