"""Answers "is this value reported?" for every check of a printed number.

It starts from the recomputed value, and looks for numbers that fit. Their labels only tell readings apart, so
a deduction never rests on a word that was not understood. Where it cannot tell, it holds.
"""

import copy
import math
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.records.results import Flag
from grader.rubric.evidence import vocabulary
from grader.rubric.evidence.numbers import Number, noise
from grader.rubric.evidence.printed import Printed
from grader.rubric.findings import Finding, Held, Missing, Right, Wrong

# A figure that is labelled as the one wanted may be as rough as "0.3".
_ROUGHEST = 0.051
# A number is only one of many if a coincidence is this likely, among the values this near it.
_BY_CHANCE, _RANGE = 0.5, 0.1
# More doubt than this about a value, and a number that needs it proves nothing.
_MOST_SLACK = 0.02


@dataclass(frozen=True)
class Reading:
    """Something that a printed number could be. If it is a true figure, `metric` and `split` say which."""

    value: float
    metric: str = ""
    split: str = ""
    slack: float = 0
    # What to call it: "the model's error on 150 test rows", or for a slip "which is the accuracy".
    text: str = ""
    # Of a right reading, whatever else there is to say.
    remarks: Sequence[Finding] = ()
    # Of a slip. One that is `sure` needs no label.
    advice: str = ""
    cost: float = 1
    once: Hashable = None
    sure: bool = False
    # The model whose figure it is.
    owner: object = None


@dataclass(frozen=True)
class Wanted:
    # As in "the model's test error".
    what: str
    metric: str
    split: str
    # The best come first. Those of another metric will do if they are not passed off as this one.
    right: Sequence[Reading]
    slips: Callable[[], Iterable[Reading]] = tuple
    # The true figures of other models, which a comparison may print too.
    others: Callable[[], "Figures"] = lambda: Figures([])
    advice: str = ""
    cell: int | None = None
    best: bool = False

    @property
    def expected(self) -> str:
        value = self.right[0].value if self.right else math.nan
        return "" if math.isnan(value) else f"{value:.4f}" if 0.01 <= abs(value) <= 1 else f"{value:.6g}"


class Figures:
    """Many readings, looked up by value."""

    def __init__(self, readings: Iterable[Reading]) -> None:
        self._readings = sorted((r for r in readings if math.isfinite(r.value)), key=lambda r: r.value)
        self._besides: object = self

    def besides(self, owner: object) -> "Figures":
        others = copy.copy(self)
        others._besides = owner or self
        return others

    def behind(self, number: Number) -> list[Reading]:
        """Those that the number gives, under a label that allows their metric."""
        found = []
        for span in number.spans:
            ends = span.low - noise(span.low), span.high + noise(span.high)
            start, stop = (bisect_left(self._readings, end, key=lambda r: r.value) for end in ends)
            found += [
                r for r in self._readings[start:stop] if _fits(number, r) and number.label.allows(r.metric)
            ]
        return [reading for reading in found if reading.owner is not self._besides]


def match(printed: Printed, wanted: Wanted, keep: Callable[[Number], bool] = lambda _: True) -> list[Finding]:
    """The verdict comes first. Only the numbers that pass `keep` count."""
    return _Match(printed, wanted, keep).findings()


def fitting(printed: Printed, reading: Reading) -> list[Number]:
    """The numbers that give this value, under a label that allows it."""
    near = printed.near(reading.value, reading.slack) if math.isfinite(reading.value) else []
    return [
        number
        for number in near
        if _fits(number, reading) and number.label.allows(reading.metric, reading.split)
    ]


def _fits(number: Number, reading: Reading) -> bool:
    if not math.isfinite(reading.value):
        return False
    if number.shows(reading.value, reading.slack):
        return True
    precision = number.precision(reading.value, reading.slack)
    # With no metric to go by, only the very value will do.
    labelled = number.label.hints(reading.metric) if reading.metric else precision == 0 and number.label.text
    return bool(labelled) and precision is not None and precision <= _ROUGHEST * max(abs(reading.value), 1)


class _Match:
    def __init__(self, printed: Printed, wanted: Wanted, keep: Callable[[Number], bool]) -> None:
        self._printed, self._wanted, self._keep = printed, wanted, keep
        self._metrics = {wanted.metric, *(reading.metric for reading in wanted.right)}
        self._terms = {word for word in vocabulary.words(wanted.what) if len(word) > 3} - {"model"}

    def findings(self) -> list[Finding]:
        wanted = self._wanted
        held: list[list[Finding]] = []
        for reading in wanted.right:
            if numbers := list(filter(self._keep, fitting(self._printed, reading))):
                held.append(
                    self._weigh(max(numbers, key=lambda n: (self._strength(n), -n.tolerance)), reading)
                )
                if isinstance(held[-1][0], Right):
                    return held[-1]
        if held:
            return held[0]
        claims = sorted(self._claims(), key=self._strength, reverse=True)
        slip = next(filter(None, map(self._slip, claims[:20])), None)
        if unclear := self._unclear(confirmed=slip is not None):
            return [unclear]
        if claims:
            return [slip] if slip else self._false(claims[0])
        for reading in self._slips:
            if reading.sure and (numbers := list(filter(self._keep, fitting(self._printed, reading)))):
                return [self._wrong(numbers[0], reading)]
        message = f"{wanted.what[:1].upper()}{wanted.what[1:]} is not printed."
        return [Missing(message, wanted.advice, cell=wanted.cell, expected=wanted.expected)]

    def _weigh(self, number: Number, reading: Reading) -> list[Finding]:
        """Whether a number that fits is what the student reports."""
        wanted, strength = self._wanted, self._strength(number)
        instead = reading.metric != wanted.metric
        for rival in self._claims():
            stronger = wanted.metric in rival.label.metrics if instead else self._strength(rival) > strength
            if not stronger:
                continue
            # Beside the very figure, or one that says what it is, other models' figures are a comparison.
            compared = (not instead or number.label.metrics) and self._others.behind(rival)
            if not compared:
                slip = self._slip(rival) if instead else None
                return [
                    slip or self._held(number, f"but cell {rival.at.cell} gives {rival.text} under that name")
                ]
        if instead and not number.label.metrics and not number.label.is_understood:
            return [self._held(number, f"but it is the {reading.metric}, and its label was not understood")]
        if reading.slack > _MOST_SLACK * max(abs(reading.value), 1) and not number.shows(reading.value):
            return [self._held(number, "but equal rows with unequal labels leave that in doubt")]
        if self._is_one_of_many(number, reading):
            return [self._held(number, "but so many like it are printed that it may fit by chance")]
        cell = number.at.cell
        message = f"Cell {cell} prints {reading.text or wanted.what}."
        expected = Wanted("", "", "", [reading]).expected
        return [Right(message, cell=cell, found=number.text, expected=expected), *reading.remarks]

    def _strength(self, number: Number) -> int:
        """How much of what is wanted its label says."""
        label, wanted = number.label, self._wanted
        metric = 2 if wanted.metric in label.metrics else int(label.hints(wanted.metric))
        words = len(self._terms.intersection(vocabulary.words(label.text)) - {wanted.metric, wanted.split})
        return metric + 2 * (wanted.split in label.splits) + 2 * (wanted.best and label.best) + words

    def _claims(self) -> Iterable[Number]:
        """The numbers that are labelled as the one wanted, and are not."""
        wanted = self._wanted
        for number in self._printed.labelled:
            label = number.label
            said = any(m and label.hints(m) and label.allows(m, wanted.split) for m in self._metrics)
            if not said or (wanted.best and not label.best) or not self._keep(number):
                continue
            true = (r for r in [*wanted.right, *self._slips] if r.metric and label.allows(r.metric, r.split))
            if not any(_fits(number, reading) for reading in true):
                yield number

    def _unclear(self, confirmed: bool) -> Finding | None:
        """For a number that has the right value, but is rough or has a label that may mean something else."""
        wanted = self._wanted
        for reading in (r for r in wanted.right if r.metric == wanted.metric and math.isfinite(r.value)):
            for number in filter(self._keep, self._printed.near(reading.value, reading.slack)):
                label, precision = number.label, number.precision(reading.value)
                if any(
                    r.metric and label.allows(r.metric, r.split) and _fits(number, r) for r in self._slips
                ):
                    continue
                if label.allows(reading.metric, reading.split):
                    rough = precision is not None and precision <= _ROUGHEST * max(abs(reading.value), 1)
                    if rough and not label.is_understood and not (number.whole and precision):
                        return self._held(number, "but it has too few digits to be sure")
                elif number.shows(reading.value) and not confirmed and not self._others.behind(number):
                    if not label.is_understood:
                        return self._held(number, "but its label seems to call it something else")
                    if label.metrics.isdisjoint({"time", "setting", "spread"}):
                        advice = f"Label it as the {wanted.split} {wanted.metric}.".replace("  ", " ")
                        message = (
                            f"Cell {number.at.cell} prints {wanted.what}, but labels it as something else."
                        )
                        return Wrong(message, advice, cell=number.at.cell, found=number.text, cost=0.5)
        return None

    def _is_one_of_many(self, number: Number, reading: Reading) -> bool:
        """Whether numbers as well labelled, that no model gives, cover the values around it."""
        reach = _RANGE * (1 if abs(reading.value) <= 1 else abs(reading.value))
        width = 2 * min(
            span.tolerance for span in number.spans if span.low - reach <= reading.value <= span.high + reach
        )
        enough = _BY_CHANCE * 2 * reach / width
        peers = self._printed.near(reading.value, reach)
        if len(peers) <= enough:
            return False
        strength = self._strength(number)
        alike = (
            peer for peer in peers if self._keep(peer) and self._strength(peer) >= strength and not peer.whole
        )
        return len({peer.value for peer in alike if not self._others.behind(peer)}) > max(enough, 3)

    def _slip(self, number: Number) -> Wrong | None:
        own = [reading for reading in self._slips if _fits(number, reading) or _fits_as(number, reading)]
        known = own[:1] or self._others.behind(number)[-1:]
        return self._wrong(number, known[0]) if known else None

    def _false(self, number: Number) -> list[Finding]:
        reading = Reading(number.value, text="which no model of yours gets", advice=self._wanted.advice)
        said = f"Cell {number.at.cell} prints {number.text}, which no model of the notebook gets."
        return [self._wrong(number, reading), Flag("unsupported-number", said)]

    def _wrong(self, number: Number, slip: Reading) -> Wrong:
        wanted, cell = self._wanted, number.at.cell
        message = f"Cell {cell} gives {number.text} as {wanted.what}{', ' if slip.text else ''}{slip.text}."
        return Wrong(
            f"{message} It is {wanted.expected}." if wanted.expected else message,
            slip.advice,
            cell=cell,
            found=number.text,
            expected=wanted.expected,
            cost=slip.cost,
            once=slip.once,
        )

    def _held(self, number: Number, doubt: str) -> Held:
        message = f"Cell {number.at.cell} prints {number.text}, which may be {self._wanted.what}, {doubt}."
        return Held(message, cell=number.at.cell, found=number.text, expected=self._wanted.expected)

    @cached_property
    def _slips(self) -> list[Reading]:
        return list(self._wanted.slips())

    @cached_property
    def _others(self) -> Figures:
        return self._wanted.others()


def _fits_as(number: Number, slip: Reading) -> bool:
    """A slip is labelled as the figure that it is not, and may be as rough as that one."""
    return any(_fits(number, Reading(slip.value, metric)) for metric in number.label.metrics)
