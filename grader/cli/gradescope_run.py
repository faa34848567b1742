"""What the Gradescope zip's scripts run: `python -m grader.cli.gradescope_run rehearse|grade ROOT`."""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from grader.cli import terminal
from grader.errors import UserError
from grader.grading import machine, whole_class
from grader.labs.lab import Lab
from grader.labs.solution import Solution
from grader.lms import gradescope
from grader.records.limits import MB
from grader.records.results import StudentResult
from grader.store import files
from grader.store.folder import Store

SETTINGS = "settings.json"
# Control groups, versions 2 and 1.
_MEMORY_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    lab: str
    visibility: gradescope.Visibility
    seed: int | None
    limits: dict[str, float] = {}
    # What grading the solution took.
    megabytes: int = 0


def rehearse(root: Path, settings: Settings) -> None:
    """Grades the solution, which tests the installation and caches its run for all submissions."""
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(root / "source/lab", settings.lab)
        Path(folder, "solution.ipynb").write_bytes(Solution.of(lab).ipynb())
        with _graded(root, settings, Path(folder), {}, machine.can_confine()) as (result, _):
            if result.status != "graded":
                why = [result.reason, *(flag.message for flag in result.flags)]
                raise UserError("\n".join(["The solution could not be graded.", *why]))


def grade(root: Path, settings: Settings) -> None:
    for file in _MEMORY_LIMITS:
        limit = (files.read(file) or b"").strip()
        # The system would end the notebook, and the student would lose points for that.
        if limit.isdigit() and int(limit) < settings.megabytes * MB:
            raise UserError(f"This lab needs over {settings.megabytes} MB. Choose a larger container.")
    with _graded(root, settings, root / "submission", settings.limits, True) as (result, store):
        cells = store.cells(result)
    report = gradescope.results(result, cells.executed if cells else (), settings.visibility)
    files.write(root / "results/results.json", msgspec.json.encode(report))
    if result.status == "grader_error":
        raise UserError("\n".join(flag.message for flag in result.flags))
    for line in gradescope.for_staff(result):
        terminal.say(line)


@contextlib.contextmanager
def _graded(
    root: Path, settings: Settings, submission: Path, limits: Mapping[str, float], sandbox: bool
) -> Iterator[tuple[StudentResult, Store]]:
    data = root / "source/data"
    options = whole_class.Options(
        data=data if data.exists() else None, jobs=1, seed=settings.seed, limits=limits, sandbox=sandbox
    )
    with tempfile.TemporaryDirectory() as folder:
        # At this depth, all files count as one student's, whatever they are called.
        shutil.copytree(submission, Path(folder, "class/student/submission"), symlinks=True)
        lab = Lab(root / "source/lab", settings.lab)
        summary = whole_class.grade(Path(folder, "class"), lab, Path(folder, "graded"), options)
        yield summary.results[0], summary.store


def main(step: str, root: Path) -> None:
    settings = msgspec.json.decode((root / "source" / SETTINGS).read_bytes(), type=Settings)
    try:
        {"rehearse": rehearse, "grade": grade}[step](root, settings)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
