import random
import re
from pathlib import Path

import pytest
from marking_samples import graded, hand_in
from msgspec.structs import replace
from report_samples import Parsed

from grader.intake.outline import sentences
from grader.records.notebook import Cell, Notebook
from grader.records.results import Flag
from grader.report.publish import publish
from grader.report.similarity.compare import Comparison

# Ten solutions of one lab that were written apart from each other.
STYLES = {file.stem: file.read_text() for file in sorted((Path(__file__).parents[1] / "styles").glob("*.py"))}
CODE = STYLES["beginner_loops"]


def essay(seed):
    return " ".join(random.Random(seed).choices([f"word{n}" for n in range(300)], k=80))


@pytest.fixture
def store(tmp_path):
    return graded(tmp_path, ())


def matches(store):
    found = Comparison(store, store.graded_lab()).matches(list(store.results()))
    return {(match.left, match.right): match for match in found}


@pytest.mark.parametrize("size", [2, 4, 10])
def test_independent_work_gives_no_match(store, size):
    for name in list(STYLES)[:size]:
        hand_in(store, name, essay(name), code=STYLES[name])
    assert matches(store) == {}


def test_renaming_and_respacing_do_not_hide_a_copy(store):
    for name, code in STYLES.items():
        hand_in(store, name, essay(name), code=code)
    disguised = re.sub(r"\b(X|y)_(\w+)", r"\2_\1", CODE).replace(" = ", "=").replace("\n", "  # mine\n")
    hand_in(store, "copy", essay("copy"), code=f"print('hello')\n{disguised}")
    (match,) = matches(store).values()
    assert (match.left, match.right) == ("beginner_loops", "copy") and "code is alike" in match.reasons[0]
    (cell,) = match.passages[-1].right
    assert cell.lines[0] == ("print('hello')", False) and cell.lines[-1][1]


def test_the_labs_own_text_is_no_likeness(store):
    for name in "ab":
        hand_in(store, name, essay(0), code=CODE)
    assert len(matches(store)["a", "b"].reasons) == 2
    stub = Notebook((Cell(1, "markdown", essay(0)), Cell(2, "code", CODE)))
    store.save_lab_summary(replace(store.graded_lab(), own_text=tuple(sentences.hashes(stub))))
    assert matches(store) == {}


def test_everyone_in_a_ring_is_listed(store):
    for number in range(30):
        hand_in(store, f"s{number:02}", f"{essay(max(number, 7))} mine{number}")
    assert {name for pair in matches(store) for name in pair} == {f"s{number:02}" for number in range(8)}


def test_short_answers_that_agree_are_no_match(store):
    for name in "ab":
        hand_in(store, name, "The network overfits the training set.")
    assert matches(store) == {}


def test_matches_stand_side_by_side_and_cost_nothing(store):
    for name in "ab":
        hand_in(store, name, f"<b>{essay(0)}", seed=7, flags=(Flag("shared-id", "Seeds with 7."),))
    assert [result.points for result in publish(store)] == [1, 1, None]
    page = Parsed(store.index.read_text())
    assert "a and b 100% of their answers’ wording is alike; both use the ID 7" in page.text
    assert page.text.count(f"<b>{essay(0)}") == page.count("mark") == 2
    assert "alike" not in Parsed(store.report("a").read_text()).text
