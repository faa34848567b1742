"""Tells the grader what it needs to tell a fault of the machine from one of the notebook."""

import errno
import os
import re
import signal
import subprocess
from collections.abc import Callable
from typing import Any

from grader.execution.protocol.messages import DiskFull, Signalling
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import wrap

_KILL_COMMAND = re.compile(r"\b(p?kill|killall)\b")


def report_full_disk(channel: Channel, error: BaseException | None) -> None:
    """Reports it if this error, or one that led to it, comes from a full disk."""
    seen = set()
    while error is not None and id(error) not in seen:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            channel.insist(DiskFull())
            return
        seen.add(id(error))
        error = error.__cause__ or error.__context__


def announce_signals(channel: Channel) -> None:
    """A killed process cannot say who killed it, so the notebook's own signals are announced beforehand."""
    kernel = os.getpid()

    def announcing(is_at_kernel: Callable[..., object]) -> Callable[..., Any]:
        def call(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if is_at_kernel(*args, **kwargs):
                channel.insist(Signalling())
            return original(*args, **kwargs)

        return call

    def by_id(pid: object = None, number: object = 0, *_: object) -> object:
        return number and pid in (kernel, -kernel, 0, -1)

    def by_command(*args: object, **kwargs: object) -> object:
        commands = [value for value in (*args, *kwargs.values()) if isinstance(value, str | list | tuple)]
        return _KILL_COMMAND.search(" ".join(map(str, commands)))

    def always(*_: object) -> bool:
        return True

    for owner, name, test in (
        (os, "kill", by_id),
        (os, "killpg", by_id),
        (os, "system", by_command),
        (subprocess.Popen, "__init__", by_command),
        (signal, "raise_signal", always),
        (signal, "pthread_kill", always),
    ):
        if hasattr(owner, name):
            wrap(owner, name, announcing(test))
