"""Whether a number that the rubric works out, such as an accuracy or an F1, is printed."""

from collections.abc import Callable, Iterable, Mapping

from grader.records.codec import Array
from grader.rubric.evidence.labels import Split
from grader.rubric.evidence.models import HARDLY_ANY, Model, Result
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.printed import Printed
from grader.rubric.evidence.work import Work
from grader.rubric.expect.metrics import joined, leak, scored
from grader.rubric.findings import Findings, Right, Wrong


def prints_value(work: Work, value: float, what: str, slips: Mapping[str, float] | None = None) -> Findings:
    """To two digits or more. `slips` are the values of known mistakes, by the advice that each gets."""
    numbers = _numbers(work.printed)
    if number := _showing(numbers, value):
        return [_right(number, value, what)]
    for advice, each in (slips or {}).items():
        if number := _showing(numbers, each):
            return [_wrong(number, value, what, advice)]
    return [Wrong(f"{what[:1].upper()}{what[1:]} is not printed.", expected=f"{value:.6g}")]


def prints_score(
    work: Work,
    model: Model,
    split: Split,
    name: str = "accuracy",
    measure: Callable[[Array, Array], float] | None = None,
) -> Findings:
    """The model's `measure(truth, answers)` on these rows, which messages call `name`."""
    if measure is None and name != "accuracy":
        raise TypeError(f"give a function of the truth and the answers that computes the {name}")

    def of(result: Result) -> float:
        return float(measure(result.truth, result.answers)) if measure else result.accuracy

    what, results = f"the model's {split} {name}", scored(model, split)
    numbers = [each for each in _numbers(work.printed.since(model.at)) if each.split in (split, None)]
    for result in results:
        if number := _showing(numbers, of(result), result.slack):
            leaks = split == "test" and result.seen > HARDLY_ANY
            return [_right(number, of(result), what), *[leak(result, number.at.cell)] * leaks]
    labelled = [each for each in numbers if each.split]
    for result in results[:1]:
        slips = [(labelled, of(each), f"That is for the {each.split} rows.") for each in model.results]
        slips.append((labelled, 1 - of(result), f"That is one minus the {name}."))
        if measure:
            slips.append((numbers, measure(result.answers, result.truth), "Pass the true values first."))
        for among, value, advice in slips:
            if number := _showing(among, value):
                return [_wrong(number, of(result), what, advice)]
    advice = f"Compute it from this model's predictions for the {split} rows, and print it with a label."
    expected = f"{of(results[0]):.6g}" if results else ""
    return [Wrong(f"T{what[1:]} is not printed.", advice, cell=model.at.cell, expected=expected)]


def _numbers(printed: Printed) -> list[Number]:
    found = (each for line in printed.lines for each in (*joined(line, always=True), *line.numbers))
    return [each for each in found if each.quantity != "time"]


def _showing(numbers: Iterable[Number], value: float, slack: float = 0) -> Number | None:
    """A share may be printed as a percentage. A count has to be exact."""
    for number in numbers:
        for scale in (1, 100) if abs(value) <= 1 and not (number.percent or number.whole) else (1,):
            true = scale * float(value)
            gap, size = abs(number.value - true), abs(true)
            fine = size >= 100 and true % 1 if number.whole else number.tolerance <= size / 20
            if gap < 1e-9 or (fine and gap <= number.tolerance + scale * slack + 1e-5 * size):
                return number
    return None


def _right(number: Number, value: float, what: str) -> Right:
    cell = number.at.cell
    return Right(f"Cell {cell} prints {what}.", cell=cell, found=number.text, expected=f"{value:.6g}")


def _wrong(number: Number, value: float, what: str, advice: str) -> Wrong:
    cell, expected = number.at.cell, f"{value:.6g}"
    message = f"Cell {cell} prints {number.text}, but {what} is {expected}."
    return Wrong(message, advice, cell=cell, found=number.text, expected=expected, cost=0.5)
