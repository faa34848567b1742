"""Writes a lab for an author to edit: the starter, or a copy of another."""

import re
from pathlib import Path

from grader import bundled
from grader.errors import UserError
from grader.labs.lab import Lab
from grader.labs.solution import Solution
from grader.store import files

_TEST = b'''"""Runs `grade verify` on this folder's lab, under pytest."""

from grader.testing import test_lab  # noqa: F401
'''


def new(folder: Path, original: Lab | None = None) -> list[str]:
    """Returns the paths that it wrote. A copy keeps its name, so it can regrade the original's results."""
    name = original.name if original else re.sub(r"[^\w-]+", "-", folder.resolve().name).strip("-") or "lab"
    original, lab = original or Lab(bundled.TEMPLATES / "new", "starter"), Lab(folder, name)
    if folder.exists() and (not folder.is_dir() or any(not e.name.startswith(".") for e in folder.iterdir())):
        raise UserError(f"{folder} is in the way: it is not an empty folder. Choose a new one.")
    contents = {folder / "test_lab.py": _TEST}
    for theirs, ours in ((original.public, lab.public), (original.private, lab.private)):
        for file in sorted(theirs.rglob("*")):
            path = file.relative_to(theirs)
            if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in path.parts):
                contents[ours / path] = file.read_bytes()
    if original.settings.data_from:
        # The lab whose data it shares is not copied, so the copy gets that data.py as its own.
        contents |= {lab.public / file.name: file.read_bytes() for file in original.recipe_files}
        settings = lab.public / "lab.toml"
        contents[settings] = re.sub(rb"(?m)^[ \t]*data_from\b.*\n", b"", contents[settings])
    contents[lab.stub] = Solution.of(original).stub().ipynb()
    for file, content in contents.items():
        files.write(file, content)
    return sorted(file.relative_to(folder).as_posix() for file in contents)
