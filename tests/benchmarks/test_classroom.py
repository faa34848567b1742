import json
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from benchmarks import classroom, rivals
from grader.labs.lab import locate

LAB = locate("kmnist")


def code(work):
    return "\n".join(cell.source for cell in work.cells if cell.kind == "code")


@pytest.mark.parametrize("seed", range(3))
def test_habits_are_as_common_as_in_real_submissions(seed):
    sources = [code(work) for work in classroom.students(LAB, seed, 13).values()]
    for source in sources:
        compile(source, "notebook", "exec")
        assert source.count(classroom.RESUBMISSION[0]) == 1
    assert len(set(sources)) == 13
    counts = [sum(text in source for source in sources) for text in ("n_jobs", "DataFrame", "rate_search")]
    assert counts == [2, 9, 3]


def test_a_seed_decides_the_class_and_a_sample_is_its_beginning():
    few, many, other = (classroom.students(LAB, *case) for case in [(1, 2), (1, 5), (2, 2)])
    assert few.items() <= many.items()
    assert code(few["s00"]) != code(other["s00"])


def test_nbgrader_gets_the_same_code_and_a_test_for_each_task():
    work = classroom.students(LAB, 1, 1)["s00"]
    notebook = json.loads(rivals.for_nbgrader(work))
    nbformat.validate(notebook)
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    tests = [cell for cell in cells if cell["metadata"]["nbgrader"]["grade"]]
    assert [cell["id"] for cell in tests] == [f"test-{task.id}" for task in LAB.settings.task]
    assert "\n".join("".join(cell["source"]) for cell in cells if cell not in tests) == code(work)


def test_a_folder_with_other_files_is_not_emptied(tmp_path):
    (tmp_path / "thesis.tex").touch()
    command = [sys.executable, "-m", "benchmarks", "--quick", "--work", tmp_path]
    run = subprocess.run(command, cwd=Path(classroom.__file__).parents[1], capture_output=True, text=True)
    assert "holds other files" in run.stderr and (tmp_path / "thesis.tex").exists()
