"""The outline of whole K-MNIST notebooks."""

import re
from pathlib import Path

import pytest

from grader.intake.outline.sections import outline

ROOT = Path(__file__).parents[2]


def test_the_solution_s_answers_are_its_marked_regions(lab):
    answers = outline(lab.notebook(lab.solution), lab.lab_summary, lab.text).answers
    assert list(answers.values()) == [text for _, text in lab.solution if text.startswith("<!-- BEGIN")]
    assert set(outline(lab.notebook(lab.stub), lab.lab_summary, lab.text).answers.values()) == {None}


def test_the_lab_s_text_stands_in_for_every_heading(lab):
    headless = [
        (kind, re.sub(r"(?m)^#.*", "", text) if kind == "markdown" else text) for kind, text in lab.solution
    ]
    assert outline(lab.notebook(headless), lab.lab_summary, lab.text) == outline(
        lab.notebook(lab.solution), lab.lab_summary, lab.text
    )


@pytest.mark.parametrize(
    ("style", "answered"),
    [
        ("beginner_loops", ["q1"]),
        ("helper_functions", ["q1", "q2"]),
        ("italian_percentages", ["q1"]),
        ("markdown_float32", ["q3"]),
        ("pandas_tables", ["q1"]),
        ("pipeline_n_jobs", []),
        ("seaborn_plots", ["q4"]),
    ],
)
def test_styles(lab, style, answered):
    found = outline(lab.notebook(lab.percent(ROOT / f"tests/styles/{style}.py")), lab.lab_summary, lab.text)
    assert list(dict.fromkeys(found.sections.values())) == [task.id for task in lab.lab_summary.tasks]
    assert [key for key, answer in found.answers.items() if answer] == answered


def test_editions_hold_only_hashes():
    rows = (ROOT / "assignment/kmnist/editions.txt").read_text().splitlines()
    assert rows[0].startswith("#") and len(rows) > 100
    assert all(re.fullmatch(r"#.*|[0-9a-f]{12}", row) for row in rows)
