"""A CSV file and a line or two in lab.toml replace data.py."""

import json
import zipfile

import example_lab
import numpy as np
import pytest

from grader.cli import main
from grader.errors import UserError
from grader.labs.lab import Lab
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution

CARS = "make,weight,Price\nFiat,1.5,10\nŠkoda,,20\n"
TASK = 'task = [{ id = "fit", label = "Task 1", title = "Fit", points = 2 }]'
CHECKS = """
from grader.rubric import Task, expect
fit = Task("fit")
@fit.subject("No model was fitted.")
def model(work): return work.models()
fit.expects("Uses the lab's rows", 1, expect.sound_data)
"""


def write(root, content, setup="pd.read_csv('cars.csv')", work="", keys='target = "price"', data="cars.csv"):
    lab = Lab(root, "cars")
    (lab.public / data).parent.mkdir(parents=True)
    lab.private.mkdir(parents=True)
    (lab.public / "lab.toml").write_text(f'title = "Cars"\ndata = "{data}"\n{keys}\n{TASK}')
    (lab.public / data).write_bytes(content.encode() if isinstance(content, str) else content)
    (lab.public / "checks.py").write_text(CHECKS)
    cells = [
        ("code", f"import pandas as pd\ncars = {setup}"),
        ("markdown", "## Task 1: Fit\n\nFit a model to the cars."),
        ("code", f"# BEGIN SOLUTION\n{work}\n# END SOLUTION"),
    ]
    lab.solution.write_text(json.dumps({"cells": [{"cell_type": k, "source": s} for k, s in cells]}))
    return lab


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CARS, ""),
        ("\ufeff" + CARS.replace("\n", "\r\n"), ""),
        (CARS.replace(",", ";"), ""),
        (CARS.replace(",", ";").replace(".", ","), "sep=';', decimal=','"),
        (CARS.encode("cp1252"), "encoding='cp1252'"),
        ("Our cars\n" + CARS.replace(",,", ",?,"), "skiprows=1, na_values=['?'], nrows=1"),
    ],
)
def test_a_table_is_read_as_the_solution_reads_it(tmp_path, content, options):
    dataset = Recipe(write(tmp_path, content, f"pd.read_csv('cars.csv', {options})")).prepare({}).dataset
    np.testing.assert_array_equal(dataset.features, [[0, 1.5], [1, np.nan]])
    assert dataset.labels.tolist() == [10, 20] and dataset.texts == {0: ("Fiat", "Škoda")}
    assert dataset.columns == ("make", "weight")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CARS.replace("Price", "cost"), "'price' must name one of its columns, which are 'make'"),
        (CARS.encode("cp1252"), "not UTF-8"),
        (CARS.replace(",", ";").replace(".", ","), "'1,5' under 'weight' would be read as text"),
        ("Our cars,,\n" + CARS, "title above the header"),
        ("Our cars\n" + CARS, "title above the header"),
        (CARS + "a,b,c,d\n", "line 4"),
        (CARS.replace("20", '"2,000"'), "'Price' holds '2,000', which is not a plain number"),
        ("make,price\n", "no rows"),
        ("", "not a CSV table"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(tmp_path, content, cause):
    with pytest.raises(UserError, match=rf"cars\.csv: .*{cause}"):
        Recipe(write(tmp_path, content)).prepare({})


@pytest.mark.parametrize(
    ("opened", "path"),
    [
        ("'./data/cars.csv'", "data/cars.csv"),
        ("Path('in') / 'cars.csv'", "in/cars.csv"),
        ("os.path.join('in', 'Cars.csv')", "in/Cars.csv"),
        ("'cars.csv'", "cars.csv"),
    ],
)
def test_notebooks_find_the_file_where_the_solution_opens_it(tmp_path, opened, path):
    assert Recipe(write(tmp_path, CARS, f"pd.read_csv({opened})")).prepare({}).files == {path: CARS.encode()}


def test_a_path_that_students_lack_is_refused(tmp_path):
    with pytest.raises(UserError, match="students will not have"):
        Recipe(write(tmp_path, CARS, "pd.read_csv('../cars.csv')"))


def test_another_target_is_other_data(tmp_path):
    one, other = write(tmp_path / "a", CARS), write(tmp_path / "b", CARS, keys='target = "make"')
    assert Recipe(one).name != Recipe(other).name


TREE = (
    "from sklearn.tree import DecisionTreeClassifier\n"
    "DecisionTreeClassifier().fit(pd.get_dummies(cars.drop(columns='size')).fillna(0), cars['size'])"
)
CLUSTERS = (
    "from sklearn.cluster import KMeans\nKMeans(2, random_state=0).fit(cars[['weight', 'length']].fillna(0))"
)


@pytest.mark.parametrize(("keys", "work"), [('target = "Size"', TREE), ("", CLUSTERS)], ids=["named", "none"])
def test_a_lab_is_released_and_checked(tmp_path, monkeypatch, capsys, keys, work):
    example_lab.grade_inline(monkeypatch)
    rows = [
        f"{'ABC'[n % 3]},{n * 1.5 if n % 9 else ''},{n * n % 41},{'big' if n > 20 else 'small'}"
        for n in range(40)
    ]
    table = "\n".join(["make,weight,length,size", *rows])
    lab = write(tmp_path / "lab", table, "pd.read_csv('data/cars.csv')", work, keys, "data/cars.csv")
    assert main(["release", "--lab", str(lab.root), "--out", str(tmp_path / "cars.zip")]) == 0, (
        capsys.readouterr()
    )
    with zipfile.ZipFile(tmp_path / "cars.zip") as handout:
        handout.extractall(tmp_path / "handout")
    assert (tmp_path / "handout/data/cars.csv").read_text() == table
    (notebook := tmp_path / "handout/mine.ipynb").write_bytes(Solution.of(lab).submitted({}).ipynb())
    assert main(["check", str(notebook)]) == 0
    assert "give 2 of their 2 points" in capsys.readouterr().out
