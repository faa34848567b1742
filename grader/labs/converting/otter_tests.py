"""Turns the cases of an Otter question into test cells, and shares its points among them."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from grader.labs import cell_test_headers
from grader.labs.converting import otter_config
from grader.labs.converting.draft import Draft
from grader.records.notebook import text_of

_CONFIG = re.compile(
    r"(?is)[^\n]*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*\n?"
)
_HIDDEN = re.compile(r"(?i)[ \t]*#[^\n]*\bhidden\b[^\n]*\n?")


@dataclass(frozen=True)
class Case:
    id: str
    number: int
    source: str
    points: float
    # None if its output is not compared.
    saved: str | None


def read(
    cells: list[tuple[int, dict[str, Any]]], question: otter_config.Question, is_doctest: bool, draft: Draft
) -> list[Case]:
    configs, codes = [], []
    for number, cell in cells:
        if cell["cell_type"] != "code":
            raise draft.refusal("a test has to be a code cell", number)
        source = cell["source"].lstrip("\n")
        mark = _CONFIG.match(source) or _HIDDEN.match(source)
        is_config = mark and mark.re is _CONFIG
        found = otter_config.table(mark[1], draft, number) if mark and is_config else {"hidden": bool(mark)}
        configs.append(otter_config.checked(found, otter_config.Case, draft, number))
        codes.append(source[mark.end() :] if mark else source)
    try:
        shares = _shares(question.points, [config.points for config in configs])
    except ValueError as error:
        raise draft.refusal(f"the points of {question.name} do not add up: {error}") from None
    cases = []
    for (number, cell), config, code, points in zip(cells, configs, codes, shares, strict=True):
        try:
            call = None if is_doctest else _call(ast.parse(code), code)
        except (SyntaxError, ValueError) as error:
            raise draft.refusal(f"this test cannot be read: {error}", number) from None
        header = cell_test_headers.write(
            points,
            config.hidden,
            ["function"] if call else ["same output", "isolated"],
            str(config.failure_message or ""),
            str(config.success_message or ""),
        )
        name, saved = cell.get("id", f"cell-{number}"), None if call else _saved(cell)
        cases.append(Case(name, number, f"{header}\n{call or code}", points, saved))
    return cases


def _shares(total: Any, own: list[float | None]) -> list[float]:
    """Cases with no price share what is left of the total. With no total, they share 1 if none has one."""
    if isinstance(total, tuple):
        if len(total) != len(own):
            raise ValueError(f"it lists {len(total)} for {len(own)} tests")
        total, own = None, list(total)
    elif isinstance(total, dict):
        total = total.get("each", 1) * len(own)
    priced = sum(points or 0 for points in own)
    left = (0 if priced else 1) if total is None else total - priced
    if left < -1e-9:
        raise ValueError(f"its tests have {priced:g}, and it has {total:g}")
    return [max(left, 0) / own.count(None) if points is None else points for points in own]


def _call(tree: ast.Module, code: str) -> str:
    """The test's function, and a call that gives each parameter the variable of its name."""
    function = next(iter(tree.body), None)
    if not isinstance(function, ast.FunctionDef):
        raise ValueError("with `ok_format: false`, a test is a function")
    used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    arguments = []
    for parameter in [*function.args.args, *function.args.kwonlyargs]:
        name = parameter.arg
        arguments.append(f"{name}={'globals()' if name == 'env' else name if name in used else None}")
    definition = "\n".join(code.split("\n")[: function.end_lineno])
    return f"{definition}\n\n\n{function.name}({', '.join(arguments)})"


def _saved(cell: dict[str, Any]) -> str:
    outputs = [output for output in cell.get("outputs", ()) if output.get("name") != "stderr"]
    return "".join(
        text_of(output.get("text") or output.get("data", {}).get("text/plain")) for output in outputs
    )
