"""Runs the lab's tests on the notebook's variables. Nothing that the notebook prints or catches counts."""

import ast
import builtins
import contextlib
import difflib
import io
import numbers
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from grader.execution.recorder import assertions
from grader.execution.recorder.assertions import Assertions, shortened, text_of
from grader.records.cell_tests import CellTest, Outcome, Raised, Shown
from grader.records.codec import digest

_AUTOTEST = re.compile(r"(?m)^([ \t]*)#[# \t]*(HASHED +)?AUTOTEST\b(.*?)(?:  # as (.*))?$")
_AUTOTEST_HOOK = "__autotest__"
_BUILT_IN = frozenset(name for name, value in vars(builtins).items() if callable(value))
_OF_IPYTHON = ("In", "Out", "exit", "quit", "open", "get_ipython")
_UNSET = object()
# A loop could show values without end.
_MOST_SHOWN = 1000


class CellTests:
    def __init__(
        self, shell: Any, cells: Mapping[str, int], on_error: Callable[[BaseException], None]
    ) -> None:
        """`cells` has the number of each of the notebook's cells, by the file name of its code."""
        self._shell, self._variables, self._cells, self._on_error = shell, shell.user_ns, cells, on_error
        # By the file names of their code, as one test may call a function that another defined.
        self._tests: dict[str, CellTest] = {}
        # What hidden code has set, each with the notebook's own value at the time.
        self._secrets: dict[str, tuple[Any, Any]] = {}
        self._assertions = Assertions()
        self._shown: list[Shown] = []
        vars(builtins)[assertions.HOOK] = self._assertions.note
        vars(builtins)[_AUTOTEST_HOOK] = self._autotest

    def run(self, test: CellTest) -> Outcome:
        file = f"<test {len(self._tests)}>"
        self._tests[file], self._shown = test, []
        scope = dict(self._variables) if test.isolated else self._variables
        statement, value, code, own = None, None, "", list(self._variables)
        with contextlib.ExitStack() as stack:
            stack.callback(self._assertions.forget)
            try:
                statements, is_hiding = self._parse(test.source), False
                if test.function:
                    scope = self._arguments(statements[-1])
                for statement in statements:
                    code = shortened(ast.unparse(statement))
                    if _hides(test, statement.end_lineno) and not is_hiding and not test.isolated:
                        stack.enter_context(self._hiding(_names(self._parse(test.public or ""), ast.Store)))
                        is_hiding = True
                    value = self._statement(statement, code, file, scope)
            except BaseException as error:
                self._on_error(error)
                raised = self._raised(error, test, statement, code, scope)
                missing = [error.name] if isinstance(error, NameError) else []
                if test.function:
                    missing += [name for name, given in scope.items() if given is None and name not in own]
                if missing and missing[0] and missing[0] not in test.secret_words:
                    raised = replace(raised, missing=missing[0], near=_nearest(missing[0], own))
                return Outcome(raised=raised)
        is_score = isinstance(value, numbers.Real) and not isinstance(value, bool)
        return Outcome(shown=tuple(self._shown), score=float(value) if is_score else None)  # type: ignore[arg-type]

    def _arguments(self, call: ast.stmt) -> dict[str, Any]:
        given = {name: self._variables.get(name) for name in sorted(_names([call], ast.Load))}
        return given | {"globals": lambda: self._variables}

    def _parse(self, source: str) -> list[ast.stmt]:
        def call(line: re.Match[str]) -> str:
            codes = [code.strip() for code in line[3].split(";") if code.strip()]
            kinds = [kind.strip() for kind in (line[4] or "").split(";")]
            return f"{line[1]}{_AUTOTEST_HOOK}({codes!r}, {kinds!r}, {bool(line[2])})"

        source = _AUTOTEST.sub(call, source)
        statements = ast.parse(str(self._shell.transform_cell(source))).body
        # IPython drops blank lines at the top, and makes one line of a whole cell magic.
        for statement in statements:
            ast.increment_lineno(statement, source[: len(source) - len(source.lstrip())].count("\n"))
        if source.lstrip().startswith("%%"):
            statements[0].end_lineno = source.count("\n") + 1
        return statements

    def _statement(self, statement: ast.stmt, code: str, file: str, scope: dict[str, Any]) -> Any:
        """Returns its value, if it is an expression."""
        test, printed, values = self._tests[file], io.StringIO(), list[Any]()
        self._assertions.rewrite(statement)
        compiled = compile(ast.Interactive([statement]), file, "single", dont_inherit=True, optimize=0)
        hook, sys.displayhook = sys.displayhook, values.append
        try:
            with contextlib.redirect_stdout(printed):
                exec(compiled, scope)
        finally:
            sys.displayhook = hook
        values = [value for value in values if value is not None]
        if test.same_output:
            text = "\n".join(map(text_of, values))
            hidden = _hides(test, statement.end_lineno)
            is_false = text == "False" and isinstance(statement, ast.Expr)
            shown = Shown(
                code=code,
                value=digest(_encodable(text)) if values else "",
                printed=digest(_encodable(printed.getvalue())) if printed.getvalue() else "",
                text=shortened(printed.getvalue() + text),
                hidden=hidden,
                comparison=self._assertions.at(statement.lineno, scope) if is_false else None,
            )
            self._shown.append(shown)
        return values[-1] if values and isinstance(statement, ast.Expr) else None

    def _autotest(self, codes: list[str], kinds: list[str], is_hashed: bool) -> None:
        """An expression is compared as the type that the line gives it, or else as its own."""
        frame = sys._getframe(1)
        test, scope = self._tests[frame.f_code.co_filename], frame.f_globals | frame.f_locals
        for position, code in enumerate(codes[: max(_MOST_SHOWN - len(self._shown), 0)]):
            kind = type(eval(code, scope))
            name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
            name = "".join(kinds[position : position + 1]) or name
            for count, template in enumerate(test.autotests.get(name, test.autotests["default"])):
                compared = template.replace("{}", code)
                text = text_of(eval(compared, scope), str)
                shown = Shown(
                    code=shortened(compared),
                    value=digest(_encodable(text)),
                    text="" if is_hashed else shortened(text),
                    hidden=_hides(test, frame.f_lineno),
                    typed=None if count else (frame.f_lineno, name),
                )
                self._shown.append(shown)

    @contextlib.contextmanager
    def _hiding(self, public: Collection[str]) -> Iterator[None]:
        """What hidden code sets is there for later hidden code, and not for the notebook."""
        variables, own = self._variables, dict(self._variables)
        for name, (secret, replaced) in self._secrets.items():
            if own.get(name, _UNSET) is replaced:
                _set(variables, name, secret)
        try:
            yield
        finally:
            self._secrets = {}
            for name in {*variables, *own} - set(public):
                now, before = variables.get(name, _UNSET), own.get(name, _UNSET)
                if now is not before:
                    self._secrets[name] = now, before
                    _set(variables, name, before)

    def _raised(
        self,
        error: BaseException,
        test: CellTest,
        statement: ast.stmt | None,
        code: str,
        scope: dict[str, Any],
    ) -> Raised:
        frames = list(traceback.walk_tb(error.__traceback__))
        ours = [(frame, line) for frame, line in frames if frame.f_code.co_filename in self._tests]
        theirs = [self._cells[f.f_code.co_filename] for f, _ in frames if f.f_code.co_filename in self._cells]
        hidden = _hides(test, statement.end_lineno if statement else sys.maxsize)
        hidden |= any(_hides(self._tests[frame.f_code.co_filename], line) for frame, line in ours)
        comparison = None
        if ours and isinstance(error, AssertionError) and not theirs:
            comparison = self._assertions.at(ours[-1][1], scope | ours[-1][0].f_locals)
        used = _names([statement] if statement else [], ast.Load) & _BUILT_IN
        shadowed = [name for name in sorted(used) if name in scope and not callable(scope[name])]
        return Raised(
            kind=type(error).__name__,
            message=shortened(_message(error)),
            hidden=hidden,
            code=code,
            comparison=comparison,
            cell=theirs[-1] if theirs else None,
            shadowed=shadowed[0] if shadowed and isinstance(error, TypeError) and not theirs else "",
        )


def _nearest(missing: str, own: list[str]) -> str:
    names = {name.lower(): name for name in own if not name.startswith("_") and name not in _OF_IPYTHON}
    near = difflib.get_close_matches(missing.lower(), names, 1)
    return names[near[0]] if near else ""


def _hides(test: CellTest, line: int | None) -> bool:
    return test.hidden_from is not None and (line or 0) >= test.hidden_from


def _names(statements: list[ast.stmt], context: type) -> set[str]:
    """The names that these statements read or set."""
    found = set()
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, context):
            found.add(node.id)
        elif context is ast.Store and isinstance(node, ast.FunctionDef | ast.ClassDef | ast.alias):
            found.add((getattr(node, "asname", None) or node.name).partition(".")[0])
    return found


def _set(variables: dict[str, Any], name: str, value: Any) -> None:
    if value is _UNSET:
        variables.pop(name, None)
    else:
        variables[name] = value


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def _encodable(text: str) -> bytes:
    return text.encode(errors="replace")
