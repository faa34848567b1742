"""A converted assignment gives the scores that nbgrader or Otter gives.

Two assignments of each tool are compared here. `python tests/support/other_tools.py FOLDER` compares all ten.
"""

import pytest
from other_tools import compare, grade, tools_environment
from other_tools_cases import Assignment

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    return tools_environment(tmp_path_factory.mktemp("tools"))


@pytest.mark.parametrize(
    "name", ["nbgrader_regression", "nbgrader_autotests", "otter_pandas", "otter_functions"]
)
def test_scores_are_the_tools_own(name, tools, tmp_path):
    comparison = compare(name, tmp_path / name, tools)
    assert comparison.problems == []
    assert comparison.equal + comparison.declared == comparison.compared > 0


def test_otters_first_format_is_refused_by_name(tmp_path):
    assignment = Assignment("otter_v0")
    assignment.write_source(tmp_path)
    run = grade(tmp_path, "new", "lab", "--from", assignment.source_folder(tmp_path) / "old.ipynb")
    assert run.returncode != 0
    assert "v0" in run.stdout
    assert not (tmp_path / "lab").exists()
