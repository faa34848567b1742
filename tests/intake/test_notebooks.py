import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.intake import notebooks
from grader.intake.notebooks import Unreadable, read
from grader.records.limits import Limits
from grader.records.notebook import Cell, Notebook, Output

DOCUMENT = {
    "nbformat": 4,
    "nbformat_minor": 5,
    "metadata": {"kernelspec": {"name": "conda-env-ml"}, "language_info": {"version": "3.9.1"}},
    "cells": [
        {"cell_type": "markdown", "id": "not valid!", "source": ["## TODO 1\n", "お"]},
        {
            "cell_type": "code",
            "id": "same",
            "metadata": {"tags": ["skip-execution"]},
            "source": "x = 1\r\nprint(x)",
            "outputs": [{"output_type": "stream", "name": "stdout", "text": ["1\n"]}, None],
        },
        {"cell_type": "raw", "id": "same", "source": "An answer."},
    ],
}
TEXT = json.dumps(DOCUMENT, indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "content",
    [TEXT.encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT.encode("utf-16")],
    ids=["plain", "windows", "utf-16"],
)
def test_cells_are_read_whatever_else_is_wrong(content):
    assert read(content) == Notebook(
        (
            Cell(1, "markdown", "## TODO 1\nお", name="not valid!"),
            Cell(2, "code", "x = 1\nprint(x)", (Output("stdout", "1\n"),), name="same"),
            Cell(3, "markdown", "An answer.", name="same"),
        ),
        "3.9.1",
    )


def test_format_3():
    outputs = [
        {"output_type": "stream", "stream": "stderr", "text": ["careful\n"]},
        {"output_type": "pyout", "prompt_number": 1, "text": ["2"]},
        {"output_type": "display_data", "png": "AAAA", "text": ["<Figure>"]},
    ]
    cells = [
        {"cell_type": "heading", "level": 2, "source": ["TODO 1"]},
        {"cell_type": "code", "input": ["x = 1\n", "x + 1"], "language": "python", "outputs": outputs},
    ]
    assert read(json.dumps({"nbformat": 3, "worksheets": [{"cells": cells}]}).encode()).cells == (
        Cell(1, "markdown", "## TODO 1"),
        Cell(
            2,
            "code",
            "x = 1\nx + 1",
            (Output("stderr", "careful\n"), Output("text", "2"), Output("png", "AAAA")),
        ),
    )


@pytest.mark.parametrize(
    ("name", "template", "link"),
    [
        ("image.png", "![a]({})", "image.png"),
        ("my plot (1).png", "![a]({})", "my%20plot%20(1).png"),
        ("my plot.png", "![a]({})", "my plot.png"),
        ("image.png", '![a]({} "Title")', "image.png"),
        ("image.png", "<img src='{}' width=9>", "image.png"),
        ("image.png", '<img src="{}">', "image.png"),
    ],
)
def test_a_pasted_picture_becomes_a_data_uri(name, template, link):
    cell = {
        "cell_type": "markdown",
        "source": template.format(f"attachment:{link}"),
        "attachments": {name: {"image/png": ["AAAA\n", "BBBB"]}},
    }
    [found] = read(json.dumps({"cells": [cell]}).encode()).cells
    assert found.source == template.format("data:image/png;base64,AAAABBBB")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b" \n", "empty"),
        (TEXT.encode()[:200], "cut off or damaged at line"),
        (b"%PDF-1.7 \xff", "PDF"),
        (b"<!DOCTYPE html>", "not a Jupyter notebook"),
        (b"[1]", "no list of cells"),
        (b'{"cells": [3]}', "Cell 1"),
        (b'{"worksheets": [3]}', "damaged"),
        (b'{\n<<<<<<< HEAD\n"cells": []', "merge conflict"),
        (b'{"cells": "\xe8"}', "UTF-8"),
        (b'{"cells": ' + b"[" * 100_000, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_reason_names_the_cause(content, reason):
    with pytest.raises(Unreadable, match=reason):
        read(content)


@pytest.mark.parametrize("limit", ["NOTEBOOK_BYTES", "CELLS", "LINES", "CHARACTERS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(notebooks, limit, 2)
    with pytest.raises(Unreadable, match="limit"):
        read(TEXT.encode())


KEYS = ["cell_type", "source", "input", "outputs", "output_type", "data", "text", "attachments", "level"]
junk = st.recursive(
    st.sampled_from([None, 3, "code", "heading", "stream", "pyout", "display_data", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.sampled_from(["code", "markdown", "heading"]),
    st.dictionaries(st.sampled_from(KEYS), junk),
    st.booleans(),
)
def test_any_cell_is_read_or_refused(kind, fields, old):
    document = {"cells": [{"cell_type": kind, **fields}]}
    try:
        [cell] = read(json.dumps({"worksheets": [document]} if old else document).encode()).cells
    except Unreadable as error:
        assert "damaged" in str(error)
    else:
        assert cell.source.encode().decode() == cell.source


def saved(*cells):
    document = {"cells": [{"cell_type": "code", "source": "x", "outputs": outputs} for outputs in cells]}
    return read(json.dumps(document).encode()).cells


def stream(text):
    return {"output_type": "stream", "name": "stdout", "text": text}


@pytest.mark.parametrize("padding", range(6))
def test_a_long_saved_log_keeps_its_ends_and_whole_numbers(padding):
    log = "First" + " " * padding + "\n" + "0.125\n" * 100_000 + " " * padding + "Last"
    long, short = saved([stream(log), stream("Result: 3")], [stream("Short")])
    assert len(long.outputs[0].text) <= Limits().cell_text
    words = long.outputs[0].text.split()
    assert (words[0], set(words[1:-1]), words[-1]) == ("First", {"0.125", "[...]"}, "Last")
    assert (long.outputs[1].text, short.outputs[0].text) == ("Result: 3", "Short")


def test_many_saved_outputs_are_bounded_and_still_show_an_error():
    lines = [stream("word " * 100)] * 1500
    cells = saved([*lines, {"output_type": "error", "traceback": ["Oops"]}, *lines], *[lines[:20]] * 200)
    assert sum(len(output.text) for cell in cells for output in cell.outputs) < 1.01 * Limits().notebook_text
    assert cells[0].saved_error and all(cell.ran_cleanly for cell in cells[1:])
