"""Colours Python source."""

from functools import lru_cache

import pygments
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

_FORMATTER = HtmlFormatter(nowrap=True)


# Much of each notebook is the lab's own code, which a whole class shares.
@lru_cache(maxsize=256)
def highlight(source: str) -> Markup:
    return Markup(pygments.highlight(source, PythonLexer(), _FORMATTER).rstrip("\n"))
