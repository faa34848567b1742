"""Finds where a notebook prints the values that a search compared."""

import re
from collections.abc import Iterator
from typing import Any

from grader.execution.protocol.estimator_settings import plain
from grader.rubric.evidence.numbers import numbers_in
from grader.rubric.evidence.printed import Line, Printed
from grader.rubric.evidence.searches import Search

# (40, 20), [40 20], 40-20 or 40x20.
_SIZES = re.compile(r"[(\[]\s*\d+(?:[,\s]+\d+){0,9}[,\s]*[)\]]|(?<![\w.])\d+(?:\s?[-x×]\s?\d+){1,9}(?![\w.])")


def mentioned(line: Line, search: Search) -> list[Any]:
    """Each of the search's values as often as the line shows it, other than as another setting's."""
    names = set(map(plain, search.settings)) - {plain(search.over)}
    others = "|".join(re.escape(name) for name in sorted(names) if len(name) > 2)
    text = re.sub(rf"(?:{others or '$^'})['\"]?\s?[=:]\s?(?:[(\[][\d, ]*[)\]]|[\w.+-]+)", " ", line.text)
    return list(_mentioned(text, search.values))


def named_best(printed: Printed, search: Search) -> list[tuple[Any, Line]]:
    """The values that are printed as the best. A line that lists them all singles out none."""
    found = [(line, mentioned(line, search)) for line in printed.lines if line.best]
    return [(value, line) for line, shown in found if len(set(shown)) < len(search.values) for value in shown]


def _mentioned(text: str, values: list[Any]) -> Iterator[Any]:
    sequences = [value for value in values if isinstance(value, tuple)]
    if sequences:
        for match in _SIZES.finditer(text):
            sizes = tuple(int(digits[:9]) for digits in re.findall(r"\d+", match[0]))
            yield from (value for value in sequences if value == sizes)
        text = _SIZES.sub(" ", text)
    for number in numbers_in(text):
        for value in values:
            single = value[0] if value in sequences and len(value) == 1 else value
            if isinstance(single, int | float) and not isinstance(single, bool) and not number.percent:
                # 0.0 is a rounding of any small rate, and names none.
                is_near = isinstance(single, float) and abs(number.value - single) < abs(single) / 4
                if number.value == single or (is_near and number.equals(single)):
                    yield value
    for value in values:
        if value is None or isinstance(value, str | bool):
            yield from [value] * len(re.findall(rf"(?<!\w){re.escape(str(value))}(?!\w)", text))
