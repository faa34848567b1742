import random

import pytest
from report_samples import png, question

from grader.intake.outline.answers import is_placeholder
from grader.records.results import Quote
from grader.review.like_answers import LikeAnswers, Outcome

GAP = [
    "The gap between training and test accuracy shows overfitting.",
    "There is a large gap between the training and the test accuracy, so it overfits.",
    "It overfits: see the gap between training accuracy and test accuracy.",
]
SLOW = [
    "Bigger networks take many more seconds to run on my laptop.",
    "The bigger network took more seconds on my slow laptop to run.",
    "On my laptop the big networks run for many seconds.",
]
FULL, NONE = Outcome(4, frozenset()), Outcome(0, frozenset({"off-topic"}))


def alike(*answers):
    questions = [answer if hasattr(answer, "answer") else question(answer=answer) for answer in answers]
    return LikeAnswers(dict(zip("abcdefghijklmnop", questions, strict=False)))


def test_blanks_come_first_then_placeholders_then_like_answers_together():
    order = "".join(alike(GAP[0], SLOW[0], "TODO", GAP[1], None, SLOW[1], GAP[2], " ", SLOW[2]).order)
    assert order[:3] == "ehc"
    assert {frozenset(order[3:6]), frozenset(order[6:])} == {frozenset("adg"), frozenset("bfi")}


def test_the_mark_of_a_like_answer_is_offered_first():
    answers, marked = alike(*GAP, *SLOW), {"a": FULL, "b": FULL, "d": NONE, "e": NONE}
    assert [marked[name] for name in answers.offers("c", marked)] == [FULL, NONE]
    assert [marked[name] for name in answers.offers("f", marked)] == [NONE, FULL]


def test_an_identical_answer_decides_the_offer():
    answers = alike(GAP[0], GAP[1], GAP[2], f" {GAP[0]}\n")
    assert answers.offers("d", {"a": NONE, "b": FULL, "c": FULL}) == ["a"]


def test_blanks_and_written_answers_say_nothing_of_each_other():
    answers = alike(None, "TODO", GAP[0], "tbd")
    assert answers.offers("c", {"a": NONE, "b": NONE}) == answers.offers("a", {"c": FULL}) == []
    assert answers.offers("d", {"b": NONE, "c": FULL}) == ["b"]


@pytest.mark.parametrize(
    "pair",
    [
        [f"![](data:image/png;base64,{png(size)})" for size in (3, 4)],
        [question(answer="    plot()", cells=(3,), only_code=True)] * 2,
        [
            question(answer="It is 0.12.", quotes=(Quote("0.12", said, bool(said)),))
            for said in ("the error", "")
        ],
        ["It is 0.12.", "It is 0.21."],
    ],
)
def test_answers_that_may_deserve_different_marks_are_no_group(pair):
    assert len(set(alike(*pair).groups.values())) == 2


@pytest.mark.parametrize("answer", ["TODO", "**todo**", "To do: write this later", "TBD.", "[Answer here]"])
def test_a_note_to_oneself_is_a_placeholder(answer):
    assert is_placeholder(answer)


@pytest.mark.parametrize("answer", ["TODO 5", "TODO: overfits", "No", "None", "In it", "42", "過学習"])
def test_a_short_answer_is_no_placeholder(answer):
    assert not is_placeholder(answer)


@pytest.mark.parametrize("seed", range(20))
def test_any_class_is_ordered_whole_and_offered_only_marks_that_were_given(seed):
    rng = random.Random(seed)
    answers = alike(*rng.choices([*GAP, *SLOW, None, "TODO", "?!", "过拟合", "1"], k=seed % 12))
    assert sorted(answers.order) == sorted(answers.groups)
    marked = {name: rng.choice([FULL, NONE]) for name in answers.order if rng.random() < 0.5}
    for name in answers.order:
        offers = answers.offers(name, marked)
        assert set(offers) <= marked.keys() - {name} and len({marked[other] for other in offers}) == len(
            offers
        )
