"""What a marker is told beside a written answer, from a real run."""

import re

import engine
import pytest
from kmnist_lab import LAB_SUMMARY, PLAIN, edited, grade

from grader.grading import student_result
from grader.intake.notebook_choice import Choice
from grader.records.outline import LabText
from grader.report.student_page import student_page


@pytest.fixture(scope="module")
def judgement():
    return grade(PLAIN, saved={"large = net(": "Test error: 0.98765"})


def result_with(judgement, number, answer):
    notebook = engine.percent_notebook(f"{PLAIN}# %% [markdown]\n# ## Question {number}\n# {answer}\n")
    chosen = Choice(status="graded", notebook=notebook)
    return student_result.assemble("s01", LAB_SUMMARY, LabText(frozenset()), chosen, judgement)


def decimals(fact):
    return re.findall(r"\d\.\d+", fact)


def test_quoted_numbers_are_looked_up_in_the_run_and_the_saved_output(judgement):
    _, test = decimals(judgement.facts["todo6"][0])
    answer = (
        f"With 4000 images it is {test}, or {100 * (1 - float(test)):.1f} percent, not 0.98765 or 0.87654."
    )
    error, accuracy, saved, made_up = result_with(judgement, 4, answer).questions[3].quotes
    assert error.in_run and "the test error of `large model` in TODO 6" in error.meaning
    assert accuracy.in_run and "the test accuracy of `large model` in TODO 6" in accuracy.meaning
    assert not saved.in_run and saved.meaning.startswith("only in the saved output of cell")
    assert (made_up.number, made_up.meaning, made_up.in_run) == ("0.87654", "", False)


@pytest.mark.parametrize(
    ("number", "task", "meaning"),
    [
        (1, "todo1", "the cross-validated accuracy of `hidden_layer_sizes="),
        (2, "todo3", "the training accuracy of `hidden_layer_sizes=(3,)` in TODO 3"),
    ],
)
def test_a_score_that_was_searched_or_only_plotted_is_known(judgement, number, task, meaning):
    answer = f"It reaches {decimals(judgement.facts[task][0])[0]} there."
    (quote,) = result_with(judgement, number, answer).questions[number - 1].quotes
    assert meaning in quote.meaning


def test_a_question_has_the_facts_of_its_tasks_and_the_report_has_none(judgement):
    result = result_with(judgement, 6, "The SVM has 0.87654.")
    large, svm, logistic, ranking = result.questions[5].facts
    assert large.startswith("Large network, on 4,000 images: training error 0.")
    errors = {"large network": large, "SVM": svm, "logistic regression": logistic}
    assert (
        ranking == f"From best to worst: {', '.join(sorted(errors, key=lambda n: decimals(errors[n])[1]))}."
    )
    page = student_page(result, (), LAB_SUMMARY)
    assert "0.87654" in page and "best to worst" not in page and "appears nowhere" not in page


def test_a_score_that_the_notebook_did_not_take_is_not_made_up():
    facts = grade(edited(('print("SVM test error:", 1 - svm.score(Xf, yf))\n', ""))).facts["todo9"]
    assert len(facts) == 2 and facts[0].endswith("test error not measured.")


@pytest.mark.parametrize(
    "number",
    [
        "1.5e999",
        "1e-999",
        "0." + "3" * 5000,
        "9" * 5000 + ".5",
        "٣.٥",
        "1.2.3",
        "-.0%",
        "1e99999999999999999999",
    ],
    ids=lambda number: number[:9],
)
def test_no_number_in_an_answer_stops_grading(judgement, number):
    assert (
        result_with(judgement, 4, f"It is {number} or 0.87654.").questions[3].quotes[-1].number == "0.87654"
    )


def test_a_fact_gives_the_score_of_its_own_task():
    """TODO 7 tries the small network on other images, and more of them."""
    printing = 'print("Test error:", 1 - small.score(Xb'
    judged = grade(edited((f"{printing}, yb))", f"{printing}[:600], yb[:600]))")))
    (check,) = [check for check in judged.tasks[4].checks if check.id == "small_test_error"]
    assert decimals(judged.facts["todo5"][0])[1] == f"{float(check.found):.3f}"


def test_a_printed_count_is_not_taken_for_a_percentage():
    judged = grade(PLAIN, saved={"large = net(": "Units: 57"})
    (quote,) = result_with(judged, 4, "It is 0.5700.").questions[3].quotes
    assert "Units" not in quote.meaning
