"""Limits how much of a student's Markdown, HTML and code one page renders."""

import re

from markupsafe import Markup, escape

from grader.report.html.highlight import highlight
from grader.report.html.markdown import prose
from grader.report.html.pictures import without_pasted
from grader.report.html.sanitize import inert
from grader.report.text import shorten

# In characters. A real notebook spends about a fifth of the allowance.
ALLOWANCE = 150_000
MAX_SOURCE = 20_000
MAX_HTML = 200_000
MAX_TAGS = 6_000

_BLANK_RUN = re.compile(r"\s{200}")
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*\n")


class Typesetter:
    """Each parser has inputs that are slow, so a page has an allowance. Past it, text is shown plain."""

    def __init__(self) -> None:
        self._left = ALLOWANCE

    def markdown(self, source: str) -> Markup:
        source = shorten(without_pasted(source), MAX_SOURCE)
        if self._afford(len(source) + _table_cells(source)):
            return prose(source)
        return Markup("<pre>{}</pre>").format(source)

    def code(self, source: str) -> Markup:
        source = shorten(source, MAX_SOURCE)
        # The lexer is quadratic in a run of blank lines.
        if not _BLANK_RUN.search(source) and self._afford(len(source)):
            return highlight(source)
        return escape(source)

    def html(self, source: str) -> Markup:
        source = without_pasted(source)
        kept = "<".join(source[:MAX_HTML].split("<")[:MAX_TAGS])
        if not self._afford(kept.count("<") + len(kept) // 20):
            kept = ""
        ending = "" if kept == source else "<p><i>[… the rest of this output is left out …]</i></p>"
        return inert(kept) + Markup(ending)

    def _afford(self, cost: int) -> bool:
        if cost > self._left:
            return False
        self._left -= cost
        return True


def _table_cells(markdown: str) -> int:
    """An upper bound. Short rows are padded to the header's width, so a small text can make a huge table."""
    blocks = (block.splitlines() for block in _PARAGRAPH_BREAK.split(markdown))
    return sum(len(lines) * max(line.count("|") for line in lines) for lines in blocks if lines)
