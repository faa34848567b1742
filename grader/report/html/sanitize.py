"""Makes a student's HTML inert: it keeps structure and words, and loses ids, styles and addresses."""

import re

import nh3
from markupsafe import Markup

from grader.report.html.pictures import stand_in
from grader.report.text import printable

# The templates never wrap students' markup in one of these, so no stray end tag can close a wrapper.
_KEPT = {
    *("p", "br", "hr", "pre", "blockquote", "h4", "h5", "h6", "ul", "ol", "li", "dl", "dt", "dd"),
    *("b", "strong", "i", "em", "u", "s", "del", "ins", "mark", "sub", "sup", "code", "kbd", "samp"),
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
}
# Students' headings rank below the page's own.
_RENAMED = {"h1": "h4", "h2": "h5", "h3": "h6", "h4": "h6", "h5": "h6", "div": "p", "center": "p"}
_UNWRAPPED = {"a", "span", "font", "small", "big", "details", "summary"}
_MATHML = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "menclose"),
    *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mtable", "mtr", "mtd"),
}
FORMATTING_TAGS = frozenset({*_KEPT, *_RENAMED, *_UNWRAPPED})

_CELL = {"colspan", "rowspan", "align"}
_ATTRIBUTES = {
    "td": _CELL,
    "th": _CELL,
    "ol": {"start"},
    "math": {"display"},
    "mi": {"mathvariant"},
    "mo": {"stretchy", "fence", "form", "movablelimits"},
    "mover": {"accent"},
    "mfrac": {"linethickness"},
    "mspace": {"width"},
    "mstyle": {"displaystyle"},
    "mtd": {"columnalign"},
}
# A keyword, a small count or a short length: nothing that could stretch the page.
_MODEST = re.compile(r"[a-z-]+|\d{1,2}|\d(\.\d+)?em")
_TAG = re.compile(r"<(?:(/?)([a-z][a-z0-9-]*+)([^<>]*+)>)?", re.IGNORECASE | re.ASCII)
_SOURCE = re.compile(r"""\bsrc\s*=\s*["']?((?<=["'])[^"']*|[^\s"']*)""", re.IGNORECASE)
_UNSEEN = re.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)|<![^<>]*+>", re.I | re.S)


def inert(html: str) -> Markup:
    """Sanitises HTML. Safety comes from nh3; the steps before it tidy the markup and limit its size."""
    return Markup(
        nh3.clean(
            _TAG.sub(_plain_tag, _UNSEEN.sub("", printable(html))),
            tags=_KEPT | _MATHML,
            attributes={**_ATTRIBUTES, "*": set()},
            attribute_filter=lambda _tag, _name, value: value if _MODEST.fullmatch(value) else None,
        )
    )


def _plain_tag(match: re.Match[str]) -> str:
    slash, name, attributes = match.groups()
    if name is None:
        return "&lt;"
    name = _RENAMED.get(name.lower(), name.lower())
    if name == "img":
        source = _SOURCE.search(attributes)
        return str(stand_in(source[1] if source else ""))
    if name not in _KEPT and name not in _MATHML:
        return ""
    # HTML parsers reopen every distinct unclosed `<b x=1>` in each later paragraph, which is quadratic.
    return f"<{slash}{name}{attributes if name in _ATTRIBUTES else ''}>"
