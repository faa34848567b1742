from report_samples import Parsed, check, held, lab_summary, question, result, task, ungraded

from grader.records.results import Flag
from grader.report.class_page import class_page


def page(*results, **lab):
    return Parsed(class_page(results, lab_summary(**lab)))


def test_it_opens_with_what_needs_attention():
    attention = page(result(flags=(Flag("timeout", "Too slow."),)), ungraded()).text.partition("Students")[0]
    assert "1 written answer to mark, from 1 student" in attention
    assert "s02Not JSON." in attention
    assert "Flagged timeout 1 time, for you to look at s01Too slow." in attention


def test_a_finished_class_needs_nothing():
    assert "Needs attention Nothing" in page(result(questions=(question(points=4),))).text


def test_ungraded_students_count_for_nothing_in_the_median():
    text = page(result(), result(task(check(points=2))), ungraded(), ungraded()).text
    assert "4 students, 2 graded. The median is 2.5 of the 3 automatic points." in text


def test_an_ungraded_row_has_no_number():
    assert page(ungraded()).text.endswith("s02 The file could not be read Drawn by a script.")


def test_an_empty_class_has_a_page():
    assert "0 students, 0 graded. Needs attention" in page().text


def test_a_name_is_one_part_of_its_link():
    assert page(result(student="é #?/%")).values("href") == ["students/%C3%A9%20%23%3F%2F%25/report.html"]


def test_stand_in_data_is_declared():
    assert "Stand-in data" in page(result(), result(stand_in_data=True)).text
    assert "Stand-in data" in page(stand_in_data=True).text
    assert "Stand-in data" not in page(result()).text


def test_scores_and_pass_rates_count_graded_students():
    text = page(result(), result(), result(task(check(points=0, status="failed"))), ungraded()).text
    assert "3 automatic points. 1 0–10% 0 10–20%" in text and "2 90–100%" in text
    assert "Searches 66%" in text


def test_one_mistake_with_different_numbers_is_counted_together_and_linked():
    messages = ["Cell 3 prints 0.5.", "It is too deep.", "Cell 14 prints 0.25."]
    failed = [check(points=0, status="failed", message=message) for message in messages]
    shown = page(*(result(task(failure), student=f"s{at}") for at, failure in enumerate(failed)))
    assert "2× TODO 1: Searches Cell 3 prints 0.5. See s0, s2 1× TODO 1" in shown.text
    assert "students/s2/report.html#check-todo1-search" in shown.values("href")


def test_held_checks_need_attention_and_are_not_failures():
    waiting = [result(task(held()), student=name) for name in ("s02", "s03")]
    shown = page(result(), *waiting)
    assert "2 held checks to decide, from 2 students" in shown.text
    assert "2 checks of 2 students Fails only here" in shown.text
    assert "The median is 3 of" in shown.text and "0 0–10%" in shown.text
    assert "Searches 100%" in shown.text and "Commonest mistakes" not in shown.text
    assert "short" not in shown.values("class")


def test_a_class_of_held_checks_has_no_statistics_and_is_not_finished():
    text = page(result(task(held()), questions=(question(points=4),))).text
    assert "Searches held" in text and "median" not in text and "Nothing" not in text
