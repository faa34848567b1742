"""Whether a classifier's ROC curve, confusions, report or a mistake of its own is shown."""

from collections.abc import Callable, Iterator

import numpy as np

from grader.records.codec import Array
from grader.rubric.evidence.models import HARDLY_ANY, Model, Result
from grader.rubric.evidence.work import Work
from grader.rubric.expect.plots import labelled
from grader.rubric.expect.scores import Split, leak, scored
from grader.rubric.findings import Findings, Held, Missing, Right, Wrong
from grader.rubric.matching import Reading, fitting

# The cell in which something is shown of a result, if it is.
Finder = Callable[[Result], int | None]
# The first letters of a text are enough to know it by.
_OPENING = 30
# A curve that is drawn row by row leaves the true one where scores tie.
_ON_CURVE = 0.9


def plots_roc(work: Work, model: Model, split: str | Split) -> Findings:
    """Its ROC curve. With more than two classes, that of any one."""

    def drawn(result: Result, scores: Array | None, share: float = _ON_CURVE) -> int | None:
        """That share of a series' points is on the curve, and the two have the same area."""
        for x, y in _rocs(result.truth, scores):
            true = set(zip(x.round(6), y.round(6), strict=True))
            for curve in (curve for curve in work.curves if len(curve.series.x) > 2):
                own = curve.series.x.round(6), curve.series.y.round(6)
                on_curve = np.mean([point in true for point in zip(*own, strict=True)])
                if on_curve >= share and abs(abs(np.trapezoid(*own[::-1])) - np.trapezoid(y, x)) < 0.01:
                    return curve.plot.at.cell
        return None

    findings = list(_shown(work, model, split, "ROC curve", lambda result: drawn(result, result.scores)))
    for result in scored(work, model, split) if isinstance(findings[0], Missing) else ():
        if cell := drawn(result, 1.0 * (result.answers[:, None] == np.unique(result.truth))):
            message = f"Cell {cell} draws the ROC curve from predicted classes, so it has one corner."
            return [Wrong(message, "Use `predict_proba`, and not `predict`.", cell=cell, cost=0.5)]
        if cell := drawn(result, result.scores, share=0):
            return [
                Held(f"Cell {cell} draws a curve with the ROC curve's area, but other points.", cell=cell)
            ]
    return [*findings, *labelled([curve for curve in work.curves if isinstance(findings[0], Right)][:1])]


def _rocs(truth: Array, scores: Array | None) -> Iterator[tuple[Array, Array]]:
    from sklearn.metrics import roc_curve

    classes = np.unique(truth)
    if scores is not None and scores.shape[1] == len(classes):
        for label, column in zip(classes, scores.T, strict=True):
            yield roc_curve(truth == label, column, drop_intermediate=False)[:2]


def prints_confusions(work: Work, model: Model, split: str | Split) -> Findings:
    """Its confusion matrix as counts or shares, either way round. A figure's numbers count as printed."""
    from sklearn.metrics import confusion_matrix

    def printed(result: Result) -> int | None:
        counts = confusion_matrix(result.truth, result.answers)
        for matrix in (counts, counts.T, counts[::-1, ::-1], counts[::-1, ::-1].T):
            totals = [1, matrix.sum(), *(np.maximum(matrix.sum(axis, keepdims=True), 1) for axis in (0, 1))]
            for total in totals:
                if cell := _in_order(work, matrix / total):
                    return cell
        return None

    return _shown(work, model, split, "confusion matrix", printed)


def _in_order(work: Work, matrix: Array) -> int | None:
    """Each row's numbers follow each other. A name or a total may stand between rows."""
    numbers, size = work.printed.numbers, matrix.shape[1]

    def has_row(start: int, row: Array) -> bool:
        own = numbers[start : start + size]
        return len(own) == size and all(
            n.equals(v) or n.shows(v) for n, v in zip(own, row.tolist(), strict=True)
        )

    for first in range(len(numbers)):
        start: int | None = first if has_row(first, matrix[0]) else None
        for row in matrix[1:]:
            following = range(start + size, start + size + 4) if start is not None else ()
            start = next((at for at in following if has_row(at, row)), None)
        if start is not None:
            return numbers[first].at.cell
    return None


def prints_report(work: Work, model: Model, split: str | Split) -> Findings:
    """Each class's precision, recall and F1, as `classification_report` prints them."""
    from sklearn.metrics import precision_recall_fscore_support

    def printed(result: Result) -> int | None:
        table = np.array(precision_recall_fscore_support(result.truth, result.answers, zero_division=0)[:3])
        named = [
            [
                n
                for n in fitting(work.printed, Reading(value))
                if name.lower() in map(str.lower, n.label.metrics)
            ]
            for name, values in zip(("precision", "recall", "F1"), table.tolist(), strict=True)
            for value in values
        ]
        if all(named):
            return named[0][0].at.cell
        # Where the labels are not understood, the order tells a precision from a recall.
        return _in_order(work, table.T) or _in_order(work, table)

    return _shown(work, model, split, "classification report", printed)


def shows_mistake(work: Work, model: Model, split: str | Split) -> Findings:
    """A row that it gets wrong: its image, its text, or its values."""
    dataset = work.dataset
    words = " ".join(" ".join(line.text for line in work.printed.lines).split())

    def shown(result: Result) -> int | None:
        wrong = set(result.rows.index[result.answers != result.truth].tolist())
        for plot in work.plots:
            if wrong.intersection(plot.images):
                return plot.at.cell
        for row in () if dataset.image_shape or not work.printed.lines else sorted(wrong):
            values = dataset.features[row].tolist()
            texts = [
                dataset.texts[at][int(v)] for at, v in enumerate(values) if at in dataset.texts and v == v
            ]
            numbers = [v for at, v in enumerate(values) if at not in dataset.texts and v == v]
            hits = [" ".join(text.split())[:_OPENING] in words for text in texts]
            hits += [any(n.equals(value) for n in work.printed.near(value)) for value in numbers]
            if hits and all(hits):
                return work.printed.lines[-1].at.cell
        return None

    findings = list(_shown(work, model, split, "misclassified example", shown))
    # A row may be shown by its number, or by some of its columns, which says too little.
    if isinstance(findings[0], Missing) and not dataset.image_shape and work.printed.lines:
        cell = work.printed.lines[-1].at.cell
        return [
            Held(f"What cell {cell} prints was not recognised as a row that the model gets wrong.", cell=cell)
        ]
    return findings


def _shown(work: Work, model: Model, split: str | Split, what: str, find: Finder) -> Findings:
    name = split.name if isinstance(split, Split) else split
    results = [result for result in scored(work, model, split) if not np.isnan(result.answers).any()]
    for result in results:
        if cell := find(result):
            right = Right(
                f"Cell {cell} shows the model's {what} on {len(result.rows):,} {name} rows.", cell=cell
            )
            return [right, leak(result, cell)] if name != "training" and result.seen > HARDLY_ANY else [right]
    for other in [
        model,
        *(other for other in work.run.models if other.task == model.task and other is not model),
    ]:
        for result in (result for result in other.results if result not in results):
            if cell := find(result):
                whose = f"the {result.split} rows" if other is model else work.run.describe(other)
                advice = f"Use this model's predictions for the {name} rows."
                return [
                    Wrong(
                        f"Cell {cell} shows the {what} of {whose}.",
                        advice,
                        cell=cell,
                        cost=0.5 if other is model else 1,
                    )
                ]
    if model.has_unknown_rows:
        return [Held(f"The model predicts rows that were not recognised, so its {what} is not known.")]
    return [Missing(f"The model's {what} on the {name} rows is not shown.", cell=model.at.cell)]
