"""A number earns points by being the claim, in whatever words."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_lab import SOLUTION, SmallLab

from grader.records.notebook import Cell, Output
from grader.rubric import Held, Right, Wrong
from grader.rubric.evidence.printed import read
from grader.rubric.matching import Reading, Wanted, match

LAB = SmallLab()
FIT = "many = KNN(40).fit(Xa, ya); a = many.score(Xb, yb); e = 1 - a; t = 1 - many.score(Xa, ya)\n"


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("print('Testfehler:', e)", None),
        ("print(f'テストの間違い率は{e:.3f}です')", None),
        ("print(f'Virhe {e:.1%}'.replace('.', ','))", None),
        ("print('Error of the second sentiment model, this time:', e)", None),
        ("print('Test error of 1-NN:', 1 - one.score(Xb, yb)); print(e)", None),
        ("print('Test score:', a)", None),
        ("for k in range(1, 60): print(k, 'test error', 1 - KNN(k).fit(Xa, ya).score(Xb, yb))", None),
        ("print(f'Test error: {e:.3f}'); print(np.arange(0, 1, 0.01))", None),
        ("print('Tarkkuus:', a)", "held"),
        ("print(np.arange(0, 1, 0.01))", "held"),
        ("for v in np.arange(0, 1, 0.01): print(f'Test error: {v:.2f}')", "held"),
        ("print('Result on test:', a); print('Test error:', 1 - one.score(Xb, yb))", "lost"),
        ("print('Error with the enlarged training pool:', e)", "held"),
        ("print('Test accuracy:', a); print('Test error:', a)", "lost"),
        ("print('Training error:', e); print('Test error:', t)", "lost"),
        ("print('Virhe:', 1 - one.score(Xb, yb))", "lost"),
        ("print('Test error: 0.0123')", "lost"),
    ],
)
def test_a_printed_error(code, kind):
    assert LAB.outcomes(far=FIT + code).get("far", [None])[0] == kind


def test_a_few_unseen_rows_are_not_the_test_rows():
    kind, said = LAB.outcomes(far=SOLUTION["far"].replace("Xb, yb", "Xb[:20], yb[:20]"))["far"]
    assert (kind, "only 20 rows" in said) == ("held", True)


def test_every_candidate_is_considered():
    more = "for i in range(40):\n    a, b, c, d = train_test_split(X, y, random_state=i)"
    more += "; KNN(1).fit(a, c).score(b, d)"
    assert LAB.outcomes(near=[SOLUTION["near"], more]) == {}


@pytest.mark.parametrize(("label", "kind"), [("accuracy", "lost"), ("error", None), ("osuvuus", "held")])
def test_errors_may_be_plotted_but_not_as_accuracies(label, kind):
    code = SOLUTION["sweep"].replace("[KNN", "[1 - KNN").replace("accuracy", label)
    assert LAB.outcomes(sweep=code).get("sweep", [None])[0] == kind


def verdict(text, error):
    right = [Reading(error, "error", "test")]
    printed = read([Cell(1, "code", "", (Output("stdout", text),))])
    return match(printed, Wanted("the test error", "error", "test", right))[0]


QUICK = settings(derandomize=True, max_examples=150, deadline=None)
WORDS = st.text(st.characters(categories=["Lu", "Ll", "Lo", "Zs"]), max_size=30)
ERRORS = st.integers(20, 900).map(lambda wrong: wrong / 997)
FORMS = st.sampled_from(["{}", "{:.4f}", "{:.1%}", "{:.3e}"])


@QUICK
@given(WORDS, ERRORS, FORMS)
def test_no_label_makes_the_right_value_wrong_for_good(label, error, form):
    found = verdict(f"{label}: {form.format(error)}", error)
    assert isinstance(found, Right | Held) or "labels it as something else" in found.message


@QUICK
@given(WORDS, ERRORS, FORMS)
def test_no_label_makes_a_wrong_value_right(label, error, form):
    assert isinstance(verdict(f"{label}: {form.format(error + 0.07)}", error), Wrong)


def test_a_stray_0_does_not_put_a_known_slip_in_doubt():
    printed = read([Cell(1, "code", "", (Output("stdout", "Training error: 1.000\nNeuron 0"),))])
    slips = [Reading(1.0, "accuracy", "training")]
    wanted = Wanted("the error", "error", "training", [Reading(0.0, "error", "training")], lambda: slips)
    assert isinstance(match(printed, wanted)[0], Wrong)
