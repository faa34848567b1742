"""What the coordinator and its workers send each other. It is all bytes, so they need share no files."""

from msgspec import Struct

from grader.records.briefing import Briefing
from grader.records.limits import Limits
from grader.records.reference import Reference
from grader.records.results import Result
from grader.records.submission import Sender, Upload
from grader.sandbox.policy import Policy

# By name, so that the coordinator never imports what runs notebooks.
HANDLER = "grader.workshop.worker:handle"


class Kit(Struct, frozen=True, kw_only=True):
    """What is the same for the whole class."""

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


class Standard(Struct, frozen=True):
    """What the solution's run yields: the measure for judging, and the figures for pages."""

    reference: Reference
    briefing: Briefing


class SolutionJob(Struct, frozen=True, tag=True):
    pass


class StudentJob(Struct, frozen=True, kw_only=True, tag=True):
    student: str
    sender: Sender | None
    uploads: tuple[Upload, ...]
    inputs: str
    # From an earlier run. It is used if it still fits.
    trace: bytes | None
    # Without one, the notebook is run but not yet judged.
    reference: Reference | None


class Reply(Struct, frozen=True, kw_only=True):
    standard: Standard | None = None
    result: Result | None = None
    cells: bytes | None = None
    # None if the job's own is still good.
    trace: bytes | None = None
    # A fault of the lab, the data or the machine, which stops the whole class.
    refusal: str = ""
    # A fault of the grader, which costs this job alone.
    failure: str = ""
