"""Notebooks made by editing the solution: a lab's known mistakes, and its demo class."""

import contextlib
from itertools import combinations
from typing import Annotated

from msgspec import Meta

from grader.errors import UserError
from grader.labs.lab import Lab, Strict, read_toml
from grader.labs.solution import Solution

Edits = tuple[tuple[str, str], ...]
# It becomes a file's name.
Name = Annotated[str, Meta(pattern=r"^\w[\w-]*$")]


class Mistake(Strict, frozen=True):
    name: Name
    task: str
    edits: Edits
    why: str = ""


class _Student(Strict, frozen=True):
    name: Name
    seed: int | None = None
    mistakes: tuple[str, ...] = ()
    edits: Edits = ()
    skips: tuple[str, ...] = ()
    answers: dict[str, str] = {}  # noqa: RUF012


class _Mistakes(Strict, frozen=True):
    mistake: tuple[Mistake, ...] = ()


class _Demo(Strict, frozen=True):
    student: tuple[_Student, ...]
    # For every student, after their own.
    edits: Edits = ()


def mistakes(lab: Lab) -> tuple[Mistake, ...]:
    file = lab.private / "mistakes.toml"
    found = read_toml(file, _Mistakes).mistake if file.exists() else ()
    for mistake in found:
        if mistake.task not in {task.id for task in lab.settings.task}:
            raise UserError(f"{file}: {mistake.name} is in {mistake.task!r}, which is not a task.")
        if sum(other.name == mistake.name for other in found) > 1:
            raise UserError(f"{file}: two mistakes are named {mistake.name}.")
    return found


def with_mistake(solution: Solution, mistake: Mistake) -> Solution:
    return solution.edited(mistake.edits, f"{mistake.name} in mistakes.toml")


def with_two_mistakes(
    solution: Solution, known: tuple[Mistake, ...]
) -> dict[tuple[Mistake, Mistake], Solution]:
    """Every pair of known mistakes, but for those that edit the same text."""
    found = {}
    for first, second in combinations(known, 2):
        with contextlib.suppress(UserError):
            one_way = with_mistake(with_mistake(solution, first), second)
            if one_way == with_mistake(with_mistake(solution, second), first):
                found[first, second] = one_way
    return found


def demo_class(lab: Lab) -> dict[str, bytes]:
    """Notebooks by student. Without a demo.toml, they are the solution and a few of the known mistakes."""
    solution, known = Solution.of(lab), {mistake.name: mistake for mistake in mistakes(lab)}
    file = lab.private / "demo.toml"
    if file.exists():
        demo = read_toml(file, _Demo)
    else:
        slips = [_Student(name, seed, (name,)) for seed, name in enumerate(list(known)[:5], 2)]
        demo = _Demo((_Student("full-marks", 1), *slips))
    parts = {task.id for task in lab.settings.task} | {question.id for question in lab.settings.question}
    notebooks = {}
    for student in demo.student:
        unknown_mistakes = set(student.mistakes) - set(known)
        unknown_parts = {*student.skips, *student.answers} - parts
        if unknown := unknown_mistakes | unknown_parts:
            raise UserError(f"{file}: {student.name} names {min(unknown)!r}, which this lab does not have.")
        work = solution.edited(student.edits, f"{student.name} in demo.toml")
        for name in student.mistakes:
            work = with_mistake(work, known[name])
        work = work.edited(demo.edits, "the edits in demo.toml")
        work = work if student.seed is None else work.seeded(student.seed)
        notebooks[student.name] = work.submitted(student.answers, student.skips).ipynb()
    return notebooks
