"""Labs with test cells, and classes for them, written as scripts whose cells begin with `# %%`."""

import json
import re
import textwrap

from grader.grading import machine, whole_class
from grader.labs.lab import locate
from grader.labs.solution import Solution


def cells(script):
    """A cell's first line is `# %% ID`, then perhaps `markdown` or `raw`, then any metadata as JSON."""
    found = []
    pattern = r"^# %% (\S+) ?(markdown|raw)? ?(\{.*?\})?\n(.*?)(?=^# %%|\Z)"
    for name, kind, metadata, source in re.findall(pattern, textwrap.dedent(script), re.M | re.S):
        metadata = json.loads(metadata or "{}")
        cell = {"id": name, "cell_type": kind or "code", "metadata": metadata, "source": source.strip("\n")}
        saved = [
            {"output_type": "execute_result", "data": {"text/plain": text}}
            for text in metadata.pop("saved", [])
        ]
        found.append(cell if kind else cell | {"outputs": saved, "execution_count": None})
    return found


def write(file, notebook):
    file.parent.mkdir(parents=True, exist_ok=True)
    stored = cells(notebook) if isinstance(notebook, str) else notebook
    file.write_text(json.dumps({"cells": stored, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}))
    return file


def handed_in(lab, done=True, **changes):
    """The students' notebook. A change gives a cell's source, its fields, the cells in its place, or None."""
    solution = Solution.of(lab)
    found = []
    for cell in json.loads((solution.submitted({}) if done else solution.stub()).ipynb())["cells"]:
        cell["source"] = "".join(cell["source"])
        change = changes.pop(cell["id"].replace("-", "_"), {})
        change = change(cell) if callable(change) else change
        for each in change if isinstance(change, list) else [] if change is None else [change]:
            found.append(cell | ({"source": each} if isinstance(each, str) else each))
    assert not changes
    return found


def graded(lab, folder, notebooks, **limits):
    for student, notebook in notebooks.items():
        write(folder / "class" / f"{student}.ipynb", notebook)
    options = whole_class.Options(sandbox=machine.can_confine(), limits=limits)
    results = whole_class.grade(folder / "class", lab, folder / "out", options).results
    return {result.student: result for result in results}


def lab_of(folder, script):
    return locate(str(write(folder / "lab.ipynb", script)))


def checks(result):
    return {check.id: check for task in result.tasks for check in task.checks}


def short(result):
    return {name: check.status for name, check in checks(result).items() if check.status != "passed"}
