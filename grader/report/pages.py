"""Fills a template to make one self-contained page."""

import base64
import hashlib
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from grader.bundled import TEMPLATES
from grader.report.standing import STATUS_WORDS
from grader.report.text import counted, mean_score, number, printable, with_cell, with_code

_JINJA = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_JINJA.filters.update({f.__name__: f for f in (counted, mean_score, number, with_cell, with_code)})
_JINJA.globals.update(status_words=STATUS_WORDS)


def render(page: str, **context: object) -> str:
    """Renders `<page>.html`, styled by `base.css` and `<page>.css`."""
    style, policy = _style(page)
    return printable(_JINJA.get_template(f"{page}.html").render(context, style=style, policy=policy))


@cache
def _style(page: str) -> tuple[Markup, Markup]:
    """The page's style sheet, and a policy that allows nothing but it and embedded images."""
    style = "".join((TEMPLATES / f"{name}.css").read_text(encoding="utf-8") for name in ("base", page))
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; img-src data:; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    )
    return Markup(style), Markup(policy)
