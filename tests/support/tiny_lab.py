"""A whole lab, on a made-up CSV file, whose notebook runs in a moment."""

import json

from grader.labs.lab import Lab
from grader.labs.solution import Solution

SETTINGS = """
title = "Two small models"
telltales = ["points\\\\.csv"]
seed_line = "ID = 1234"
task = [
    { id = "tree", label = "Task 1", title = "A tree", points = 3 },
    { id = "line", label = "Task 2", title = "A line", points = 2 },
]
question = [{ id = "why", label = "Question 1", points = 4, tasks = ["tree"] }]
"""
DATA = """
import io
import numpy as np
from grader.labs.recipe import Data, DataFile
from grader.records.dataset import Dataset

FILES = (DataFile(("points.csv", "official.csv")),)

def prepare(files):
    table = np.loadtxt(io.BytesIO(files["points.csv"]), delimiter=",")
    return Data(Dataset(table[:, :3], table[:, 3]), {"data/points.csv": files["points.csv"]})

def stand_in():
    rows = np.random.default_rng(0).normal(size=(80, 3))
    return {"points.csv": "".join(f"{a},{b},{c},{int(a > b)}\\n" for a, b, c in rows).encode()}
"""
RUBRIC = """
from grader.rubric import Right, Task, Wrong

tree, line = Task("tree"), Task("line")

@tree.subject("No tree was trained.")
def a_tree(work):
    return work.models("DecisionTreeClassifier")

@tree.check("Limits the depth", points=3)
def depth(a_tree):
    return Right("It is shallow.") if a_tree.settings["max_depth"] == 2 else Wrong("It is too deep.")

@line.subject("No line was fitted.")
def a_line(work):
    return work.models("LogisticRegression")

@line.check("Uses the given penalty", points=2)
def penalty(a_line):
    return Right("It does.") if a_line.settings["C"] == 3 else Wrong("It does not.")
"""
MISTAKES = """
[[mistake]]
name = "too-deep"
task = "tree"
edits = [["max_depth=2", "max_depth=9"]]
"""
CELLS = [
    ("markdown", "# Two small models\n\nYou will fit a tree and a line to the same points."),
    (
        "code",
        "import time\nimport numpy as np\nID = 1234\nnp.random.seed(ID)\n"
        "table = np.random.permutation(np.loadtxt('data/points.csv', delimiter=','))\n"
        "X, y = table[:, :3], table[:, 3]\nprint('ran at', time.time_ns())",
    ),
    ("markdown", "## Task 1: A tree\n\nGrow a tree of depth two."),
    (
        "code",
        "from sklearn.tree import DecisionTreeClassifier\n# BEGIN SOLUTION: grow it\n"
        "DecisionTreeClassifier(max_depth=2, random_state=ID).fit(X, y)\n"
        "import matplotlib.pyplot as plt\n"
        "plt.figure(figsize=(1, 1)).gca().plot([1, 2]); plt.show()\n# END SOLUTION",
    ),
    ("markdown", "### Question 1\n\nWhy limit the depth?"),
    ("markdown", "<!-- BEGIN SOLUTION -->\nDeep trees memorise.\n<!-- END SOLUTION -->"),
    ("markdown", "## Task 2: A line\n\nFit a logistic regression."),
    (
        "code",
        "from sklearn.linear_model import LogisticRegression\n# BEGIN SOLUTION\n"
        "LogisticRegression(C=3).fit(X, y)\n# END SOLUTION",
    ),
]


def write(root, cells=CELLS):
    lab = Lab(root, "tiny")
    lab.public.mkdir(parents=True, exist_ok=True)
    lab.private.mkdir(parents=True, exist_ok=True)
    (lab.public / "lab.toml").write_text(SETTINGS)
    (lab.public / "data.py").write_text(DATA)
    (lab.private / "rubric.py").write_text(RUBRIC)
    (lab.private / "mistakes.toml").write_text(MISTAKES)
    lab.solution.write_text(json.dumps({"cells": [{"cell_type": k, "source": s} for k, s in cells]}))
    return lab


def write_data(folder):
    """Data that does not count as a stand-in."""
    folder.mkdir(parents=True, exist_ok=True)
    recipe = {}
    exec(DATA, recipe)
    (folder / "points.csv").write_bytes(recipe["stand_in"]()["points.csv"])
    return folder


def notebook(lab, seed, *edits, answer="They overfit."):
    return Solution.of(lab).edited(edits, "the test").seeded(seed).submitted({"why": answer}).ipynb()


def change(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))
