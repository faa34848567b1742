"""Which names of libraries each statement uses, also through aliases and the notebook's own functions."""

import ast
from collections.abc import Iterator, Sequence

from grader.intake.statements import Statement, parse


def used(statements: Sequence[Statement]) -> Iterator[tuple[Statement, set[str]]]:
    """Gives full names, such as "numpy.polyfit". Using data that a library made is not using the library."""
    names = _Names()
    for statement in statements:
        if tree := parse(statement.source):
            names.note_imports(tree)
            found = {name for node in ast.walk(tree) for name in names.of(node)}
            helpers = (names.in_helpers(name) for name in statement.reads)
            yield statement, found.union(*helpers)
            names.note_bindings(statement, tree, found)


class _Names:
    def __init__(self) -> None:
        self._meanings: dict[str, set[str]] = {}
        self._starred = ["builtins"]
        # What each of the notebook's functions and classes uses, and the names that it reads.
        self._helpers: dict[str, tuple[set[str], frozenset[str]]] = {}

    def of(self, node: ast.AST) -> set[str]:
        match node:
            case ast.Name(name, ast.Load()):
                return self._meanings.get(name, {f"{module}.{name}" for module in self._starred})
            case ast.Attribute(owner, name):
                return {f"{full}.{name}" for full in self.of(owner)}
            # A model, fitted or not, stands for its class.
            case ast.Call(ast.Attribute(owner, "fit")):
                return self.of(owner)
            case ast.Call(function):
                return {full for full in self.of(function) if full.rpartition(".")[2][0].isupper()}
        return set()

    def in_helpers(self, name: str) -> set[str]:
        found, waiting, seen = set(), [name], set()
        while waiting:
            if (helper := waiting.pop()) in self._helpers and helper not in seen:
                seen.add(helper)
                uses, reads = self._helpers[helper]
                found |= uses
                waiting += reads
        return found

    def note_imports(self, tree: ast.Module) -> None:
        for node in ast.walk(tree):
            match node:
                case ast.Import(aliases):
                    for alias in aliases:
                        package = alias.name.partition(".")[0]
                        self._meanings[alias.asname or package] = {alias.name if alias.asname else package}
                case ast.ImportFrom(str(module), [ast.alias("*")]):
                    self._starred.append(module)
                case ast.ImportFrom(str(module), aliases):
                    for alias in aliases:
                        self._meanings[alias.asname or alias.name] = {f"{module}.{alias.name}"}

    def note_bindings(self, statement: Statement, tree: ast.Module, uses: set[str]) -> None:
        aliases = {}
        for node in ast.walk(tree):
            match node:
                case ast.Assign([ast.Name(name)], value) if not statement.defines:
                    aliases[name] = self.of(value)
        is_helper = statement.defines or any(isinstance(node, ast.Lambda) for node in ast.walk(tree))
        for name in statement.binds - dict(statement.imports).keys():
            self._meanings[name] = aliases.get(name, set())
            self._helpers[name] = (uses, statement.reads) if is_helper else (set(), frozenset())
