import io
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import UserError
from grader.intake import discovery, student_ids, uploads
from grader.intake.discovery import discover
from grader.records.submission import Sender

DATABASE = b'{"cells": []}'


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).mkdir() if name.endswith("/") else (folder / name).write_bytes(content)
    return folder


@pytest.fixture(params=["folder", "zip", "wrapped zip"])
def find(request, tmp_path):
    def find(files):
        files = files if isinstance(files, dict) else dict.fromkeys(files, DATABASE)
        if request.param == "folder":
            return discover(write(tmp_path, files))
        prefix = "class/" if request.param == "wrapped zip" else ""
        archive = zipped({prefix + name: content for name, content in files.items()})
        return discover(write(tmp_path, {"class.zip": archive}) / "class.zip")

    return find


def readable(submissions):
    return {
        submission.student: [file.name for file in submission.files() if not file.problem]
        for submission in submissions
    }


def test_layouts(find):
    found = find(
        {
            "ann.ipynb": DATABASE,
            "ann.pdf": b"%PDF",
            "ann-checkpoint.ipynb": DATABASE,
            "Bo Lí/work/lab.IPYNB": DATABASE,
            "Bo Lí/.ipynb_checkpoints/lab-checkpoint.ipynb": DATABASE,
            "cy.zip": zipped(
                {"lab\\a.ipynb": DATABASE, "__MACOSX/._a.ipynb": b"", "b.zip": zipped({"b.ipynb": DATABASE})}
            ),
            "di.py": b"print(1)",
            "ed/": b"",
            "flo.ipynb.txt": DATABASE,
            "data/train.gz": b"",
            ".DS_Store": b"",
            "grades.csv": b"name",
            "README.md": b"",
        }
    )
    assert readable(found) == {
        "ann": ["ann.ipynb"],
        "Bo Lí": ["work/lab.IPYNB"],
        "cy": ["cy.zip/lab/a.ipynb", "cy.zip/b.zip/b.ipynb"],
        "di": [],
        "ed": [],
        "flo": ["flo.ipynb.txt"],
    }
    assert [len(submission.files()) for submission in found] == [2, 1, 2, 1, 0, 1]
    assert found[0].files()[0].content == DATABASE
    assert {submission.sender for submission in found} == {None}


def test_a_class_of_one(find):
    assert readable(find(["ann/lab.ipynb"])) == {"ann": ["lab.ipynb"]}


def test_one_notebook(tmp_path):
    assert readable(discover(write(tmp_path, {"a.b.ipynb": DATABASE}) / "a.b.ipynb")) == {
        "a.b": ["a.b.ipynb"]
    }


def test_output_folders_and_links_to_others_work_are_ignored(tmp_path):
    names = [
        "secret.ipynb",
        "in/ann/a.ipynb",
        "in/bo/b.ipynb",
        "in/out/x.html",
        "in/old/grades.csv",
        "in/old/students/",
    ]
    root = write(tmp_path, dict.fromkeys(names, DATABASE)) / "in"
    links = {
        "cy.ipynb": "../secret.ipynb",
        "up": "..",
        "loop": "loop",
        "bo/c.ipynb": "../ann/a.ipynb",
        "bo/d.ipynb": "b.ipynb",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    assert readable(discover(root, [root / "out"])) == {"ann": ["a.ipynb"], "bo": ["b.ipynb", "d.ipynb"]}


def test_files_are_read_when_asked_for(tmp_path):
    [found] = discover(write(tmp_path, {"ann.ipynb": b"before"}))
    write(tmp_path, {"ann.ipynb": b"after"})
    assert found.files()[0].content == b"after"


def test_a_zip_is_opened_once_and_read_by_many_threads(tmp_path, monkeypatch):
    files = {f"{n:03}.ipynb": str(n).encode() * 5000 for n in range(100)}
    found = discover(write(tmp_path, {"class.zip": zipped(files)}) / "class.zip")
    monkeypatch.delattr(zipfile, "ZipFile")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda submission: submission.files()[0].content, found)) == list(files.values())


def test_names_zipped_on_macos_keep_their_accents(tmp_path):
    archive = zipped({"Zoe??.ipynb": DATABASE}).replace(b"Zoe??", "Zoe\u0308".encode())
    assert [submission.student for submission in discover(write(tmp_path, {"c.zip": archive}) / "c.zip")] == [
        "Zoë"
    ]


@pytest.mark.parametrize("tail", ["file/", "file_/", "file_"])
def test_moodle(find, tail):
    names = [
        ("Zoë Müller_11", "a"),
        ("Zoë Müller_11", "b_2"),
        ("Zoë Müller_12", "a"),
        ("Participant_13", "a"),
    ]
    found = find([f"{who}_assignsubmission_{tail}{name}.ipynb" for who, name in names])
    assert readable(found) == {
        "Participant_13": ["a.ipynb"],
        "Zoë Müller_11": ["a.ipynb", "b_2.ipynb"],
        "Zoë Müller_12": ["a.ipynb"],
    }
    assert found[1].sender == Sender("moodle", "11", "Zoë Müller", False)


def test_canvas(find):
    names = ["doejo_71_901_lab_3", "doejo_LATE_71_902_lab_3-1", "doejo_72_903_lab", "LATE_anon_x7Qp2_904_lab"]
    found = find([f"{name}.ipynb" for name in names])
    assert [(submission.student, submission.sender, len(submission.files())) for submission in found] == [
        ("anon_x7Qp2", Sender("canvas", "x7Qp2", "anon", True, "904"), 1),
        ("doejo_71", Sender("canvas", "71", "doejo", True, "902"), 2),
        ("doejo_72", Sender("canvas", "72", "doejo", False, "903"), 1),
    ]


def test_canvas_names_with_underscores_and_typed_text(find):
    found = find(["team_b_LATE_71_901_a.ipynb", "lee_ann_72_902_lab_3_4_x.ipynb", "zoë_73_text.html"])
    assert [submission.sender for submission in found][-1] == Sender("canvas", "73", "zoë")
    assert {submission.student for submission in found} == {"team_b_71", "lee_ann_72", "zoë_73"}


@pytest.mark.parametrize(
    "stems",
    [
        ["lab_3_2024_ann", "lab_3_2024_bo"],
        ["lab_3_3100001_ann", "lab_3_3100002_bo"],
        ["hw_3_3100001_ann", "lab_3_3100002_bo"],
        ["ann", "bo", "lab_3_2024_cy"],
    ],
)
def test_names_that_only_look_like_canvas(find, stems):
    assert [
        (submission.student, submission.sender) for submission in find([f"{s}.ipynb" for s in stems])
    ] == [(s, None) for s in stems]


@pytest.mark.parametrize(
    ("archive", "problem"),
    [
        (zipped({"a.ipynb": DATABASE})[:-30], "cut off"),
        (zipped({"a.ipynb": DATABASE}, zipfile.ZIP_STORED).replace(b"cells", b"sells"), "damaged"),
        (zipped({"../a.ipynb": DATABASE}), "outside"),
        (zipped({"/a.ipynb": DATABASE}), "outside"),
        (zipped({"C:\\a.ipynb": DATABASE}), "outside"),
        (zipped({"a.ipynb": DATABASE}, zipfile.ZIP_BZIP2), "unusual"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"a.ipynb": DATABASE})})}), "nested"),
        (zipped({}), "no notebook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_one_student_s_problem(tmp_path, archive, problem):
    ann, bo = discover(write(tmp_path, {"ann.zip": archive, "bo.ipynb": DATABASE}))
    [upload] = ann.files()
    assert problem in upload.problem and not upload.content
    assert bo.files()[0].content == DATABASE


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("NOTEBOOK_BYTES", 999),
        ("STUDENT_BYTES", 1500),
        ("NOTEBOOKS", 2),
        ("ARCHIVE_FILES", 1),
        ("UNPACKED_BYTES", 1999),
    ],
)
def test_limits_per_student(tmp_path, monkeypatch, limit, value):
    [ann] = discover(write(tmp_path, {"ann.zip": zipped({"a.ipynb": b" " * 1000, "b.ipynb": b" " * 1000})}))
    assert [file.problem for file in ann.files()] == ["", ""]
    monkeypatch.setattr(uploads, limit, value)
    assert any(word in ann.files()[-1].problem for word in ("limit", "more than"))


def test_bad_input_is_a_user_error(tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "CLASS_FILES", 1)
    files = {
        "empty/": b"",
        "cut.zip": b"PK",
        "up.zip": zipped({"../a": b""}),
        "big.zip": zipped({"a": b"", "b": b""}),
    }
    write(tmp_path, files)
    causes = {
        "absent": "No such",
        "empty": "no submissions",
        "cut.zip": "cut off",
        "up.zip": "outside",
        "big.zip": "more than",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            discover(tmp_path / name)


def test_a_newcomer_never_takes_over_an_id():
    before = student_ids.assign({"ann.ipynb": "ann", "a:b.ipynb": "a:b"})
    after = student_ids.assign(
        {"ann.ipynb": "ann", "a:b.ipynb": "a:b", "Ann.ipynb": "Ann", "a?b.ipynb": "a?b"}
    )
    assert before["ann.ipynb"] == "ann" and "ann" not in {student.lower() for student in after.values()}
    assert before["a:b.ipynb"] == after["a:b.ipynb"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.sets(
        st.lists(
            st.sampled_from([*"aAéÉß./\\: \n\udcff", "e\u0301", "ss", "CON", "お" * 90]), max_size=3
        ).map("".join)
    )
)
def test_ids_are_distinct_and_safe(names):
    given_ids = student_ids.assign({name: name for name in names}).values()
    assert len({unicodedata.normalize("NFD", student).casefold() for student in given_ids}) == len(names)
    for student in given_ids:
        assert 0 < len(student.encode()) < 200 and student == student.strip(". ")
        assert not set(student) & set("/\\:\n") and student.split(".")[0] != "CON"
