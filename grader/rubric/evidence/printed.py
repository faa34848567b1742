"""What a notebook printed: its lines, and the numbers in them with what their labels call them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

from grader.records.notebook import Cell
from grader.records.trace import At
from grader.rubric.evidence import labels, metrics, tables
from grader.rubric.evidence.numbers import NUMBER, Number, parse

# scikit-learn's own progress reports.
_VERBOSE = re.compile(
    r"\[CV[ \]]|Iteration \d+, loss = |Validation score: \d|Training loss did not|Fitting \d+ folds"
    # A saved Keras progress bar, before its last step.
    r"|[\s\x08]*(\d+)/(?!\1\b)\d+ ━"
)
# A warning runs on to the indented line of source that raised it.
_WARNING = re.compile(r"^.{0,300}?Warning: .*(?:(?:\n.*){0,40}?\n  .*)?", re.MULTILINE)
_UNIT = re.compile(r"\s?(m?s|secs?|second\w*|min\w*|[µu]s)\b")
_WORD = re.compile(r"[^\W\d_]{2}|\b[Rr]2\b")
_SEPARATOR = re.compile(r"[,;|]| and ")
_LABEL = 160
_TYPE = re.compile(r"np\.(float|int)\d+|array(?=\()")


@dataclass(frozen=True)
class Line:
    at: At
    text: str
    numbers: tuple[Number, ...]
    # It, or the heading just above it, speaks of the best.
    best: bool = False
    # It is a row of a table, where the best can be read off.
    tabular: bool = False


@dataclass(frozen=True)
class Printed:
    lines: tuple[Line, ...]

    @cached_property
    def numbers(self) -> list[Number]:
        return [number for line in self.lines for number in line.numbers]

    def where(self, keep: Callable[[At], bool]) -> "Printed":
        return Printed(tuple(line for line in self.lines if keep(line.at)))

    def since(self, start: At) -> "Printed":
        return self.where(lambda at: at >= start)


def read(cells: Iterable[Cell], captions: Iterable[tuple[At, str]] = ()) -> Printed:
    """`captions` is text drawn in figures, which counts as printed."""
    lines = [line for cell in cells for line in _lines(_rows(cell))]
    lines += [line for at, text in captions for line in _lines((at, row) for row in text.splitlines())]
    return Printed(tuple(sorted(lines, key=lambda line: line.at)))


def _rows(cell: Cell) -> Iterator[tuple[At, tables.Row]]:
    shown = [output for output in cell.outputs if output.kind not in ("png", "error")]
    for (kind, step), outputs in groupby(shown, lambda output: (output.kind, output.step)):
        text = ("" if kind in ("stdout", "stderr") else "\n").join(output.text for output in outputs)
        text = _WARNING.sub("", text) if kind == "stderr" else text
        # A long value that wraps is still one line.
        text = _TYPE.sub("", re.sub(r",\n +", ", ", text))
        for row in tables.of_html(text) if kind == "html" else tables.of_text(text):
            if not isinstance(row, str) or (row.strip() and not _VERBOSE.match(row)):
                yield At(cell.number, step), row


def _lines(rows: Iterable[tuple[At, tables.Row]]) -> Iterator[Line]:
    heading, introduces = "", False
    for at, row in rows:
        if not isinstance(row, str):
            yield _table_line(at, row, heading)
            continue
        best = introduces and labels.says_best(heading)
        numbers = tuple(_numbers(at, row, heading, best))
        yield Line(at, row, numbers, best or labels.says_best(row))
        introduces = False
        if _WORD.search(row) and (row.rstrip().endswith(":") or all(number.whole for number in numbers)):
            heading, introduces = row[-_LABEL:], not numbers or row.rstrip().endswith(":")


def _table_line(at: At, row: list[tuple[str, str]], caption: str) -> Line:
    names = " ".join(cell for _, cell in row if _WORD.search(cell))[:_LABEL]
    numbers = [
        number
        for above, cell in row
        for number in _numbers(
            at, f"{above[:_LABEL]}: {cell}", f"{names} {caption}", False, start=len(above[:_LABEL])
        )
    ]
    if split := labels.split_of(names):
        numbers = [replace(number, split=number.split or split) for number in numbers]
    best = labels.says_best(" ".join([caption, names, *(above for above, _ in row)]))
    named_best = labels.says_best(f"{caption} {names}")
    numbers = [replace(number, best=True) if named_best else number for number in numbers]
    return Line(at, " | ".join(cell for _, cell in row), tuple(numbers), best, tabular=True)


def _numbers(at: At, line: str, heading: str, best: bool, start: int = 0) -> Iterator[Number]:
    """A number's label is the nearest that says anything: beside it, earlier in its line, or above."""
    quantities, splits = labels.quantities(heading), [] if _WORD.search(line) else labels.splits(heading)
    measures, trailing = metrics.named(heading), _trailing_splits(line, start)
    for number, before, after in _beside(line, start):
        measures = metrics.named(before) or metrics.named(after) or measures
        number = replace(number, metric=measures[0]) if len(measures) == 1 else number
        own = labels.quantities(before) or labels.quantities(after)
        best = best or labels.says_best(f"{before} {after}")
        if _UNIT.match(after):
            named: list[labels.Quantity] = ["time"]
        elif not own and labels.is_setting(before):
            named = ["setting"]
        else:
            named = own or quantities
            # An aside in brackets says nothing about what follows it.
            quantities = quantities if own and "(" in before and after.lstrip().startswith(")") else named
        # "Training time" says nothing about an error later in the line.
        later = [] if number.whole else next(trailing, [])
        if named != ["time"]:
            splits = later or labels.splits(before) or labels.splits(after) or splits
        quantity, split = (each[0] if len(each) == 1 else None for each in (named, splits))
        yield replace(number, at=at, quantity=quantity, split=split, best=best)  # type: ignore[arg-type]


def _trailing_splits(line: str, start: int) -> Iterator[list[labels.Split]]:
    """For each fraction in a sentence like "the error is 1% on training rows but 30% on test rows"."""
    spans = [match.span() for match in NUMBER.finditer(line, start) if not parse(match).whole]
    if spans[1:] and not labels.splits(line[: spans[0][0]]) and labels.splits(line[spans[-1][1] :]):
        for (_, end), (until, _) in pairwise([*spans, (len(line), 0)]):
            yield labels.splits(line[end : min(until, end + _LABEL)])


def _beside(line: str, start: int) -> Iterator[tuple[Number, str, str]]:
    """Each number, with its own words before and after it. Whole numbers are also part of the next label."""
    found = [(parse(match), match) for match in NUMBER.finditer(line, start)]
    ends = [match.end() for number, match in found if not number.whole]
    since, labels_follow = 0, None
    for number, match in found:
        before = line[max(since, match.start() - _LABEL) : match.start()]
        if labels_follow is None:
            # "0.1 train error 0.03" begins with a setting: its last number has no words after it.
            opens = not (number.whole or _WORD.search(before) or labels.is_setting(before))
            labels_follow = opens and bool(_WORD.search(line, ends[-1]))
        if since and (separator := _SEPARATOR.search(before)):
            before = before[separator.end() :]
        elif since and labels_follow:
            before = ""
        after = _SEPARATOR.split(line[match.end() : match.end() + 60])[0]
        words, *digits = re.split(r"\d", after, maxsplit=1)
        # Words that run on into another number are that one's label.
        yield number, before, words if labels_follow or not digits or _UNIT.match(words) else ""
        since = since if number.whole else match.end()
