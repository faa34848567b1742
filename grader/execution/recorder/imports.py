"""Reports the packages that a run looks for, so that installing any other is no reason to run it again."""

import os
import re
import subprocess
from collections.abc import Callable
from typing import Any

from grader.execution.protocol.messages import ANY_PACKAGE, Imported
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import wrap
from grader.execution.sandbox.import_log import LOG

# What another Python process imports is not seen.
_RUNS_PYTHON = re.compile(r"\b(i?python\d*|pip\d*|jupyter|pytest)\b|\.(py|sh)\b")


def report(channel: Channel, shell: Any) -> None:
    def begin(_: object) -> None:
        shell.events.unregister("pre_run_cell", begin)
        LOG.start()
        channel.insist(Imported(names=tuple(LOG.names)))
        # Before the import itself, which may end the kernel.
        LOG.on_new = lambda name: channel.insist(Imported(names=(name,)))

    shell.events.register("pre_run_cell", begin)
    wrap(os, "system", _starting)
    wrap(subprocess.Popen, "__init__", _starting)


def _starting(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True
    commands = [value for value in (*args, *kwargs.values()) if isinstance(value, str | list | tuple)]
    if _RUNS_PYTHON.search(" ".join(map(str, commands))):
        LOG.note(ANY_PACKAGE)
    return original(*args, **kwargs)
