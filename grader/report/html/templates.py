"""Fills a template to make one self-contained page."""

import base64
import hashlib
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from grader.bundled import TEMPLATES
from grader.report.status import STATUS_WORDS, held_points, lateness, lost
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
_JINJA.globals.update(status_words=STATUS_WORDS, held_points=held_points, lateness=lateness, lost=lost)


def render(page: str, **context: object) -> str:
    """Renders `<page>.html`. Pages in one folder share the styles and script that are named after it."""
    return printable(_JINJA.get_template(f"{page}.html").render(context | _assets(page.partition("/")[0])))


def compile_pages() -> None:
    for name in _JINJA.list_templates(["html"]):
        if not name.startswith("review/"):
            _JINJA.get_template(name)


@cache
def _assets(name: str) -> dict[str, Markup]:
    """A style sheet and a script, and a policy that allows nothing but them and embedded images."""
    served = name == "review"
    sheets = ("base", "student", name) if served else ("base", name)
    style = "".join((TEMPLATES / f"{sheet}.css").read_text(encoding="utf-8") for sheet in sheets)
    script = file.read_text(encoding="utf-8") if (file := TEMPLATES / f"{name}.js").exists() else ""
    policy = (
        f"default-src 'none'; img-src data:; style-src {_source(style)}; base-uri 'none'; form-action 'none'"
    )
    if script:
        policy += f"; script-src {_source(script)}"
    if served:
        policy += "; connect-src 'self'"
    return {"style": Markup(style), "script": Markup(script), "policy": Markup(policy)}


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
