"""`grade demo`"""

from pathlib import Path

from grader.cli.options import Jobs, LabName, Out


def demo(*, lab: LabName = None, out: Out = Path("demo"), jobs: Jobs = None) -> None:
    """Write a small class on stand-in data, and grade it. Needs no network."""
    from grader.cli import terminal
    from grader.labs.lab import locate
    from grader.workflows import demo, grading

    with terminal.progress() as progress:
        summary = demo.demo(locate(lab), out, grading.Options(jobs=jobs, progress=progress))
    terminal.show(summary)
