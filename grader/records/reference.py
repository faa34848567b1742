"""What the solution's run tells a rubric. It holds settings, sizes and what tests put out."""

from typing import Any

from msgspec import Struct

from grader.records.cell_tests import Shown


class Reference(Struct, frozen=True, kw_only=True):
    seed: int | None = None
    # What each check asked to be given, by task, check and name.
    given: dict[str, Any] = {}
    # The sum of each task's checks, so that a part of the rubric is scaled as the whole is.
    weights: dict[str, float] = {}
    # By task, what the grader cannot see of the solution either. The checks do without it.
    unseen: dict[str, tuple[str, ...]] = {}
    # What each test put out, if that is to be compared.
    shown: dict[str, tuple[Shown, ...]] = {}
