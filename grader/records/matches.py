"""Pairs of submissions that a person may want to compare. They never change points."""

from msgspec import Struct

# A line, and whether the other student has the like of it.
ComparedLine = tuple[str, bool]


class Excerpt(Struct, frozen=True):
    """A cell of code under its number, or an answer."""

    heading: str
    lines: tuple[ComparedLine, ...]


class Passage(Struct, frozen=True):
    title: str
    left: tuple[Excerpt, ...]
    right: tuple[Excerpt, ...]


class Match(Struct, frozen=True):
    left: str
    right: str
    reasons: tuple[str, ...]
    # Only the strongest leads have these, which keeps the page small.
    passages: tuple[Passage, ...] = ()
