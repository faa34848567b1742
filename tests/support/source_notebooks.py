"""Small source notebooks of nbgrader and Otter, as lists of cells."""

import cell_labs

from grader.cli import convert
from grader.labs import solution
from grader.labs.lab import locate


def cell(source, kind="code", saved=None, **metadata):
    outputs = [{"output_type": "execute_result", "data": {"text/plain": saved}}] if saved else []
    stored = {"cell_type": kind, "metadata": metadata, "source": source}
    return stored | ({"outputs": outputs, "execution_count": None} if kind == "code" else {})


def flagged(name, source, *flags, kind="code", **more):
    return cell(source, kind, nbgrader={"grade_id": name, **dict.fromkeys(flags, True), **more})


def nbgrader(work="x = 42", test="assert x", **more):
    return [flagged("work", work, "solution"), flagged("check", test, "grade", **{"points": 2} | more)]


def question(settings="name: q1", work="x = 42 # SOLUTION", tests=("assert x",)):
    tests = [cell(test) if isinstance(test, str) else test for test in tests]
    return [
        cell(f"# BEGIN QUESTION\n{settings}", "raw"),
        *block("SOLUTION", [cell(work)]),
        *(block("TESTS", tests) if tests else []),
        cell("# END QUESTION", "raw"),
    ]


def block(name, cells):
    return [cell(f"# BEGIN {name}", "raw"), *cells, cell(f"# END {name}", "raw")]


def config(settings):
    return [cell(f"# ASSIGNMENT CONFIG\n{settings}", "raw")]


def write(folder, cells, files=None):
    """As source/ps1/lab.ipynb of a course. The files' paths start beside it."""
    source = cell_labs.write(folder / "source" / "ps1" / "lab.ipynb", cells)
    for name, text in (files or {}).items():
        (source.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (source.parent / name).write_text(text)
    return source


def read(folder, cells, files=None):
    return convert.read(write(folder, cells, files))


def stub(draft):
    """What students would get of a draft, without running it."""
    lab = locate(str(draft.source))
    return solution.Solution(lab, tuple(draft.cells)).stub().ipynb().decode()
