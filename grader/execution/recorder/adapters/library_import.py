"""Records the estimators of the libraries that a lab names, as a notebook imports their modules."""

import functools
import inspect
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

from grader.execution.protocol import estimator_spec
from grader.execution.protocol.messages import Noticed
from grader.execution.recorder.adapters.sklearn_models import Estimators
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.import_hook import AfterImport
from grader.execution.recorder.patching import wrap


class Libraries:
    def __init__(self, channel: Channel, estimators: Estimators, libraries: tuple[str, ...]) -> None:
        self._channel, self._estimators = channel, estimators
        estimator_spec.allow(libraries)
        AfterImport(estimator_spec.in_library, self._watch)

    def _watch(self, module: ModuleType) -> None:
        for name, value in list(vars(module).items()):
            if inspect.isclass(value) and estimator_spec.is_library_estimator(value):
                self._estimators.watch(value)
            elif "." not in module.__name__ and _may_train(name, value):
                wrap(module, name, functools.partial(self._unrecorded, f"{module.__name__}.{name}"))
                # A notebook may import it from the module that defines it.
                setattr(sys.modules[value.__module__], value.__name__, getattr(module, name))

    def _unrecorded(self, name: str, original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        callers = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe()))
        # The library's calls of its own functions belong to whatever the notebook called.
        if not any(map(estimator_spec.in_library, callers)):
            detail = f"`{name}` is not part of scikit-learn's interface"
            self._channel.tell(Noticed(kind="unreplayable", detail=detail))
        return original(*args, **kwargs)


def _may_train(name: str, value: object) -> bool:
    """Whether this is a library's own function, such as `xgboost.train`, that does more than draw."""
    is_own = inspect.isfunction(value) and estimator_spec.in_library(value.__module__)
    return is_own and not name.startswith(("_", "plot"))
