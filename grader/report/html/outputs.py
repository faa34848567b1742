"""Turns a cell's raw outputs into readable ones."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from grader.records.notebook import Output
from grader.report.text import shorten

MAX_OUTPUTS = 60
MAX_CHARACTERS = 12_000
MAX_LINES = 80

_COLOUR = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]")
# A warning is a line, with the indented source line that Python prints under it.
_WARNING = re.compile(r".+(?:\n[ \t].*)*")
_LIBRARY_FOLDER = re.compile(r"^/\S{0,300}/site-packages/", re.MULTILINE)


def readable(outputs: Sequence[Output]) -> list[Output]:
    """The cell's warnings come last, so that they don't break up what a loop prints."""
    shown = list(_joined([output for output in outputs if output.kind != "stderr"]))
    if len(shown) > MAX_OUTPUTS:
        half = MAX_OUTPUTS // 2
        shown[half:-half] = [Output("text", f"[… {len(shown) - MAX_OUTPUTS:,} outputs left out …]")]
    if warnings := _counted("".join(output.text for output in outputs if output.kind == "stderr")):
        shown.append(Output("stderr", shorten(warnings, MAX_CHARACTERS, MAX_LINES)))
    return shown


def _joined(outputs: Sequence[Output]) -> Iterator[Output]:
    for kind, run in groupby(outputs, lambda output: output.kind):
        texts = [output.text for output in run]
        for text in ["".join(texts)] if kind == "stdout" else texts:
            if kind in ("html", "markdown", "png"):
                yield Output(kind, text)
            elif text.strip():
                yield Output(kind, shorten(_as_on_screen(text), MAX_CHARACTERS, MAX_LINES))


def _counted(stderr: str) -> str:
    lines = (line for line in _as_on_screen(stderr).split("\n") if line.strip())
    counts = Counter(_WARNING.findall(_LIBRARY_FOLDER.sub("", "\n".join(lines))))
    return "\n".join(text if count == 1 else f"[{count:,} times] {text}" for text, count in counts.items())


def _as_on_screen(text: str) -> str:
    """Drops colour codes, and keeps only the last state of a progress bar."""
    lines = _COLOUR.sub("", text).replace("\b", "").split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip("\n")
