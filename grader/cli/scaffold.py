"""Writes a lab for an author to edit: the starter, or a copy of another."""

import re
from pathlib import Path

from grader import bundled
from grader.errors import UserError
from grader.labs.lab import Lab, NotebookLab, files_in, name_from
from grader.labs.solution import Solution
from grader.store import files

_TEST = b'''"""Runs `grade verify` on this folder's lab, under pytest."""

from grader.testing import test_lab  # noqa: F401
'''


def new(folder: Path, original: Lab | None = None) -> list[str]:
    """Returns the paths that it wrote. A copy keeps its name, so it can regrade the original's results."""
    name = name_for(folder)
    lab = Lab(folder, original.name if original else name)
    original = original or Lab(bundled.TEMPLATES / "new", "starter")
    if isinstance(original, NotebookLab):
        raise UserError(f"To make a lab of a notebook, run: grade new {folder} --from {original.root}")
    contents: dict[Path, bytes] = {}
    for theirs, ours in ((original.public, lab.public), (original.private, lab.private)):
        contents |= {ours / path: content for path, content in files_in(theirs).items()}
    if original.settings.data_from:
        # The lab whose data it shares is not copied, so the copy gets that data.py as its own.
        contents |= {lab.public / file.name: file.read_bytes() for file in original.recipe_files}
        settings = lab.public / "lab.toml"
        contents[settings] = re.sub(rb"(?m)^[ \t]*data_from\b.*\n", b"", contents[settings])
    contents[lab.stub] = Solution.of(original).stub().ipynb()
    return write(folder, contents)


def name_for(folder: Path) -> str:
    """The name of a lab in this folder, which has to be free."""
    if folder.exists() and (not folder.is_dir() or any(not e.name.startswith(".") for e in folder.iterdir())):
        raise UserError(f"{folder} is in the way: it is not an empty folder. Choose a new one.")
    return name_from(folder.resolve().name)


def write(folder: Path, contents: dict[Path, bytes]) -> list[str]:
    contents = contents | {folder / "test_lab.py": _TEST}
    for file, content in contents.items():
        files.write(file, content)
    return sorted(file.relative_to(folder).as_posix() for file in contents)
