import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.grading.student_result import assemble
from grader.intake.notebook_choice import Choice
from grader.intake.outline.sections import outline
from grader.intake.outline.sentences import hashes
from grader.records.lab_summary import LabSummary, QuestionSummary, TaskSummary
from grader.records.outline import LabText
from grader.rubric.judging import Judgement

CODE = ("code", "model.fit(X, y)")
SAID = "Wider networks did better in my run."
ASK = {
    1: "Which shape of network won? Say why you think so",
    2: "Describe the two curves in your plot. Why?",
    3: "Suggest several ways to improve on this.",
}


def md(text):
    return ("markdown", text)


def small(**edits):
    """A small lab, with named cells replaced by a text or by a list of cells."""
    cells = {
        "intro": md("# A small lab\nRun every cell before you hand this in."),
        "setup": CODE,
        "t1": md("## TODO 1\nSearch over four shapes of network."),
        "c1": CODE,
        "q1": md(f"### Question 1 (4 points)\n\n{ASK[1]}"),
        "a1": md("## [ANSWER TO QUESTION 1]"),
        "more": md("## More data\nFrom here on we use a larger sample."),
        "split": CODE,
        "t2": md("## TODO 2\nPlot the accuracy against the size."),
        "c2": CODE,
        "t3": md("## TODO 3\nShow one image that was misread."),
        "c3": CODE,
        "q2": md(f"### Question 2\n\n{ASK[2]}"),
        "a2": md("*Your answer here.*"),
        "q3": md(f"### Question 3\n\n{ASK[3]}"),
        "a3": md("[ANSWER TO QUESTION 3]"),
    }
    assert edits.keys() <= cells.keys()
    edited = (
        [md(edit)] if isinstance(edit, str) else edit
        for edit in ({k: [v] for k, v in cells.items()} | edits).values()
    )
    return [cell for group in edited for cell in group]


@pytest.fixture(scope="module")
def find(lab):
    text = LabText(hashes(lab.notebook(small())))

    def find(**edits):
        """The task numbers of the code cells, and the answers that were given."""
        notebook = lab.notebook(small(**edits))
        found = outline(notebook, lab.lab_summary, text)
        code = [cell.number for cell in notebook.cells if cell.source == CODE[1]]
        tasks = "".join(found.sections.get(number, "-")[-1] for number in code)
        return tasks, {key: answer for key, answer in found.answers.items() if answer is not None}

    return find


def test_an_untouched_lab_has_sections_and_no_answers(find):
    assert find() == ("-1123", {})


@pytest.mark.parametrize(
    "heading",
    [
        "# To do 2 (done)",
        "###### TO-DO #2",
        "###TODO2",
        "**ToDo 2:**",
        "__TODO 2__ Plotting",
        "TODO 2\n======",
        "TODO 2",
        "<h3 style='color: red'>TO&nbsp;DO 2</h3>",
        "<center><b>TODO 2</b></center>",
        "## 4. TODO 02 ✔",
        "## ✅ *To Do (2)*",
        "## TODO 2 accuracy against size",
        "## Solution to TODO 2",
        "## TODO 2: the same as TODO 1",
        "## TDO 2",
        "## Task 2",
        "Some notes first.\n\n## TODO 2",
        # To a CommonMark parser, these are a code block and a list item.
        "    ## TODO 2",
        "- A note\n**TODO 2**",
        "Plot the accuracy against the size.",
        "## Esercizio due\nPlot the accuracy against the size.",
    ],
)
def test_task_headings_are_found_however_they_are_written(find, heading):
    assert find(t2=heading) == ("-1123", {})


@pytest.mark.parametrize(
    "text",
    ["- TODO 2", "1. TODO 2: plot", "> ## TODO 2", "```\n# TODO 2\n```", "TODO 2 was hard.", "## TODO 20"],
)
def test_other_lines_are_not_headings(find, text):
    assert find(t2=text) == ("-1113", {})


@pytest.mark.parametrize(
    "overview",
    [
        "## TODO 1\n## TODO 2\n## Question 1\n## TODO 3",
        "**TODO 1**: done\n\n**TODO 2**: done\n\n**Question 1**: not yet",
        "## TODO 1\n## TODO 2",
        "## TODO 1 - TODO 3: all done",
        "## Question 1\n## Question 2\n## Question 3",
        "- [x] TODO 1\n- [ ] TODO 2",
    ],
)
@pytest.mark.parametrize("edits", [{}, {"t1": "# TODO 1", "t2": "# TODO 2", "q1": "# Question 1"}])
def test_an_overview_starts_nothing(find, overview, edits):
    assert find(intro=overview, **edits) == ("-1123", {})


def test_tasks_may_be_swapped_repeated_or_missing(find):
    assert find(t2="## TODO 3", t3="## TODO 2")[0] == "-1132"
    assert find(c3=[CODE, md("## TODO 1 (second try)"), CODE])[0] == "-11231"
    assert find(t2=[])[0] == "-1113"
    assert find(a1=SAID, more=[], split=[], t2="## TODO 2\nSkipped.", c2=[]) == ("-13", {"q1": SAID})


@pytest.mark.parametrize(
    "cells",
    [
        SAID,
        f"## {SAID}",
        f"## [ANSWER TO QUESTION 1]\n\n{SAID}",
        f"## [ANSWER TO QUESTION 1] {SAID}",
        f"## [ANSWER TO QUESTION 1]: {SAID}",
        f"**[Answer to question 1]** {SAID}",
        f"{SAID}\n## [ANSWER TO QUESTION 1]",
        f"{SAID} [ANSWER TO QUESTION 1]",
        f"## [ANSWER TO QUESTION 1: {SAID}]",
        f"## [{SAID}]",
        f"## ANSWER TO QUESTION 1\n{SAID}",
        f"**Answer 1:** {SAID}",
        f"*Your answer here.*{SAID}",
        f"{SAID} *Your answer here.*",
        f"Which shape of network won? {SAID}",
        [md("## [ANSWER TO QUESTION 1]"), md(SAID)],
        [md(SAID), md("## [ANSWER TO QUESTION 1]")],
        [md(SAID), md(SAID)],
        [("raw", SAID)],
        [("code", f"# {SAID}")],
        [("code", f'"""\n{SAID}\n"""')],
        [("code", f"print('{SAID}')")],
        [("code", f"%%markdown\n{SAID}")],
        [("code", f"## [ANSWER TO QUESTION 1]\n{SAID}")],
        [("code", "x = 1"), md(SAID), ("code", "# model = MLP(3)\n# model.fit(X, y)")],
    ],
)
def test_an_answer_is_found_wherever_it_is_typed(find, cells):
    assert find(a1=cells) == ("-1123", {"q1": SAID})


@pytest.mark.parametrize(
    "question",
    [
        f"### Question 1 (4 points)\n\n{ASK[1]}\n\n{SAID}",
        f"### Question 1 (4 points)\n\n{SAID}\n\n{ASK[1]}",
        f"{SAID}\n\n### Question 1 (4 points)\n\n{ASK[1]}",
        f"### Question 1 (4 points)\n\n{ASK[1]} {SAID}",
        f"### Question 1 (4 points): {SAID}",
        f"**Question 1:** {SAID}",
        f"**Q1.** {SAID}",
        f"Question 1\n---\n{SAID}",
        f"## Qestion 1 — which shape?\n{SAID}",
        f"## Domanda 1\n{ASK[1]}\n{SAID}",
        f"{ASK[1]}\n{SAID}",
        f"{SAID}\n\n[ANSWER TO QUESTION 1]",
        [("code", f"# QUESTION 1\n# {SAID}")],
    ],
)
def test_an_answer_may_be_in_the_question_s_cell(find, question):
    assert find(q1=question, a1=[]) == ("-1123", {"q1": SAID})


@pytest.mark.parametrize(
    "answer",
    [
        "## My findings\nIt overfits.\n\n## Why\nToo few images.",
        "### More data\nIt gave the largest gain.\n\n### Dropout\nIt narrows the gap.",
        "- **More data**\n- Dropout",
        "TODO 1 gave 0.7, and Question 1 says why.",
        "Question 1 showed the same.",
        "Question 1: see there.\nIt is the same here.",
        "## Question 1: the same again\nNothing changed.",
        "## TODO 1 gave a lower error\nBy far.",
        "**TODO 1**: 0.25\n\n**TODO 2**: 0.13\n\n**TODO 3**: 0.10",
        "### TODO 1\nError 0.25.\n### TODO 2\nError 0.13.",
        "### TODO 1: the small model\nError 0.25.",
        "My answer to question 1 holds here too.",
        "Put your answer here, it said, so I did.",
        "$$\n\\theta_{t+1} = \\theta_t - \\eta \\nabla L\n$$\n\nSo $a_1 * b_1 < c$.",
        "| Model | Error |\n|---|--:|\n| TODO 1 | 0.25 |\n| TODO 2 | 0.13 |",
        "Like this:\n```python\n# TODO 1\nx = 1\n\n\ny = 2\n```",
        "[1] says so, as does [2]",
        "![my plot](data:image/png;base64,AAAA)",
        "0.85",
        "数据越多越好。",
    ],
)
@pytest.mark.parametrize("same_cell", [False, True])
def test_an_answer_is_kept_whole(find, answer, same_cell):
    cells = (
        {"q3": f"### Question 3\n{ASK[3]}\n\n{answer}", "a3": [CODE]}
        if same_cell
        else {"a3": [md(answer), CODE]}
    )
    assert find(a1=SAID, **cells) == ("-11233", {"q1": SAID, "q3": answer})


def test_latex_in_a_string_is_not_unescaped(find):
    assert find(a1=[("code", r'"$\theta \neq \frac12$"')])[1] == {"q1": r"$\theta \neq \frac12$"}


@pytest.mark.parametrize(
    "more",
    [
        "# More data\nFrom here on we use a larger sample.\nI took 3000.",
        "## More data\nI took 3000.",
        "##More data",
        "<h2>More data</h2>",
    ],
)
def test_the_lab_s_unnumbered_heading_ends_an_answer(find, more):
    assert find(a1=SAID, more=more)[1] == {"q1": SAID}


def test_quoting_a_task_does_not_move_it(find):
    tasks, answers = find(a1=f"{SAID}\nShow one image that was misread.\nI did.", t3="## TODO 3")
    assert (tasks, answers) == ("-1123", {"q1": f"{SAID}\n\nI did."})


@pytest.mark.parametrize(
    "edits",
    [
        {"q3": [], "a3": "[ANSWER TO QUESTION 3]\nThird."},
        {"q3": [], "a3": "Third.\n\n[ANSWER TO QUESTION 3]"},
        {"q3": [], "a3": "Third. [ANSWER TO QUESTION 3]"},
        {"q3": [], "a3": "Question 3: Third."},
        {"q3": ASK[3], "a3": "Third."},
        {"a3": "[ANSWER TO QUESTION 2]\nThird."},
        {"a2": [], "a3": "**Question 2:** Second.\n\n**Question 3:** Third."},
        {"a2": [], "a3": [md("Third."), md("## Question 2"), md("Second.")]},
        {"a2": [], "a3": "Third.", "intro": "Answer to question 2: Second."},
        {
            "a2": [],
            "q2": [],
            "q3": [],
            "a3": "# TODO 1\nEasy.\n# TODO 2\n# Question 2\nSecond.\n# TODO 3\nHard.\n# Question 3\nThird.",
        },
    ],
)
def test_neighbouring_answers_are_kept_apart(find, edits):
    assert find(**{"a2": "Second."} | edits)[1] == {"q2": "Second.", "q3": "Third."}


def test_an_answer_may_be_continued_later(find):
    later = [CODE, md("### Question 1 (continued)\nAnd deeper ones worse.")]
    assert find(a1=SAID, c2=later)[1] == {"q1": f"{SAID}\n\nAnd deeper ones worse."}


@pytest.mark.parametrize(
    "blank", ["", "---", "<br>", "## ", "**", "## []", "    [ANSWER TO QUESTION 1]", "### Question 1 (done)"]
)
def test_an_empty_answer_is_none(find, blank):
    assert find(a1=blank)[1] == {}


def test_other_labs_have_other_labels(lab):
    labels = {"a": "Task 1", "b": "Task 1b", "c": "Task 2.1", "d": "Bonus"}
    lab_summary = LabSummary(
        name="other",
        title="Other",
        tasks=tuple(TaskSummary(id=key, label=label, title="", points=1) for key, label in labels.items()),
        questions=(QuestionSummary(id="why", label="Exercise 1", points=1, prompt=ASK[1]),),
    )
    cells = [
        md(text)
        for text in (
            "# task 1",
            "# TASK 1b: plot",
            "# Exercise 1",
            ASK[1],
            SAID,
            "# Task 2.1",
            "# Bonus (hard)",
        )
    ]
    found = outline(lab.notebook(cells), lab_summary, LabText(frozenset()))
    assert "".join(found.sections.values()) == "abbbbcd"
    assert found.answers == {"why": SAID}


PIECES = [
    *("TODO 1", "TODO 2", "TODO 3", "Question 1", "Question 2", "[ANSWER TO QUESTION 1]", "More data"),
    *(
        "## ",
        "**",
        "- ",
        ": ",
        " ",
        "\n",
        "\n\n",
        "\n---\n",
        "[",
        "]",
        "<b>",
        "```",
        "&#99999999999;",
        ASK[2],
    ),
]
markup = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(markup, markup)
def test_no_markup_loses_an_answer(find, before, after):
    tasks, answers = find(a1=SAID, a3=f"{before}\n\nMy own words are these.\n\n{after}")
    assert tasks == "-1123"
    assert "My own words are these." in " ".join(filter(None, answers.values()))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.tuples(st.sampled_from(["code", "markdown"]), markup | st.text(max_size=20)), max_size=6))
def test_any_notebook_has_an_outline(lab, cells):
    found = outline(lab.notebook(cells), lab.lab_summary, lab.text)
    assert len(found.answers) == 7
    assert list(found.sections) == list(range(len(cells) + 1 - len(found.sections), len(cells) + 1))


@pytest.mark.parametrize(("cells", "answer"), [([md(SAID)], SAID), ([], "done")])
def test_what_is_printed_at_the_very_end_is_the_answer_only_if_nothing_else_is(lab, cells, answer):
    text, last = LabText(hashes(lab.notebook(small()))), lab.lab_summary.questions[-1]
    notebook = lab.notebook([*small(), md(f"### {last.label}"), *cells, ("code", 'print("done")')])
    assert outline(notebook, lab.lab_summary, text).answers[last.id] == answer


def test_a_students_code_under_a_question_is_its_answer_if_nothing_else_is(lab):
    own, printed = ("code", "print(search.best_params_)"), ("code", "print(f'The best is {best}')")
    notebook = lab.notebook(small(a1=[own], a2=[md(SAID), printed], a3=[CODE, ("code", "")]))
    text = LabText(hashes(lab.notebook(small())))
    result = assemble(
        "s01", lab.lab_summary, text, Choice(status="graded", notebook=notebook), Judgement((), (), 1)
    )
    assert [(q.answer, q.cells, q.only_code) for q in result.questions[:3]] == [
        (f"    {own[1]}", (6,), True),
        (SAID, (15,), False),
        (None, (), False),
    ]
