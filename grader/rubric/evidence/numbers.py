"""A number as it was printed, which counts at the precision that it was printed with."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from grader.records.trace import At
from grader.rubric.evidence.vocabulary import Label

NUMBER = re.compile(
    r"""(?P<digits>(?:(?<![\w.)-])[-−])?(?:
        (?P<grouped>(?<![\d.,(\[])[1-9]\d{0,2}(?:,\d{3}){1,6}(?:\.\d{1,30})?(?![,.]?\d))
      | (?<![\d.])\d{1,20}\.\d{1,30}(?!\.?\d)
      | (?<![\w.,\[(])\d{1,9},\d{1,20}(?![,.]?\d)
      | (?<![\w.])(?:\.\d{1,30}|\d{1,20})(?!\.?\d)
    ))(?:[eE](?P<exponent>[-+]?\d{1,2})(?!\d))?(?P<percent>\ ?\\?%)?""",
    re.VERBOSE,
)
# Sums of 32-bit numbers differ from about their sixth digit.
_RELATIVE_NOISE, _NOISE = 1e-5, 1e-7


class Span(NamedTuple):
    """The true values that a number can stand for, if it is read in one way."""

    low: float
    high: float
    value: float
    tolerance: float


@dataclass(frozen=True, eq=False)
class Number:
    text: str
    value: float
    # Half a unit of the last digit that counts.
    tolerance: float
    percent: bool
    whole: bool
    at: At = At(0, 0)  # noqa: RUF009
    label: Label = Label()  # noqa: RUF009

    def equals(self, value: float) -> bool:
        """Whether it is this value, rounded. A whole number claims to be exact."""
        return abs(self.value - value) <= (0 if self.whole else self.tolerance) + 2e-7 * abs(value) + 1e-12

    @cached_property
    def spans(self) -> list[Span]:
        """As it stands, as a percentage without its sign, and with a comma taken for a decimal point."""
        scales = [1.0]
        if not self.percent and abs(self.value) <= 100 and (abs(self.value) > 1 or self.tolerance < 0.01):
            scales.append(0.01)
        if re.fullmatch(r"[-−]?\d+,\d{3}( ?\\?%)?", self.text):
            scales.append(0.001)
        # `%d` and slicing cut digits off. With fewer than two left, that would fit too much.
        may_be_cut = abs(self.value) > 20 * self.tolerance
        cut_off = 2 * (self.tolerance - noise(self.value)) if may_be_cut else 0
        outward = max(cut_off, self.tolerance)
        below, above = (outward, self.tolerance) if self.value < 0 else (self.tolerance, outward)
        low, high = self.value - below, self.value + above
        return [Span(s * low, s * high, s * self.value, s * self.tolerance) for s in scales]

    def precision(self, value: float, slack: float = 0) -> float | None:
        """How closely it gives this value, or None if it does not. It is 0 for the very value."""
        margin = slack + noise(value)
        fitting = [span for span in self.spans if span.low - margin <= value <= span.high + margin]
        return min((0 if abs(s.value - value) < 1e-9 else s.tolerance for s in fitting), default=None)

    def shows(self, value: float, slack: float = 0) -> bool:
        """Whether it gives this value with two digits or more, which is seldom a coincidence."""
        precision = self.precision(value, slack)
        if precision is None:
            return False
        if self.whole:
            return abs(value) >= 100 or (abs(value) > 1 and precision == 0)
        return precision <= max(abs(value) / 20, 0.00501)


def noise(value: float) -> float:
    """Counts have none."""
    return _NOISE if float(value).is_integer() else _NOISE + _RELATIVE_NOISE * abs(value)


def parse(match: re.Match[str]) -> Number:
    digits = match["digits"].replace("−", "-").replace(",", "" if match["grouped"] else ".")
    scale = 10.0 ** (int(match["exponent"] or 0) - 2 * bool(match["percent"]))
    whole = "." not in digits and not match["exponent"] and not match["percent"]
    decimals = digits.partition(".")[2]
    # `%f` pads a rounded number with zeros.
    if len(decimals) > 2:
        decimals = decimals.rstrip("0").ljust(2 if abs(float(digits)) <= 1 else 0, "0")
    tolerance = 0.5 * 10.0 ** -len(decimals) * scale
    return Number(match[0], float(digits) * scale, tolerance, bool(match["percent"]), whole)


def numbers_in(text: str) -> Iterator[Number]:
    return map(parse, NUMBER.finditer(text))
