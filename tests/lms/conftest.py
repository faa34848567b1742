import csv
import io
import zipfile
from pathlib import Path

import pytest
import report_samples as samples
from lms_sites import Moodle, Person
from term import term_in, work

from grader.cli import main
from grader.intake.discovery import discover
from grader.records.notebook import Notebook
from grader.store import files
from grader.store.decisions import Key, Mark
from grader.store.folder import Cells, Store
from grader.store.marks_database import Change, MarksDatabase


class Course:
    """A download whose names are really read. Its results are made up: out of 7, of which 4 are written."""

    def __init__(self, capsys):
        self.store, self._capsys = Store(Path("graded")), capsys
        self.database = MarksDatabase(self.store.marks)
        self.store.save_lab_summary(samples.lab_summary())

    def download(self, automatic_points, written=4):
        with zipfile.ZipFile("download.zip", "w") as archive:
            for name, points in automatic_points.items():
                archive.writestr(name, str(points))
        for submission in discover(Path("download.zip")):
            who, content = (
                {"student": submission.student, "sender": submission.sender},
                submission.files()[0].content,
            )
            if content == b"None":
                self.store.save(samples.ungraded(**who))
                continue
            result = samples.result(samples.task(samples.check(points=float(content))), **who)
            self.store.save(result, files.pack(Cells(Notebook(()), ())))
            if written is not None:
                self.decide(Key("mark", submission.student, "q1"), Mark(base=written, answer="It overfits."))

    def decide(self, key, value):
        self.database.write([Change(key, value, self.database.get(key).version)])

    def export(self, system, sheet, *options, status=0):
        """Returns what was said."""
        Path("sheet.csv").write_bytes(sheet.encode())
        assert main(["export", system, "sheet.csv", "--to", "upload", *options]) == status
        assert Path("sheet.csv").read_bytes() == sheet.encode()
        return "".join(self._capsys.readouterr())

    def refusal(self, system, sheet, *options):
        said = self.export(system, sheet, *options, status=1)
        assert not Path("upload").exists()
        return said

    def sheet(self):
        return Path("upload/sheet.csv").read_bytes().decode()

    def column(self, at, separator=","):
        return [row[at] for row in csv.reader(io.StringIO(self.sheet()), delimiter=separator)][1:]

    def feedback(self):
        with zipfile.ZipFile("upload/feedback.zip") as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.fixture
def course(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Course(capsys)


@pytest.fixture
def term(tmp_path):
    with term_in(tmp_path) as opened:
        yield opened


@pytest.fixture
def site(term):
    """Ann and Bo are graded and marked, and Cy has handed in nothing."""
    site = Moodle({105: Person("Ann Sample"), 106: Person("Bo Sample"), 107: Person("Cy Sample")})
    site.uploads = {105: work(3), 106: work(1)}
    term.grade(site.download())
    term.mark_all(4)
    term.grade(site.download())
    return site
