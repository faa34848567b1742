"""Cuts the middle out of the longest outputs: results stand at their ends, or in short ones."""

import sys
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from grader.records.notebook import Output

MOST_OUTPUTS = 2000
_NUMBER = "0123456789.,e+-%"


def shortened(outputs: Sequence[Output], room: int, most: int = MOST_OUTPUTS) -> list[Output]:
    """At most `most` of them, with about `room` characters of text in all."""
    kept = [*outputs[: most // 2], *outputs[-most // 2 :]] if len(outputs) > most else outputs
    longest = fair_share(map(length, kept), room)
    return [_cut(output, longest) for output in kept]


def fair_share(lengths: Iterable[int], room: int) -> int:
    """The length to cut the longest to, so that all fit."""
    ordered = sorted(lengths)
    for done, own in enumerate(ordered):
        if own > (share := room // (len(ordered) - done)):
            return share
        room -= own
    return sys.maxsize


def length(output: Output) -> int:
    return 0 if output.kind == "png" else len(output.text)


def _cut(output: Output, longest: int) -> Output:
    """Never inside a number, part of which would read as another."""
    if length(output) <= longest:
        return output
    half = max(longest // 2 - 4, 1)
    start, end = output.text[:half], output.text[-half:]
    start, end = start.rstrip(_NUMBER), end.lstrip(_NUMBER)
    return replace(output, text=f"{start}\n[...]\n{end}")
