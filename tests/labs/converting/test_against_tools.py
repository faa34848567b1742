"""A converted assignment gives the scores that nbgrader or Otter gives.

Two assignments of each tool are compared here. `python tests/support/other_tools.py FOLDER` compares all.
"""

import pytest
from other_tools import compare

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "name", ["nbgrader_regression", "nbgrader_course_settings", "otter_pandas", "otter_names"]
)
def test_scores_are_the_tools_own(name, tmp_path):
    comparison = compare(name, tmp_path / name)
    assert comparison.problems == []
    assert comparison.equal + comparison.declared == comparison.compared > 0
