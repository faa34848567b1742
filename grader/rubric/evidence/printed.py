"""What a notebook printed: its lines, and the numbers in them with what their labels call them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from grader.records.codec import Array
from grader.records.notebook import Cell
from grader.records.trace import At
from grader.rubric.evidence import tables, vocabulary
from grader.rubric.evidence.numbers import NUMBER, Number, noise, parse

# scikit-learn's own progress reports.
_VERBOSE = re.compile(
    r"\[CV[ \]]|Iteration \d+, loss = |Validation score: \d|Training loss did not|Fitting \d+ folds"
    # A saved Keras progress bar, before its last step.
    r"|[\s\x08]*(\d+)/(?!\1\b)\d+ ━"
)
# A warning runs on to the indented line of source that raised it.
_WARNING = re.compile(r"^.{0,300}?Warning: .*(?:(?:\n.*){0,40}?\n  .*)?", re.MULTILINE)
_UNIT = re.compile(r"\s?(m?s|secs?|seconds|min(ute)?s?|[µu]s)\b(?![:=]|\s?\d)")
_WORD = re.compile(r"[^\W\d_]{2}|\b[^\W\d_]\d\b")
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
    # What has been worked out from it, which many candidates share.
    memo: dict[str, Printed] = field(default_factory=dict, compare=False)

    @cached_property
    def numbers(self) -> list[Number]:
        return [number for line in self.lines for number in line.numbers]

    @cached_property
    def labelled(self) -> list[Number]:
        """Those that are called a metric. A whole number is more likely a count or part of the label."""
        return [number for number in self.numbers if number.label.is_result and not number.whole]

    def near(self, value: float, slack: float = 0) -> list[Number]:
        """The numbers that could stand for this value, however roughly."""
        (low, high, owners), margin = self._spans, slack + noise(value)
        fitting = owners[(low - margin <= value) & (value <= high + margin)]
        return [self.numbers[int(position)] for position in np.unique(fitting)]

    @cached_property
    def _spans(self) -> Array:
        spans = [(span.low, span.high, i) for i, number in enumerate(self.numbers) for span in number.spans]
        return np.reshape(spans, (-1, 3)).T

    def where(self, keep: Callable[[At], bool]) -> Printed:
        return Printed(tuple(line for line in self.lines if keep(line.at)))

    def without(self, numbers: set[Number]) -> Printed:
        """Less these numbers, and the lines that had no others."""
        lines = [(line, tuple(n for n in line.numbers if n not in numbers)) for line in self.lines]
        kept = (replace(line, numbers=left) for line, left in lines if left or not line.numbers)
        return Printed(tuple(kept)) if numbers else self

    def since(self, start: At) -> Printed:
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
    heading, introduces, has_named_rows = "", False, False
    for at, row in rows:
        if not isinstance(row, str):
            yield _table_line(at, row, heading)
            continue
        # A list whose rows have names ends at a line that has none.
        heading = "" if has_named_rows and not _WORD.search(row) else heading
        best = introduces and vocabulary.says_best(heading)
        numbers = []
        for number, own, earlier in _labelled(row):
            label = vocabulary.label(own, *earlier)
            above = vocabulary.label(own, *earlier, heading)
            # A line with words of its own is about other rows than a heading's, unless it says so.
            splits = label.splits if _WORD.search(row) else above.splits
            label = replace(above, splits=splits, best=best or label.best)
            numbers.append(replace(number, at=at, label=label))
        yield Line(at, row, tuple(numbers), best or vocabulary.says_best(row))
        introduces, has_named_rows = False, has_named_rows or bool(_WORD.search(row))
        if _WORD.search(row) and (row.rstrip().endswith(":") or all(number.whole for number in numbers)):
            heading, introduces = row[-_LABEL:], not numbers or row.rstrip().endswith(":")
            has_named_rows = False


def _table_line(at: At, row: list[tuple[str, str]], caption: str) -> Line:
    names = " ".join(cell for _, cell in row if _WORD.search(cell))[:_LABEL]
    numbers = []
    for above, cell in row:
        for number, own, _ in _labelled(cell):
            label = vocabulary.label(f"{above[:_LABEL]} {own}", names, caption)
            numbers.append(replace(number, at=at, label=replace(label, text=f"{label.text} {names.lower()}")))
    best = vocabulary.says_best(" ".join([caption, names, *(above for above, _ in row)]))
    return Line(at, " | ".join(cell for _, cell in row), tuple(numbers), best, tabular=True)


def _labelled(line: str) -> Iterator[tuple[Number, str, list[str]]]:
    """Each number with its own words, and with those of the numbers before it, the nearest first."""
    found = [(parse(match), match) for match in NUMBER.finditer(line)]
    fractions = [match.span() for number, match in found if not number.whole]
    first, last = (line[: fractions[0][0]], line[fractions[-1][1] :]) if fractions else ("", "")
    # As in "1% training error, 30% test error", and in "the error is 1% in training but 30% in the test".
    between = (line[end:start] for (_, end), (start, _) in pairwise(fractions))
    leads = bool(found) and not found[0][0].whole and not _WORD.search(first)
    labels_follow = leads and all(map(_WORD.search, [last, *between]))
    labels_follow |= len(fractions) > 1 and not vocabulary.splits(first) and bool(vocabulary.splits(last))
    following = dict(zip(fractions, (start for start, _ in fractions[1:]), strict=False))
    since = 0
    earlier: list[str] = []
    for number, match in found:
        before = line[max(since, match.start() - _LABEL) : match.start()]
        after = line[match.end() : min(following.get(match.span(), len(line)), match.end() + _LABEL)]
        if since and (separator := _SEPARATOR.search(before)):
            before = before[separator.end() :]
        elif since and labels_follow:
            before = ""
        clause = _SEPARATOR.split(after)[0]
        # Words that run on into another number are that one's label.
        runs_on = re.search(r"\d", clause) if number.whole else clause == after and match.span() in following
        if _UNIT.match(after):
            own = "time"
        elif labels_follow and not number.whole:
            own = f"{before} {clause}"
        else:
            own = before
        yield number, own, [*([] if runs_on else [clause]), *earlier]
        # A whole number is part of the next label, and an aside in brackets says nothing about what follows.
        if not number.whole:
            since = match.end()
            if not ("(" in before and after.lstrip().startswith(")")):
                earlier = [own, *earlier[:3]] if _WORD.search(own) else earlier
