import pytest
from report_samples import Parsed, check, held, lab_summary, png, question, result, task, ungraded

from grader.records.notebook import Cell, Incident, Output
from grader.records.results import Flag, Grid, GridRow
from grader.report.status import STATUS_WORDS
from grader.report.student_page import student_page

CELLS = (Cell(1, "markdown", "# Title"), Cell(2, "code", "plot()", (Output("png", png(5, 5)),)))


def page(graded, cells=CELLS, **lab):
    return Parsed(student_page(graded, cells, lab_summary(**lab)))


def failed(**fields):
    return check(**{"status": "failed", "points": 0, **fields})


def test_pending_answers_are_left_out_of_the_score_and_named():
    text = page(result()).text
    assert "3 / 3 automatic points" in text
    assert "not your final grade. 4 more points for 1 written answer" in text
    assert "Question 1 pending / 4" in text


def test_an_answer_marked_zero_is_not_pending():
    text = page(result(questions=(question(points=0),))).text
    assert "3 / 7 points" in text
    assert "pending" not in text


def test_full_marks_leave_nothing_to_fix():
    text = page(result()).text
    assert "Every automatic check earned its full points" in text
    assert "What to fix" not in text


def test_the_three_biggest_losses_come_first():
    tasks = [task(failed(max_points=lost), number=number) for number, lost in enumerate((1, 5, 2, 4), 1)]
    first = page(result(*tasks)).text.partition("What to fix first")[2]
    assert first.startswith(
        " −5 TODO 2: Searches Good. −4 TODO 4: Searches Good. −2 TODO 3: Searches Good."
        " Points were also lost in TODO 1."
    )


def test_what_to_fix_is_the_cause_and_not_the_check_that_it_blocks():
    blocked = failed(id="score", status="blocked", blocked_by="search", title="Scores", max_points=6)
    assert "−9 TODO 1: Searches" in page(result(task(blocked, failed()))).text


def test_a_check_says_what_where_and_what_to_do():
    wrong = failed(message="Off.", found="0.3", expected="0.2", advice="Refit.", notes=("Slow.",), cell=2)
    shown = page(result(task(wrong)))
    assert "Failed 0 / 3 Off. Cell 2 Found0.3Expected0.2 Refit. Note Slow." in shown.text
    assert shown.values("href").count("#cell-2") == 4  # So do the summary, the task and the cell itself.


@pytest.mark.parametrize(
    ("message", "reads"), [("Cell 2 prints 1.", "Cell 2 prints 1."), ("Cell 21 is.", "Cell 21 is. Cell 2")]
)
def test_a_message_names_its_cell_once(message, reads):
    shown = page(result(task(check(message=message, cell=2))))
    assert f"3 / 3 {reads} Written answers" in shown.text
    assert shown.values("href").count("#cell-2") == 2


def test_every_link_leads_to_a_place_on_the_page():
    shown = page(result(task(failed(cell=2), failed(id="gone", cell=99), figures=((2, 0),))))
    ids = shown.values("id")
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in shown.values("href") if not link.startswith("data:")} <= set(ids)


def test_grid_scores_stand_beside_the_expected_and_differences_are_marked():
    rows = (GridRow("10", 0.5, 0.5, best=True), GridRow("20", 0.25, 0.3), GridRow("30", float("nan"), None))
    shown = page(result(task(check(grid=Grid("size", rows)))))
    assert "10 best 0.5000 0.5000 20 0.2500 0.3000 30 – –" in shown.text
    assert shown.tags.count(("td", {"class": "short"})) == 1


def test_figures_stand_beside_the_reference_and_are_stored_once():
    html = student_page(result(task(figures=((2, 0),))), CELLS, lab_summary(figures=(png(6, 6),)))
    assert "Yours Cell 2 Reference" in Parsed(html).text
    assert html.count(png(5, 5)) == html.count(png(6, 6)) == Parsed(html).count("use") == 1


@pytest.mark.parametrize("figures", [(), ((9, 0),), ((2, 1),), ((2, -1),)])
def test_a_missing_figure_is_said_to_be_missing(figures):
    assert "No figure was found" in page(result(task(figures=figures)), figures=(png(),)).text


def test_answers_are_typeset_under_their_prompt():
    shown = page(result(questions=(question(answer="*Lower* $x^2$"),)))
    assert "Why? Lower x2" in shown.text
    assert shown.count("em") == shown.count("msup") == 1


@pytest.mark.parametrize("answer", [None, " \n"])
def test_a_missing_answer_is_said_to_be_missing(answer):
    assert "No answer was found" in page(result(questions=(question(answer=answer),))).text


def test_a_screenshot_pasted_into_an_answer_is_shown():
    address = f"data:image/png;base64,{png()}"
    assert page(result(questions=(question(answer=f"![plot]({address})"),)), ()).values("src") == [address]


def test_cells_that_stopped_for_one_reason_are_listed_together():
    cells = [Cell(1, "code", "", incident=Incident("timeout", "Too slow."))]
    cells += [Cell(number, "code", "", incident=Incident("not_run", "Not run.")) for number in (2, 3, 4)]
    assert "Cell 1: Too slow. Cell 2 and 2 later cells: Not run." in page(result(), cells).text


@pytest.mark.parametrize("status", STATUS_WORDS)
def test_the_marking_guide_and_flags_are_nowhere_in_the_file(status):
    html = student_page(
        result(status=status, flags=(Flag("THE-FLAG", "THE SUSPICION"),)), CELLS, lab_summary()
    )
    assert not [secret for secret in ("THE GUIDE", "THE-FLAG", "THE SUSPICION") if secret in html]


@pytest.mark.parametrize("status", sorted(STATUS_WORDS.keys() - {"graded"}))
def test_an_ungraded_page_gives_the_reason_and_no_score(status):
    text = page(ungraded(status=status), ()).text
    assert f"Not graded {STATUS_WORDS[status]} Not JSON. This is not a zero." in text
    assert "/ 7" not in text


@pytest.mark.parametrize("make", [result, ungraded])
def test_stand_in_data_is_declared_and_the_data_credited(make):
    assert "Stand-in data" in page(make(stand_in_data=True)).text
    assert "Stand-in data" in page(make(), stand_in_data=True).text
    assert "Stand-in data" not in page(make()).text
    assert "Drawn by a script." in page(make()).text


def test_a_held_check_is_open_and_never_a_loss():
    shown = page(result(task(check(id="other"), held("THE CAUSE")), questions=(question(points=0),)))
    assert "3 / 7 points decided so far" in shown.text
    assert "not your final grade. 3 more points for 1 check are not decided yet" in shown.text
    assert "TODO 1 3 + ? / 6" in shown.text and "Searches Not decided yet ? / 3" in shown.text
    for words in ("What to fix", "full points", "THE CAUSE"):
        assert words not in shown.text
    assert "short" not in shown.values("class")


def test_a_loss_beside_a_held_check_is_only_its_own():
    text = page(result(task(held(max_points=9), failed(id="other", title="Scores")))).text
    assert "What to fix first −3 TODO 1: Scores" in text


def test_one_cause_of_held_checks_is_named_once_in_the_summary_and_once_in_the_tasks():
    cause = "Cell 2 fails here (no v. 1.2)."
    tasks = [task(held(message=f"{cause} No tree {n}.", cell=2), number=n) for n in (1, 2, 3)]
    text = page(result(*tasks)).text
    assert f"TODO 1, TODO 2, TODO 3: {cause} TODO 1" in text and text.count(cause) == 2
    assert "the same as in TODO 1: Searches. As it ran here: No tree 3." in text


def test_one_mistake_in_several_tasks_is_one_thing_to_fix_with_a_link_to_its_cell():
    typo = failed(message="Cell 2 has a typo.", cell=2)
    blocked = failed(id="score", status="blocked", message=typo.message, cell=2)
    html = student_page(result(task(typo, blocked), task(typo, number=2)), CELLS, lab_summary())
    first = Parsed(html.partition("What to fix first")[2].partition("</section>")[0])
    assert first.text.startswith(
        "−9 TODO 1: Searches Cell 2 has a typo. That is 3 here, and 6 for the same cause in"
    )
    assert "#cell-2" in first.values("href") and Parsed(html).text.count("has a typo") == 2
