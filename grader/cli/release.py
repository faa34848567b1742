"""`grade release`"""

from pathlib import Path

from grader.cli.options import LabName


def release(*, out: Path, lab: LabName = None, data: Path | None = None) -> None:
    """Build the students' handout: the notebook, its data, pinned requirements and the self-check.

    Args:
        out: The zip file to write.
        data: The folder with the lab's data. By default, data/ here, or a download.
    """
    from grader.cli import terminal
    from grader.labs.lab import locate
    from grader.workflows import releasing

    with terminal.progress() as progress:
        progress(0, 1, "Running the solution")
        made = releasing.release(locate(lab), data, out)
    terminal.say(f"Wrote {out}", "bold")
    for name in made.files:
        terminal.say(f"  {name}")
    terminal.say(f"Its self-check judges {made.public_points:g} of the lab's {made.max_points:g} points.")
    if made.stand_in_data:
        terminal.say("It holds stand-in data, so it is not for a real class.", "yellow")
