"""A notebook's text, line by line, with the part that each line plays in Markdown."""

import html
import io
import re
import textwrap
import tokenize
from typing import Literal, NamedTuple

from grader.intake.notebooks import PICTURE
from grader.records.notebook import Notebook

# "nested" is a list item, a quotation or a table row. "program" stands for a whole cell of real code.
Form = Literal["heading", "plain", "nested", "verbatim", "underline", "program"]

_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})")
_HEADING = re.compile(r"(?i)\s*(?:<[^<>]{1,200}>\s*){0,4}?(?:#|<h[1-6]\b)")
_NESTED = re.compile(r"(?i)\s*(?:[-+*•]\s|\d+[.)]\s|[>|]|<(?:li|ul|ol|tr|td)\b)")
_UNDERLINE = re.compile(r" {0,3}(?:-{2,}|={2,})\s*$")
_TAG = re.compile(r"</?[A-Za-z][^<>]{0,300}>")
_ENTITY = re.compile(r"&#?\w{1,10};")
_PRINT = re.compile(r"(?m)^print ?\(")
_SENTENCE = re.compile(r"[A-Z][\w']*,? (?:[\w']+,? ){3}")
_STATEMENT = re.compile(
    r"\s*(?:[\w.]+(?:, ?[\w.]+)* ?= ?[^\s]+$|(?:[\w., ]{1,80}= ?)?[\w.]+[(\[].*[)\],]$"
    r"|import [\w.]+(?: as \w+)?$|from \S+ import |(?:for|if|def|while) .*:$|[!%]\w)"
)


class SourceLine(NamedTuple):
    cell: int
    text: str
    form: Form
    in_code: bool = False
    printed: bool = False


def lines_of(notebook: Notebook) -> list[SourceLine]:
    lines: list[SourceLine] = []
    for cell in notebook.cells:
        in_code = cell.kind == "code"
        text = _prose_in(cell.source) if in_code else cell.source
        if text is None:
            lines.append(SourceLine(cell.number, "", "program", in_code))
        elif text.strip():
            rows = text.strip("\n").split("\n")
            printed = in_code and bool(_PRINT.search(cell.source))
            for row, form in zip(rows, _forms(rows), strict=True):
                lines.append(SourceLine(cell.number, row, form, in_code, printed))
    return lines


def bare(text: str) -> str:
    """The text without HTML tags, entities and the bytes of pictures."""
    return _ENTITY.sub(lambda match: html.unescape(match[0]), _TAG.sub(" ", PICTURE.sub("", text)))


def _forms(rows: list[str]) -> list[Form]:
    """Each row's form. Looser than CommonMark, since students write `##Title`, `<h2>` and stray indents."""
    forms: list[Form] = []
    fence = ""
    for row in rows:
        if fence:
            fence = "" if row.strip().startswith(fence) else fence
            forms.append("verbatim")
        elif match := _FENCE.match(row):
            fence = match[1]
            forms.append("verbatim")
        elif forms and forms[-1] == "plain" and rows[len(forms) - 1].strip() and _UNDERLINE.match(row):
            forms[-1:] = ["heading", "underline"]
        else:
            forms.append("heading" if _HEADING.match(row) else "nested" if _NESTED.match(row) else "plain")
    return forms


def _prose_in(source: str) -> str | None:
    """The words of a code cell that holds nothing but words."""
    if source.startswith("%%markdown"):
        return source.partition("\n")[2]
    if _SENTENCE.match(re.sub(r"(?m)^#.*", "", source).lstrip()):
        return source
    rows: list[str] = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.COMMENT:
                rows.append(token.string.lstrip("#").removeprefix(" "))
            elif token.type == tokenize.STRING:
                # As typed, since evaluating the string would turn \theta into a tab.
                quoted = token.string.lstrip("rRuUfFbB")
                width = 3 if quoted[:3] in ('"""', "'''") else 1
                rows += textwrap.dedent(quoted[width:-width]).strip("\n").split("\n")
            elif token.string.strip() not in ("", "print", "(", ")"):
                return None
            elif token.type == tokenize.NL and not token.line.strip():
                rows.append("")
    except tokenize.TokenError, SyntaxError:
        return None
    written = [row.rstrip() for row in rows if row.strip()]
    commented_out = 2 * sum(bool(_STATEMENT.match(row[:300])) for row in written) > len(written)
    return None if commented_out else "\n".join(rows)
