"""Without Landlock, root can still run a process as a user who owns nothing but its scratch folder.

That user reads whatever everybody may, so this is only for a container that was set up for it.
"""

import os
from collections.abc import Sequence
from pathlib import Path

# Above those of real accounts, and within the 65,536 that a container is sure to have.
_USERS = range(20_000, 60_000)


def allowed() -> bool:
    return os.environ.get("GRADER_USER_FALLBACK") == "1" and os.geteuid() == 0


def become(scratch: Path, hidden: Sequence[Path]) -> None:
    """Each process gets another user, so that a notebook cannot touch the workers that check it."""
    user = _USERS[os.getpid() % len(_USERS)]
    for path in [scratch, *scratch.rglob("*")]:
        os.chown(path, user, user)
    scratch.parent.chmod(0o711)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    os.environ["USER"] = "student"
    if exposed := [path for path in hidden if os.access(path, os.R_OK) or os.access(path, os.X_OK)]:
        raise PermissionError(f"{exposed[0]} is open to every user, so no notebook is run")
    if not all(os.access(path, os.R_OK) for path in (os.__file__, __file__)):
        raise PermissionError("Python is installed where only root can read it, so no notebook is run")
