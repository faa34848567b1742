"""Runs the commands in the docs, page by page, each in a folder with the files that the pages speak of.

Every `sh` block is run, a line at a time, and must succeed; `pip install` is taken as done. What needs a
network, a cluster or Docker is written as `console`.
"""

import functools
import gzip
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import cell_labs
import example_lab
import pytest
import source_notebooks as sources
from markdown_it import MarkdownIt

from grader.cli import app
from grader.labs.lab import locate
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution
from grader.store.decisions import Key, Mark
from grader.store.folder import Store
from grader.store.marks_database import Change, MarksDatabase

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SHEETS = {
    "moodle": "Identifier,Full name,Status,Grade,Maximum Grade\nParticipant 42,Sample,Submitted,,100\n",
    "canvas": "Student,ID,Section,Lab (1)\nPoints Possible,,,100\nSample,42,A,\n",
}


def commands(page, language="sh"):
    blocks = [token.content for token in MarkdownIt().parse(page.read_text()) if token.info == language]
    return [line for block in blocks for line in block.replace("\\\n", " ").splitlines() if line.strip()]


@functools.cache
def stand_in(lab):
    """Unzipped, it no longer says that it is a stand-in, and is taken as a course's own data is."""
    files = Recipe(locate(lab)).stand_in()
    return {name.removesuffix(".gz"): gzip.decompress(content) for name, content in files.items()}


class InstructorFolder:
    """An instructor's folder. The class is one student, who did the first task, so that it grades quickly."""

    def __init__(self, folder, text):
        self.folder = folder
        self.environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        lab = locate(next(iter(re.findall(r"--lab (mnist-\w+)", text)), None))
        later = [task.id for task in lab.settings.task[1:]]
        notebook = Solution.of(lab).submitted({lab.settings.question[0].id: "My answer."}, later).ipynb()
        data = next(iter(re.findall(r"--data (\w+)", text)), "data")
        student = next(iter(re.findall(r"--waive (\w+_42)", text)), "sample_42")
        for name, content in {
            **{f"{data}/{name}": content for name, content in stand_in(lab.name).items()},
            f"submissions/{student}.ipynb": notebook,
            "diabetes-submissions/student-01.ipynb": example_lab.notebook(),
        }.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        for download, name in {
            "download.zip": f"{student}_assignsubmission_file/lab.ipynb",
            "submissions.zip": f"{student}_901_lab.ipynb",
        }.items():
            with zipfile.ZipFile(folder / download, "w") as archive:
                archive.writestr(name, notebook)
        asked = sources.flagged("why", "Because.", "grade", "solution", kind="markdown", points=1)
        for name in ("source/ps1/problem1.ipynb", "submitted/ann/ps1/problem1.ipynb"):
            cell_labs.write(folder / name, [*sources.nbgrader(), asked])
        cell_labs.write(folder / "hw1.ipynb", sources.question())
        cell_labs.write(folder / "hw1-submissions/ann.ipynb", [sources.cell("x = 1")])
        shutil.copytree(example_lab.LAB.root, folder / "docs/example")
        shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")

    def run(self, command):
        words = command.split()
        needs = words[1] if words[0] == "grade" else ""
        if needs == "check" and not (self.folder / "self-check").exists():
            self.run("grade release --lab docs/example --out handout.zip")
            shutil.unpack_archive(self.folder / "handout.zip", self.folder)
            (self.folder / "diabetes.ipynb").write_bytes(example_lab.notebook())
        sheet = SHEETS.get(words[2]) if needs == "export" else None
        if (sheet or needs == "review") and not (self.folder / "graded").exists():
            self.run("grade submissions.zip" if "canvas" in words else "grade download.zip")
        if sheet:
            (self.folder / next(word for word in words if word.endswith(".csv"))).write_text(sheet)
        if "--roster" in words:
            system = "canvas" if "submissions.zip" in words else "moodle"
            (self.folder / words[words.index("--roster") + 1]).write_text(SHEETS[system])
        with subprocess.Popen(
            ["sh", "-c", f"exec {command}" if needs == "review" else command],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            if needs == "review" and any("Ctrl-C" in line for line in process.stdout):
                self.mark_everything()
                process.send_signal(signal.SIGINT)
            said = process.stdout.read()
        assert process.returncode == 0 and "grader failed" not in said, f"{command}\n{said}"

    def mark_everything(self):
        store = Store(self.folder / "graded")
        database = MarksDatabase(store.marks)
        for result in store.results():
            for question in result.questions:
                key = Key("mark", result.student, question.id)
                database.write([Change(key, Mark(base=0, answer=question.answer), database.get(key).version)])


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_a_pages_commands_succeed(page, tmp_path):
    folder = InstructorFolder(tmp_path, "\n".join(commands(page)))
    for command in commands(page):
        if not command.startswith("pip install"):
            folder.run(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    def anchors(file):
        headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}

    broken = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_imports_work(page):
    for statement in re.findall(r"^from grader\S* import .*", page.read_text(), re.M):
        exec(statement, {})


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text())
    assert names
    assert [
        name for name in names if not (ROOT / name).exists() and not (ROOT / "grader" / name).exists()
    ] == []


def test_commands_that_cannot_be_run_here_at_least_parse():
    lines = [line for page in PAGES for line in commands(page, "console") if line.startswith("grade ")]
    assert lines
    for line in lines:
        assert app.parse_args(shlex.split(line, comments=True)[1:], exit_on_error=False)
