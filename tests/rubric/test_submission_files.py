"""The checks on a file of answers for hidden rows."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.records.trace import At, File
from grader.rubric import Flag, Held, Wrong, expect
from tests.rubric.test_networks import ANSWERS, DATA, HIDDEN, dense, design, holds, said, work_of

COLUMNS = ("Id", "Label")


def judged(lines, **options):
    work, file = work_of(**options), File(at=At(5, 0), name="out.csv", content="\r\n".join(lines).encode())
    return list(expect.submission_format(work, file, COLUMNS)), list(
        expect.submission_score(work, file, COLUMNS, 0.1)
    )


def lines_of(answers, first=1):
    return [f"{number},{answer}" for number, answer in enumerate(answers, first)]


GOOD = lines_of(ANSWERS[HIDDEN])


@pytest.mark.parametrize(
    ("lines", "of_format", "of_score"),
    [
        (['\ufeff"Id","Label"', *GOOD[::-1], ""], "", ""),
        (["id,label", *GOOD], "the header `'id,label'`", ""),
        (GOOD, "no header", ""),
        ([",Id,Label", *(f"0,{line}" for line in GOOD)], "`index=False`", ""),
        (["Id;Label", *(line.replace(",", ";") for line in GOOD)], "the header", ""),
        (["Id,Label", *lines_of(ANSWERS[HIDDEN], 0)], "`Id` starts at 0", ""),
        (["Id,Label", *lines_of(ANSWERS[HIDDEN], 121)], "does not count the rows from 1", ""),
        (["Id,Label", *GOOD[:-2]], "28 rows for 30 test rows", ""),
        (["Id,Label", *GOOD[:5], *GOOD[6:]], "29 rows for 30 test rows", ""),
        (["Id,Label", *lines_of(np.roll(ANSWERS[HIDDEN], 1))], "", "no model's answers"),
        (["Id,Label", *lines_of([0.97] * 30)], "", "not classes"),
        (["Id,Label"], "0 rows", "0.0% of the hidden labels"),
    ],
    ids=range(12),
)
def test_each_slip_in_a_submission_is_named_once(lines, of_format, of_score):
    form, score = judged(lines)
    assert holds(form, of_format) and holds(score, of_score)
    assert sum(isinstance(each, Wrong) for each in form) == bool(of_format)
    assert not any(isinstance(each, Flag) for each in score)


def test_answers_need_a_model_behind_them_and_rows_at_its_scale():
    _, typed = judged(["Id,Label", *lines_of(DATA.labels[HIDDEN])])
    assert [each.id for each in typed if isinstance(each, Flag)] == ["unsupported-answers"]
    assert "not scaled like" in said(judged(["Id,Label", *GOOD], test_divisor=1)[1])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["Id", "Label", "1", "2", "-3", "1e300", "inf", "nan", "", '"', "\0"]), max_size=4
        )
    )
)
def test_no_scrap_of_a_file_earns_marks_or_breaks_a_check(rows):
    form, score = judged([",".join(row) for row in rows[:20]])
    assert said(form) and said(score)


@pytest.mark.parametrize(
    ("flawed", "answers", "test_divisor", "kind"),
    [
        ("its model", "own", 255, Held),
        ("another model", "own", 255, Wrong),
        ("its model", "shuffled", 255, Wrong),
        ("its model", "own", 1, Wrong),
    ],
)
def test_only_a_mistake_in_its_own_model_holds_a_hopeless_file(flawed, answers, test_divisor, kind):
    work = work_of(test_divisor=test_divisor)
    (network,), hopeless = work.networks, (DATA.labels[HIDDEN] + 1) % 3
    network.predictions[-1] = replace(network.predictions[-1], answers=hopeless)
    (slip,) = expect.learns_at(design(dense(3), rates=((0, 5.0),)), 0.01)
    subject = network if flawed == "its model" else work_of().networks[0]
    work = work.under(replace(work.ledger, charged={slip.once}, flaws=((subject, slip.once),)))
    lines = ["Id,Label", *lines_of(hopeless if answers == "own" else (hopeless + 1) % 3)]
    file = File(at=At(5, 0), name="out.csv", content="\n".join(lines).encode())
    (finding,) = expect.submission_score(work, file, COLUMNS, 0.1)
    assert (type(finding), finding.cost, getattr(finding, "once", None)) == (kind, 1, None)
