"""Whatever a student does to the cells, each test runs after its own task's work and before the next."""

from hypothesis import given, settings
from hypothesis import strategies as st

from grader.intake.restoring import restore
from grader.records.cell_tests import CellTest
from grader.records.notebook import Cell, Notebook
from grader.records.outline import LabCell

TASKS = range(4)


def lab_cells(n):
    code = f"assert answer_{n}() == {n}"
    test = CellTest(task=f"t{n}", id="test", title="", points=1, source=code, public=code)
    return [
        LabCell(name=f"text-{n}", kind="markdown", source=f"Work out answer number {n}.", part=f"t{n}"),
        LabCell(name=f"work-{n}", kind="code", source=f"def answer_{n}():\n    pass", part=f"t{n}"),
        LabCell(name=f"test-{n}", kind="code", source=code, part=f"t{n}", test=test),
    ]


LAB = [cell for n in TASKS for cell in lab_cells(n)]
CHANGES = st.sampled_from(["kept", "deleted", "retyped", "emptied", "commented", "copied"])
TASK = st.tuples(st.booleans(), st.integers(0, 2), CHANGES)


def handed_in(n, keeps_text, extra, change):
    text, work, test = lab_cells(n)
    cells = [(text.name, "markdown", text.source)] * keeps_text
    cells += [(work.name, "code", f"def answer_{n}():\n    return helper_{n}")]
    cells += [("", "code", f"helper_{n} = {n}")] * extra
    return (
        cells
        + {
            "kept": [(test.name, "code", test.source)],
            "deleted": [],
            "retyped": [(test.name, "markdown", test.source)],
            "emptied": [(test.name, "code", "")],
            "commented": [(test.name, "code", f"# {test.source}")],
            "copied": [(test.name, "code", test.source), ("", "code", test.source)],
        }[change]
    )


@settings(derandomize=True, deadline=None, database=None)
@given(st.tuples(*[TASK] * len(TASKS)), st.booleans())
def test_each_test_runs_between_its_work_and_the_next(tasks, keeps_ids):
    stored = [cell for n in TASKS for cell in handed_in(n, *tasks[n])]
    cells = [Cell(at, kind, code, name=name * keeps_ids) for at, (name, kind, code) in enumerate(stored, 1)]
    plan = restore(Notebook(tuple(cells)), LAB)
    work = [[cell.number for cell in cells if f"helper_{n}" in cell.source] for n in TASKS]
    for n in TASKS:
        places = [place.after for test, place in plan.tests if test.task == f"t{n}"]
        following = work[n + 1][0] if n + 1 in TASKS else len(cells) + 1
        assert places and all(work[n][-1] <= after < following for after in places)
        assert not plan.skipped & {*work[n]}
    running = [
        cell for cell in plan.notebook.cells if cell.kind == "code" and cell.number not in plan.skipped
    ]
    assert not [cell for cell in running if cell.source.startswith("assert")]
