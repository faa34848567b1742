"""Pairs of submissions that a person may want to compare. They never change points."""

from msgspec import Struct

# A line, and whether the other student has the like of it.
ComparedLine = tuple[str, bool]


class Passage(Struct, frozen=True):
    title: str
    left: tuple[ComparedLine, ...]
    right: tuple[ComparedLine, ...]


class Match(Struct, frozen=True):
    left: str
    right: str
    reasons: tuple[str, ...]
    # Only the strongest leads have these, which keeps the page small.
    passages: tuple[Passage, ...] = ()
