import errno
import os

import pytest
from msgspec.structs import replace

from grader.errors import UserError
from grader.records.lab_summary import LabSummary
from grader.records.notebook import Cell, Notebook
from grader.records.results import StudentResult
from grader.store import files
from grader.store.folder import Cells, Store

LAB_SUMMARY = LabSummary(name="tiny", title="Tiny", tasks=(), questions=())
RESULT = StudentResult(student="a", status="graded", points=1, max_points=2, inputs="first")


def cells(source):
    return Cells(Notebook(()), (Cell(1, "code", source),))


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "out")
    store.claim(LAB_SUMMARY)
    store.save(RESULT, files.pack(cells("first")))
    return store


@pytest.mark.parametrize("writes_that_fit", [0, 1])
def test_a_full_disk_leaves_the_earlier_result_whole(store, monkeypatch, writes_that_fit):
    room = iter(range(writes_that_fit))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(UserError, match=r"disk is full.*same command"):
        store.save(replace(RESULT, inputs="second"), files.pack(cells("second")))
    assert (store.result("a"), store.cells(RESULT)) == (RESULT, cells("first"))
    assert not list(store.folder.rglob("*.partial"))


def test_a_new_result_replaces_the_old_cells(store):
    store.save(second := replace(RESULT, inputs="second"), files.pack(cells("second")))
    assert (store.cells(second), store.cells(RESULT)) == (cells("second"), None)


def test_only_a_whole_result_of_the_same_inputs_is_current(store):
    assert store.is_current("a", "first")
    assert not store.is_current("a", "second") and not store.is_current("b", "first")
    store.drop_cells(RESULT)
    assert not store.is_current("a", "first")
    store.save(replace(RESULT, status="unreadable"))
    assert store.is_current("a", "first")
    store.save(replace(RESULT, status="grader_error"))
    assert not store.is_current("a", "first")


def test_a_damaged_result_is_an_error_and_not_a_lost_student(store):
    (store.folder / "students/a/result.json").write_bytes(b'{"stud')
    assert [(stored.student, stored.status, stored.points) for stored in store.results()] == [
        ("a", "grader_error", None)
    ]


def test_a_newer_format_is_refused(store):
    store.save(replace(RESULT, format=2))
    with pytest.raises(UserError, match="newer"):
        store.result("a")


def test_one_run_at_a_time(store):
    with store.locked(), pytest.raises(UserError, match="Another run"), Store(store.folder).locked():
        pass
    with store.locked():
        assert store.students() == ["a"]


def test_another_labs_results_and_other_peoples_files_are_not_overwritten(store, tmp_path):
    with pytest.raises(UserError, match="results of the lab tiny"):
        store.claim(replace(LAB_SUMMARY, name="other"))
    (tmp_path / "grades.csv").write_text("mine")
    with pytest.raises(UserError, match=r"grades\.csv is in the way"):
        Store(tmp_path).claim(LAB_SUMMARY)


@pytest.mark.parametrize("student", ["", ".", "..", "../x", "/x", "a/b"])
def test_an_id_cannot_leave_the_folder(store, student):
    with pytest.raises(ValueError, match="not a student's id"):
        store.save(replace(RESULT, student=student))


def test_damage_unpacks_to_nothing():
    packed = files.pack(cells("x"))
    assert files.unpack(packed, Cells) == cells("x")
    for damaged in (None, b"", packed[:-3], packed[:12] + b"??" + packed[14:], files.pack("other")):
        assert files.unpack(damaged, Cells) is None
