"""`grade trace [NOTEBOOK]`"""

from pathlib import Path

from grader.cli.options import LabName


def trace(
    notebook: Path | None = None,
    /,
    *,
    lab: LabName = None,
    data: Path | None = None,
    no_sandbox: bool = False,
) -> None:
    """Run a notebook, and show what a rubric can see of it: searches, models, numbers and figures.

    Args:
        notebook: By default, the lab's solution.
        data: The folder with the lab's data. By default, stand-in data if the lab has any.
        no_sandbox: Run the notebook unconfined, with all of your own rights.
    """
    from grader.cli import terminal
    from grader.labs.lab import locate
    from grader.workflows import tracing

    for line in tracing.trace(locate(lab), notebook, data, sandbox=not no_sandbox):
        terminal.say(line, "bold" if line.startswith("Cell") else "")
