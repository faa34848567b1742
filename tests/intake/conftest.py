"""The K-MNIST lab as intake sees it."""

import json
import re
from pathlib import Path

import pytest

from grader.intake.notebooks import read
from grader.intake.outline.sentences import hashes
from grader.records.lab_summary import LabSummary, QuestionSummary, TaskSummary
from grader.records.outline import LabText

ROOT = Path(__file__).parents[2]


class Lab:
    """Cells are (kind, source) pairs."""

    lab_summary = LabSummary(
        name="kmnist",
        title="K-MNIST",
        tasks=tuple(TaskSummary(id=f"todo{n}", label=f"TODO {n}", title="", points=8) for n in range(1, 10)),
        questions=tuple(QuestionSummary(id=f"q{n}", label=f"Question {n}", points=4) for n in range(1, 8)),
    )

    def __init__(self):
        solution = read((ROOT / "solutions/kmnist/solution.ipynb").read_bytes())
        self.solution = [(cell.kind, cell.source) for cell in solution.cells]
        self.stub = [(kind, self._blank(source)) for kind, source in self.solution]
        self.text = LabText(
            hashes(self.notebook(self.stub)), ("MLPClassifier", "(?i)ktrain|k-?mnist|idx3|load_mnist")
        )

    @staticmethod
    def _blank(source):
        source = re.sub(r"(?s)<!-- BEGIN SOLUTION.*?END SOLUTION -->", "*Your answer here.*", source)
        return re.sub(r"(?s)# BEGIN SOLUTION.*?# END SOLUTION", "# Your code here", source)

    @staticmethod
    def file(cells):
        return json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in cells]}).encode()

    def notebook(self, cells):
        return read(self.file(cells))

    @staticmethod
    def percent(path):
        pieces = re.split(r"(?m)^# %%(.*)\n", path.read_text("utf-8"))[1:]
        return [
            ("markdown", re.sub(r"(?m)^# ?", "", text)) if "markdown" in head else ("code", text)
            for head, text in zip(pieces[::2], pieces[1::2], strict=True)
        ]


@pytest.fixture(scope="session")
def lab():
    return Lab()
