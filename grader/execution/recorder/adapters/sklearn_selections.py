"""Reports which rows a notebook picked: a frame's index, and the parts that a splitter makes.

These are hints. The grader takes one only if a table's content bears it out.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn import model_selection

from grader.execution.protocol.messages import Selected
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import wrap
from grader.records.codec import digest

_SPLITTERS = (model_selection.BaseCrossValidator, model_selection.BaseShuffleSplit)
# A splitter with more parts, such as leave-one-out, would crowd the cell's other work out of its trace.
_MOST_SPLITS = 20


class Selections:
    def __init__(self, channel: Channel, is_inside_model: Callable[[], bool]) -> None:
        self._channel, self._is_inside_model = channel, is_inside_model
        self._told: set[str] = set()
        for splitter in _SPLITTERS:
            wrap(splitter, "split", self._split)

    def notice(self, table: Any) -> None:
        index = getattr(table, "index", None)
        if getattr(getattr(index, "dtype", None), "kind", "") in ("i", "u") and len(table) > 1:
            self._tell(0, index)

    def _split(self, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Iterator[Any]:
        __tracebackhide__ = True
        for number, parts in enumerate(original(*args, **kwargs)):
            if number < _MOST_SPLITS and not self._is_inside_model():
                X = args[1] if args[1:] else kwargs["X"]
                self.notice(X)
                self._tell(X.shape[0] if hasattr(X, "shape") else len(X), *parts)
            yield parts

    def _tell(self, size: int, *parts: Any) -> None:
        claim = Selected(size=size, parts=tuple(np.asarray(part).astype(np.int32) for part in parts))
        if (key := digest(claim)) not in self._told:
            self._told.add(key)
            self._channel.tell(claim)
