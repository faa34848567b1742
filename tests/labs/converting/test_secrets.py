"""No solution or hidden test reaches the stub, however the notebook marks it and however the lab is made."""

import ast
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from source_notebooks import cell, flagged, nbgrader, question, read, stub, write

from grader.errors import UserError
from grader.labs import markers
from grader.labs.lab import locate
from grader.labs.solution import Solution

TEST = "# TEST (1 point)\nassert kept"


def as_it_is(folder, cells):
    """The stub of a notebook that is used as a lab without converting it."""
    return Solution.of(locate(str(write(folder, cells)))).stub().ipynb().decode()


def converted(folder, cells):
    return stub(read(folder, cells))


@pytest.mark.parametrize("make", [as_it_is, converted])
@pytest.mark.parametrize(
    "cells",
    [
        nbgrader("x = 7777"),
        nbgrader(test="### BEGIN HIDDEN TESTS\nassert x == 7777\n### END HIDDEN TESTS"),
        [flagged("why", "Because of 7777.", "grade", "solution", kind="markdown", points=1)],
        [flagged("why", "Why?\nBEGIN MARK SCHEME\n7777\nEND MARK SCHEME", "task", kind="markdown", points=1)],
        question(work="x = 7777 # SOLUTION"),
        question(tests=["# HIDDEN\nx == 7777"]),
        question(tests=['""" # BEGIN TEST CONFIG\nhidden: true\n""" # END TEST CONFIG\nx == 7777']),
        question(work="x = 1 # SOLUTION\nprint(7777) # IGNORE"),
        [cell("x = 7777  #  SOLUTION")],
        [cell("x = max(7777,\n        1)  # SOLUTION")],
        [cell("### BEGIN HIDDEN TESTS\nassert x == 7777\n### END HIDDEN TESTS")],
        [cell("# Hidden test\nassert x == 7777")],
    ],
)
def test_a_secret_is_left_out_or_the_notebook_refused(tmp_path, make, cells):
    try:
        assert "7777" not in make(tmp_path, [*cells, cell(TEST)] if len(cells) == 1 else cells)
    except UserError as error:
        assert "lab.ipynb, cell " in str(error)
        assert make is as_it_is or "a test's first line" in str(error)


@pytest.mark.parametrize(
    ("source", "given"),
    [
        ("a = 1\nx = f(1,\n      2)  # SOLUTION\nb = 2", "a = 1\nx = ...\nb = 2"),
        ("def f():\n    return g(\n        1\n    )  # SOLUTION", "def f():\n    ..."),
        ("x = f(1,\n      2)  # SOLUTION NO PROMPT\nb = 2", "b = 2"),
        ("f(\n    a=1,\n    b=2,  # SOLUTION\n)", "f(\n    a=1,\n    b = ...\n)"),
        ("%time f()\nx = [1,\n  2] # SOLUTION", "%time f()\nx = ..."),
    ],
)
def test_a_mark_at_the_end_is_for_the_whole_statement(source, given):
    assert markers.stub_code(source) == given


def region(name):
    return lambda lead, tail: [f"{lead}BEGIN {name}{tail}", "secret = 1", f"{lead}END {name}{tail}"]


PIECES = {
    "kept": lambda *_: ["kept = 1"],
    "line": lambda *_: ["kept = secret # SOLUTION"],
    "lines": lambda *_: ["kept = (secret,", "        2)  # SOLUTION"],
    "silent": lambda *_: ["secret = 1 # SOLUTION NO PROMPT", "pass"],
    "solution": region("SOLUTION"),
    "scheme": lambda *around: [*region("MARK SCHEME")(*around), "pass"],
}
BLOCKS = st.lists(
    st.tuples(
        st.sampled_from(list(PIECES)),
        st.booleans(),
        st.sampled_from(["# ", "#", "### ", "# === ", "######## "]),
        st.sampled_from(["", " ", " ===", " ########"]),
    ),
    min_size=1,
    max_size=5,
)


def lines_of(blocks):
    lines = []
    for name, nested, lead, tail in blocks:
        body = PIECES[name](lead, tail)
        lines += ["if True:", *(f"    {line}" for line in body)] if nested else body
    return lines


@settings(derandomize=True, max_examples=100, deadline=None)
@given(BLOCKS)
def test_a_stub_is_python_with_all_that_is_unmarked_and_nothing_else(blocks):
    source = "\n".join(lines_of(blocks))
    given = markers.stub_code(source)
    assert not markers.is_broken(source) and "secret" not in given
    assert given.count("kept") == source.count("kept") and ast.parse(given)
    assert markers.stub_code(given) == given


@settings(derandomize=True, max_examples=100, deadline=None)
@given(BLOCKS, st.data())
def test_a_damaged_mark_is_refused(tmp_path_factory, blocks, data):
    lines = lines_of([*blocks, ("solution", False, "# ", "")])
    at = data.draw(st.sampled_from([at for at, line in enumerate(lines) if "BEGIN" in line or "END" in line]))
    damage = data.draw(
        st.sampled_from([lambda _: "", str.lower, lambda line: line.replace("N ", "N_").replace("D ", "D_")])
    )
    lines[at] = damage(lines[at])
    with pytest.raises(UserError, match="cell 1: a BEGIN or END mark"):
        as_it_is(tmp_path_factory.getbasetemp() / "damaged", [cell("\n".join(lines)), cell(TEST)])


def test_a_picture_in_a_model_answer_stays_behind(tmp_path):
    answer = flagged("plot", "![](attachment:a.png)", "grade", "solution", kind="markdown", points=1)
    given = converted(tmp_path, [answer | {"attachments": {"a.png": {"image/png": "7777"}}}])
    assert "7777" not in given and len(json.loads(given)["cells"]) == 1
