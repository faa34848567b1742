"""Proves a lab under its author's pytest. A test file in the lab's folder needs this line alone:

from grader.testing import test_lab
"""

from typing import Any

from grader.cli.verify import verify_lab
from grader.errors import UserError
from grader.labs.lab import labs_in


def test_lab(request: Any) -> None:
    """`grade verify`, for each lab in the nearest folder above the test file that holds any."""
    labs = next(filter(None, map(labs_in, request.path.parents)), None)
    if not labs:
        raise UserError(f"No folder above {request.path} holds assignment/<name>/lab.toml.")
    if problems := [f"{lab.name}: {problem}" for lab in labs for problem in verify_lab(lab).problems]:
        raise AssertionError("\n".join(problems))
