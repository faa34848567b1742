"""Loads a lab's rubric, and reports a mistake in it by file and line."""

import contextlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from grader.errors import UserError
from grader.records.cell_tests import CellTest
from grader.rubric import lint
from grader.rubric.scheme import MADE, RUBRIC_ERRORS, Rubric, Step, Task

_PUBLIC = "checks.py"


def load(files: Sequence[Path], task_ids: Sequence[str], tests: Sequence[CellTest] = ()) -> Rubric:
    """A later file can import an earlier one by its stem, and add to its tasks."""
    shadowed = {file.stem: sys.modules.get(file.stem) for file in files}
    found: dict[str, Task] = {}
    made: list[Task] = []
    token = MADE.set(made)
    try:
        for file in files:
            # A task that another module made is there only by its name, once Python has cached that module.
            named = [value for value in vars(_run(file)).values() if isinstance(value, Task)]
            for task in [*made, *named]:
                if task.id not in task_ids:
                    raise UserError(f"{_where(task, file)}: lab.toml has no task {task.id!r}.")
                if found.setdefault(task.id, task) is not task:
                    raise UserError(f"{_where(task, file)}: {task.id!r} is made twice. Import the first.")
                if task.facts and file.name == _PUBLIC:
                    raise _mistake(
                        task.facts[0], "is a fact, and students get this file. Move it to rubric.py"
                    )
    finally:
        MADE.reset(token)
        for name, module in shadowed.items():
            sys.modules.pop(name, None)
            sys.modules.update({name: module} if module else {})
    rubric = Rubric({name: found.get(name) or Task(name) for name in task_ids})
    for task in rubric.tasks.values():
        task.tests = [test for test in tests if test.task == task.id]
    _validate(rubric)
    for task in rubric.tasks.values():
        task.signs = task.signs or [replace(s, locates=True) for s in task.subjects if s.needs == ["work"]]
    return rubric


@contextlib.contextmanager
def blaming(files: Sequence[Path]) -> Iterator[None]:
    """Reports an error that a function of these files ran into by the last of their lines that it reached."""
    try:
        yield
    except UserError:
        raise
    except RUBRIC_ERRORS as error:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if Path(each.filename) in files]
        if not frames:
            raise
        where = f"{frames[-1].filename}:{frames[-1].lineno}"
        raise UserError(f"{where}: {frames[-1].name} fails with {type(error).__name__}: {error}") from error


def _run(file: Path) -> ModuleType:
    module = sys.modules[file.stem] = ModuleType(file.stem)
    module.__file__ = str(file)
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
        ]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise UserError(f"{file}:{line}: {type(error).__name__}: {error}") from error
    for line, problem in lint.slips(file.read_bytes(), vars(module)):
        raise UserError(f"{file}:{line}: {problem}.")
    return module


def _validate(rubric: Rubric) -> None:
    known = {"work"}
    for task in rubric.tasks.values():
        task.signs = [_needing_only(sign, {"work"}) for sign in task.signs]
        task.subjects = [_needing_only(subject, known) for subject in task.subjects]
        own = {"work"}
        for subject in task.subjects:
            if subject.name in own:
                raise _mistake(subject, "has the name of an earlier subject of this task")
            own.add(subject.name)
        known |= own
        task.checks = [_needing_only(check, known) for check in task.checks]
        task.facts = [_needing_only(fact, known) for fact in task.facts]
        for position, check in enumerate(task.checks):
            if not isinstance(check.points, int | float) or not check.points > 0:
                raise _mistake(check, "must be worth a positive number of points")
            if check.name in (earlier.name for earlier in task.checks[:position]):
                raise _mistake(check, "has the name of an earlier check of this task")
            if check.name in (test.id for test in task.tests):
                raise _mistake(check, "has the name of a test cell of this task")


def _needing_only(step: Step, known: set[str]) -> Step:
    step = step.knowing(known)
    for name in step.needs:
        if name not in known:
            raise _mistake(
                step, f"asks for {name!r}, but only these exist by then: {', '.join(sorted(known))}"
            )
    return step


def _mistake(step: Step, problem: str) -> UserError:
    return UserError(f"{step.where}: {step.name} {problem}.")


def _where(task: Task, file: Path) -> str:
    return next((step.where for step in [*task.subjects, *task.checks]), str(file))
