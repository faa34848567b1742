"""Markdown as notebooks write it: with tables, formulas and a little HTML."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.report.html.formulas import formula
from grader.report.html.pictures import stand_in
from grader.report.html.sanitize import FORMATTING_TAGS, inert
from grader.report.text import printable

# Every attribute must have a value, which tells `<b class="x">` from `a <b and c> d`.
_TAG = re.compile(
    r"""</?([a-zA-Z][a-zA-Z1-6]*+)(?:\s++[\w-]++\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]++))*+\s*/?>"""
)
_NEEDS_NO_END = {"br", "hr", "img", "p", "li", "tr", "td", "th"}
_LATEX = re.compile(
    r"\\\((?P<inline>.{1,2000}?)\\\)|\\\[(?P<display>.{1,2000}?)\\\]"
    r"|\\begin\{(?P<name>[a-z]+\*?)\}.{1,2000}?\\end\{(?P=name)\}",
    re.DOTALL,
)


def prose(markdown: str) -> Markup:
    """Renders Markdown. Callers must limit its length: see `Typesetter`."""
    markdown = printable(markdown)
    return inert(_PARSER.render(markdown, {"lowered": markdown.lower()}))


def _tag(state: StateInline, silent: bool) -> bool:
    """Takes only deliberate formatting as HTML. Anything else, `<script>` too, stays visible text."""
    match = _TAG.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    name = match[1].lower()
    closed = name in FORMATTING_TAGS and f"</{name}>" in state.env["lowered"]
    if not closed and name not in _NEEDS_NO_END:
        return False
    if not silent:
        state.push("html_inline", "", 0).content = match[0]
    state.pos = match.end()
    return True


def _latex(state: StateInline, silent: bool) -> bool:
    """Formulas that are marked without dollars."""
    match = _LATEX.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        token = state.push("math_inline" if match["inline"] else "math_inline_double", "math", 0)
        token.content = match["inline"] or match["display"] or match[0]
    state.pos = match.end()
    return True


def _render_formula(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    return formula(token.content.strip(), display=token.type != "math_inline")


def _render_image(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return str(stand_in(unquote(str(tokens[index].attrs["src"])), tokens[index].content))


def _render_link_end(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Browsers connect to links ahead of a click, so the address is shown rather than linked."""
    start = next(tokens[i] for i in range(index, -1, -1) if tokens[i].type == "link_open")
    address = str(start.attrs["href"])
    if start.markup == "autolink" or address.startswith("#") or not address:
        return ""
    return f" (<code>{escape(address[:200])}</code>)"


def _render_cell(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Markdown aligns columns with a style attribute, which pages forbid."""
    token = tokens[index]
    side = str(token.attrs.get("style", "")).removeprefix("text-align:")
    return f'<{token.tag} align="{side or "left"}">'


_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 20}).enable(["table", "strikethrough"])
_PARSER.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
_PARSER.inline.ruler.before("escape", "latex", _latex)
_PARSER.inline.ruler.before("html_inline", "tag", _tag)
_PARSER.add_render_rule("math_inline", _render_formula)
_PARSER.add_render_rule("math_inline_double", _render_formula)
_PARSER.add_render_rule("math_block", _render_formula)
_PARSER.add_render_rule("image", _render_image)
_PARSER.add_render_rule("link_open", lambda *_: "")
_PARSER.add_render_rule("link_close", _render_link_end)
_PARSER.add_render_rule("th_open", _render_cell)
_PARSER.add_render_rule("td_open", _render_cell)
