"""One student's report and one class page, as their readers use them: on screen and on paper."""

import base64
import io
import json
import subprocess

import pytest
from browser import program
from marking_samples import graded, hand_in, keys
from msgspec.structs import replace
from PIL import Image
from report_samples import check, lab_summary, question, result, task, ungraded

from grader.grading import student_result
from grader.intake import notebook_choice
from grader.records.lab_summary import TaskSummary
from grader.records.networks import Blueprint, Component
from grader.records.notebook import Cell, Output
from grader.records.outline import LabText
from grader.records.results import Remark
from grader.records.submission import Attachment, Upload
from grader.records.trace import At, Design
from grader.report.class_page import class_page
from grader.report.publish import publish
from grader.report.student_page import student_page
from grader.review import server
from grader.rubric import expect
from grader.rubric.judging import Judgement

pytest_plugins = ["browser"]

NOTE = "Label both axes."
COLAB = 'from google.colab import drive\ndrive.mount("/content/drive")\n%cd /content/drive/MyDrive/lab'
COPIED = "\n".join(
    f'for row in rows.part{n}():\n    plt.draw{n}(row, color="#ff00{n:02}", width={n})  # line {n}'
    for n in range(40)
)
NAMES = ("Zoë", "Łukasz Nowak", "O'Brien", "José García", "Élodie", "Slater", "s10", "s9")


def picture(kind, width, noise=0):
    image = Image.effect_noise((width, 60), noise).convert("RGB")
    image.save(file := io.BytesIO(), kind)
    return file.getvalue()


def pasted(kind, width, noise=0):
    return f"![image](data:image/{kind};base64,{base64.b64encode(picture(kind, width, noise)).decode()})"


def failed(**fields):
    return check(**{"status": "failed", "points": 0, "max_points": 2, **fields})


def blocked(by, **fields):
    return failed(status="blocked", blocked_by=by, message="", max_points=1, **fields)


def answer_with_pictures():
    """As intake reads it, with a picture pasted in, one linked and handed in, and one that is nowhere."""
    text = f"## Question 1\n{pasted('jpeg', 31)}\n\n![](C:\\Users\\me\\My%20Plot.PNG)\n\n<img src='gone.png'>"
    content = json.dumps(
        {"cells": [{"cell_type": "code", "source": "fit()"}, {"cell_type": "markdown", "source": text}]}
    ).encode()
    file = Attachment("figures/my plot.png", 1, picture("png", 32))
    uploads = [Upload("lab.ipynb", content), Upload(file.path, b"", notebook_choice.NOT_A_NOTEBOOK, file)]
    lab, known = lab_summary(), LabText(frozenset())
    chosen = notebook_choice.choose(uploads, lab, known)
    return student_result.assemble("s01", lab, known, chosen, Judgement((), (), None)).questions


def report():
    table = "<table><tr>{}</tr><tr>{}</tr></table>".format(
        "".join(f"<th>column{n:02}</th>" for n in range(21)),
        "".join(f"<td>0.1234{n:02}</td>" for n in range(21)),
    )
    cells = [
        Cell(1, "code", "import numpy as np\nsearch = fit()", (Output("html", table),)),
        Cell(2, "code", "import numpy as np\n# TODO: train both models"),
        Cell(3, "markdown", "## TODO 3: Choose"),
        Cell(4, "code", COPIED),
    ]
    competition = task(
        failed(id="svm", title="Trains an SVM", message="No SVM is trained."),
        failed(id="linear", title="Trains a linear model", message="No linear model is trained."),
        blocked("svm", id="a", title="Prints the SVM's error"),
        blocked("linear", id="b", title="Prints the linear model's error"),
        blocked("linear", id="c", title="Plots its weights"),
        number=2,
        cells=(2,),
    )
    tasks = (
        task(check(notes=(NOTE,)), check(id="again", notes=(NOTE,)), cells=(1,)),
        competition,
        task(failed(max_points=1, message="No search was found.", notes=(NOTE,)), number=3),
    )
    return student_page(result(*tasks, questions=answer_with_pictures()), cells, lab_summary())


def whole_class(folder):
    """Two students share their code, and two others only that they pasted a screenshot."""
    store = graded(folder, ())
    for name in NAMES[:2]:
        hand_in(store, name, "Mine.", code=f"{COLAB}\n{COPIED}")
    for width, name in enumerate(NAMES[2:], 300):
        hand_in(store, name, pasted("jpeg", 300, width), code=f"own({width})")
    publish(store)
    return store.index


def marked_class():
    """Thirty tasks, so that the table is wider than paper, and students enough for several pages."""
    tasks = tuple(TaskSummary(id=f"todo{n}", label=f"Part{n:02}", title="", points=3) for n in range(1, 31))
    done = result(*(task(number=n) for n in range(1, 31)), questions=(question(points=2.5),), points=92.5)
    late = replace(done, student="Ann", late=True, adjustments=(Remark("Late", -10),), points=82.5)
    others = [replace(done, student=f"other{n}") for n in range(40)]
    return class_page([late, replace(done, student="Slater"), *others, ungraded()], lab_summary(tasks=tasks))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / "report.html").write_text(report(), encoding="utf-8")
    (folder / "marked.html").write_text(marked_class(), encoding="utf-8")
    return {
        "report": folder / "report.html",
        "marked": folder / "marked.html",
        "class": whole_class(folder / "class"),
    }


@pytest.fixture(scope="module")
def tab(chromium, files):
    with chromium.new_context() as context:
        page = context.new_page()

        def go(name):
            page.goto("about:blank")
            page.goto(files[name].as_uri())
            return page

        yield go


def printed(page):
    """The words on each sheet of paper."""
    command = [program("pdftotext"), "-", "-"]
    text = subprocess.run(command, input=page.pdf(prefer_css_page_size=True), capture_output=True, check=True)
    return text.stdout.decode().split("\f")[:-1]


def names(page):
    return page.locator(".students tbody th:visible a").all_inner_texts()


def test_pictures_that_are_pasted_or_linked_are_seen(tab):
    answer = tab("report").locator(".answer")
    assert answer.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)") == [31, 32]
    assert "cannot be shown here: gone.png" in answer.inner_text()


def test_each_loss_stands_beside_its_own_cause(tab):
    linear, svm, search = tab("report").locator(".priorities li").all_inner_texts()
    assert linear.startswith("−4") and "No linear model" in linear and "SVM" not in linear
    assert svm.startswith("−3") and "That is 2 here, and 1 in 1 check that could not be made" in svm
    assert search.startswith("−1")


@pytest.mark.parametrize(("number", "line"), [(2, "# TODO: train both models"), (3, "TODO 3: Choose")])
def test_a_failed_or_missing_task_leads_to_its_cell(tab, number, line):
    page = tab("report")
    assert page.inner_text(f"#task-todo{number} .find code") == line
    page.click(f"#task-todo{number} .find a")
    page.locator(f"#cell-{number}:target").wait_for(state="visible")


@pytest.mark.slow
def test_a_link_unfolds_the_notebook_at_its_cell_in_firefox(firefox, files):
    firefox.navigate(files["report"].as_uri())
    firefox.find_element("css selector", "#task-todo2 .find a").click()
    cell = firefox.find_element("css selector", "#notebook[open] #cell-2:target")
    in_view = "const box = arguments[0].getBoundingClientRect(); return 0 <= box.top && box.top < innerHeight"
    assert "train both models" in cell.text and firefox.execute_script(in_view, [cell])


def test_the_marker_sees_those_pictures_too(chromium, tmp_path):
    store = graded(tmp_path, ())
    hand_in(store, "s01", "", questions=answer_with_pictures())
    with server.serving(store) as address, chromium.new_page() as page:
        page.goto(address)
        keys(page, "Enter")
        assert page.locator("#answer img").evaluate_all("all => all.map(image => image.naturalWidth)") == [
            31,
            32,
        ]


def test_the_marking_app_sorts_and_searches_the_same_way(chromium, tmp_path):
    with server.serving(graded(tmp_path, NAMES)) as address, chromium.new_page() as page:
        page.goto(address)
        keys(page, "h", "l", "/", "'ie'", "Enter", "Enter")
        page.go_back()
        page.wait_for_selector(".roll")
        assert page.locator(".roll tbody a").all_inner_texts() == ["Élodie", "O'Brien"]
        assert page.input_value("[name=search]") == "ie"


def test_an_allowed_softmax_stands_in_what_is_expected(visit, tmp_path):
    layers = (Component("Dense", {"units": 10, "activation": "softmax"}),)
    built = Design(at=At(1, 0), model="m", blueprint=Blueprint(layers=layers))
    (wrong,) = expect.has_layers(built, ("Dense", {"units": 8}), ("Dense", {"units": 10}))
    made = result(task(failed(message=wrong.message, found=wrong.found, expected=wrong.expected)))
    (tmp_path / "page.html").write_text(student_page(made, (), lab_summary()), encoding="utf-8")
    shown = visit(tmp_path / "page.html").page.locator(".check .comparison dd").all_inner_texts()
    assert shown == ["Dense(10, softmax)", "Dense(8) → Dense(10, softmax)"]


def test_a_note_is_given_once(tab):
    assert tab("report").locator(".note").all_inner_texts() == [f"Note {NOTE} This also goes for TODO 3."]


def test_a_report_is_printed_whole(tab):
    text = " ".join(printed(tab("report")))
    assert "# line 39" in text
    assert all(f"column{n:02}" in text and f"0.1234{n:02}" in text for n in range(21))


def test_the_class_page_is_printed_whole(tab):
    assert " ".join(printed(tab("class"))).count("#ff0039") == 2
    sheets = [sheet for sheet in printed(tab("marked")) if "92.5" in sheet and "other" in sheet]
    assert len(sheets) > 1
    for sheet in sheets:
        assert all(heading in sheet for heading in ("Total", "Part01", "Part30", "Flags"))


def test_screenshots_make_no_pair_and_a_pair_shows_its_code_as_written(tab):
    page = tab("class")
    assert page.locator(".match summary a").all_inner_texts() == ["Zoë", "Łukasz Nowak"]
    page.click(".match summary .aside")
    code = page.locator(".match .sides > div").last
    assert code.locator("h4").inner_text() == "Cell 1"
    assert code.locator("pre").inner_text().rstrip() == f"{COLAB}\n{COPIED}"
    assert code.locator("mark").all_text_contents() == COPIED.split("\n")


@pytest.mark.parametrize(
    ("where", "search", "found"),
    [
        ("class", "lukasz", "Łukasz Nowak"),
        ("class", "ŁUKASZ", "Łukasz Nowak"),
        ("class", "O’Brien", "O'Brien"),
        ("class", "obrien", "O'Brien"),
        ("class", "García, José", "José García"),
        ("class", "unreadable", "unreadable-04"),
        ("marked", "unreadable", "s02"),
        ("marked", "late", "Ann"),
    ],
)
def test_a_search_finds_names_as_people_type_them(tab, where, search, found):
    page = tab(where)
    page.fill("input", search)
    assert names(page) == [found]


def test_names_are_sorted_as_people_expect_and_back_returns_to_the_same_rows(tab):
    page = tab("class")
    assert names(page) == [
        "Élodie",
        "José García",
        "Łukasz Nowak",
        "O'Brien",
        "s9",
        "s10",
        "Slater",
        "unreadable-04",
        "Zoë",
    ]
    page.get_by_role("button", name="Student").click()
    page.fill("input", "s1")
    page.fill("input", "ie")
    assert names(page) == ["O'Brien", "Élodie"]
    page.click(".students a:visible")
    page.wait_for_selector(".summary")
    page.go_back()
    assert names(page) == ["O'Brien", "Élodie"] and page.input_value("input") == "ie"


def test_the_columns_sum_to_the_total(tab):
    total, *parts = tab("marked").locator(".students tbody tr").first.locator("td").all_inner_texts()[:-2]
    assert parts[-2:] == ["2.5", "−10"]
    assert sum(float(part.replace("−", "-")) for part in parts) == float(total) == 82.5


def test_the_median_is_out_of_the_points_that_count_so_far(tab):
    byline = tab("class").inner_text(".byline")
    assert "1 of the 3 automatic points. The 4 points for written answers will count" in byline
    assert "92.5 of the 94 points" in tab("marked").inner_text(".byline")


def test_one_mistake_is_counted_once_whatever_stands_before_it(visit, tmp_path):
    messages = [
        "NameError: name 'a' is not defined. Cell 3 uses 4 folds.",
        "Cell 5 uses 3 folds.",
        "Cell 7 scales nothing. It uses 2 folds.",
        "Cell 8 scales nothing.",
    ]
    results = [result(task(failed(message=message)), student=f"s{n}") for n, message in enumerate(messages)]
    (tmp_path / "page.html").write_text(class_page(results, lab_summary()), encoding="utf-8")
    folds, scales = visit(tmp_path / "page.html").page.locator(".mistakes li").all_inner_texts()
    assert folds.startswith("3×") and "\nCell 5 uses 3 folds.\n" in folds
    assert scales.startswith("2×") and "\nCell 8 scales nothing.\n" in scales
