"""Collects a cell's outputs, keeping no more than the limits allow."""

import threading
from typing import Any

from msgspec.structs import replace

from grader.records.cell_tests import Outcome
from grader.records.limits import Limits
from grader.records.notebook import Incident, Output, output_of, text_of
from grader.records.shortening import MOST_OUTPUTS, length, shortened


class OutputMarks:
    """Numbered messages that the kernel sends among its outputs, to learn how much has been collected."""

    def __init__(self) -> None:
        self._latest = 0
        self._changed = threading.Condition()

    def arrived(self, mark: int) -> None:
        with self._changed:
            self._latest = max(self._latest, mark)
            self._changed.notify_all()

    def wait_for(self, mark: int, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._latest >= mark, seconds)


class Allowance:
    """How much more output may be kept. Every cell keeps a little, however much the others printed."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.text, self.pictures = limits, limits.notebook_text, limits.notebook_picture_bytes


class Collector:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance, limits = allowance, allowance.limits
        self._text_room = min(limits.cell_text, max(allowance.text, limits.cell_text // 20))
        self._picture_room = min(limits.cell_picture_bytes, allowance.pictures)
        self._outputs: list[Output] = []
        self._text = 0
        self.step = 0
        self.flooded = False
        self.first_error: Incident | None = None
        # Of a test.
        self.outcome: Outcome | None = None

    def fail(self, error: str, hidden: bool = False) -> None:
        message = text_of(error)[:300]
        if hidden:
            message = f"{message.rstrip('.')}. Its traceback was hidden."
        self.first_error = self.first_error or Incident("error", message, self.step)

    def add(self, kind: str, content: dict[str, Any]) -> None:
        output = output_of(kind, content, self.step)
        if output is None:
            return
        if output.kind == "png":
            self._picture_room -= len(output.text)
            if self._picture_room < 0:
                output, self.flooded = Output("stderr", "[A figure is left out here.]\n", self.step), True
        self._text += length(output)
        if kind == "stream" and (place := self._open_stream(output)):
            self._outputs[place] = replace(output, text=self._outputs[place].text + output.text)
        else:
            self._outputs.append(output)
        if self._text > 2 * self._text_room or len(self._outputs) > 2 * MOST_OUTPUTS:
            self._shorten()

    def finish(self) -> tuple[Output, ...]:
        self._shorten()
        self._allowance.text -= self._text
        self._allowance.pictures -= sum(len(output.text) for output in self._outputs if output.kind == "png")
        return tuple(self._outputs)

    def _open_stream(self, output: Output) -> int | None:
        """The index of the output that this one continues, so that timing cannot interleave the streams."""
        for back, earlier in enumerate(self._outputs[:-3:-1], 1):
            if earlier.step != output.step or earlier.kind not in ("stdout", "stderr"):
                break
            if earlier.kind == output.kind:
                return -back
        return None

    def _shorten(self) -> None:
        kept = shortened(self._outputs, self._text_room)
        self.flooded |= kept != self._outputs
        self._outputs, self._text = kept, sum(map(length, kept))
