"""A worker's own copy of a whole lab, with the means to run and judge notebooks."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import numpy as np

from grader.errors import UserError
from grader.intake import notebooks, sentences
from grader.labs.lab import Lab
from grader.labs.recipe import Data, Recipe, is_stand_in
from grader.labs.solution import Solution
from grader.labs.sources import Source
from grader.records.codec import digest
from grader.records.outline import LabText
from grader.rubric import loading
from grader.sandbox.policy import Policy
from grader.store import files
from grader.workshop import machine
from grader.workshop.jobs import Kit
from grader.workshop.rig import Rig


def lab_folder(kit: Kit) -> Path:
    return machine.labs_folder() / digest(kit.lab_files)


def at_home(message: str, kit: Kit) -> str:
    """Names the author's files instead of a workshop's copies."""
    return message.replace(str(lab_folder(kit)), kit.lab_root).encode(errors="replace").decode()


class Workshop(Rig):
    def __init__(self, kit: Kit) -> None:
        self.kit, self.lab = kit, Lab(lab_folder(kit), kit.lab)
        machine.cache()
        for name, content in kit.lab_files.items():
            files.write(self.lab.root / name, content)
        os.utime(self.lab.root)
        self.solution = Solution.of(self.lab)
        briefing = self.solution.briefing(is_stand_in(kit.data))
        stub = sentences.hashes(notebooks.read(self.solution.stub().ipynb()))
        # data.py may read a table that lies beside it.
        beside = {
            name: content
            for name, content in kit.lab_files.items()
            if not name.endswith((".py", ".toml", ".ipynb", ".md", "/editions.txt"))
        }
        super().__init__(
            briefing,
            loading.load(self.lab.rubric_files, [task.id for task in briefing.tasks]),
            LabText(frozenset({*stub, *self.lab.earlier_editions()}), self.lab.settings.telltales),
            self._prepare,
            digest(kit.data_name, beside) if beside else kit.data_name,
            kit.policy,
            kit.most_cores,
        )

    def _prepare(self) -> Data:
        data = Recipe(self.lab).prepare(self.kit.data)
        if problem := _unusable(data):
            raise UserError(f"{self.lab.public / 'data.py'}: {problem}.")
        return data


def _unusable(data: Data) -> str:
    features, labels = data.dataset.features, data.dataset.labels
    for name, array, dimensions in (("features", features, 2), ("labels", labels, 1)):
        if not isinstance(array, np.ndarray) or array.ndim != dimensions or array.dtype.kind not in "biuf":
            how = (
                "Leave out text columns" if name == "features" else "Number the classes in alphabetical order"
            )
            return f"a Dataset's {name} must be a {dimensions}-D NumPy array of numbers. {how}"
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
def opened(lab: Lab, source: Source, sandbox: bool) -> Iterator[Workshop]:
    """A workshop in this process, for the commands that run a single notebook."""
    kit = Kit(
        lab=lab.name,
        lab_files=lab.files(),
        lab_root=str(lab.root),
        data=source.files,
        data_name=digest(Recipe(lab).name, source.files),
        limits=lab.settings.limits,
        seed=None,
        policy=Policy(hidden=(str(lab.private.resolve()),)) if sandbox else None,
        most_cores=None,
    )
    try:
        with contextlib.closing(Workshop(kit)) as shop:
            yield shop
    except UserError as error:
        raise UserError(at_home(str(error), kit)) from error
