"""Finds the slips in a rubric's source that would otherwise wait for the submission that reaches them."""

import ast
import builtins
import difflib
import inspect
import symtable
from collections.abc import Iterable, Iterator
from typing import Any

from grader.rubric import expect
from grader.rubric.evidence.work import Work

# Those that `Work.__init__` sets are not the class's.
_OF_WORK = {*dir(Work), *Work.__init__.__code__.co_names}
_READY = set(dir(expect))


def slips(source: bytes, names: dict[str, Any]) -> Iterator[tuple[int, str]]:
    """Each with its line. `names` are the module's, once it has run."""
    tree = ast.parse(source)
    known = {*names, *vars(builtins)}
    missing = set(_globals(symtable.symtable(ast.unparse(tree), "rubric", "exec"))) - known
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Load()) if name in missing:
                yield node.lineno, f"{name!r} is not defined{_nearest(name, known)}"
            case ast.Attribute(ast.Name("work"), name) if name not in _OF_WORK:
                yield node.lineno, f"`work` has no {name!r}{_nearest(name, _OF_WORK)}"
            case ast.Attribute(ast.Name(owner), name) if names.get(owner) is expect and name not in _READY:
                yield node.lineno, f"`expect` has no {name!r}{_nearest(name, expect.__all__)}"
            case ast.For() if late := next(_read_late(node), None):
                advice = f"Add the parameter `{late.id}={late.id}`"
                yield late.lineno, f"{late.id!r} will have the loop's last value for every task. {advice}"
            case ast.Call() if problem := _misfit(node, names):
                yield node.lineno, f"`{ast.unparse(node.func)}`: {problem}"
            case ast.Expr(ast.Call(called)) if _ours(called, names):
                yield node.lineno, f"what `{ast.unparse(called)}` finds is thrown away. Return it or yield it"


def _read_late(loop: ast.For) -> Iterator[ast.Name]:
    """Where a subject or a check that is defined in a loop reads one of the loop's variables."""
    functions = [node for node in loop.body if isinstance(node, ast.FunctionDef)]
    assignments = [node for node in loop.body if isinstance(node, ast.Assign)]
    changing = _bound([loop.target, *(target for node in assignments for target in node.targets)])
    for function in functions:
        shared = changing - _bound([function])
        if function.decorator_list:
            nodes = (node for statement in function.body for node in ast.walk(statement))
            yield from (node for node in nodes if isinstance(node, ast.Name) and node.id in shared)


def _bound(trees: list[ast.AST]) -> set[str]:
    nodes = [node for tree in trees for node in ast.walk(tree)]
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    for inner in scope.get_children():
        read = [each for each in inner.get_symbols() if each.is_global() and not each.is_declared_global()]
        yield from (each.get_name() for each in read)
        yield from _globals(inner)


def _ours(called: ast.expr, names: dict[str, Any]) -> Any:
    """The ready-made check or the finding that this names, if it names one."""
    match called:
        case ast.Attribute(ast.Name(owner), name) if names.get(owner) is expect:
            return getattr(expect, name, None)
        case ast.Name(name) if getattr(names.get(name), "__module__", "") == "grader.rubric.findings":
            return names[name]
    return None


def _misfit(call: ast.Call, names: dict[str, Any]) -> str:
    unpacks = any(isinstance(each, ast.Starred) for each in call.args)
    if (function := _ours(call.func, names)) and not unpacks and all(each.arg for each in call.keywords):
        try:
            inspect.signature(function).bind(*call.args, **{str(each.arg): each for each in call.keywords})
        except TypeError as error:
            return f"{error}. It takes ({', '.join(inspect.signature(function).parameters)})"
    return ""


def _nearest(name: str, among: Iterable[str]) -> str:
    return "".join(f". The nearest is {each!r}" for each in difflib.get_close_matches(name, list(among), 1))
