"""Grades a class's work on another tool's assignment, as its instructor would after moving to us."""

import shutil
import tempfile
import zipfile
from pathlib import Path

from benchmarks.ours import GRADE
from benchmarks.stopwatch import Timing, timed
from grader.store.folder import Store


class ConvertedLab:
    """Every timed command has an empty cache and a new output folder."""

    def __init__(self, folder: Path, source: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        self._folder = folder
        self._cold("new", "lab", "--from", source)

    def grade(self, submissions: Path) -> Timing:
        shutil.rmtree(self._folder / "out", ignore_errors=True)
        return self._cold(submissions, "--lab", "lab", "--out", "out")

    def points(self) -> dict[str, float | None]:
        return {result.student: result.points for result in Store(self._folder / "out").results()}

    def handout(self) -> Path:
        """The notebook in the unzipped handout."""
        self._cold("release", "--lab", "lab", "--out", "handout.zip")
        with zipfile.ZipFile(self._folder / "handout.zip") as handout:
            handout.extractall(self._folder / "handout")
        return next((self._folder / "handout").rglob("*.ipynb"))

    def check(self, notebook: Path) -> Timing:
        return self._cold("check", notebook)

    def _cold(self, *arguments: object) -> Timing:
        with tempfile.TemporaryDirectory(dir=self._folder) as cache:
            return timed([GRADE, *arguments], self._folder, {"GRADER_CACHE_DIR": cache})
