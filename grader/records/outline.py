"""How a lab is recognised in a notebook, and where its parts were found."""

from msgspec import Struct


class LabText(Struct, frozen=True):
    # Short hashes of the lab's own sentences and headings, in every edition.
    sentences: frozenset[str]
    # Regular expressions. Code that matches all of them is this lab, even with all text removed.
    telltales: tuple[str, ...] = ()


class Outline(Struct, frozen=True):
    # The id of the task that each cell, by number, stands under.
    sections: dict[int, str]
    # Each question's answer in Markdown, by id.
    answers: dict[str, str | None]
    # The code cells under each question that hold a line of the student's own, by id.
    code: dict[str, tuple[int, ...]]
