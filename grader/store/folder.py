"""Reads and writes the output folder. result.json is written last, so it marks a student as complete."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from grader.errors import UserError
from grader.records.codec import digest
from grader.records.lab_summary import LabSummary
from grader.records.notebook import Cell, Notebook
from grader.records.results import StudentResult
from grader.store import files

_DAMAGED = "The stored result is damaged. Grade this submission again."


class Busy(UserError):
    pass


class Cells(msgspec.Struct, frozen=True):
    """A notebook as it was handed in, and as it ran here. Saved pictures are kept if a check is held."""

    handed_in: Notebook
    executed: tuple[Cell, ...]


class Store:
    """An output folder. Hold `locked()` while writing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index, self.sheet = folder / "index.html", folder / "grades.csv"
        self._students, self._lab_summary = folder / "students", folder / "lab.json"
        # SQLite guards this one, so marking needs no lock.
        self.marks = folder / "marks.sqlite"
        self.turns = folder / ".turns.json"

    @contextlib.contextmanager
    def locked(self, wait_seconds: float = 0) -> Iterator[None]:
        """Locks the folder. Raises if another run holds it, but waits for a rebuild of the pages."""
        with self._holding(".lock", wait_seconds), self.between_runs(-1):
            yield

    def between_runs(self, wait_seconds: float) -> contextlib.AbstractContextManager[None]:
        """Like `locked`, for rebuilding pages in the background: it delays a run, and never refuses one."""
        return self._holding(".pages.lock", wait_seconds)

    @contextlib.contextmanager
    def _holding(self, name: str, wait_seconds: float) -> Iterator[None]:
        lock = FileLock(self.folder / name)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=wait_seconds)
        except Timeout:
            raise Busy(f"Another run is writing to {self.folder}. Wait for it to finish.") from None
        except OSError as error:
            raise files.cannot_write(self.folder, error) from error
        try:
            yield
        finally:
            lock.release()

    def claim(self, lab_summary: LabSummary) -> None:
        """Makes this the lab's folder."""
        self.require_room(lab_summary)
        if not (self.lab_summary() and self.students()):
            self.save_lab_summary(lab_summary)

    def require_room(self, lab_summary: LabSummary) -> None:
        """Refuses to overwrite somebody's files, or to mix two labs."""
        held = self.lab_summary()
        # Without a readable lab.json, the results tell which lab this is.
        labs = {held.name} if held else {result.lab for result in self.results()} - {""}
        if not (labs or self._lab_summary.exists()):
            for path in (self.index, self.sheet, self._students):
                if path.exists():
                    raise UserError(
                        f"{path} is in the way, and was not made by grading. Choose another --out."
                    )
        if self.students() and (others := labs - {lab_summary.name}):
            raise UserError(
                f"{self.folder} holds results of the lab {min(others)}, not {lab_summary.name}. "
                "Give its --lab, or choose another --out."
            )

    def tidy(self) -> None:
        """Removes what a killed run left half written."""
        for file in [*self.folder.glob(".*.partial"), *self._students.glob("*/.*.partial")]:
            file.unlink()

    def lab_summary(self) -> LabSummary | None:
        """None if lab.json is missing or damaged."""
        try:
            return msgspec.json.decode(files.read(self._lab_summary) or b"", type=LabSummary)
        except msgspec.DecodeError, UnicodeDecodeError:
            return None

    def graded_lab(self) -> LabSummary:
        if lab_summary := self.lab_summary():
            return lab_summary
        if self.students():
            raise UserError(
                f"{self._lab_summary} is missing or damaged. Grade into this folder again to rebuild it."
            )
        raise UserError(f"{self.folder} holds no results. Give the folder that `grade` wrote.")

    def save_lab_summary(self, lab_summary: LabSummary) -> None:
        files.write(self._lab_summary, _json(lab_summary))

    def students(self) -> list[str]:
        found = [file.parent.name for file in self._students.glob("*/result.json")]
        return sorted(found, key=lambda student: (student.casefold(), student))

    def revisions(self) -> dict[str, tuple[int, int]]:
        """For each student, a value that changes when the result does. It is much quicker than reading."""
        found = {}
        for folder in os.scandir(self._students) if self._students.is_dir() else ():
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                status = os.stat(f"{folder.path}/result.json")  # noqa: PTH116
                found[folder.name] = status.st_mtime_ns, status.st_ino
        return found

    def result(self, student: str) -> StudentResult | None:
        if (content := files.read(self._of(student) / "result.json")) is None:
            return None
        try:
            result = msgspec.json.decode(content, type=StudentResult)
        except msgspec.DecodeError, UnicodeDecodeError:
            # Leaving the student out would hide the loss.
            lab_summary = self.lab_summary()
            most = lab_summary.max_points if lab_summary else 0
            return StudentResult(student=student, status="grader_error", max_points=most, reason=_DAMAGED)
        if result.format > 1:
            raise UserError(f"{self.folder} was written by a newer grader. Upgrade, or choose another --out.")
        return msgspec.structs.replace(result, student=student)

    def results(self) -> Iterator[StudentResult]:
        return (result for student in self.students() if (result := self.result(student)))

    def is_current(self, student: str, inputs: str) -> bool:
        result = self.result(student)
        if result is None or result.inputs != inputs or result.status == "grader_error":
            return False
        # The same files again, after others that could not be graded.
        if result.is_earlier_work:
            return False
        return result.status != "graded" or self._cells(result).exists()

    def save(self, result: StudentResult, cells: bytes | None = None) -> None:
        """Stores a result and its packed `Cells`. The earlier cells are removed only after it is written."""
        if cells:
            files.write(self._cells(result), cells)
        files.write(self._of(result.student) / "result.json", _json(result))
        for file in self._of(result.student).glob("cells-*"):
            if file != self._cells(result):
                file.unlink()

    def forget(self, student: str) -> None:
        shutil.rmtree(self._of(student))

    def cells(self, result: StudentResult) -> Cells | None:
        return files.unpack(files.read(self._cells(result)), Cells)

    def drop_cells(self, result: StudentResult) -> None:
        """Makes the next run judge this student again."""
        self._cells(result).unlink(missing_ok=True)

    def trace(self, student: str) -> Path:
        return self._of(student) / "trace.msgpack.gz"

    def by_hand(self, student: str) -> Path:
        """The path of the files that take the place of the student's upload."""
        return self._of(student) / "by-hand.msgpack.gz"

    def fingerprints(self, student: str) -> Path:
        """The path of the cached fingerprints that the similarity check compares."""
        return self._of(student) / ".prints.msgpack.gz"

    def report(self, student: str) -> Path:
        return self._of(student) / "report.html"

    def save_report(self, student: str, page: str, cache_key: str) -> None:
        files.write(self.report(student), page.encode() + _comment(cache_key))

    def has_report(self, student: str, cache_key: str) -> bool:
        try:
            with self.report(student).open("rb") as file:
                file.seek(-len(_comment(cache_key)), os.SEEK_END)
                return file.read() == _comment(cache_key)
        except OSError:
            return False

    def _cells(self, result: StudentResult) -> Path:
        return self._of(result.student) / f"cells-{digest(result.inputs)[:12]}.msgpack.gz"

    def _of(self, student: str) -> Path:
        if student in ("", "..") or Path(student).name != student:
            raise ValueError(f"not a student's id: {student!r}")
        return self._students / student


def _json(record: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"


def _comment(cache_key: str) -> bytes:
    return f"\n<!-- {cache_key} -->\n".encode()
