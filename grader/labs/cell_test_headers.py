"""The first lines of a test cell, such as `# HIDDEN TEST (2 points, partial credit): Fits a line`."""

import re
from collections.abc import Iterable

from grader.labs import markers
from grader.records.cell_tests import CellTest

OPTIONS = ("partial credit", "same output", "isolated", "function")
_HEADER = re.compile(
    r"\s*(?:%%.*\n)?# (?P<hidden>HIDDEN )?TEST \((?P<points>\d*\.?\d+) points?(?P<options>(?:, [^,()\n]+)*)\)"
    r"(?::(?P<title>.*)|[ \t]*$)(?P<texts>(?:\n# (?:message|success):.*)*)",
    re.MULTILINE,
)
# Meant as a header, or as Otter's way to hide a test.
_NEAR_MISS = re.compile(
    r"\A\s*#+\s*hidden([ _]*test\b|[ \t#]*$)|^[ \t]*#+\s*((?-i:HIDDEN TEST)|(hidden )?test ?\([\d.]+ p)"
    r"|#\s*BEGIN TEST CONFIG",
    re.IGNORECASE | re.MULTILINE,
)
_EXAMPLE = "`# TEST (2 points): Title` or `# HIDDEN TEST (2 points): Title`"


def is_test(source: str) -> bool:
    return bool(_HEADER.match(source))


def is_hidden(source: str) -> bool:
    header = _HEADER.match(source)
    return bool(header and header["hidden"])


def flaw(source: str) -> str:
    if header := _HEADER.match(source):
        unknown = [option for option in _options(header) if option not in OPTIONS]
        if _HEADER.search(source, header.end()):
            return "a cell can hold only one test"
        return f"a test's options are {', '.join(OPTIONS)}, and not {unknown[0]!r}" if unknown else ""
    if _NEAR_MISS.search(source) or markers.HIDDEN_TESTS.search(source):
        return f"a test's first line has to read like {_EXAMPLE}"
    return ""


def parse(source: str, task: str, number: int) -> CellTest:
    """`number` counts the task's tests from 1."""
    header = _HEADER.match(source)
    assert header
    title, options = (header["title"] or "").strip(), _options(header)
    region = markers.HIDDEN_TESTS.search(source)
    hidden_from = 1 if header["hidden"] else source.count("\n", 0, region.start()) + 1 if region else None
    return CellTest(
        task=task,
        id=re.sub(r"\W+", "_", title.lower()).strip("_") or f"test_{number}",
        title=title or f"{'Hidden test' if header['hidden'] else 'Test'} {number}",
        points=float(header["points"]),
        source=source,
        public=None if header["hidden"] else markers.stub_code(source),
        hidden_from=hidden_from,
        message=" ".join(re.findall(r"# message: *(.*)", header["texts"])),
        success=" ".join(re.findall(r"# success: *(.*)", header["texts"])),
        partial_credit="partial credit" in options,
        same_output="same output" in options,
        isolated="isolated" in options or "function" in options,
        function="function" in options,
    )


def write(
    points: float, hidden: bool = False, options: Iterable[str] = (), message: str = "", success: str = ""
) -> str:
    amount = f"{points:.9f}".rstrip("0").rstrip(".")
    inside = ", ".join([f"{amount} point{'' if points == 1 else 's'}", *options])
    lines = [f"# {'HIDDEN TEST' if hidden else 'TEST'} ({inside})"]
    for name, text in (("message", message), ("success", success)):
        lines += [f"# {name}: {line}" for line in text.strip().splitlines()]
    return "\n".join(lines)


def above(source: str, header: str) -> str:
    """A cell magic has to stay first."""
    magic = re.match(r"\s*%%.*\n|", source)
    assert magic
    return f"{magic[0]}{header}\n{source[magic.end() :]}"


def _options(header: re.Match[str]) -> list[str]:
    return [option.strip() for option in header["options"].split(",")[1:]]
