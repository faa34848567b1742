"""A worker's own copy of a whole lab, with the means to run and judge notebooks."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from msgspec.structs import replace

from grader.errors import UserError
from grader.grading import lab_text, machine
from grader.grading.jobs import GradingConfig
from grader.grading.notebook_runner import NotebookRunner
from grader.intake import notebooks
from grader.labs.data_files import Source
from grader.labs.lab import Lab
from grader.labs.recipe import Data, Recipe, is_stand_in
from grader.labs.solution import Solution
from grader.records.codec import digest
from grader.records.notebook import Notebook
from grader.records.submission import Attachment
from grader.rubric import loading
from grader.store import files


def lab_folder(config: GradingConfig) -> Path:
    return machine.labs_folder() / digest(config.lab_files)


def with_authors_paths(message: str, config: GradingConfig) -> str:
    """Replaces the path of a worker's copy of the lab with the author's own path."""
    return message.replace(str(lab_folder(config)), config.lab_root).encode(errors="replace").decode()


class LabGrader(NotebookRunner):
    def __init__(self, config: GradingConfig) -> None:
        self.config, self.lab = config, Lab(lab_folder(config), config.lab)
        machine.cache()
        for name, content in config.lab_files.items():
            files.write(self.lab.root / name, content)
        os.utime(self.lab.root)
        self.solution = Solution.of(self.lab)
        lab_summary = self.solution.lab_summary(is_stand_in(config.data))
        text = lab_text.of(self.solution)
        # data.py may read a table that lies beside it.
        beside = {
            name: content
            for name, content in config.lab_files.items()
            if not name.endswith((".py", ".toml", ".ipynb", ".md", "/editions.txt"))
        }
        super().__init__(
            lab_summary,
            loading.load(self.lab.rubric_files, [task.id for task in lab_summary.tasks], text.tests),
            text,
            self._prepare,
            digest(config.data_name, beside) if beside else config.data_name,
            config.policy,
            config.most_cores,
        )

    def solution_notebook(self, version: Solution | None = None) -> Notebook:
        files = [Attachment(path, len(content), content) for path, content in self.lab.handed_in().items()]
        return replace(notebooks.read((version or self.solution).ipynb()), attachments=tuple(files))

    def _prepare(self) -> Data:
        data = Recipe(self.lab).prepare(self.config.data)
        if problem := _unusable(data):
            raise UserError(f"{self.lab.public / 'data.py'}: {problem}.")
        return data


def _unusable(data: Data) -> str:
    features, labels = data.dataset.features, data.dataset.labels
    if features.ndim != 2 or labels.ndim > 2:
        return "a Dataset's features must be a table with a row for each example, and so must several targets"
    if len(features) != len(labels):
        return f"the Dataset has {len(features):,} rows of features, but {len(labels):,} labels"
    for name, content in data.files.items():
        if (
            not isinstance(content, bytes)
            or PureWindowsPath(name).anchor
            or ".." in PureWindowsPath(name).parts
        ):
            return f"a notebook's files are bytes, by a path inside its folder, and {name!r} is not"
    return ""


@contextlib.contextmanager
def opened(lab: Lab, source: Source, sandbox: bool) -> Iterator[LabGrader]:
    """A `LabGrader` in this process, for the commands that run a single notebook."""
    config = GradingConfig.of(lab, source.files, sandbox)
    try:
        with contextlib.closing(LabGrader(config)) as grader:
            yield grader
    except UserError as error:
        raise UserError(with_authors_paths(str(error), config)) from error
