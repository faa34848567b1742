"""Reports the errors that the notebook's own catch-all handlers swallow."""

import ast
import builtins
import contextlib
import sys
from collections.abc import Callable
from typing import Any

from grader.execution.protocol.messages import Noticed
from grader.execution.recorder import machine_faults
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import wrap

_HOOK = "__swallowed__"
_BROAD = ("Exception", "BaseException")


def describe(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}"[:300].encode(errors="replace").decode()


class SwallowedErrors(ast.NodeTransformer):
    """Adds a call to each broad handler, so code that raises nothing runs as fast as before."""

    def __init__(self, channel: Channel, shell: Any, place: Callable[[], tuple[int, int]]) -> None:
        self._channel, self._variables, self._place = channel, shell.user_ns, place
        self._reported: set[tuple[tuple[int, int], type]] = set()
        vars(builtins)[_HOOK] = lambda: self._report(sys.exception())
        shell.ast_transformers.append(self)
        wrap(contextlib.suppress, "__exit__", self._leave_suppress)

    def visit(self, node: ast.AST) -> ast.AST:
        # Not by recursion, which a long chain of operators would exhaust.
        for handler in ast.walk(node):
            if isinstance(handler, ast.ExceptHandler) and _swallows_anything(handler):
                call = ast.Expr(ast.Call(ast.Name(_HOOK, ast.Load()), [], []))
                handler.body.insert(0, ast.copy_location(call, handler))
        return node

    def _leave_suppress(
        self, original: Callable[..., Any], manager: Any, kind: Any, error: Any, traceback: Any
    ) -> Any:
        suppressed = original(manager, kind, error, traceback)
        is_own = suppressed and traceback and traceback.tb_frame.f_globals is self._variables
        if is_own and issubclass(Exception, manager._exceptions):
            self._report(error)
        return suppressed

    def _report(self, error: BaseException | None) -> None:
        machine_faults.report_full_disk(self._channel, error)
        # Once for each statement and type, as a loop may swallow millions.
        if error is not None and (key := (self._place(), type(error))) not in self._reported:
            self._reported.add(key)
            self._channel.tell(Noticed(kind="swallowed", detail=describe(error)))


def _swallows_anything(handler: ast.ExceptHandler) -> bool:
    if any(isinstance(statement, ast.Raise) for statement in handler.body):
        return False
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(kind is None or (isinstance(kind, ast.Name) and kind.id in _BROAD) for kind in caught)
