"""The lab as instructors use it, on stand-in data."""

import json
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from engine import percent_notebook
from kmnist_lab import LAB

from grader.cli.demo import grade_samples
from grader.cli.verify import verify_lab
from grader.grading.deductions import deductions
from grader.grading.whole_class import Options

ROOT = Path(__file__).parents[3]


def ipynb(script):
    make = {"code": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}
    cells = [make[cell.kind](cell.source) for cell in percent_notebook(script.read_text("utf-8")).cells]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode()


@pytest.mark.slow
def test_ten_unlike_styles_earn_full_marks_and_the_same_again(tmp_path):
    styles = {script.stem: ipynb(script) for script in sorted((ROOT / "tests/styles").glob("*.py"))}
    results = grade_samples(styles, LAB, tmp_path / "first", Options()).results
    said = {r.student: [*r.flags, *(line for task in r.tasks for line in deductions(task))] for r in results}
    assert said == {name: [] for name in styles}
    assert [result.points for result in results] == [72] * 10

    # This one leaves a random choice unseeded.
    (again,) = grade_samples(
        {"single_cell": styles["single_cell"]}, LAB, tmp_path / "again", Options()
    ).results
    assert again.tasks == next(result.tasks for result in results if result.student == "single_cell")


@pytest.mark.slow
def test_the_rubric_holds_for_the_solution_the_stub_and_each_known_mistake():
    assert not verify_lab(LAB).problems


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    def run(*command, **options):
        return subprocess.run([*map(str, command)], check=True, cwd=tmp_path, **options)

    run("git", "clone", "--quiet", ROOT, "source")
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt", "./source")
    run("rm", "-rf", "source")
    run("venv/bin/grade", "demo", "--out", "out")
    results = [json.loads(file.read_bytes()) for file in (tmp_path / "out").glob("students/*/result.json")]
    lost = {r["student"]: [t["id"] for t in r["tasks"] if t["points"] < t["max_points"]] for r in results}
    assert (len(lost), lost["full-marks"], lost["two-slips"]) == (6, [], ["todo5", "todo8"])
