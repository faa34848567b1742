"""Rows keep their identity however a table is prepared, and leakage through that preparation is named."""

import numpy as np
import pandas as pd
import pytest
from small_lab import SmallLab

from grader.execution.recognition.rows import RowIndex
from grader.records.codec import dumps, loads
from grader.records.dataset import Dataset

RNG, N = np.random.default_rng(4), 320
TABLE = pd.DataFrame(
    {
        "size": RNG.integers(1, 9, N),
        "weight": np.where(RNG.random(N) < 0.2, np.nan, RNG.integers(40, 90, N)),
        "colour": RNG.choice(["red", "green", "blue"], N),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(0, 4, N), "D"),
        "note": [" ".join(RNG.choice([f"w{n}" for n in range(40)], 6)) for _ in range(N)],
    }
)
PRICE = (np.exp(TABLE["size"] / 4 + (TABLE.colour == "red") + RNG.normal(0, 0.4, N))).round(3).to_numpy()
GRADE = np.array(["low", "mid", "top"])[np.digitize(PRICE, [3, 8])]
FILES = {"t.csv": TABLE.assign(grade=GRADE, price=PRICE).to_csv(index=False).encode()}
SETUP = """\
import numpy as np, pandas as pd, scipy.sparse as sp
from sklearn.compose import *
from sklearn.decomposition import *
from sklearn.feature_extraction.text import *
from sklearn.impute import SimpleImputer
from sklearn.linear_model import *
from sklearn.metrics import *
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import *
from sklearn.preprocessing import *
t = pd.read_csv("t.csv", parse_dates=["day"])
X = t.drop(columns=["grade", "price"])
a, b, ya, yb, pa, pb = train_test_split(X, t.grade, t.price, random_state=2)
def dummies(rows):
    return pd.get_dummies(rows[["size", "weight", "colour"]].fillna({"weight": 60})).astype(float)
def done(A, B, ya=ya, yb=yb):
    print("Test accuracy:", RidgeClassifier().fit(A, ya).score(B, yb))"""
RUBRIC = """
from sklearn.model_selection import train_test_split
from grader.rubric import Task, expect
task = Task("task")
@task.subject("No model is trained.")
def model(work): return work.models()
@task.check("Trains", points=1)
def rows(work, model):
    return expect.trains_on(work, model, *map(work.rows, train_test_split(range(320), random_state=2)))
@task.check("Prints", points=1)
def score(work, model): return expect.{}
"""
PLAIN = "done(dummies(a), dummies(b))"
RESPLIT = "; done(*train_test_split(Z, random_state=2))"
CLASSES = SmallLab(
    {"task": PLAIN}, RUBRIC.format('prints_score(work, model, "test")'), SETUP, Dataset(TABLE, GRADE), FILES
)
WAYS = {
    "dummies": PLAIN,
    "arrays, split afterwards": "Z = dummies(X).to_numpy()" + RESPLIT,
    "index reset": "done(dummies(a).reset_index(drop=True), dummies(b).reset_index(drop=True))",
    "binned, and little else": "Z = np.c_[pd.cut(X['size'], 3, labels=False), X.colour == 'red']" + RESPLIT,
    "dates": "Z = np.c_[X.day.dt.day, np.log(X['size'])]" + RESPLIT,
    "an encoder of all the rows": "Z = OneHotEncoder().fit_transform(X[['colour', 'size']])" + RESPLIT,
    "stacked by hand": "e = OneHotEncoder().fit(a[['colour']]); s = StandardScaler().fit(a[['size']])\n"
    "done(*(sp.hstack([e.transform(r[['colour']]), s.transform(r[['size']])]) for r in (a, b)))",
    "cleaned text, reduced": "v, d = TfidfVectorizer(), TruncatedSVD(5)\n"
    "A = d.fit_transform(v.fit_transform([text.upper() for text in a.note]))\n"
    "done(A, d.transform(v.transform(b.note.str.upper())))",
    "a whole pipeline": "gaps = (SimpleImputer(), ['weight'])\n"
    "c = make_column_transformer(gaps, (CountVectorizer(), 'note'))\n"
    "a['colour'] = a.colour.astype('category'); m = make_pipeline(c, RidgeClassifier()).fit(a, ya)\n"
    "print(m.score(b, yb))",
    "encoded labels": "e = LabelEncoder().fit(ya)\n"
    "done(dummies(a), dummies(b), 2 - e.transform(ya), 2 - e.transform(yb))",
    "a search": "s = GridSearchCV(RidgeClassifier(), {'alpha': [1, 9]}, cv=2).fit(dummies(a).values, ya)\n"
    "print(s.score(dummies(b).values, yb))",
}
MISTAKES = {
    "`StandardScaler` on rows that include the test rows": "Z = StandardScaler().fit_transform(dummies(X))"
    + RESPLIT,
    "`TfidfVectorizer` on rows that include": "Z = TfidfVectorizer().fit_transform(X.note).toarray()"
    + RESPLIT,
    "`SimpleImputer` on rows that include": "X['weight'] = SimpleImputer().fit_transform(X[['weight']])\n"
    "Z = dummies(X)" + RESPLIT,
    "again, on the test rows": "done(*(StandardScaler().fit_transform(dummies(r)) for r in (a, b)))",
    "of them test rows": "done(dummies(X), dummies(b), t.grade)",
    "labels that don't belong": "done(dummies(a).sort_index(), dummies(b))",
}


@pytest.mark.parametrize("way", WAYS)
def test_any_preparation_is_followed(way):
    assert CLASSES.outcomes(task=WAYS[way]) == {}


@pytest.mark.parametrize("said", MISTAKES)
def test_a_mistake_in_preparation_is_named(said):
    kind, message = CLASSES.outcomes(task=MISTAKES[said])["task"]
    assert (kind, said in message) == ("lost", True), message


def test_a_scaler_that_no_model_uses_is_no_leak():
    assert CLASSES.outcomes(task=f"StandardScaler().fit_transform(dummies(X))\n{PLAIN}") == {}


def test_merged_classes_are_scored_as_merged():
    merged = "done(dummies(a), dummies(b), ya == 'top', yb == 'top')"
    lab = SmallLab({"task": merged}, CLASSES.source, SETUP, CLASSES.dataset, FILES)
    assert lab.outcomes() == {}
    assert CLASSES.outcomes(task=merged)["task"][0] == "held"


def test_a_transformed_target_is_scored_in_the_tasks_units():
    fit = "p = Ridge().fit(dummies(a), np.log(pa)).predict(dummies(b))\n"
    fit += "print('RMSE', root_mean_squared_error({}))"
    rubric = RUBRIC.format('prints_metric(work, model, "RMSE", "test")')
    plain = fit.replace("np.log(pa)", "pa").format("pb, p")
    lab = SmallLab({"task": plain}, rubric, SETUP, Dataset(TABLE, PRICE), FILES)
    assert lab.outcomes(task=fit.format("pb, np.exp(p)")) == {}
    assert lab.outcomes(task=fit.format("np.log(pb), p"))["task"][0] == "held"
    assert lab.outcomes(task=fit.format("pb, p"))["task"][0] == "lost"


def test_several_targets():
    code = "m = Ridge().fit(dummies(a), np.c_[pa, a['size']])\n"
    code += "print('R2', m.score(dummies({0}), np.c_[p{0}, {0}['size']]))"
    rubric = RUBRIC.format('prints_metric(work, model, "R²", "test")')
    dataset = Dataset(TABLE, pd.DataFrame({"price": PRICE, "size": TABLE["size"]}))
    lab = SmallLab({"task": code.format("b")}, rubric, SETUP, dataset, FILES)
    assert lab.outcomes() == {}
    assert lab.outcomes(task=code.format("a"))["task"][0] == "lost"


def test_a_data_set_keeps_its_texts_through_a_handout():
    dataset = loads(dumps(CLASSES.dataset), Dataset)
    assert dataset.frame["note"].tolist() == TABLE["note"].tolist()
    assert np.array(dataset.classes)[dataset.labels].tolist() == GRADE.tolist()
    assert not loads(dumps(Dataset(TABLE)), Dataset).has_labels


def test_a_gap_is_not_taken_for_a_zero():
    features = np.array([[1, 0], [1, np.nan], [2, 3]])
    assert RowIndex(Dataset(features)).find(features[::-1]).tolist() == [2, 1, 0]
