from hypothesis import given, settings
from hypothesis import strategies as st

from grader.records.notebook import Output
from grader.report.html.outputs import MAX_LINES, MAX_OUTPUTS, readable
from grader.report.text import shorten


def test_repeated_warnings_are_counted_after_what_was_printed():
    warning = Output("stderr", "/env/site-packages/sklearn/mlp.py:6: Warning: no\n  warn(\n")
    assert readable([warning, Output("stdout", "a\n")] * 3 + [Output("stderr", "Other\n")]) == [
        Output("stdout", "a\na\na"),
        Output("stderr", "[3 times] sklearn/mlp.py:6: Warning: no\n  warn(\nOther"),
    ]


def test_a_progress_bar_keeps_its_last_state():
    assert readable([Output("stdout", "1%\r\x1b[K100%\r\ndone\r\n")]) == [Output("stdout", "100%\ndone")]


def test_long_output_keeps_its_start_and_end():
    [shown] = readable([Output("stdout", f"{number}\n") for number in range(1000)])
    lines = shown.text.split("\n")
    assert (lines[0], lines[-1], len(lines)) == ("0", "999", MAX_LINES + 1)


def test_too_many_outputs_are_counted():
    shown = readable([Output("png", str(number)) for number in range(MAX_OUTPUTS + 7)])
    assert len(shown) == MAX_OUTPUTS + 1
    assert Output("text", "[… 7 outputs left out …]") in shown


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab\n", max_size=30), st.integers(1, 30), st.integers(2, 100), st.integers(2, 10))
def test_shortening_accounts_for_every_character(piece, times, characters, lines):
    text = piece * times
    head, cut, rest = shorten(text, characters, lines).partition("\n[… ")
    count, _, tail = rest.partition(" characters left out …]\n")
    assert text.startswith(head) and text.endswith(tail)
    assert len(head) + (int(count) if cut else 0) + len(tail) == len(text)
