"""Formats plain text for display."""

import math
import re

from markupsafe import Markup, escape

# Control characters, lone surrogates (which UTF-8 can't hold), and marks that reverse the text after them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_BACKTICKS = re.compile(r"`([^`]+)`")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def shorten(text: str, characters: int, lines: int | None = None) -> str:
    """Cuts out the middle, since results and error messages come last."""
    head, tail = text[: characters // 2], text[-(characters // 2) :]
    if lines is not None:
        head = "\n".join(head.split("\n")[: lines // 2])
        tail = "\n".join(tail.split("\n")[-(lines // 2) :])
    left_out = len(text) - len(head) - len(tail)
    # A note that replaces a few words would shorten nothing.
    if left_out < 80:
        return text
    return f"{head}\n[… {left_out:,} characters left out …]\n{tail}"


def sentences(message: str) -> list[str]:
    return re.split(r"(?<=\.) ", message)


def number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def signed(value: float) -> str:
    return f"{'−' if value < 0 else '+'}{number(abs(value))}"


def mean_score(value: float | None) -> str:
    """Formats a search's mean score, which is NaN for a failed fit."""
    return "–" if value is None or math.isnan(value) else f"{value:.4f}"


def counted(amount: float, noun: str) -> str:
    return f"{number(amount)} {noun}{'' if amount == 1 else 's'}"


def with_code(message: str) -> Markup:
    """A check's text, in which backticks mark code and nothing else is markup."""
    return Markup(_BACKTICKS.sub(r"<code>\1</code>", str(escape(shorten(message, 4_000)))))


def with_cell(message: Markup, cell: int | None, link: Markup) -> Markup:
    """Links the cell where the message names it, or else after the message."""
    if cell is None:
        return message
    if named := re.search(rf"\b[Cc]ell {cell}\b", message):
        return message[: named.start()] + link + message[named.end() :]
    return message + Markup(' <span class="where">{}</span>').format(link)
