"""Both Keras labs as instructors and students use them, on stand-in data."""

import shutil
from pathlib import Path

import nbformat
import pytest
from engine import percent_notebook

from grader.cli import check, release
from grader.cli.demo import grade_samples
from grader.cli.verify import verify_lab
from grader.grading.whole_class import Options
from grader.labs import handout
from grader.labs.lab import locate
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution

pytestmark = pytest.mark.slow
each_lab = pytest.mark.parametrize("name", ["mnist-dense", "mnist-convnet"])
# What the feedback on a known mistake has to say.
SAID = {
    "nan-from-constant-pixels": "0 / 0 is NaN",
    "validates-on-training-rows": "validates on its own training rows",
    "dropout-missing": "lacks a `Dropout` layer",
    "confusions-of-training-rows": "counts 1,600 training rows",
    "one-hot-columns-from-the-largest-label": "however large the largest label is",
    "softmax-less-the-whole-maximum": "small scores give 0 / 0",
    "another-learning-rate": "another learning rate",
    "pixels-scaled-twice": "scaled twice",
    "second-split": "of the validation rows of cell",
    "predictions-on-training-images": "0 are validation images",
    "decay-never-attached": "no decay is attached",
    "image-id-from-0": "`ImageId` starts at 0",
}
# These styles' functions take data frames, where the tasks ask for arrays.
HELD = {"colab_frames": ("scaling", "standardising"), "fit_and_rebuild": ("pictures",)}


@each_lab
def test_the_rubric_holds_and_names_each_mistake(name, tmp_path):
    assert not verify_lab(locate(name), out=tmp_path).problems
    results = {
        file.parent.name.removeprefix("mistake-"): file.read_text("utf-8")
        for file in tmp_path.glob("students/mistake-*/result.json")
    }
    assert len(named := results.keys() & SAID.keys()) >= 4
    assert not [mistake for mistake in named if SAID[mistake] not in results[mistake]]


@each_lab
def test_three_unlike_styles_lose_nothing(name, tmp_path):
    make = {"code": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}
    styles = {}
    for script in sorted((Path(__file__).parents[2] / "styles" / name).glob("*.py")):
        cells = [make[cell.kind](cell.source) for cell in percent_notebook(script.read_text("utf-8")).cells]
        styles[script.stem] = nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode()
    results = grade_samples(styles, locate(name), tmp_path, Options()).results
    assert len(results) == 3
    for result in results:
        checks = [check for task in result.tasks for check in task.checks]
        short = {check.id: check.status for check in checks if check.status != "passed"}
        assert checks and not result.flags
        assert short == dict.fromkeys(HELD.get(result.student, ()), "needs_review")


def test_a_dropout_of_0_costs_nothing_and_does_not_do_the_next_task(tmp_path):
    lab, hidden = locate("mnist-dense"), '[keras.Input((784,)), layers.Dense(100, activation="sigmoid"), '
    edited = Solution.of(lab).edited(((hidden, f"{hidden}layers.Dropout(0), "),), "the test")
    notebook = edited.submitted({}, skips=["todo6"]).ipynb()
    (result,) = grade_samples({"student": notebook}, lab, tmp_path, Options()).results
    short = {task.id: task.points for task in result.tasks if task.points < task.max_points}
    assert short == {"todo6": 0}
    assert not any(check.hold for task in result.tasks for check in task.checks)


def test_the_handout_checks_a_notebook_without_the_hidden_labels(tmp_path):
    lab = locate("mnist-dense")
    for name, content in Recipe(lab).stand_in().items():
        (tmp_path / name).write_bytes(content)
    made = release.build_handout(lab, tmp_path, tmp_path / "handout.zip")
    shutil.unpack_archive(tmp_path / "handout.zip", folder := tmp_path / "handout")
    dataset = handout.read(folder)[0].dataset
    assert dataset.hidden == 500 and not dataset.labels[dataset.labelled :].any()
    assert "`tensorflow.keras`" in (folder / "README.md").read_text()
    assert "keras==" in (folder / "requirements.txt").read_text()
    work = Solution.of(lab).seeded(5).submitted({each.id: "It overfits." for each in lab.settings.question})
    (folder / lab.stub.name).write_bytes(work.ipynb())
    found = check.check_notebook(folder / lab.stub.name, tmp_path / "page.html")
    assert not found.problems and found.points == made.public_points == 38
