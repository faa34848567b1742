"""`grade new DIR`"""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from grader.cli import scaffold, terminal
from grader.errors import UserError
from grader.labs.lab import Lab, locate

_LISTED = 30


def new(
    folder: Path,
    /,
    *,
    copy: str | None = None,
    source: Annotated[Path | None, Parameter(name="--from")] = None,
) -> None:
    """
    Args:
        folder: A new or empty folder. The lab is named after it.
        copy: Start from a copy of this lab instead, as to change a bundled lab's points or limits.
        source: Convert this source notebook of nbgrader or Otter, or one with test cells.
    """
    if source and copy:
        raise UserError("Give --from or --copy, and not both.")
    path = shlex.quote(str(folder.resolve()))
    if source is None:
        _list(folder, scaffold.new(folder, locate(copy) if copy else None))
        terminal.say(f"Prove it with: grade verify --lab {path}")
        return
    from grader.cli import convert

    name, draft = scaffold.name_for(folder), convert.read(source)
    with terminal.progress() as progress:
        progress(0, 1, "Running the solution")
        contents = convert.proven(draft, name)
    _list(folder, scaffold.write(folder, {folder / path: content for path, content in contents.items()}))
    for remark in draft.remarks:
        terminal.say(remark, "yellow")
    settings = Lab(folder, name).settings
    automatic = sum(task.points for task in settings.task)
    terminal.say(
        f"The solution earns all {automatic:g} points of its tests. "
        f"A person marks {settings.max_points - automatic:g} more."
    )
    terminal.say(f"Grade a class with: grade SUBMISSIONS --lab {path}")


def _list(folder: Path, written: list[str]) -> None:
    terminal.say(f"Wrote a lab in {folder}", "bold")
    for name in written[:_LISTED]:
        terminal.say(f"  {name}")
    if more := written[_LISTED:]:
        terminal.say(f"  and {len(more)} more files")
