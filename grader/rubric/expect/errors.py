"""Whether a printed error is the model's own, and if not, which slip it is."""

from collections.abc import Iterator

from grader.records.results import Flag
from grader.rubric.evidence.labels import Split
from grader.rubric.evidence.models import HARDLY_ANY, Model, Result
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.printed import Printed
from grader.rubric.evidence.work import Work
from grader.rubric.findings import Finding, Findings, Note, Right, Wrong

_OTHER: dict[Split, Split] = {"training": "test", "test": "training"}


def prints_error(work: Work, model: Model, split: Split) -> Findings:
    """Under an "error" label it must be the error. Under "score", the accuracy will do too."""
    results = _results(work, model, split)
    numbers = _numbers(work, model, split, results)
    errors = [number for number in numbers if number.quantity == "error"]
    pairs = [(number, result) for result in results for number in numbers]
    right = [(number, result) for number, result in pairs if _is_true(number, result)]
    # Beside a figure on unseen rows, one on partly seen rows is an extra.
    right = [pair for pair in right if pair[1].seen <= HARDLY_ANY] or right
    if labelled := [pair for pair in right if pair[0] in errors]:
        return _accept(*labelled[0], split)
    # A comparison may print other models' figures too.
    odd = [number for number in errors if not any(_is_true(number, result) for result in results)]
    odd = [number for number in odd if not _source(work, number, None if number.split is None else model)]
    odd = [number for number in odd if not (right and _is_anothers(work, model, number, right[0][0]))]
    for number, result in pairs:
        if number in odd and number.shows(result.accuracy, result.slack):
            advice = "`score` returns the share that is right. The error is `1 - score`."
            return [_wrong(number, result, split, "which is the accuracy", advice, cost=0.5)]
    if right and not any(number.split and not number.whole for number in odd):
        return _accept(*right[0], split)
    claims = [*errors, *(n for n in numbers if n not in errors and (n.split or not errors))]
    return _slip(work, model, split, results, [n for n in claims if n.quantity and not n.whole])


def _is_anothers(work: Work, model: Model, number: Number, right: Number) -> bool:
    """Whether a false error is said of another model, reported beside this one's right figure."""
    others = [each for each in work.models() if each is not model]
    theirs = any(number.shows(result.accuracy) for each in others for result in each.results)
    return theirs or any(right.at < each.at <= number.at for each in work.run.models)


def _results(work: Work, model: Model, split: Split) -> list[Result]:
    """What it got on these rows: those that the notebook scored, or else would have had to."""
    found = [result for result in model.results if result.split == split]
    if split == "training":
        return found or [model.on(model.rows)]
    if not any(result.at in work.places for result in found):
        others = [each.rows for each in work.results() if each.rows.share_in(model.rows) <= HARDLY_ANY]
        found += [model.on(rows) for rows in others[-1:]]
    return sorted(found, key=lambda result: (result.seen > HARDLY_ANY, result.at not in work.places))


def _numbers(work: Work, model: Model, split: Split, results: list[Result]) -> list[Number]:
    def about_split(printed: Printed) -> list[Number]:
        return [
            n for n in printed.numbers if n.split in (split, None) and n.quantity not in ("time", "setting")
        ]

    printed = work.printed.since(model.at)
    reported = any(_is_true(number, result) for number in about_split(printed) for result in results)
    if not reported and not any(number.quantity == "error" for number in printed.numbers):
        # It may be reported further down, in a summary.
        tests = [result for result in model.results if result.split == "test"]
        later = work.whole.printed.since(model.at)
        # A few digits can agree by chance, unless the cell has just scored this model.
        cells = {
            number.at.cell
            for number in later.numbers
            for result in tests
            if (number.tolerance < 1e-4 or number.at.cell == result.at.cell) and _is_true(number, result)
        }
        printed = later.where(lambda at: at in work.places or at.cell in cells)
    return about_split(printed)


def _is_true(number: Number, result: Result) -> bool:
    as_error = number.quantity != "accuracy" and number.shows(result.error, result.slack)
    as_accuracy = number.quantity not in ("error", "loss") and number.shows(result.accuracy, result.slack)
    return as_error or as_accuracy


def _source(work: Work, number: Number, besides: Model | None) -> Result | None:
    """The latest result that this number is a true figure of."""
    models = [model for model in work.run.models if model is not besides]
    results = [each for model in models for each in model.results if each.at <= number.at]
    fitting = [each for each in results if _is_true(number, each)]
    return max(fitting, key=lambda each: each.at, default=None)


def _accept(number: Number, result: Result, split: Split) -> Iterator[Finding]:
    cell, model = number.at.cell, result.model
    is_error = number.quantity != "accuracy" and number.shows(result.error, result.slack)
    name, value = ("error", result.error) if is_error else ("accuracy", result.accuracy)
    message = f"Cell {cell} prints the model's {name} on {len(result.rows):,} {split} rows."
    yield Right(message, cell=cell, found=number.text, expected=f"{value:.4f}")
    if number.quantity == "accuracy":
        yield Note(f"The task asks for the error, which is one minus the accuracy: {result.error:.4f}.")
    if split == "test" and result.seen > HARDLY_ANY:
        message = f"Cell {cell} tests on rows of which {result.seen:.0%} were used to train this model."
        advice = "That makes the error look lower than it is. Test on the rows that this split held out."
        yield Wrong(message, advice, cell=cell, cost=0.5, once=("overlap", result.rows.distinct.tobytes()))
    if (
        result.rows.divisor.size == model.rows.divisor.size == 1
        and not 0.5 < result.rows.divisor[0] / model.rows.divisor[0] < 2
    ):
        message = f"Cell {cell} scores rows that are not scaled like those that the model was trained on."
        yield Wrong(message, "Prepare every row in the same way.", cell=cell, cost=0.5, once="scaled unalike")


def _slip(work: Work, model: Model, split: Split, results: list[Result], numbers: list[Number]) -> Findings:
    ours = results[0] if results else None
    for number in sorted(numbers, key=lambda number: number.split is None):
        cell, source = number.at.cell, _source(work, number, model)
        if any(each.split != split and _is_true(number, each) for each in model.results):
            if number.split is None:
                continue
            advice = "Check which rows go with which label, and that `fit` gets the training rows only."
            return [
                _wrong(
                    number, ours, split, f"which is its figure on the {_OTHER[split]} rows", advice, cost=0.5
                )
            ]
        if source and source.model.number < model.number:
            whose = f"which belongs to {work.run.describe(source.model)}"
            return [_wrong(number, ours, split, whose, "Score the model that this task trains.")]
        if number.quantity == "accuracy" and ours and number.shows(ours.error):
            return [_wrong(number, ours, split, "which is the error", "Label it as the error.", cost=0.5)]
        if source and source.split == "training" and number.split == "test":
            why = f"which comes from a model that cell {source.model.at.cell} fits on those very rows"
            advice = "Call `fit` on the training rows only. Test rows are for `score` and `predict`."
            return [_wrong(number, ours, split, why, advice)]
        if not source and any(number.equals(loss) for loss in model.fit.loss_curve[-1:]):
            advice = "The loss is what training minimises. The error is the share of rows that are wrong."
            return [_wrong(number, ours, split, "which is the model's final loss", advice)]
        if not source and _is_cross_validated(work, model, number):
            advice = f"That is a mean over folds. Score the trained model on the {split} rows."
            return [_wrong(number, ours, split, "which comes from a search's best score", advice)]
        if not source:
            advice = f"Compute it from the model's predictions on the {split} rows and their own labels."
            flag = Flag(
                "unsupported-number",
                f"Cell {cell} prints {number.text}, which no model of the notebook gets.",
            )
            return [_wrong(number, ours, split, "which no model of yours gets", advice), flag]
    expected = f"{ours.error:.4f}" if ours else ""
    advice = f"Print `1 - model.score(X, y)` for the {split} rows."
    return [
        Wrong(f"The model's {split} error is not printed.", advice, cell=model.at.cell, expected=expected)
    ]


def _is_cross_validated(work: Work, model: Model, number: Number) -> bool:
    searches = [each for name in model.settings for each in work.whole.searches(name, "cross-validation")]
    scores = [trial.score for search in searches for trial in search.best]
    return any(number.shows(score) or number.shows(1 - score) for score in scores)


def _wrong(
    number: Number, ours: Result | None, split: Split, why: str, advice: str, cost: float = 1
) -> Wrong:
    cell, expected = number.at.cell, f"{ours.error:.4f}" if ours else ""
    message = f"Cell {cell} prints a {split} {number.quantity} of {number.text}, {why}."
    truth = f" This model's {split} error is {expected}." if ours else ""
    return Wrong(message + truth, advice, cell=cell, found=number.text, expected=expected, cost=cost)
