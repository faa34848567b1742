"""What the converters make of a source notebook, and what they refuse. Nothing is run."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from source_notebooks import block, cell, config, flagged, nbgrader, question, read, stub, write

from grader.cli import convert
from grader.errors import UserError
from grader.labs import cell_test_headers

COURSE = "../../nbgrader_config.py"
AUTOTESTS = """
python3:
  dispatch: "type({{snippet}})"
  normalize: "str({{snippet}})"
  check: 'assert abs({{snippet}} - {{value}}) < 1'
  templates: {default: [{test: "{{snippet}}"}]}
"""
REFUSED = {
    "nothing in it is graded": ([flagged("work", "x = 1", "solution")], {}),
    "two cells have the id 'work'": (nbgrader() * 2, {}),
    "cell 2: 'two' is not a number of points": (nbgrader(points="two"), {}),
    "cell 1: this is the students' version": (
        [flagged("a", "# YOUR CODE HERE\nraise NotImplementedError()", "solution", checksum="0")],
        {},
    ),
    "cell 2: a BEGIN or END mark": (nbgrader(test="### BEGIN HIDDEN TESTS\nassert x"), {}),
    "autotests.yml is not beside": (nbgrader(test="### AUTOTEST x"), {}),
    "the `check` in": (nbgrader(test="### AUTOTEST x"), {"autotests.yml": AUTOTESTS}),
    "line 1, has to set `c.ClearHiddenTests.begin_test_delimeter`": (
        nbgrader(),
        {COURSE: "c.ClearHiddenTests.begin_test_delimeter = mark()"},
    ),
    "has to set `c.CourseDirectory.ignore`": (nbgrader(), {COURSE: "c.CourseDirectory.ignore.append('a')"}),
    "the course adds top.ipynb": (nbgrader(), {COURSE: "c.IncludeHeaderFooter.header = 'top.ipynb'"}),
    "cell 1: Otter's old format (v0)": ([cell("Q\n\n```\nBEGIN QUESTION\nname: q1\n```", "markdown")], {}),
    "`plugins` cannot be converted": (config("plugins: [late.Penalty]") + question(), {}),
    "`score_threshold` cannot": (config("generate: {score_threshold: 0.5}") + question(), {}),
    "`grade_from_log` cannot": (config("generate: {grade_from_log: true}") + question(), {}),
    "it lists gone.csv": (config("files: [gone.csv]") + question(), {}),
    "../up.csv has to be in the notebook's own folder": (config("files: [../up.csv]") + question(), {}),
    "at `generate.seed`": (config("generate: {seed: many}") + question(), {}),
    "cell 1: its settings are not YAML": (question("name: [q1"), {}),
    "it has no `name`": (question("points: 1"), {}),
    "two questions have the name 'q1'": (question() * 2, {}),
    "no `# END QUESTION`": (question()[:-1], {}),
    "cell 1: `# BEGIN TESTS` is out of place": (block("TESTS", []) + question(), {}),
    "it lists 2 for 1 tests": (question("name: q1\npoints: [1, 2]"), {}),
    "a test has to be a code cell": (question(tests=[cell("x", "markdown")]), {}),
    "a test is a function": (config("tests: {ok_format: false}") + question(), {}),
    "`# BEGIN IGNORE` or `# END IGNORE` has no partner": (question(work="# BEGIN IGNORE\nx = 1"), {}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_converted_is_named(tmp_path, cause):
    with pytest.raises(UserError) as refusal:
        read(tmp_path, *REFUSED[cause])
    assert cause in str(refusal.value) and "lab.ipynb" in str(refusal.value)


def test_another_language_is_refused(tmp_path):
    source = write(tmp_path, nbgrader())
    stored = json.loads(source.read_text()) | {"metadata": {"kernelspec": {"language": "R"}}}
    source.write_text(json.dumps(stored))
    with pytest.raises(UserError, match="it is in R"):
        convert.read(source)


def test_a_folder_is_answered_with_its_notebooks(tmp_path):
    with pytest.raises(UserError, match=r"give one: lab\.ipynb"):
        convert.read(write(tmp_path, nbgrader()).parent)


@pytest.mark.parametrize(
    ("test", "may_score"),
    [
        ("score", True),
        ("delivered", True),
        ("sum([\n    1,\n    2,\n])\n# Done", True),
        ("%%time\nscore", True),
        ("### BEGIN HIDDEN TESTS\nscore\n### END HIDDEN TESTS", True),
        ("é = 1\né;  # Not shown", False),
        ("score\nassert x", False),
        ("np.testing.assert_allclose(x, 1)", False),
        ("if x:\n    score", False),
        ("", False),
    ],
)
def test_a_value_at_the_end_may_be_the_score(tmp_path, test, may_score):
    source = read(tmp_path, nbgrader(test=test)).cells[1].source
    assert cell_test_headers.parse(source, "", 1).partial_credit == may_score


def test_a_courses_own_settings_hold(tmp_path):
    own = """
import nbgrader
c.ClearHiddenTests.begin_test_delimeter = "HIDE"
c.ClearHiddenTests.end_test_delimeter = "SHOW"
c.CourseDirectory.ignore = ["answers*"]
c.Execute.timeout = 900
c.Exchange.root = nbgrader.root()
"""
    files = {COURSE: own, "answers/a.csv": "", "data/answers.csv": "", "data/b.csv": "", "old/a.ipynb": ""}
    draft = read(tmp_path, nbgrader(test="assert x\n# HIDE\nassert x == 7777\n# SHOW"), files)
    assert "7777" not in stub(draft) and "assert x" in stub(draft)
    assert (draft.public_files, draft.cell_seconds) == (["data/b.csv"], 900)
    assert draft.remarks == ["The folder old holds notebooks, and is left out."]


def test_parts_keep_their_ids_and_get_labels_that_can_be_read(tmp_path):
    random = flagged("cell-938593c4a215c6cc", "assert x", "grade", points=1)
    draft = read(tmp_path, [cell("## Part A (3 points)", "markdown"), *nbgrader(), random])
    assert [(task.id, task.label, task.title) for task in draft.tasks] == [
        ("check", "check", "Part A"),
        ("cell-938593c4a215c6cc", "Test 2", "Part A"),
    ]
    assert draft.title == "lab"


def test_students_get_only_the_files_that_are_named_to_them(tmp_path):
    cells = [
        cell("Read asked.csv. We test on data/held.csv.", "markdown"),
        cell("import tools\nfolder = 'data'"),
        cell("x = load('asked.csv'), load('key.csv')  # SOLUTION"),
        cell("# HIDDEN TEST (1 point)\nassert x == load('data/held.csv')"),
    ]
    names = ["asked.csv", "key.csv", "tools.py", "data/held.csv", "data/train.csv", "other.txt"]
    draft = read(tmp_path, cells, dict.fromkeys(names, ""))
    assert draft.public_files == ["asked.csv", "data/train.csv", "tools.py"]
    assert draft.secret_files == ["data/held.csv", "key.csv"]


def test_otters_list_of_files_is_not_widened(tmp_path):
    cells = config("files: [data/train.csv]") + question(work="load('data/train.csv')")
    draft = read(tmp_path, cells, {"data/train.csv": "", "data/labels.csv": ""})
    assert (draft.public_files, draft.secret_files) == (["data/train.csv"], [])


def priced(points):
    return "x" if points is None else f'""" # BEGIN TEST CONFIG\npoints: {points}\n""" # END TEST CONFIG\nx'


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.none() | st.integers(0, 12), st.lists(st.none() | st.integers(0, 4), min_size=1, max_size=5))
def test_unpriced_cases_share_what_is_left(tmp_path_factory, total, prices):
    folder, stated = tmp_path_factory.getbasetemp() / "shares", sum(filter(None, prices))
    cells = question(f"name: q1\npoints: {json.dumps(total)}", tests=map(priced, prices))
    if total is not None and stated > total:
        with pytest.raises(UserError, match="do not add up"):
            read(folder, cells)
        return
    draft = read(folder, cells)
    points = [cell_test_headers.parse(each.source, "", 1).points for each in draft.cells if each.is_test]
    whole = stated if None not in prices else (stated or 1) if total is None else total
    assert draft.tasks[0].points == pytest.approx(whole) == sum(points)
    assert all(price in (None, given) for price, given in zip(prices, points, strict=True))
    assert len({given for price, given in zip(prices, points, strict=True) if price is None}) <= 1


KEYS = st.sampled_from(
    "name points manual each hidden files requirements seed variable autograder_value generate tests "  # noqa: SIM905
    "ok_format points_possible config_file environment failure_message student_files".split()
)
PLAIN = st.none() | st.booleans() | st.integers(-2, 5) | st.floats() | st.text("a1./ \n#", max_size=4)
VALUES = st.recursive(
    PLAIN, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2)
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 2), st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_settings_convert_or_are_refused_in_words(tmp_path_factory, place, table):
    texts = [json.dumps(table if at == place else {}) for at in range(3)]
    case = f'""" # BEGIN TEST CONFIG\n{texts[2]}\n""" # END TEST CONFIG\n# Then\nx == 7777'
    own = json.dumps({"name": "q1"} | json.loads(texts[1]))
    try:
        draft = read(
            tmp_path_factory.getbasetemp() / "settings", config(texts[0]) + question(own, tests=[case])
        )
    except UserError as error:
        assert "source" in str(error)
    else:
        assert len(draft.tasks) == 1 and draft.tasks[0].points >= 0
        assert ("7777" in stub(draft)) != (place == 2 and table.get("hidden") is True)
