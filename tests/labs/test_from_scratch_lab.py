"""The one-notebook example: a class with `fit` and `predict`, and a random algorithm."""

from pathlib import Path

import cell_labs
import example_lab
import tiny_lab
from cell_labs import handed_in, short

from grader.cli import verify
from grader.labs.lab import locate
from grader.labs.solution import Solution
from grader.store.folder import Store

LAB = locate(str(Path(__file__).parents[2] / "docs/examples/from-scratch.ipynb"))
OWN_CLASS = """
class NearestCentroid:
    def fit(self, rows, labels):
        self.names = sorted(set(labels))
        self.centroids_ = [rows[labels == name].sum(0) / (labels == name).sum() for name in self.names]
        return self

    def predict(self, rows):
        nearest = [np.argmin([np.linalg.norm(row - mean) for mean in self.centroids_]) for row in rows]
        return np.array([self.names[position] for position in nearest])
"""
OWN_KMEANS = """
import random

def kmeans(points, k):
    def once():
        centres = np.array(random.sample(list(points), k))
        for _ in range(20):
            distances = np.array([((points - centre) ** 2).sum(1) for centre in centres])
            for j in set(distances.argmin(0)):
                centres[j] = points[distances.argmin(0) == j].mean(0)
        return distances.min(0).sum(), centres.tolist()
    return min(once() for _ in range(10))[1]
"""


def test_it_grades_right(tmp_path, monkeypatch):
    example_lab.grade_inline(monkeypatch)
    positions = OWN_CLASS.replace("self.names[position]", "position")
    mean, median = (
        "rows[labels == name].sum(0) / (labels == name).sum()",
        "np.median(rows[labels == name], 0)",
    )
    notebooks = {
        "own-way": handed_in(LAB, classifier_code=OWN_CLASS, clustering_code=OWN_KMEANS),
        "positions": handed_in(LAB, classifier_code=positions),
        "medians": handed_in(LAB, classifier_code=OWN_CLASS.replace(mean, median)),
        "never-moves": handed_in(LAB, clustering_code=OWN_KMEANS.replace("centres[j] =", "moved =")),
    }
    results = cell_labs.graded(LAB, tmp_path, notebooks)
    assert {student: set(short(result)) for student, result in results.items()} == {
        "own-way": set(),
        "positions": {"works_for_any_labels"},
        "medians": {"stores_the_mean_of_each_class"},
        "never-moves": {"finds_the_clusters"},
    }


def test_a_prompt_does_not_repeat_its_label():
    assert Solution.of(LAB).lab_summary().questions[0].prompt.startswith("Why does k-means")


def test_it_verifies(monkeypatch):
    example_lab.grade_inline(monkeypatch)
    assert not verify.verify_lab(LAB).problems


def test_tests_and_rubric_checks_share_a_task(tmp_path, monkeypatch):
    example_lab.grade_inline(monkeypatch)
    test = ("code", "# TEST (1 point): Keeps the labels\nassert set(y) == {0, 1}")
    lab = tiny_lab.write(tmp_path, [*tiny_lab.CELLS[:4], test, *tiny_lab.CELLS[4:]])
    verify.verify_lab(lab, out=tmp_path / "out")
    results = {r.student: r for r in Store(tmp_path / "out").results()}
    tree = results["mistake-too-deep"].tasks[0]
    assert [(c.id, c.points, c.max_points) for c in tree.checks] == [
        ("keeps_the_labels", 0.75, 0.75),
        ("depth", 0, 2.25),
    ]
