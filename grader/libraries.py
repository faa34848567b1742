"""The libraries that a lab names: those that it requires, and those whose estimators are recorded."""

import functools
import shlex
import sys
from collections.abc import Iterable
from importlib import metadata

from packaging.requirements import Requirement

from grader.errors import UserError


def require(requirements: Iterable[str]) -> None:
    if lacking := [text for text in requirements if not is_met(Requirement(text))]:
        command = shlex.join([sys.executable, "-m", "pip", "install", *lacking])
        raise UserError(f"The lab needs {', '.join(lacking)}, so nobody was graded. Install with: {command}")


def is_met(requirement: Requirement) -> bool:
    if requirement.marker and not requirement.marker.evaluate():
        return True
    try:
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False


@functools.cache
def distribution(library: str) -> str:
    """The name under which pip installed the library that is imported by this name."""
    if not (found := metadata.packages_distributions().get(library)):
        raise UserError(
            f"The lab needs the library {library}, which is not installed beside the grader. Install it "
            "with pip. In lab.toml, `libraries` takes the name that notebooks import."
        )
    return found[0]


@functools.cache
def version(library: str) -> str:
    return metadata.version(distribution(library))
