"""Lets `multiprocessing` work without /dev/shm, a folder that every program on the machine shares."""

import ctypes
import importlib
import mmap
import multiprocessing
from typing import Any


def install() -> None:
    native = importlib.import_module("_multiprocessing")
    real = native.SemLock
    pages: list[mmap.mmap] = []

    def anonymous(kind: int, value: int, maxvalue: int, *_: object) -> Any:
        pages.append(page := mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        return real._rebuild(address, kind, maxvalue, None)

    vars(anonymous)["SEM_VALUE_MAX"] = real.SEM_VALUE_MAX
    vars(native)["SemLock"] = anonymous
    # Only a forked child inherits the page.
    multiprocessing.set_start_method("fork", force=True)
