"""A number as it was printed, which counts at the precision that it was printed with."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from grader.records.trace import At
from grader.rubric.evidence.labels import Quantity, Split
from grader.rubric.evidence.metrics import Metric

NUMBER = re.compile(
    r"""(?P<digits>
        (?<![\d.])(?:(?<![\w-])-)?\d{1,20}\.\d{1,30}(?!\.?\d)
      | (?<![\d,\[(])(?:0,\d{2,20}(?!,?\d)|\d{1,3},\d{1,9}(?=\ ?%))
      | (?<![\w.])(?:\.\d{1,30}|\d{1,20})(?!\.?\d)
    )(?:[eE](?P<exponent>[-+]?\d{1,2})(?!\d))?(?P<percent>\ ?\\?%)?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Number:
    text: str
    value: float
    # Half a unit of the last digit that counts.
    tolerance: float
    percent: bool
    whole: bool
    at: At = At(0, 0)  # noqa: RUF009
    quantity: Quantity | None = None
    split: Split | None = None
    best: bool = False
    metric: Metric | None = None

    def equals(self, value: float, slack: float = 0) -> bool:
        """A whole number claims to be exact."""
        return (
            abs(self.value - value)
            <= (0 if self.whole else self.tolerance) + slack + 2e-7 * abs(value) + 1e-12
        )

    def shows(self, fraction: float, slack: float = 0) -> bool:
        """Whether it is this share, as a fraction or a percentage. A score's sign is a convention."""
        if not math.isfinite(fraction):
            return False
        signed = math.copysign(fraction, self.value)
        # Without a label, only several digits are more than a coincidence.
        if self.quantity is None and not self.percent and self.tolerance > 0.01:
            exact = any(math.isclose(self.value, signed * scale, abs_tol=1e-9) for scale in (1, 100))
            if self.whole or (self.value <= 1 and not exact):
                return False
        may_be_percentage = not self.percent and (self.value > 1 or self.tolerance < 0.01)
        # A whole percentage is rounded, though a whole number otherwise claims to be exact.
        percentage = abs(self.value / 100 - signed) <= self.tolerance / 100 + slack + 1e-9
        as_percentage = may_be_percentage and (percentage or self._truncates(100 * signed))
        return self.equals(signed, slack) or self._truncates(signed) or as_percentage

    def _truncates(self, value: float) -> bool:
        """`%d` and slicing cut digits off. With fewer than two left, that would fit too much."""
        return not self.whole and 0 <= value - self.value < 2 * self.tolerance - 1e-12 < self.value / 10


def parse(match: re.Match[str]) -> Number:
    digits, exponent = match["digits"].replace(",", "."), int(match["exponent"] or 0)
    scale = 10.0 ** (exponent - 2 * bool(match["percent"]))
    whole = "." not in digits and not match["exponent"] and not match["percent"]
    decimals = digits.partition(".")[2]
    # `%f` pads a rounded number with zeros.
    if len(decimals) > 2:
        decimals = decimals.rstrip("0").ljust(2 if float(digits) <= 1 else 0, "0")
    tolerance = 0.5 * 10.0 ** -len(decimals) * scale
    return Number(match[0], float(digits) * scale, tolerance, bool(match["percent"]), whole)


def numbers_in(text: str) -> Iterator[Number]:
    return map(parse, NUMBER.finditer(text))
