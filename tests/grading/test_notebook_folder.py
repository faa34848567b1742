"""Which of the files beside a notebook it gets, and how the others are named."""

import io
import random
import zipfile

from grader.grading.notebook_folder import NotebookFolder
from grader.intake import handed_in_files
from grader.intake.discovery import discover
from grader.records.limits import Limits
from grader.records.notebook import Cell, Incident
from grader.records.submission import Attachment

LAB = {"data/train.csv": b"1,2,3" * 10}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def explained(folder, message):
    return folder.explain(Cell(1, "code", "", incident=Incident("error", message))).incident.message


def test_a_folder_a_zip_and_a_students_own_check_give_the_same_files(tmp_path):
    kept = {"helpers.py": b"a = 1" * 4, "data/extra.csv": b"1", "pkg/__init__.py": b""}
    files = kept | LAB | {"lab.ipynb": b"{}", "report.pdf": b"%PDF", "big.npy": bytes(19), ".env": b"x"}
    write(tmp_path / "ann", files)
    write(tmp_path, {"bo.zip": zipped({f"work/{name}": content for name, content in files.items()})})
    limits = Limits(handed_in_bytes=30)
    ann, bo = discover(tmp_path)
    found = handed_in_files.beside("lab.ipynb", ann.files(limits))
    assert found == handed_in_files.beside("bo.zip/work/lab.ipynb", bo.files(limits))
    assert found == handed_in_files.on_disk(tmp_path / "ann/lab.ipynb", limits)
    folder = NotebookFolder(found, LAB, [])
    [flag] = folder.flags()
    assert folder.files == kept
    assert "big.npy (the limit is" in flag.message and "train.csv" not in flag.message
    assert "big.npy was left out" in explained(folder, "FileNotFoundError: No such file: './big.npy'")
    assert "left out" not in explained(folder, "FileNotFoundError: No such file: 'too-big.npy'")


def test_files_elsewhere_or_too_many_are_named(tmp_path):
    inner = zipped({"c.py": b""})
    write(tmp_path / "ann", {"work/lab.ipynb": b"{}", "a.py": b"", "work/b.zip": inner, "work/d.txt": b""})
    [ann] = discover(tmp_path)
    found = handed_in_files.beside("work/lab.ipynb", ann.files(Limits(handed_in_files=2)))
    assert {file.path: file.left_out for file in found} == {
        "../a.py": "it is outside the notebook's folder",
        "b.zip/c.py": "it is in another archive than the notebook",
        "d.txt": "the limit is 2 files",
    }
    message = explained(NotebookFolder(found, LAB, []), "ModuleNotFoundError: No module named 'a'")
    assert message.endswith("../a.py was left out: it is outside the notebook's folder.")


def test_the_file_that_the_notebook_must_write_is_left_out_without_a_flag():
    folder = NotebookFolder([Attachment("out/Answers.csv", 1, b"1")], LAB, ["answers.csv"])
    assert (folder.files, folder.flags()) == ({}, [])
    assert "has to write it" in explained(folder, "FileNotFoundError: 'out/Answers.csv'")


def test_any_names_can_be_written_beside_the_labs_files(tmp_path):
    rng, parts = random.Random(0), ["data", "Data", "train.csv", "a", "é" * 130]
    for trial in range(50):
        paths = {"/".join(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(8)}
        folder = NotebookFolder([Attachment(path, 1, b"x") for path in sorted(paths)], LAB, [])
        write(tmp_path / str(trial), LAB | folder.files)
        assert (tmp_path / f"{trial}/data/train.csv").read_bytes() == LAB["data/train.csv"]
        assert bool(folder.flags()) == (set(folder.files) != paths)
