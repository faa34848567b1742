"""Works out a task's facts: what a marker needs to know of one student's results. They change no points."""

from collections.abc import Iterator, Mapping
from typing import Any

from grader.errors import UserError
from grader.rubric.scheme import RUBRIC_ERRORS, Step, Task


def of(task: Task, available: Mapping[str, Any], strict: bool) -> Iterator[str]:
    """A fact about a missing subject is left out. Unless `strict`, one that fails only says so."""
    for fact in task.facts:
        if any(available[name] is None for name in fact.needs):
            continue
        try:
            yield from _lines(fact, available)
        except RUBRIC_ERRORS as error:
            if strict:
                raise
            yield f"The rubric's fact `{fact.name}` could not be worked out: {type(error).__name__}."


def _lines(fact: Step, available: Mapping[str, Any]) -> list[str]:
    lines = fact(dict(available))
    for line in lines:
        if not isinstance(line, str):
            raise UserError(f"{fact.where}: {fact.name} must give text, not {type(line).__name__}.")
    return [line for line in lines if line]
