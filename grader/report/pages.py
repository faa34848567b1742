"""Fills a template to make one self-contained page."""

import base64
import hashlib
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from grader.bundled import TEMPLATES
from grader.report.standing import STATUS_WORDS
from grader.report.text import counted, mean_score, number, printable, signed, with_cell, with_code

_JINJA = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_JINJA.filters.update({f.__name__: f for f in (counted, mean_score, number, signed, with_cell, with_code)})
_JINJA.globals.update(status_words=STATUS_WORDS)


def render(page: str, **context: object) -> str:
    """Renders `<page>.html`, with `base.css`, `<page>.css` and, if there is one, `<page>.js`."""
    return fill(f"{page}.html", **_assets(page), **context)


def fill(template: str, **context: object) -> str:
    return printable(_JINJA.get_template(template).render(context))


@cache
def _assets(page: str) -> dict[str, Markup]:
    """The page's style sheet and script, and a policy that allows nothing but them and embedded images."""
    style = "".join((TEMPLATES / f"{name}.css").read_text(encoding="utf-8") for name in ("base", page))
    script = file.read_text(encoding="utf-8") if (file := TEMPLATES / f"{page}.js").exists() else ""
    policy = (
        f"default-src 'none'; img-src data:; style-src {_source(style)}; base-uri 'none'; form-action 'none'"
    )
    if script:
        policy += f"; script-src {_source(script)}"
    return {"style": Markup(style), "script": Markup(script), "policy": Markup(policy)}


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
