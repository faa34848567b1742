"""`grade check NOTEBOOK`"""

import io
import sys
from pathlib import Path

_LISTED = 25


def check(notebook: Path, /, *, out: Path | None = None) -> int:
    """Check your own notebook before you hand it in. The exit status is 1 if there is something to fix.

    Args:
        notebook: Your notebook, in the unzipped handout.
        out: The page to write. By default, NAME.check.html beside the notebook.
    """
    from grader.cli import terminal
    from grader.workflows import checking

    # On Windows, output that is piped has a code page that lacks most characters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    page = out or notebook.parent / f"{notebook.stem}.check.html"
    with terminal.progress() as progress:
        progress(0, 1, "Running your notebook from the top")
        found = checking.check(notebook, page)
    for heading, style, remarks in (
        ("To fix", "bold red", found.problems),
        ("Worth a look", "bold", found.notes),
    ):
        if remarks:
            terminal.say(f"{heading}:", style)
        for each in remarks[:_LISTED]:
            terminal.say(f"  {each.where}: {each.message}")
        if remarks[_LISTED:]:
            terminal.say(f"  The page lists {len(remarks) - _LISTED} more.")
    if not found.problems:
        terminal.say("Nothing to fix was found.", "bold green")
    terminal.say(f"The public checks give {found.points:g} of their {found.public:g} points.")
    terminal.say(found.caveat, "yellow")
    terminal.say(f"Open {page}")
    return 1 if found.problems else 0
