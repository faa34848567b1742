"""The messages between the coordinator and its workers. They are bytes, so no files need be shared."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct

from grader.execution.sandbox.policy import Policy
from grader.labs.lab import Lab
from grader.labs.recipe import Recipe
from grader.records.codec import digest
from grader.records.lab_summary import LabSummary
from grader.records.limits import Limits
from grader.records.reference import Reference
from grader.records.results import StudentResult
from grader.records.submission import Sender, Upload

# By name, so that the coordinator never imports what runs notebooks.
HANDLER = "grader.grading.one_submission:handle"


class GradingConfig(Struct, frozen=True, kw_only=True):
    """The settings and files that are the same for the whole class."""

    lab: str
    lab_files: dict[str, bytes]
    # Where the instructor keeps the lab, for messages.
    lab_root: str
    data: dict[str, bytes]
    data_name: str
    limits: Limits
    seed: int | None
    policy: Policy | None
    most_cores: int | None

    @classmethod
    def of(cls, lab: Lab, data: dict[str, bytes], sandbox: bool, hidden: Sequence[Path] = ()) -> Self:
        """A config with the lab's own limits. Notebooks cannot read its solutions or the `hidden` paths."""
        folders = tuple(str(folder.resolve()) for folder in (lab.private, *hidden))
        return cls(
            lab=lab.name,
            lab_files=lab.files(),
            lab_root=str(lab.root),
            data=data,
            data_name=digest(Recipe(lab).name, data),
            limits=lab.settings.limits,
            seed=None,
            policy=Policy(hidden=folders) if sandbox else None,
            most_cores=None,
        )


class SolutionRun(Struct, frozen=True):
    """The result of running the solution: the reference for judging, and the figures for pages."""

    reference: Reference
    lab_summary: LabSummary


class SolutionJob(Struct, frozen=True, tag=True):
    pass


class StudentJob(Struct, frozen=True, kw_only=True, tag=True):
    student: str
    sender: Sender | None
    uploads: tuple[Upload, ...]
    inputs: str
    # From an earlier run. It is used if it still fits.
    trace: bytes | None
    # Of a student whose code seems identical. It is used if it fits and the first does not.
    shared_trace: bytes | None
    # Without one, the notebook is run but not yet judged.
    reference: Reference | None


class JobResult(Struct, frozen=True, kw_only=True):
    solution: SolutionRun | None = None
    result: StudentResult | None = None
    cells: bytes | None = None
    # None if the trace sent with the job is still valid.
    trace: bytes | None = None
    # A fault of the lab, the data or the machine, which stops the whole class.
    refusal: str = ""
    # A fault of the grader, which fails only this job.
    failure: str = ""
