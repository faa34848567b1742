"""Cache keys: a hash of everything that a stored result depends on. Work is redone when its key changes."""

import functools
import site
from pathlib import Path

from grader import bundled
from grader.execution.replay import platform
from grader.grading.jobs import GradingConfig
from grader.records.codec import digest, source_digest
from grader.records.limits import Limits
from grader.records.notebook import Notebook


def of_run(notebook: Notebook, data: str, unconfined: bool, limits: Limits | None, seed: int | None) -> str:
    cells = [cell for cell in notebook.cells if cell.kind == "code"]
    # What was saved with a cell decides whether it goes on after an error.
    code = [(cell.number, cell.source, cell.ran_cleanly, cell.saved_error) for cell in cells]
    return digest(code, notebook.attachments, _engine(), data, unconfined, limits, seed)


def of_solution(config: GradingConfig) -> str:
    judging = source_digest(*(bundled.PACKAGE / name for name in ("intake", "labs", "rubric", "grading")))
    return digest(_engine(), judging, config.lab_files, config.data_name, config.policy is None, config.seed)


def of_class(config: GradingConfig) -> str:
    return digest(of_solution(config), config.limits)


@functools.cache
def _engine() -> str:
    # A notebook that failed on an import has to run again once the library is installed.
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    installed = sorted(path.name for folder in folders for path in Path(folder).glob("*.dist-info"))
    source = source_digest(bundled.PACKAGE / "execution")
    return digest(platform.fingerprint(), source, installed)
