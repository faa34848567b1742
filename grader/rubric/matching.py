"""Answers "is this value reported?" for every check of a printed number.

It starts from the recomputed value, and looks for numbers that fit. Their labels only tell readings apart, so
a deduction never rests on a word that was not understood. Where it cannot tell, it holds.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from grader.records.results import Flag
from grader.rubric.evidence import vocabulary
from grader.rubric.evidence.models import Model
from grader.rubric.evidence.numbers import Number, noise
from grader.rubric.evidence.printed import Printed
from grader.rubric.findings import Finding, Held, Missing, Right, Wrong

# A figure that is labelled as the one wanted may be as rough as "0.3".
_ROUGHEST = 0.051
# So many numbers under one label, that no model gives, are a dump if they cover this share of their range.
_MANY, _BY_CHANCE = 20, 0.1
# More doubt than this about a value, and a number that needs it proves nothing.
_MOST_SLACK = 0.02
# So many false numbers are looked at for a known slip.
_DIAGNOSED = 20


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
    sure: bool = False
    # Whose figure it is, if it is another model's.
    owner: Model | None = None


@dataclass(frozen=True)
class Wanted:
    # As in "the model's test error".
    what: str
    # Empty if any of the right readings' will do, or if it has no name that labels use.
    metric: str
    split: str
    # The best come first. Those of another metric will do if they are not passed off as this one.
    right: Sequence[Reading]
    slips: Callable[[], Iterable[Reading]] = tuple
    # The true figures of other models, which a comparison may print too.
    others: Callable[[], Figures] = lambda: Figures([], str)
    advice: str = ""
    cell: int | None = None
    best: bool = False
    model: Model | None = None

    @property
    def value(self) -> float:
        return self.right[0].value if self.right else math.nan


class Figures:
    """The true figures of a whole notebook, looked up by value."""

    def __init__(
        self, readings: Iterable[Reading], describe: Callable[[Model], str], settings: Container[float] = ()
    ) -> None:
        self._readings = sorted((r for r in readings if math.isfinite(r.value)), key=lambda r: r.value)
        self.describe, self._settings = describe, settings

    def explains(self, number: Number) -> bool:
        return number.value in self._settings or bool(self.behind(number))

    def behind(self, number: Number, besides: Model | None = None) -> list[Reading]:
        """Those that the number gives, whatever its label calls them."""
        found = []
        for span in number.spans:
            ends = span.low - noise(span.low), span.high + noise(span.high)
            start, stop = (bisect_left(self._readings, end, key=lambda r: r.value) for end in ends)
            found += [r for r in self._readings[start:stop] if not (r.owner and r.owner.is_same(besides))]
        return [reading for reading in found if _fits(number, reading.value)]


def match(printed: Printed, wanted: Wanted, keep: Callable[[Number], bool] = lambda _: True) -> list[Finding]:
    """The verdict comes first. Only the numbers that pass `keep` count."""
    return unless_by_chance(printed, wanted.others, lambda part: _Match(part, wanted, keep).findings())


def unless_by_chance(
    printed: Printed, known: Callable[[], Figures], judge: Callable[[Printed], list[Finding]]
) -> list[Finding]:
    """A number earns points by being the claim. What passes only with the help of a dump is held."""
    if "dumps" not in printed.memo:
        printed.memo["dumps"] = printed.without(set(_dumps(printed, known)))
    findings = judge(part := printed.memo["dumps"])
    may_be_lucky = part is not printed and isinstance(findings[0], Wrong)
    if may_be_lucky and isinstance(lucky := judge(printed)[0], Right):
        message = "What is asked for may be printed, but among so many numbers that it could fit by chance."
        return [Held(message, cell=lucky.cell, found=lucky.found, expected=lucky.expected)]
    return findings


def _dumps(printed: Printed, known: Callable[[], Figures]) -> Iterator[Number]:
    groups = defaultdict(list)
    for number in printed.numbers:
        groups[vocabulary.words(number.label.text)].append(number)
    for group in (group for group in groups.values() if len(group) >= _MANY):
        unexplained = defaultdict(set)
        for number in group:
            if not known().explains(number):
                unexplained[number.tolerance].add(number.value)
        dense = [margin for margin, values in unexplained.items() if _is_dense(sorted(values), margin)]
        yield from (number for number in group if dense and number.tolerance >= min(dense))


def _is_dense(values: list[float], tolerance: float) -> bool:
    spans = (high - low for low, high in zip(values, values[_MANY - 1 :], strict=False))
    return any(2 * tolerance * _MANY >= _BY_CHANCE * span for span in spans)


def fitting(printed: Printed, reading: Reading) -> list[Number]:
    return [number for number in printed.near(reading.value, reading.slack) if _is(number, reading)]


def _is(number: Number, reading: Reading) -> bool:
    """Whether it has this value, under a label that allows it."""
    return number.label.allows(reading.metric, reading.split) and _fits(number, reading.value, reading.slack)


def _fits(number: Number, value: float, slack: float = 0) -> bool:
    """A number that is called a metric may be rough. Any other may be a setting or a count."""
    return number.shows(value, slack) or (number.label.is_result and _is_roughly(number, value))


def _is_roughly(number: Number, value: float) -> bool:
    precision = number.precision(value)
    return precision is not None and precision <= _ROUGHEST * max(abs(value), 1)


class _Match:
    def __init__(self, printed: Printed, wanted: Wanted, keep: Callable[[Number], bool]) -> None:
        self._printed, self._wanted, self._keep = printed, wanted, keep
        self._metrics = {wanted.metric, *(reading.metric for reading in wanted.right)} - {""}
        self._terms = {word for word in vocabulary.words(wanted.what) if not vocabulary.is_known(word)}

    def findings(self) -> list[Finding]:
        wanted, doubtful = self._wanted, []
        for reading in wanted.right:
            if numbers := self._fitting(reading):
                findings = self._weigh(max(numbers, key=lambda n: (self._strength(n), -n.tolerance)), reading)
                if isinstance(findings[0], Right):
                    return findings
                doubtful += findings
        if doubtful:
            return doubtful[:1]
        # A number that has the right value is never taken for a slip that gives the same.
        claims = sorted(filter(self._is_false, self._claims), key=self._strength, reverse=True)
        slips = [self._slip(number) for number in claims[:_DIAGNOSED]]
        for known in (reading for reading in self._slips if reading.sure):
            slips += [self._wrong(number, known) for number in self._fitting(known) if self._is_false(number)]
        slip = next(filter(None, slips), None)
        if verdict := self._unclear(confirmed=slip is not None) or slip:
            return [verdict]
        if claims:
            said = f"Cell {claims[0].at.cell} prints {claims[0].text}, which no model of the notebook gets."
            false = Reading(math.nan, text="which no model of yours gets", advice=wanted.advice)
            return [self._wrong(claims[0], false), Flag("unsupported-number", said)]
        message = f"{wanted.what[:1].upper()}{wanted.what[1:]} is not printed."
        return [Missing(message, wanted.advice, cell=wanted.cell, expected=_shown(wanted.value))]

    def _is_false(self, number: Number) -> bool:
        wanted = self._wanted
        return not any(number.shows(r.value) for r in wanted.right if wanted.metric in ("", r.metric))

    def _fitting(self, reading: Reading) -> list[Number]:
        return list(filter(self._keep, fitting(self._printed, reading)))

    def _weigh(self, number: Number, reading: Reading) -> list[Finding]:
        """Whether a number that fits is what the student reports."""
        wanted, label = self._wanted, number.label
        instead = wanted.metric not in ("", reading.metric)
        for rival in self._claims:
            if instead and wanted.metric not in rival.label.metrics:
                continue
            if not instead and self._strength(rival) <= self._strength(number):
                continue
            # Beside the very figure, or one that says what it is, other models' figures are a comparison.
            if (instead and not label.metrics) or not self._others(rival):
                doubt = self._held(number, f"but cell {rival.at.cell} gives {rival.text} under that name")
                return [self._slip(rival) or doubt if instead else doubt]
        if instead and not label.metrics and not label.is_understood:
            return [self._held(number, f"but it is the {reading.metric}, and its label was not understood")]
        if reading.slack > _MOST_SLACK * max(abs(reading.value), 1) and not number.shows(reading.value):
            return [self._held(number, "but equal rows with unequal labels leave that in doubt")]
        cell, expected = number.at.cell, _shown(reading.value)
        message = f"Cell {cell} prints {reading.text or wanted.what}."
        return [Right(message, cell=cell, found=number.text, expected=expected), *reading.remarks]

    def _strength(self, number: Number) -> int:
        """How much of what is wanted its label says."""
        label, wanted = number.label, self._wanted
        metric = max((label.hints(m) + (m in label.metrics) for m in self._metrics), default=0)
        words = len(self._terms.intersection(vocabulary.words(label.text)))
        return metric + 2 * (wanted.split in label.splits) + 2 * (wanted.best and label.best) + words

    @cached_property
    def _claims(self) -> list[Number]:
        """The numbers that are labelled as the one wanted, and are not."""
        wanted, claims = self._wanted, []
        for number in filter(self._keep, self._printed.labelled):
            label = number.label
            said = any(label.hints(metric) and label.allows(metric, wanted.split) for metric in self._metrics)
            if said and (label.best or not wanted.best) and not self._is_true(number, wanted.right):
                claims.append(number)
        return claims

    def _is_true(self, number: Number, right: Sequence[Reading] = ()) -> bool:
        """Whether it is rightly labelled as some figure of this model, or of one that was trained later."""
        model = self._wanted.model
        later = (r for r in self._others(number) if model and r.owner and r.owner.at > model.at)
        own = (reading for reading in self._slips if reading.metric)
        return any(_is(number, reading) for reading in chain(right, own, later))

    def _unclear(self, confirmed: bool) -> Finding | None:
        """For a number that has the right value, but is rough or has a label that may mean something else."""
        wanted = self._wanted
        for reading in (r for r in wanted.right if r.metric == wanted.metric):
            for number in filter(self._keep, self._printed.near(reading.value)):
                label, cell = number.label, number.at.cell
                if label.allows(reading.metric, reading.split):
                    # Beside a known slip, a 0 or a 1 is a count or an index.
                    exact = not number.whole or (number.precision(reading.value) == 0 and not confirmed)
                    if exact and _is_roughly(number, reading.value) and not label.is_understood:
                        return self._held(number, "but it has too few digits to be sure")
                elif (
                    confirmed
                    or not number.shows(reading.value)
                    or self._is_true(number, self._others(number))
                ):
                    continue
                elif not label.is_understood:
                    return self._held(number, "but its label seems to call it something else")
                elif label.is_result or not label.metrics:
                    message = f"Cell {cell} prints {wanted.what}, but labels it as something else."
                    return Wrong(message, "Say what each number is.", cell=cell, found=number.text, cost=0.5)
        return None

    def _slip(self, number: Number) -> Wrong | None:
        if own := [reading for reading in self._slips if _fits(number, reading.value)]:
            return self._wrong(number, own[0])
        others = sorted(self._others(number), key=lambda reading: _is(number, reading))
        if not others:
            return None
        owner = others[-1].owner
        text = f"which belongs to {self._wanted.others().describe(owner)}" if owner else others[-1].text
        return self._wrong(number, replace(others[-1], text=text))

    def _wrong(self, number: Number, slip: Reading) -> Wrong:
        cell, expected = number.at.cell, _shown(self._wanted.value)
        message = f"Cell {cell} gives {number.text} as {self._wanted.what}"
        message += f", {slip.text}" if slip.text else ""
        message += f". It is {expected}." if expected else "."
        return Wrong(message, slip.advice, cell=cell, found=number.text, expected=expected, cost=slip.cost)

    def _held(self, number: Number, doubt: str) -> Held:
        message = f"Cell {number.at.cell} prints {number.text}, which may be {self._wanted.what}, {doubt}."
        return Held(message, cell=number.at.cell, found=number.text, expected=_shown(self._wanted.value))

    @cached_property
    def _slips(self) -> list[Reading]:
        return list(self._wanted.slips())

    def _others(self, number: Number) -> list[Reading]:
        return self._wanted.others().behind(number, self._wanted.model)


def _shown(value: float) -> str:
    if math.isnan(value):
        return ""
    return f"{value:.4f}" if 0.01 <= abs(value) <= 1 else f"{value:.6g}"
