"""The libraries that a lab names, whose estimators are recorded like scikit-learn's."""

import functools
from importlib import metadata

from grader.errors import UserError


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
