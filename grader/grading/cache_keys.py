"""Cache keys: a hash of everything that a stored result depends on. Work is redone when its key changes."""

import functools
from importlib import metadata

from grader import bundled
from grader.execution.replay import packages, platform
from grader.grading.jobs import GradingConfig
from grader.records.codec import digest, source_digest
from grader.records.limits import Limits
from grader.records.notebook import Notebook


def of_code(notebook: Notebook) -> str:
    cells = [cell for cell in notebook.cells if cell.kind == "code"]
    # What was saved with a cell decides whether it goes on after an error.
    return digest([(cell.number, cell.source, cell.ran_cleanly, cell.saved_error) for cell in cells])


def of_run(notebook: Notebook, data: str, unconfined: bool, limits: Limits | None, seed: int | None) -> str:
    """A trace under this key holds as long as `packages.are_unchanged` says so of its packages."""
    return digest(of_code(notebook), notebook.attachments, _engine(), data, unconfined, limits, seed)


def of_solution(config: GradingConfig) -> str:
    source = source_digest(*(bundled.PACKAGE / name for name in ("intake", "labs", "rubric", "grading")))
    # A rubric may import anything, and judging again is also what checks each trace's packages.
    judging = source, [path.name for path in packages.installed()]
    return digest(_engine(), judging, config.lab_files, config.data_name, config.policy is None, config.seed)


def of_class(config: GradingConfig) -> str:
    return digest(of_solution(config), config.limits)


@functools.cache
def _engine() -> str:
    source = source_digest(bundled.PACKAGE / "execution")
    return digest(platform.fingerprint(), source, packages.unlisted(), metadata.version("nbclient"))
