"""A light assignment as nbgrader and Otter want it, and a class that has done it."""

import json
import random
import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

NOTEBOOK = "homework.ipynb"
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class Question(Struct, frozen=True):
    name: str
    points: int
    prompt: str
    right: list[str]
    wrong: list[str]
    public: str
    hidden: str


class Homework(Struct, frozen=True):
    setup: str
    questions: list[Question]


class Student(Struct, frozen=True):
    """`scratch` is a cell of their own, which makes their code unlike anyone else's."""

    scratch: str
    answers: dict[str, str]
    points: int

    def notebook(self, released: Path) -> str:
        """In either tool's release, a question's first code cell is for its answer."""
        document, asked = json.loads(released.read_bytes()), None
        for cell in document["cells"]:
            text = "".join(cell["source"])
            asked = next((question for question in HOMEWORK.questions if question.prompt in text), asked)
            if asked and cell["cell_type"] == "code":
                cell["source"], asked = self.answers[asked.name], None
        document["cells"].append(_cell("code", self.scratch) | {"id": "scratch"})
        return json.dumps(document)


HOMEWORK = msgspec.convert(tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")), Homework)


def students(seed: int, count: int, mistake_share: float = 0.15) -> dict[str, Student]:
    rng, found = random.Random(seed), {}
    for number, row in enumerate(rng.sample(range(500), count)):
        answers, points = {}, 0
        for question in HOMEWORK.questions:
            is_right = rng.random() >= mistake_share
            answers[question.name] = rng.choice(question.right if is_right else question.wrong)
            points += question.points * is_right
        found[f"s{number:03}"] = Student(f"print(frame.iloc[{row}, :3])", answers, points)
    return found


def for_nbgrader() -> str:
    cells = [_cell("markdown", "# Homework"), _cell("code", HOMEWORK.setup)]
    for question in HOMEWORK.questions:
        tests = f"{question.public}\n### BEGIN HIDDEN TESTS\n{question.hidden}\n### END HIDDEN TESTS"
        answer = f"### BEGIN SOLUTION\n{question.right[0]}\n### END SOLUTION"
        cells += [
            _cell("markdown", question.prompt),
            marked(_cell("code", answer), f"{question.name}_answer", solution=True),
            marked(_cell("code", tests), question.name, grade=True, locked=True, points=question.points),
        ]
    return _notebook(cells)


def marked(cell: dict[str, Any], name: str, **marks: object) -> dict[str, Any]:
    plain = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    return cell | {"metadata": {"nbgrader": {"grade_id": name, **plain, **marks}}}


def for_otter() -> str:
    """The public test is worth nothing, so that a question earns all its points or none, as with nbgrader."""
    config = "# ASSIGNMENT CONFIG\ngenerate: true\nexport_cell: false"
    cells = [_cell("raw", config), _cell("markdown", "# Homework"), _cell("code", HOMEWORK.setup)]
    for question in HOMEWORK.questions:
        cells += [
            _cell("raw", f"# BEGIN QUESTION\nname: {question.name}\npoints: {question.points}"),
            _cell("markdown", question.prompt),
            _cell("raw", "# BEGIN SOLUTION"),
            _cell("code", f"# BEGIN SOLUTION\n{question.right[0]}\n# END SOLUTION"),
            _cell("raw", "# END SOLUTION"),
            _cell("raw", "# BEGIN TESTS"),
            _cell("code", f'""" # BEGIN TEST CONFIG\npoints: 0\n""" # END TEST CONFIG\n{question.public}'),
            _cell("code", f"# HIDDEN\n{question.hidden}"),
            _cell("raw", "# END TESTS"),
            _cell("raw", "# END QUESTION"),
        ]
    return _notebook(cells)


def _cell(kind: str, source: str) -> dict[str, Any]:
    unrun: dict[str, Any] = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "source": source, "metadata": {}, **unrun}


def _notebook(cells: list[dict[str, Any]]) -> str:
    cells = [cell | {"id": f"cell{number}"} for number, cell in enumerate(cells)]
    return json.dumps(
        {"cells": cells, "metadata": {"kernelspec": _KERNEL}, "nbformat": 4, "nbformat_minor": 5}
    )
