"""Submissions as nbgrader collects them, and as Otter zips them."""

import io

import pytest
from lms_sites import write_zip

from grader.intake.discovery import discover
from grader.intake.notebook_choice import choose

STAMP = b"2026-11-12 09:30:00.000000 UTC"


@pytest.fixture
def chosen(lab, tmp_path):
    def choose_all(contents, zipped=False, within=""):
        if zipped:
            path = write_zip(tmp_path / "class.zip", contents)
        else:
            path = tmp_path / within
            for name, content in contents.items():
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_bytes(content)
        return {found.student: choose(found.files(), lab.lab_summary, lab.text) for found in discover(path)}

    return choose_all


def attached(choice):
    return [(file.path, file.left_out) for file in choice.notebook.attachments]


@pytest.fixture
def tree(lab):
    # It passes for the lab by its code, and has more of the student's own.
    other = lab.file([("code", "\n".join(f"MLPClassifier(kmnist, {n})" for n in range(500)))])
    contents = {
        "ann/ps1/problem1.ipynb": other,
        "ann/ps1/table.csv": b"1",
        "ann/ps2/problem1.ipynb": other,
        "ann/ps2/problem2.ipynb": lab.file(lab.stub),
        "ann/ps2/helpers.py": b"",
        "ann/ps2/submission_secret.txt": b"0",
        "ann/ps3/problem1.ipynb": b"{",
        "bo/ps1/problem1.ipynb": lab.file([("markdown", "Sort a list.")]),
        "cy/ps1/problem1.ipynb": other,
        "cy/ps2/kmnist.ipynb": b"{",
    }
    return contents | {f"{name.rpartition('/')[0]}/timestamp.txt": STAMP for name in contents}


@pytest.mark.parametrize(
    ("prefix", "form"),
    [
        ("submitted/", {"within": "submitted"}),
        ("submitted/", {}),
        ("submitted/", {"zipped": True}),
        ("course/submitted/", {"zipped": True}),
        ("", {"zipped": True}),
    ],
)
def test_nbgraders_tree(chosen, tree, lab, prefix, form):
    contents = {prefix + name: content for name, content in tree.items()}
    if prefix:
        contents[prefix.replace("submitted", "source") + "ps2/problem2.ipynb"] = lab.file(lab.solution)
    found = chosen(contents, **form)
    assert {student: (choice.status, choice.file, choice.flags) for student, choice in found.items()} == {
        "ann": ("graded", "ps2/problem2.ipynb", ()),
        "bo": ("missing", "", ()),
        "cy": ("unreadable", "ps2/kmnist.ipynb", ()),
    }
    assert attached(found["ann"]) == [("helpers.py", "")]


def test_one_students_assignments_are_not_students(chosen, tree):
    alone = {f"submitted/{name}": file for name, file in tree.items() if name.startswith("ann/")}
    assert list(chosen(alone, zipped=True)) == ["ann"]


@pytest.fixture
def otter(lab):
    contents = {"lab.ipynb": lab.file(lab.stub), "lab.pdf": b"%PDF", "helpers.py": b"", ".OTTER_LOG": b"\x80"}
    return write_zip(io.BytesIO(), contents | {"__zip_filename__": b"lab.zip"}).getvalue()


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("ann.zip", "ann"),
        ("{}.zip", "{}"),
        ("leeann_42_907_{}.zip", "leeann_42"),
        ("Ann Lee_42_assignsubmission_file/{}.zip", "Ann Lee_42"),
    ],
)
def test_otters_zip(chosen, otter, name, student):
    stem = "lab_2026_11_12T09_30_00_123456"
    [(found, choice)] = chosen({name.format(stem): otter}).items()
    assert (found, choice.status, choice.flags) == (student.format(stem), "graded", ())
    assert attached(choice) == [("helpers.py", "")]


def test_otters_zip_alone_is_one_student_and_no_class(chosen, otter):
    assert list(chosen({"ann.zip": otter}, within="ann.zip")) == ["ann"]
