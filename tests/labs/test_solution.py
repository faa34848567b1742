import ast
import json

import nbformat
import pytest
import tiny_lab
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import UserError
from grader.labs.solution import Solution


def stub_of(root, kind, source):
    return Solution.of(tiny_lab.write(root, [(kind, source)])).stub().cells[0].source


def test_the_stub_is_a_valid_notebook_with_nothing_of_the_solution(tmp_path):
    lab = tiny_lab.write(tmp_path)
    raw = json.loads(lab.solution.read_text())
    raw["cells"][3] |= {"outputs": [{"text": "leak"}], "metadata": {"note": "leak"}}
    raw["cells"][5] |= {"attachments": {"plot.png": {"image/png": "leak"}}}
    lab.solution.write_text(json.dumps(raw))
    text = Solution.of(lab).stub().ipynb().decode()
    nbformat.validate(json.loads(text))
    assert "# TODO: grow it" in text and "*Your answer here.*" in text
    assert not any(secret in text for secret in ("max_depth", "C=3", "memorise", "leak", "SOLUTION"))


def test_an_indented_region_leaves_a_body(tmp_path):
    source = "def f():\r\n    # BEGIN SOLUTION: add \\1\r\n    return 1\r\n    # END SOLUTION\r\nf()"
    assert stub_of(tmp_path, "code", source) == "def f():\n    # TODO: add \\1\n    pass\nf()"


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.text("ab:# '\"\\", max_size=8)), min_size=1))
def test_any_stub_is_python_that_keeps_only_what_is_outside_the_marks(tmp_path_factory, blocks):
    lines = []
    for number, (nested, secret, hint) in enumerate(blocks):
        body = (
            [f"# BEGIN SOLUTION: {hint}", "secret = 1", "# END SOLUTION"] if secret else [f"kept{number} = 1"]
        )
        lines += ["if True:", *(f"    {line}" for line in body)] if nested else body
    stub = stub_of(tmp_path_factory.getbasetemp() / "stubs", "code", "\n".join(lines))
    names = {node.id for node in ast.walk(ast.parse(stub)) if isinstance(node, ast.Name)}
    assert names == {f"kept{number}" for number, (_, secret, _) in enumerate(blocks) if not secret}


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("code", "# BEGIN SOLUTION\nx = 1"),
        ("code", "x = 1\n# END SOLUTION"),
        ("code", "#begin solution\nx = 1\n#end solution"),
        ("code", "# BEGIN SOLUTION\nx = 1\n# BEGIN SOLUTION\ny = 1\n# END SOLUTION"),
        ("markdown", "<!-- BEGIN SOLUTION -->\nThe answer."),
    ],
)
def test_a_broken_mark_is_refused_rather_than_leaked(tmp_path, kind, source):
    with pytest.raises(UserError, match="cell 1"):
        stub_of(tmp_path, kind, source)


def test_a_question_has_its_prompt_and_guide(tmp_path):
    [question] = Solution.of(tiny_lab.write(tmp_path)).lab_summary().questions
    assert (question.prompt, question.guide) == ("Why limit the depth?", "Deep trees memorise.")
    assert question.tasks == ("tree",)


def test_question_10_is_not_question_1(tmp_path):
    lab = tiny_lab.write(tmp_path)
    tiny_lab.change(lab.solution, "Question 1", "Question 10")
    with pytest.raises(UserError, match="heading that begins 'Question 1'"):
        Solution.of(lab).lab_summary()
