"""`grade review`"""

import contextlib
import signal
import threading
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from grader.cli.terminal import say
from grader.review.server import serving
from grader.store.folder import Store


def review(
    out: Path = Path("graded"),
    /,
    *,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535), show_default=False)] = 0,
) -> None:
    """
    Args:
        out: The folder that grading wrote.
        port: The port to listen on. By default, any that is free.
    """
    store = Store(out)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    with serving(store, port) as address:
        with contextlib.suppress(KeyboardInterrupt):
            say("Open this address, and keep it to yourself:")
            say(address, "bold")
            say("Every change is saved at once. Press Ctrl-C here when you have finished.")
            threading.Event().wait()
        say("Finishing the reports…")
    say(f"The reports and {store.sheet} are up to date.")
