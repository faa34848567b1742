"""Names for what each kind of stored work depends on. Work is redone when its name changes."""

import functools
import site
from pathlib import Path

from grader import bundled
from grader.records.codec import digest
from grader.records.limits import Limits
from grader.records.notebook import Notebook
from grader.replay import platform
from grader.workshop.jobs import Kit


def of_run(notebook: Notebook, data: str, unconfined: bool, limits: Limits | None, seed: int | None) -> str:
    code = [(cell.number, cell.source) for cell in notebook.cells if cell.kind == "code"]
    return digest(code, _engine(), data, unconfined, limits, seed)


def of_standard(kit: Kit) -> str:
    judging = _source(*(bundled.PACKAGE / name for name in ("intake", "labs", "rubric", "workshop")))
    return digest(_engine(), judging, kit.lab_files, kit.data_name, kit.policy is None, kit.seed)


def of_class(kit: Kit) -> str:
    return digest(of_standard(kit), kit.limits)


def of_pages() -> str:
    return _source(bundled.PACKAGE / "report", bundled.TEMPLATES)


@functools.cache
def _engine() -> str:
    # A notebook that failed on an import has to run again once the library is installed.
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    installed = sorted(path.name for folder in folders for path in Path(folder).glob("*.dist-info"))
    source = _source(*(bundled.PACKAGE / name for name in ("execution", "probe", "sandbox")))
    return digest(platform.fingerprint(), source, installed)


def _source(*folders: Path) -> str:
    files = [file for folder in folders for file in sorted(folder.rglob("*"))]
    return digest([file.read_bytes() for file in files if file.suffix in (".py", ".html", ".css", ".js")])
