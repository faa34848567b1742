"""The comments that mark what students must not see, and a cell's text with and without it."""

import ast
import contextlib
import io
import re
import tokenize

PLACEHOLDER = "*Your answer here.*"


def _region(name: str) -> re.Pattern[str]:
    """Between two comments, or two lines such as `### BEGIN NAME` and `=== END NAME ===`."""
    line = r"[#=][ \t#=]*"
    begin = rf"^(?P<indent>[ \t]*){line}BEGIN {name}\b:?[ \t]*(?P<hint>[^\n]*)\n|<!--\s*BEGIN {name}\s*-->"
    end = rf"^[ \t]*{line}END {name}[ \t#=]*$|<!--\s*END {name}\s*-->"
    return re.compile(rf"(?:{begin})(?P<body>.*?)(?:{end})", re.MULTILINE | re.DOTALL)


SOLUTION, HIDDEN_TESTS, MARK_SCHEME = map(_region, ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME"))
_SOLUTION_LINE = re.compile(
    r"^(?P<indent>[ \t]*)(?P<body>[# ]*[^\s#].*?)[ \t]*#+[ \t]*SOLUTION\b(?P<hint>.*)$", re.MULTILINE
)
# In the solution it is a string, and students get the code in it.
_PROMPT = re.compile(r"^[^\n]*# BEGIN PROMPT[ \t]*\n(?P<body>.*?)^[^\n]*# END PROMPT[ \t]*$", re.M | re.S)
_NO_PROMPT = "NO PROMPT"
_MARKER = re.compile(
    r"(?i:(#|<!--|==)\s*(BEGIN|END)[ _]*(SOLUTION|HIDDEN[ _]*TEST|MARK[ _]*SCHEME))"
    r"|\b(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME|PROMPT)\b"
)
# Stands for text that is left out with its whole line.
_GONE = "\0"


def is_broken(source: str) -> bool:
    """Whether a marker is misspelt or has no partner."""
    for region in (MARK_SCHEME, HIDDEN_TESTS, SOLUTION, _PROMPT):
        if any(is_broken(found["body"]) for found in region.finditer(source)):
            return True
        source = region.sub("", source)
    return bool(_MARKER.search(source))


def has_secrets(text: str) -> bool:
    """Whether a file holds any mark at all, sound or not."""
    return bool(
        _MARKER.search(text) or ("SOLUTION" in text and re.search(r"\S[ \t]*#+[ \t]*SOLUTION\b", text))
    )


def has_solution(source: str, is_code: bool) -> bool:
    return bool(SOLUTION.search(source) or (is_code and _SOLUTION_LINE.search(source)))


def stub_code(source: str) -> str:
    source = SOLUTION.sub(_todo, without_secrets(source))
    source = _SOLUTION_LINE.sub(_blank, _joined(source))
    return _closed(_PROMPT.sub(lambda found: found["body"].rstrip("\n") or _GONE, source))


def solved_code(source: str) -> str:
    """As a student who has done it would hand it in."""
    source = SOLUTION.sub(lambda found: found["body"].rstrip("\n"), without_secrets(source))
    return _closed(_PROMPT.sub(_GONE, _SOLUTION_LINE.sub(r"\g<indent>\g<body>", source)))


def with_answer(source: str, answer: str) -> str:
    return SOLUTION.sub(lambda _: answer, without_secrets(source))


def without_secrets(source: str) -> str:
    """Less the hidden tests and the mark scheme."""
    return _closed(HIDDEN_TESTS.sub(_GONE, MARK_SCHEME.sub(_GONE, source)))


def model_answer(source: str) -> str:
    regions = sorted([*SOLUTION.finditer(source), *MARK_SCHEME.finditer(source)], key=re.Match.start)
    return "\n\n".join(found["body"].strip() for found in regions)


def _closed(source: str) -> str:
    return re.sub(rf"(?m)^(?:{_GONE}\n)+|\n{_GONE}\Z|{_GONE}", "", source)


def _todo(region: re.Match[str]) -> str:
    indent, hint = region["indent"] or "", (region["hint"] or "").strip(" \t#=")
    if hint == _NO_PROMPT:
        return _GONE
    comment = f"{indent}# TODO: {hint or 'your code here'}"
    return f"{comment}\n{indent}pass" if indent else comment


def _joined(source: str) -> str:
    """A mark at the end of a statement is for all of its lines, so they are made one."""
    if not _SOLUTION_LINE.search(source):
        return source
    lines, first = source.split("\n"), None
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            last = token.start[0] - 1
            if token.type != tokenize.NEWLINE:
                is_code = token.string.strip() and token.type != tokenize.COMMENT
                first = last if first is None and is_code else first
                continue
            if first is not None and first < last and (mark := _SOLUTION_LINE.match(lines[last])):
                whole = "\n".join(lines[first : last + 1])
                code = (
                    ast.unparse(found)
                    if isinstance(found := _statement(whole.lstrip()), ast.Assign)
                    else "..."
                )
                indent = whole[: len(whole) - len(whole.lstrip())]
                lines[first : last + 1] = [
                    *[_GONE] * (last - first),
                    f"{indent}{code} # SOLUTION{mark['hint']}",
                ]
            first = None
    return "\n".join(lines)


def _blank(line: re.Match[str]) -> str:
    """`x = 42` becomes `x = ...`, and any other statement `...`."""
    if line["hint"].strip() == _NO_PROMPT:
        return _GONE
    match _statement(line["body"]):
        case ast.Assign(targets):
            names = ast.get_source_segment(line["body"], targets[0])
            return f"{line['indent']}{names} = ..."
        case _:
            return f"{line['indent']}..."


def _statement(code: str) -> ast.stmt | None:
    try:
        return next(iter(ast.parse(code).body), None)
    except SyntaxError:
        return None
