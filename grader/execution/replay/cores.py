"""Shares the machine's cores among notebooks, so that idle ones can be lent to those still running."""

import contextlib
from collections.abc import Iterator

from filelock import BaseFileLock, Timeout

from grader.execution.replay.cache import Cache


@contextlib.contextmanager
def trying(lock: BaseFileLock, seconds: float = 0) -> Iterator[bool]:
    """Holds the lock if it can be had, and says whether it could."""
    try:
        lock.acquire(timeout=seconds, poll_interval=0.005)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


@contextlib.contextmanager
def occupy(cache: Cache, cores: int) -> Iterator[None]:
    """Marks a core as taken by a notebook. Borrowers hold a different lock, so this never waits for them."""
    for core in [*range(cores)] * 2:
        with trying(cache.lock(f"core-{core}")) as taken:
            if taken:
                yield
                return
    yield


@contextlib.contextmanager
def borrow(cache: Cache, cores: int) -> Iterator[bool]:
    for core in range(cores):
        with trying(cache.lock(f"core-{core}")) as idle:
            pass
        if idle:
            with trying(cache.lock(f"lent-{core}")) as lent:
                if lent:
                    yield True
                    return
    yield False
