"""Rewrites a test's assertions so that they note what they compare, and puts that into words."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.records.cell_tests import Comparison

HOOK = "__compared__"
_LONGEST = 200
_WORDS = {
    ast.Eq: "",
    ast.Is: "",
    ast.NotEq: "anything but ",
    ast.IsNot: "anything but ",
    ast.Lt: "less than ",
    ast.LtE: "at most ",
    ast.Gt: "more than ",
    ast.GtE: "at least ",
    ast.In: "something in ",
    ast.NotIn: "something that is not in ",
}
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_EQUAL = re.compile(r"(?i)(assert_?\w*|array_)equals?|eq_")
_CLOSE = re.compile(r"(?i)(is|(assert_)?all|assert_)close|assert_?\w*almost_?equals?")


@dataclass
class _Site:
    """One comparison in the code."""

    lines: range
    code: ast.expr
    # Comes before the expected value, or stands for it.
    words: str
    values: dict[int, Any]


class Assertions:
    def __init__(self) -> None:
        self._sites: list[_Site] = []
        # The latest evaluated is last.
        self._noted: dict[int, _Site] = {}

    def note(self, site: int, side: int, value: Any) -> Any:
        self._noted.pop(site, None)
        self._noted[site] = self._sites[site]
        self._sites[site].values[side] = value
        return value

    def forget(self) -> None:
        for site in self._noted.values():
            site.values.clear()
        self._noted.clear()

    def rewrite(self, statement: ast.stmt) -> None:
        for node in list(ast.walk(statement)):
            lines = range(getattr(node, "lineno", 0), getattr(node, "end_lineno", 0) + 1)
            if isinstance(node, ast.Assert):
                node.test = self._condition(node.test, lines) or self._alone(node.test, lines, "`True`")
            elif isinstance(node, ast.Expr):
                node.value = self._condition(node.value, lines) or node.value
        ast.fix_missing_locations(statement)

    def at(self, line: int, variables: Mapping[str, Any]) -> Comparison | None:
        """The comparison that was last made on this line."""
        site = next((site for site in reversed(self._noted.values()) if line in site.lines), None)
        if site is None or 0 not in site.values:
            return None
        names = {
            node.id for node in ast.walk(site.code) if isinstance(node, ast.Name) and node is not site.code
        }
        plain = [
            name for name in sorted(names) if type(variables.get(name)) in (int, float, str, list, tuple)
        ]
        return Comparison(
            code=shortened(ast.unparse(site.code)),
            found=f"`{described(site.values[0])}`",
            expected=f"{site.words}`{described(site.values[1])}`" if 1 in site.values else site.words,
            given=", ".join(f"`{name} = {described(variables[name])}`" for name in plain),
        )

    def _condition(self, node: ast.expr, lines: range) -> ast.expr | None:
        """The node with its two sides noted, if it compares any."""
        match node:
            case ast.BoolOp(ast.And(), parts):
                node.values = [self._condition(p, lines) or self._alone(p, lines, "`True`") for p in parts]
            case ast.UnaryOp(ast.Not(), operand):
                node.operand = self._alone(operand, lines, "`False`")
            case ast.Compare(
                ast.Call(name, [ast.BinOp(one, ast.Sub(), other) as gap]), [ast.Lt() | ast.LtE()]
            ) if _name(name) in ("abs", "fabs"):
                gap.left, gap.right = self._pair(one, other, lines, "about ")
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [right]):
                node.left, node.comparators[0] = self._noting(left, right, lines, _WORDS[type(operator)])
            case ast.Compare(left, [operator], [right]):
                kind: Any = (
                    _MIRRORED.get(type(operator), type(operator)) if _is_literal(left) else type(operator)
                )
                node.left, node.comparators[0] = self._pair(left, right, lines, _WORDS[kind])
            case ast.Compare(low, _, [middle, high]) if _is_literal(low) and _is_literal(high):
                words = f"between `{ast.unparse(low)}` and `{ast.unparse(high)}`"
                node.comparators[0] = self._alone(middle, lines, words)
            case ast.Call(ast.Name("isinstance"), [value, kinds]):
                node.args[0] = self._alone(value, lines, f"an instance of `{ast.unparse(kinds)}`")
            case ast.Call(name, [one, other, *_]) if _CLOSE.fullmatch(_name(name)) or _EQUAL.fullmatch(
                _name(name)
            ):
                node.args[:2] = self._pair(
                    one, other, lines, "about " if _CLOSE.fullmatch(_name(name)) else ""
                )
            case ast.Call(ast.Attribute(one, "equals") as method, [other]):
                method.value, node.args[0] = self._pair(one, other, lines, "")
            case ast.Call(ast.Attribute(inner, "all"), []) | ast.Call(
                ast.Name("all") | ast.Attribute(_, "all"), [inner]
            ):
                return self._condition(inner, lines) and node
            case _:
                return None
        return node

    def _pair(self, one: ast.expr, other: ast.expr, lines: range, words: str) -> tuple[ast.expr, ast.expr]:
        """A literal is the expected value, on whichever side it stands."""
        if _is_literal(one):
            expected, found = self._noting(other, one, lines, words)[::-1]
            return expected, found
        return self._noting(one, other, lines, words)

    def _noting(
        self, found: ast.expr, expected: ast.expr, lines: range, words: str
    ) -> tuple[ast.expr, ast.expr]:
        return self._alone(found, lines, words), _call(len(self._sites) - 1, 1, expected)

    def _alone(self, found: ast.expr, lines: range, words: str) -> ast.expr:
        self._sites.append(_Site(lines, found, words, {}))
        return _call(len(self._sites) - 1, 0, found)


def text_of(value: Any, write: Any = repr) -> str:
    """The same for NumPy's numbers as for Python's."""
    with np.printoptions(legacy="1.25"):
        return str(write(value))


def described(value: Any) -> str:
    try:
        return shortened("..." if value is ... else text_of(value))
    except Exception:
        return f"<{type(value).__name__}>"


def shortened(text: str) -> str:
    """One line that can stand between backticks."""
    line = " ".join(text[: 10 * _LONGEST].split()).replace("`", "'").encode(errors="replace").decode()
    return line if len(line) <= _LONGEST else f"{line[:_LONGEST]} …"


def _call(site: int, side: int, value: ast.expr) -> ast.expr:
    if isinstance(value, ast.Starred):
        return value
    arguments = [ast.Constant(site), ast.Constant(side), value]
    return ast.copy_location(ast.Call(ast.Name(HOOK, ast.Load()), arguments, []), value)


def _name(function: ast.expr) -> str:
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))
