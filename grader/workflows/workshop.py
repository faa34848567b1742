"""A worker's own copy of a whole lab, with the means to run and judge notebooks."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from grader.errors import UserError
from grader.intake import notebooks, sentences
from grader.labs.lab import Lab
from grader.labs.recipe import Recipe, is_stand_in
from grader.labs.solution import Solution
from grader.labs.sources import Source
from grader.records.codec import digest
from grader.records.outline import LabText
from grader.rubric import loading
from grader.sandbox.policy import Policy
from grader.store import files
from grader.workflows import machine
from grader.workflows.jobs import Kit
from grader.workflows.rig import Rig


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
        super().__init__(
            briefing,
            loading.load(self.lab.rubric_files, [task.id for task in briefing.tasks]),
            LabText(frozenset({*stub, *self.lab.earlier_editions()}), self.lab.settings.telltales),
            lambda: Recipe(self.lab).prepare(kit.data),
            kit.data_name,
            kit.policy,
            kit.most_cores,
        )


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
