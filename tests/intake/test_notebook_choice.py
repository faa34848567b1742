from pathlib import Path

import pytest
from msgspec.structs import replace

from grader.intake.notebook_choice import choose
from grader.intake.uploads import NOT_A_NOTEBOOK
from grader.records.submission import Upload

STYLES = sorted((Path(__file__).parents[1] / "styles").glob("[a-z]*.py"))
PDF = Upload("lab.pdf", b"", NOT_A_NOTEBOOK)


@pytest.fixture
def pick(lab):
    def pick(*uploads, text=lab.text, **notebooks):
        files = [Upload(name, lab.file(cells)) for name, cells in notebooks.items()]
        return choose([*uploads, *files], lab.lab_summary, text)

    return pick


def svm_lab(lab, imports=""):
    """Shares the introduction, the data, the loader and the numbering."""
    start = [cell for cell in lab.stub[:8] if "import" not in cell[1]]
    tasks = [
        cell
        for n in range(1, 10)
        for cell in (
            ("markdown", f"## TODO {n}\nTry kernel number {n} on the images. Report its score for task {n}."),
            ("code", f"SVC(degree={n}).fit(X_train, y_train)"),
        )
    ]
    return [("code", f"from sklearn.svm import SVC\n{imports}"), *start, *tasks]


def test_this_lab_is_recognised_in_any_state(lab, pick):
    states = {
        "solved": lab.solution,
        "untouched": lab.stub,
        "half": lab.solution[:20],
        "no text": [cell for cell in lab.solution if cell[0] == "code"],
        "untouched, no text": [cell for cell in lab.stub if cell[0] == "code"],
        "prints": [(kind, "print(0.3)" if kind == "code" else text) for kind, text in lab.solution],
    }
    for name, cells in states.items():
        choice = pick(PDF, lab=cells)
        assert (name, choice.status, choice.file, choice.flags) == (name, "graded", "lab", ())
        assert choice.notebook == lab.notebook(cells)


@pytest.mark.parametrize("style", STYLES, ids=lambda path: path.stem)
def test_a_rewrite_is_preferred_to_the_stub(lab, pick, style):
    assert pick(mine=lab.percent(style), stub=lab.stub).file == "mine"


@pytest.mark.parametrize(
    "imports", ["", "from sklearn.neural_network import MLPClassifier", "# No MLPClassifier"]
)
def test_another_lab_on_the_same_data_is_the_wrong_assignment(lab, pick, imports):
    choice = pick(svm=svm_lab(lab, imports))
    assert (choice.status, choice.file, choice.notebook) == ("wrong_assignment", "svm", None)
    assert "K-MNIST" in choice.reason


def test_a_lab_without_telltales_is_known_by_its_text(lab, pick):
    text = replace(lab.text, telltales=())
    assert pick(text=text, lab=lab.solution).status == "graded"
    assert pick(text=text, lab=[("code", "x = 1")]).status == "graded"
    assert pick(text=text, lab=svm_lab(lab)).status == "wrong_assignment"


def test_the_most_complete_copy_is_chosen_and_flagged(lab, pick):
    half = lab.solution[:20] + lab.stub[20:]
    choice = pick(Upload("cut", b"{"), a=lab.stub, b=lab.solution, c=half, d=svm_lab(lab))
    [flag] = choice.flags
    assert (choice.file, flag.id) == ("b", "several-notebooks")
    assert "a, c, d, cut (unreadable)" in flag.message


def test_what_cannot_be_graded_says_why(lab, pick):
    assert pick().status == "missing"
    assert (pick(PDF).status, pick(PDF).reason) == ("unreadable", NOT_A_NOTEBOOK)
    assert "is empty" in pick(blank=[("code", "")]).reason
    choice = pick(PDF, Upload("lab.ipynb", b""), svm=svm_lab(lab))
    assert (choice.status, choice.file) == ("unreadable", "lab.ipynb")
