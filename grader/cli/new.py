"""`grade new DIR`"""

import shlex
from pathlib import Path

from grader.cli import scaffold, terminal
from grader.labs.lab import locate


def new(folder: Path, /, *, copy: str | None = None) -> None:
    """
    Args:
        folder: A new or empty folder. The lab is named after it.
        copy: Start from a copy of this lab instead, as to change a bundled lab's points or limits.
    """
    written = scaffold.new(folder, locate(copy) if copy else None)
    terminal.say(f"Wrote a lab in {folder}", "bold")
    for name in written:
        terminal.say(f"  {name}")
    terminal.say(f"Prove it with: grade verify --lab {shlex.quote(str(folder.resolve()))}")
