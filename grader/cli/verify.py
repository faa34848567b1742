"""`grade verify`"""

from pathlib import Path

from grader.cli.options import Jobs, LabName


def verify(
    *,
    lab: LabName = None,
    data: Path | None = None,
    out: Path | None = None,
    jobs: Jobs = None,
    update_stub: bool = False,
) -> int:
    """Prove a lab's rubric against its solution, its stub and its known mistakes.

    Args:
        data: The folder with the lab's data. By default, stand-in data if the lab has any.
        out: Keep the notebooks and their reports here.
        update_stub: First write the students' notebook anew from the solution.
    """
    from grader.cli import terminal
    from grader.labs.lab import locate
    from grader.workflows import grading, verifying

    if update_stub:
        verifying.update_stub(locate(lab))
    with terminal.progress() as progress:
        verdict = verifying.verify(locate(lab), grading.Options(data=data, jobs=jobs, progress=progress), out)
    for finding in verdict.findings:
        terminal.say(
            f"{'FAIL' if finding.problems else 'ok':<5}{finding.claim}", "red" if finding.problems else ""
        )
        for line in "\n".join(finding.problems).splitlines():
            terminal.say(f"       {line}")
    failed = sum(bool(finding.problems) for finding in verdict.findings)
    where = " on stand-in data" if verdict.stand_in_data else ""
    terminal.say(f"{len(verdict.findings) - failed} of {len(verdict.findings)} claims hold{where}.", "bold")
    return 1 if failed else 0
