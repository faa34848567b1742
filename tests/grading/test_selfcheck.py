from types import SimpleNamespace

from report_samples import check, held, result, task

from grader.grading import selfcheck
from grader.records.notebook import Cell, Incident, Notebook

HANDOUT = SimpleNamespace(stub=Notebook(()), reference=SimpleNamespace(seed=None))
FAILING = (Cell(1, "code", "fit(X_trian)", incident=Incident("error", "NameError: X_trian")),)


def test_a_failing_cell_is_one_thing_to_fix():
    own = check(status="failed", points=0, message="Cell 1 did not run. NameError: X_trian.", cell=1)
    graded = result(task(own, cells=(1,)), task(held(), number=2), task(held(), number=3))
    assert [advice.where for advice in selfcheck.problems(HANDOUT, graded, FAILING, {})] == ["Cell 1"]
    (unseen,) = selfcheck.unseen(graded, FAILING)
    assert unseen.where == "TODO 2, TODO 3" and "Make cell 1 run cleanly" in unseen.message


def test_work_that_cannot_be_seen_is_not_called_a_mistake():
    graded, cells = result(task(held(message="Cell 1 uses `xgboost`."))), (Cell(1, "code", "fit()"),)
    assert list(selfcheck.problems(HANDOUT, graded, cells, {})) == []
    (unseen,) = selfcheck.unseen(graded, cells)
    assert unseen.message.startswith("Cell 1 uses `xgboost`. If your work is right, hand it in")


def test_a_name_that_an_earlier_failure_left_unset_is_not_another_thing_to_fix():
    code = {"X_trian": "tree = fit(X_trian)", "tree": "error = score(tree)", "error": "error", "pd": "pd.x"}
    cells = tuple(
        Cell(number, "code", source, incident=Incident("error", f"NameError: name '{name}' is not defined"))
        for number, (name, source) in enumerate(code.items(), 1)
    )
    assert [advice.where for advice in selfcheck.problems(HANDOUT, result(), cells, {})] == [
        "Cell 1",
        "Cell 4",
    ]
