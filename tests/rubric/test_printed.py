import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import classification_report

from grader.records.notebook import Cell, Output
from grader.rubric.evidence.numbers import numbers_in
from grader.rubric.evidence.printed import read

QUICK = settings(derandomize=True, max_examples=150, deadline=None)


def numbers(text, kind="stdout"):
    found = read([Cell(1, "code", "", (Output(kind, text),))]).numbers
    return [number for number in found if not number.whole]


def meaning(number):
    return tuple(
        min(named) if len(named) == 1 else None for named in (number.label.splits, number.label.metrics)
    )


def gives(number, value):
    return number.precision(value) is not None


def meanings(text, kind="stdout"):
    return [meaning(number) for number in numbers(text, kind)]


BOTH_ERRORS = [("training", "error"), ("test", "error")]


@pytest.mark.parametrize(
    "text",
    [
        "Training error: 0.01\nTest error: 0.33",
        "train_err=0.01 test_err=0.33",
        "Training error:\n\n0.01\nTest error:\n0.33",
        "{'train_error': np.float64(0.01), 'test_error': np.float64(0.33)}",
        "1.0% training error, 33.0% test error",
        "0.01 training error 0.33 test error",
        "Small model: 1.0% training error and 33.0% test error",
        "Errors\n  train: 0.01\n  test: 0.33",
        "Error: train 0.01, test 0.33",
        "Error rate on the training set: 0.01\nTest error with 600 training samples: 0.33",
        "Training error (1 - accuracy): 0.01\nAfter training, the test error is 0.33.",
        "| model | train error | test error |\n|---|--:|--:|\n| MLP | 0.01 | 0.33 |",
        "Ha un errore del 1.0% sul training set e del 33.0% sul test set",
        "The error is 0.01 on 600 rows for training but 0.33 when testing",
        "Errore di addestramento: 1,00 %\nErrore di verifica: 0,33",
    ],
)
def test_labels(text):
    assert meanings(text) == BOTH_ERRORS
    assert all(gives(number, value) for number, value in zip(numbers(text), [0.01, 0.33], strict=True))


def test_an_aside_labels_only_itself():
    assert meanings("Training error 0.01 (accuracy 0.99), on the test rows 0.33")[::2] == BOTH_ERRORS


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("0.340000", 0.3405, 0.355),
        ("0.341000", 0.3406, 0.343),
        ("0.000000", 0.002, 0.01),
        ("34.000000", 0.3405, 0.355),
        ("0.666", 2 / 3, 0.667),
        ("66%", 2 / 3, 0.67),
        ("0.3", 0.34, 0.38),
    ],
)
def test_padded_and_truncated_figures(text, right, wrong):
    (number,) = numbers(f"Test error: {text}")
    assert (gives(number, right), gives(number, wrong)) == (True, False)


@pytest.mark.parametrize("setting", ["0.1", "C 0.1", "C=100000000.0,", "1e-05"])
def test_a_setting_that_opens_a_line_takes_no_label(setting):
    first, *rest = meanings(f"{setting} train error 0.01 test error 0.33")
    assert (first[0], rest) == (None, BOTH_ERRORS)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("styled", [False, True])
def test_html_tables(turned, styled):
    table = pd.DataFrame({"train error": [0.01], "test error": [0.33]}, index=["MLP"])
    table = table.T if turned else table
    assert meanings((table.style if styled else table).to_html(), "html") == BOTH_ERRORS


def test_words_that_could_mean_either_mean_neither():
    assert meanings("Error (train / test): 0.01 / 0.33") == [(None, "error")] * 2
    assert meanings("Training time: 1.5 s, error: 0.33") == [(None, "time"), (None, "error")]


def test_what_libraries_say_is_not_the_students():
    warning = "/lib/mlp.py:7: UserWarning: Best scores are non-finite: [0.61 nan\n 0.7]\n  warnings.warn(\n"
    assert [number.text for number in numbers(f"{warning}INFO test error 0.33", "stderr")] == ["0.33"]
    assert not numbers("Iteration 3, loss = 0.33\n[CV 1/5] END score=0.650 total time=0.1s\nversion 1.9.1")


FORMATS = ["{}", "{:f}", "{:.2f}", "{:.3g}", "{:.3e}", "{:.0%}", "{:.2%}"]


@QUICK
@given(st.integers(0, 4000), st.sampled_from(FORMATS), st.sampled_from([": ", "=", " is ", ":\n", " -> "]))
def test_a_number_counts_at_the_precision_printed(wrong, form, joint):
    error = wrong / 4000
    (number,) = read(
        [Cell(1, "code", "", (Output("stdout", f"Test error{joint}{form.format(error)}."),))]
    ).numbers
    assert meaning(number) == ("test", "error")
    assert gives(number, error)
    assert not gives(number, error + 0.11)
    # Zeros at the end of a long number may be padding.
    if form == "{:.2%}" or (form == "{:f}" and wrong % 4):
        assert not gives(number, error + 1 / 4000)


@QUICK
@given(st.text("0123456789.,e-+%| \n:<>/tdrh", max_size=60), st.sampled_from(["stdout", "stderr", "html"]))
def test_any_text_can_be_read(text, kind):
    assert all(number.tolerance > 0 for number in numbers(text, kind))


def test_a_classification_report_is_read_by_row_and_column():
    found = numbers(classification_report([0, 1, 1, 2, 2], [0, 1, 2, 2, 2]))
    (macro,) = (n for n in found if "macro" in n.label.text and n.label.metrics == {"F1"})
    assert macro.text == "0.82"


@pytest.mark.parametrize(("text", "value"), [("97,778 %", 0.97778), ("-1,250", -1.25), ("1,250", 1250)])
def test_a_comma_before_three_digits_may_be_a_decimal_point(text, value):
    assert next(numbers_in(text)).shows(value)
