"""What the grader could not see is held, and a student's own failure is named once."""

import pytest
from small_lab import SETUP, SOLUTION, STUB, SmallLab

LAB = SmallLab()
TYPO = SOLUTION["far"].replace("fit(Xa,", "fit(Xx,")
OLD_ARGUMENT = SOLUTION["far"].replace("KNN(40)", "KNN(40, warn_on_equidistant=False)")
OWN_CLASS = """\
class Nearest:
    def fit(self, X, y):
        self.X, self.y = X, y
        return self
    def predict(self, X):
        return self.y[((X[:, None] - self.X) ** 2).sum(2).argmin(1)]
print('Test error:', np.mean(Nearest().fit(Xa, ya).predict(Xb) != yb))"""


def kinds(outcomes):
    return {task: kind for task, (kind, _) in outcomes.items()}


def test_the_solution_is_right():
    assert LAB.outcomes() == {}


def test_a_typing_error_costs_its_own_task_and_holds_what_needs_it():
    outcomes = LAB.outcomes(far=TYPO, sweep=SOLUTION["sweep"].replace("Xb, yb", "Xa, ya"))
    assert kinds(outcomes) == {"far": "lost", "again": "held", "sweep": "lost"}
    assert outcomes["far"][1] == "Cell 3 did not run cleanly. NameError: name 'Xx' is not defined."
    checks = LAB.grade(far=TYPO).tasks[1].checks
    assert [(check.status, check.cell) for check in checks] == [("failed", 3), ("blocked", None)]


def test_what_ran_for_its_author_is_held_with_one_cause():
    tasks = LAB.grade(saved=True, far=OLD_ARGUMENT).tasks
    held = [check for task in tasks for check in task.checks if check.status != "passed"]
    assert [(check.points, check.hold.most, check.cell) for check in held] == [
        (0, 2, 3),
        (0, 2, 3),
        (0, 4, 3),
    ]
    assert {check.hold.cause[:26] for check in held} == {"Fails only here: TypeError"}


def test_a_mistake_before_the_failure_is_still_a_mistake():
    outcomes = LAB.outcomes(saved=True, near=SOLUTION["near"].replace("KNN(1)", "KNN(2)"), far=OLD_ARGUMENT)
    assert kinds(outcomes) == {"near": "lost", "far": "held", "again": "held"}


def test_a_missing_library_costs_nothing_even_if_no_outputs_were_saved():
    assert "lost" not in kinds(LAB.outcomes(setup=f"import no_such_library\n{SETUP}")).values()


def test_cells_out_of_order_are_said_to_be():
    outcomes = LAB.outcomes(near="print('Test error:', 1 - many.score(Xb, yb))")
    assert "`many` is first set in cell 3, so the cells are out of order" in outcomes["near"][1]


def test_code_in_a_raw_cell_is_named():
    outcomes = LAB.outcomes(near=[STUB, f"raw:{SOLUTION['near']}"])
    assert outcomes == {
        "near": ("lost", "Cell 3 holds code, but it is a raw or Markdown cell, so it does not run.")
    }


@pytest.mark.parametrize(
    "code",
    [
        OWN_CLASS,
        "import yaml\nprint('Test error:', yaml.safe_load('0.3'))",
        "one = KNN(1).fit(np.sin(Xa @ Xa.T), ya)\nprint('Test error:', 1 - one.score(np.sin(Xb @ Xa.T), yb))",
        "one = KNN(1, weights=lambda d: d * 0 + 1).fit(Xa, ya)\nprint('Test error:', 1 - one.score(Xb, yb))",
    ],
    ids=["own class", "another library", "unknown rows", "own function"],
)
def test_work_that_cannot_be_seen_is_held(code):
    assert kinds(LAB.outcomes(near=code)) == {"near": "held"}


@pytest.mark.parametrize("code", [STUB, "print('skipped')"])
@pytest.mark.parametrize("task", ["near", "sweep", "draw"])
def test_a_task_that_is_not_done_takes_nothing_from_the_others(task, code):
    apart = [
        "ks = [3, 9, 60]\ns = [KNN(k).fit(Xa, ya).score(Xb, yb) for k in ks]",
        "plt.plot(ks, s); plt.show()",
    ]
    judged = LAB.grade(**{"sweep": apart, task: code})
    assert {t.id: (t.points, any(c.hold for c in t.checks)) for t in judged.tasks if t.points < 4} == {
        task: (0, False)
    }


def test_a_task_done_under_another_heading_waits_for_a_person():
    assert kinds(LAB.outcomes(near=[SOLUTION["near"], SOLUTION["draw"]], draw=STUB)) == {"draw": "held"}


def test_code_that_needs_a_skipped_task_is_held():
    assert kinds(LAB.outcomes(far=STUB)) == {"far": "lost", "again": "held"}
