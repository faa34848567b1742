"""LaTeX as MathML, which browsers typeset with no script."""

import re
from functools import lru_cache
from html import escape, unescape
from xml.etree.ElementTree import Element

MAX_LENGTH = 2_000
MAX_DEPTH = 40
# A few nested macros expand to gigabytes.
_DEFINES_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def(?![a-z])|DeclareMathOperator)")
# The converter knows `aligned` only under this name.
_ALIGNED = re.compile(r"(?<=\\begin)\{aligned\}|(?<=\\end)\{aligned\}")
_EQUATION = re.compile(r"\\(?:begin|end)\{equation\*?\}")


@lru_cache(maxsize=512)
def formula(latex: str, *, display: bool) -> str:
    """Falls back to the source, so that a marker can still read what the student meant."""
    try:
        return _serialise(_convert(latex, display))
    except Exception:  # On bad input the converter raises anything from StopIteration to IndexError.
        return f"<code>{escape(latex)}</code>"


def _convert(latex: str, display: bool) -> Element:
    # Imported late: it reads a large symbol table, and many pages have no formula.
    from latex2mathml.converter import convert_to_element

    latex = _ALIGNED.sub("{align*}", _EQUATION.sub("", latex))
    if len(latex) > MAX_LENGTH or _DEFINES_MACRO.search(latex):
        raise ValueError("too costly to typeset")
    return convert_to_element(latex, display="block" if display else "inline")


def _serialise(element: Element, depth: int = 0) -> str:
    """The converter's own serialiser unescapes, which would turn `\\text{<b>}` into markup."""
    if depth > MAX_DEPTH:
        raise ValueError("too deep to lay out")
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in element.items())
    text = escape(unescape(element.text or ""))
    children = "".join(_serialise(child, depth + 1) for child in element)
    return f"<{element.tag}{attributes}>{text}{children}</{element.tag}>"
