"""Decides whether a cell goes on after an error, and saves what can be saved of a failed import."""

import ast
import contextlib
import copy
from typing import Any

from grader.execution.protocol.messages import KernelSetup
from grader.records.notebook import MACHINE_ERRORS


def fails_only_here(setup: KernelSetup, cell: int, error: BaseException) -> bool:
    if cell in setup.ran_cleanly:
        return True
    return type(error).__name__ in MACHINE_ERRORS and cell not in setup.saved_errors


def import_the_rest(statement: ast.stmt, variables: dict[str, Any]) -> None:
    """An import stops at the first name that it cannot find, so each is tried alone."""
    if isinstance(statement, ast.Import | ast.ImportFrom) and len(statement.names) > 1:
        for name in statement.names:
            single = copy.copy(statement)
            single.names = [name]
            with contextlib.suppress(Exception):
                exec(compile(ast.Module([single], []), "<import>", "exec"), variables)
