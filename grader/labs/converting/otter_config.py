"""Takes over an Otter assignment's settings: its files, requirements, seeds and total."""

import re
from dataclasses import replace
from typing import Any

import yaml

from grader.labs.converting import beside
from grader.labs.converting.draft import Draft
from grader.labs.lab import read_text
from grader.labs.solution_cells import BEFORE_EACH, SolutionCell

# Each can change a score in a way that a lab cannot.
_REFUSED = ("plugins", "score_threshold", "grade_from_log")


def table(text: str, draft: Draft, number: int | None = None) -> dict[str, Any]:
    try:
        found = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise draft.refusal(f"its settings are not YAML: {' '.join(str(error).split())}", number) from None
    if not isinstance(found, dict):
        raise draft.refusal("its settings have to be lines like `name: q1`", number)
    if name := found.pop("config_file", None):
        return table(read_text(draft.source.parent / name), draft, number) | found
    return found


def is_doctest(config: dict[str, Any]) -> bool:
    return bool(_section(config, "tests").get("ok_format", True))


def apply(config: dict[str, Any], draft: Draft) -> float | None:
    """Returns the total that the tests' points are scaled to, if there is one."""
    generate, seed = _section(config, "generate"), _section(config, "seed")
    for key in _REFUSED:
        if config.get(key) or generate.get(key):
            raise draft.refusal(f"`{key}` cannot be converted, and scores would differ without it")
    draft.public_files = beside.listed(config.get("files"), draft)
    draft.secret_files = beside.listed(config.get("autograder_files"), draft)
    draft.handed_in = beside.listed(config.get("student_files"), draft)
    named = config.get("requirements") or []
    draft.requirements = (
        named if isinstance(named, list) else read_text(draft.source.parent / named).splitlines()
    )
    if config.get("environment"):
        draft.remarks.append(
            f"{config['environment']} is not used: notebooks run in the grader's environment."
        )
    variable = seed.get("variable") or generate.get("seed_variable")
    value = seed.get("autograder_value") if seed.get("variable") else generate.get("seed")
    if value is not None:
        both = f"__import__('numpy').random.seed({value})\n__import__('random').seed({value})"
        draft.add(
            SolutionCell(
                "grading-seed", "code", f"{variable} = {value}" if variable else both, (BEFORE_EACH,)
            ),
            1,
        )
    if seed.get("variable"):
        line, own = (
            re.compile(rf"(?m)^([ \t]*{re.escape(str(variable))})\s*=(?!=).*"),
            seed.get("student_value"),
        )
        draft.cells = [
            cell
            if BEFORE_EACH in cell.tags or cell.is_test
            else replace(cell, source=line.sub(rf"\1 = {own}", cell.source))
            for cell in draft.cells
        ]
    return generate.get("points_possible")


def _section(config: dict[str, Any], name: str) -> dict[str, Any]:
    return config[name] if isinstance(config.get(name), dict) else {}
