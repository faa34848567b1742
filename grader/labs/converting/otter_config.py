"""Reads Otter's settings, and takes over an assignment's: its files, requirements and seeds."""

import re
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import yaml
from msgspec import Meta, Struct

from grader.labs.converting import beside
from grader.labs.converting.draft import Draft
from grader.labs.lab import read_text
from grader.labs.solution_cells import BEFORE_EACH, SolutionCell

Points = Annotated[float, Meta(ge=0, le=1e6)]
Name = Annotated[str, Meta(pattern=r"^[^\W\d]\w*$")]


class Seed(Struct, frozen=True):
    variable: Name | None = None
    autograder_value: int | None = None
    student_value: int | None = None


class Generate(Struct, frozen=True):
    seed: int | None = None
    seed_variable: Name | None = None
    points_possible: Points | None = None
    plugins: Any = None
    score_threshold: Any = None
    grade_from_log: Any = None


class Tests(Struct, frozen=True):
    ok_format: bool = True


class Assignment(Struct, frozen=True):
    files: tuple[str, ...] = ()
    autograder_files: tuple[str, ...] = ()
    student_files: tuple[str, ...] = ()
    requirements: str | tuple[str, ...] = ()
    environment: str = ""
    plugins: Any = None
    seed: Seed = Seed()
    generate: bool | Generate = False
    tests: Tests = Tests()

    @property
    def grading(self) -> Generate:
        return self.generate if isinstance(self.generate, Generate) else Generate()


class Question(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=r"\S")] | int | float
    points: Points | tuple[Points | None, ...] | dict[str, Points] | None = None
    manual: bool = False
    all_or_nothing: bool = False


class Case(Struct, frozen=True):
    points: Points | None = None
    hidden: bool = False
    success_message: Any = ""
    failure_message: Any = ""


def table(text: str, draft: Draft, number: int) -> dict[str, Any]:
    """A key with no value is left out."""
    try:
        found = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError) as error:
        raise draft.refusal(f"its settings are not YAML: {' '.join(str(error).split())}", number) from None
    if not isinstance(found, dict):
        raise draft.refusal("its settings have to be lines like `name: q1`", number)
    return {str(key): value for key, value in found.items() if value is not None}


def checked[T](found: dict[str, Any], kind: type[T], draft: Draft, number: int) -> T:
    try:
        return msgspec.convert(found, kind)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`").replace("Object missing required field", "it has no")
        raise draft.refusal(f"its settings cannot be used: {problem}", number) from None


def assignment(text: str, before: Assignment, draft: Draft, number: int) -> Assignment:
    """A cell's settings go over those of its `config_file`, and both over those of an earlier cell."""
    own = table(text, draft, number)
    if name := own.get("config_file"):
        own = table(read_text(draft.source.parent / str(name)), draft, number) | own
    return checked(msgspec.to_builtins(before) | own, Assignment, draft, number)


def apply(config: Assignment, draft: Draft) -> None:
    grading = config.grading
    # Each can change a score in a way that a lab cannot.
    for key in ("plugins", "score_threshold", "grade_from_log"):
        if getattr(config, key, None) or getattr(grading, key):
            raise draft.refusal(f"`{key}` cannot be converted, and scores would differ without it")
    draft.public_files = beside.listed(config.files, draft)
    draft.secret_files = beside.listed(config.autograder_files, draft)
    draft.handed_in = beside.listed(config.student_files, draft)
    named = config.requirements
    draft.requirements = (
        read_text(draft.source.parent / named).splitlines() if isinstance(named, str) else list(named)
    )
    if config.environment:
        draft.remarks.append(f"{config.environment} is not used: notebooks run in the grader's environment.")
    if variable := config.seed.variable:
        line = re.compile(rf"(?m)^([ \t]*{variable})\s*=(?!=).*")
        draft.cells = [
            cell
            if cell.is_test
            else replace(cell, source=line.sub(rf"\1 = {config.seed.student_value}", cell.source))
            for cell in draft.cells
        ]
    value = config.seed.autograder_value if variable else grading.seed
    if value is not None:
        both = f"__import__('numpy').random.seed({value})\n__import__('random').seed({value})"
        code = f"{name} = {value}" if (name := variable or grading.seed_variable) else both
        draft.add(SolutionCell("grading-seed", "code", code, (BEFORE_EACH,)), 1)
