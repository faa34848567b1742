"""A notebook's top-level statements, by the names that each reads and sets. Nothing is run."""

import ast
import functools
import re
import warnings
from dataclasses import dataclass

from grader.records.notebook import Notebook
from grader.records.trace import At

_MAGIC = re.compile(r"(?m)^([ \t]*)(?:%time[ \t]+(?=\S)|(?=[%!][%\w]))(?:[%!].*)?")
_NAME = re.compile(r"[^\W\d]\w*")
# Where code that does not parse would have set names.
_TARGETS = re.compile(
    r"(?m)^[ \t]*(?:(?:def|class|for|import) )?[\w, ]{1,200}(?=[=.:]| in )|\b(?:import|def) .*"
)


@dataclass(frozen=True)
class Statement:
    at: At
    source: str
    reads: frozenset[str]
    # The names that it binds, and those of the objects that it may change.
    binds: frozenset[str]
    changes: frozenset[str] = frozenset()
    # The package that each name is imported from.
    imports: tuple[tuple[str, str], ...] = ()
    # It defines a function or a class, which reads its names only when it is called.
    defines: bool = False
    defines_model: bool = False


def statements(notebook: Notebook) -> list[Statement]:
    cells = [cell for cell in notebook.cells if cell.kind == "code"]
    return [statement for cell in cells for statement in _of_cell(cell.number, cell.source)]


def is_code(source: str) -> bool:
    """Whether the text of a raw or Markdown cell is Python that calls something."""
    tree = parse(source)
    return tree is not None and "=" in source and any(isinstance(node, ast.Call) for node in ast.walk(tree))


def parse(source: str) -> ast.Module | None:
    plain = _MAGIC.sub(
        lambda magic: magic[1] if magic[0].lstrip().startswith("%time ") else f"{magic[1]}pass", source
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(plain)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


# `grade verify` judges one notebook several times for each of its tasks.
@functools.lru_cache(maxsize=512)
def _of_cell(number: int, source: str) -> tuple[Statement, ...]:
    if (tree := parse(source)) is None:
        targets = " ".join(_TARGETS.findall(source))
        reads, binds = frozenset(_NAME.findall(source)), frozenset(_NAME.findall(targets))
        return (Statement(At(number, 0), source, reads, binds),)
    lines, found = source.split("\n"), []
    for step, node in enumerate(tree.body):
        # IPython runs a cell magic as one statement.
        at = At(number, 0 if source.lstrip().startswith("%%") else step)
        found.append(_statement(at, "\n".join(lines[node.lineno - 1 : node.end_lineno]), node))
    return tuple(found)


def _statement(at: At, source: str, top: ast.stmt) -> Statement:
    loads, stores, changes, functions = (set[str]() for _ in range(4))
    imports: dict[str, str] = {}
    for node in ast.walk(top):
        match node:
            case ast.Name(name, context):
                (loads if isinstance(context, ast.Load) else stores).add(name)
            case ast.arg(name):
                stores.add(name)
            case ast.FunctionDef(name) | ast.ClassDef(name):
                functions.add(name)
            case ast.Import(names):
                for alias in names:
                    package = alias.name.partition(".")[0]
                    imports[alias.asname or package] = package
            case ast.ImportFrom(module, names):
                imports |= {alias.asname or alias.name: (module or "").partition(".")[0] for alias in names}
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))) | ast.AugAssign(ast.Name(name)):
                changes.add(name)
            case ast.Subscript(ast.Name(name), _, ast.Store()) | ast.Attribute(
                ast.Name(name), _, ast.Store()
            ):
                changes.add(name)
    if isinstance(top, ast.FunctionDef | ast.ClassDef):
        is_model = isinstance(top, ast.ClassDef) and "fit" in functions
        reads, binds = frozenset(loads - stores), frozenset([top.name])
        return Statement(at, source, reads, binds, defines=True, defines_model=is_model)
    # A loop binds its names before it reads them, but `X = X / 255` reads first.
    reads = frozenset(loads | changes if isinstance(top, ast.Assign | ast.AugAssign) else loads - stores)
    binds = frozenset({*stores, *functions, *imports})
    return Statement(at, source, reads, binds, frozenset(changes), tuple(imports.items()))
