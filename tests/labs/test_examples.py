"""The short example labs verify, and grade right and wrong submissions as they deserve."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from grader.grading import machine, whole_class
from grader.labs.lab import locate

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("name", ["loans", "tickets", "wines"])]


def test_it_verifies(name):
    command = [Path(sys.executable).with_name("grade"), "verify", "--lab", EXAMPLES / name]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_submission_is_short_in_the_tasks_that_it_gets_wrong(name, tmp_path):
    cases = tomllib.loads((Path(__file__).with_name("examples") / f"{name}.toml").read_text("utf-8"))
    stub = json.loads((EXAMPLES / name / "assignment" / name / f"{name}.ipynb").read_bytes())["cells"]
    (tmp_path / "class").mkdir()
    for student, case in cases.items():
        cells = [stub[c] if isinstance(c, int) else {"cell_type": "code", "source": c} for c in case["cells"]]
        (tmp_path / f"class/{student}.ipynb").write_text(json.dumps({"cells": cells}), "utf-8")
    options = whole_class.Options(sandbox=machine.can_confine())
    lab = locate(str(EXAMPLES / name))
    results = whole_class.grade(tmp_path / "class", lab, tmp_path / "out", options).results
    assert [result.status for result in results] == ["graded"] * len(cases)
    for result in results:
        case = cases[result.student]
        short = {task.id for task in result.tasks if task.points < task.max_points}
        assert short - set(case.get("either", [])) == set(case.get("loses", [])), result.student
