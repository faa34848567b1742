"""Whether a classifier's ROC curve, confusions, report or a mistake of its own is shown."""

import numpy as np

from grader.records.codec import Array
from grader.rubric.evidence.models import Model, Result
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.plots import Curve, Plot
from grader.rubric.evidence.printed import Line
from grader.rubric.evidence.work import Work
from grader.rubric.expect.scores import Split
from grader.rubric.expect.shown import Finder, shown
from grader.rubric.findings import Findings, Held, Missing, Wrong
from grader.rubric.matching import Reading, fitting

# The first letters of a text are enough to know it by.
_OPENING = 30
# A curve that is drawn row by row leaves the true one where scores tie.
_ON_CURVE = 0.9


def plots_roc(work: Work, model: Model, split: str | Split) -> Findings:
    """Its ROC curve. With more than two classes, that of any one."""
    from sklearn.metrics import roc_curve

    def drawn(truth: Array, scores: Array | None, share: float = _ON_CURVE) -> Curve | None:
        """That share of a series' points is on the curve, and the two have the same area."""
        classes = np.unique(truth)
        if scores is None or scores.shape[1] != len(classes):
            return None
        for label, column in zip(classes, scores.T, strict=True):
            x, y, _ = roc_curve(truth == label, column, drop_intermediate=False)
            true = set(zip(x.round(6), y.round(6), strict=True))
            for curve in (curve for curve in work.curves if len(curve.series.x) > 2):
                own = curve.series.x.round(6), curve.series.y.round(6)
                on_curve = np.mean([point in true for point in zip(*own, strict=True)])
                if on_curve >= share and abs(abs(np.trapezoid(*own[::-1])) - np.trapezoid(y, x)) < 0.01:
                    return curve
        return None

    message = "draws the ROC curve from predicted classes, so it has one corner"
    of_classes = Wrong(message, "Use `predict_proba`, and not `predict`.", cost=0.5)
    same_area = Held("draws a curve with the ROC curve's area, but other points")
    slips: list[tuple[Finder, Wrong | Held]] = [
        (lambda result: drawn(result.truth, result.votes), of_classes),
        (lambda result: drawn(result.truth, result.scores, share=0), same_area),
    ]
    return shown(work, model, split, "ROC curve", lambda result: drawn(result.truth, result.scores), slips)


def prints_confusions(work: Work, model: Model, split: str | Split) -> Findings:
    """Its confusion matrix as counts or shares, either way round. A figure's numbers count as printed."""
    from sklearn.metrics import confusion_matrix

    def printed(result: Result) -> Number | None:
        counts = confusion_matrix(result.truth, result.answers)
        for matrix in (counts, counts.T, counts[::-1, ::-1], counts[::-1, ::-1].T):
            totals = [1, matrix.sum(), *(np.maximum(matrix.sum(axis, keepdims=True), 1) for axis in (0, 1))]
            for total in totals:
                if first := _in_order(work, matrix / total):
                    return first
        return None

    return shown(work, model, split, "confusion matrix", printed)


def _in_order(work: Work, matrix: Array) -> Number | None:
    """Each row's numbers follow each other. A name or a total may stand between rows."""
    numbers, size = work.printed.numbers, matrix.shape[1]

    def has_row(start: int, row: Array) -> bool:
        own = numbers[start : start + size]
        pairs = zip(own, row.tolist(), strict=True)
        return len(own) == size and all(n.equals(value) or n.shows(value) for n, value in pairs)

    for first in range(len(numbers)):
        start: int | None = first if has_row(first, matrix[0]) else None
        for row in matrix[1:]:
            following = range(start + size, start + size + 4) if start is not None else ()
            start = next((at for at in following if has_row(at, row)), None)
        if start is not None:
            return numbers[first]
    return None


def prints_report(work: Work, model: Model, split: str | Split) -> Findings:
    """Each class's precision, recall and F1, as `classification_report` prints them."""
    from sklearn.metrics import precision_recall_fscore_support

    def printed(result: Result) -> Number | None:
        table = np.array(precision_recall_fscore_support(result.truth, result.answers, zero_division=0)[:3])
        named = [
            [number for number in fitting(work.printed, Reading(value)) if name in number.label.metrics]
            for name, values in zip(("precision", "recall", "F1"), table.tolist(), strict=True)
            for value in values
        ]
        if all(named):
            return named[0][0]
        # Where the labels are not understood, the order tells a precision from a recall.
        return _in_order(work, table.T) or _in_order(work, table)

    return shown(work, model, split, "classification report", printed)


def shows_mistake(work: Work, model: Model, split: str | Split) -> Findings:
    """A row that it gets wrong: its image, its text, or its values."""
    dataset = work.dataset
    words = " ".join(" ".join(line.text for line in work.printed.lines).split())

    def find(result: Result) -> Plot | Line | None:
        wrong = set(result.rows.index[result.answers != result.truth].tolist())
        for plot in work.plots:
            if wrong.intersection(plot.images):
                return plot
        for row in () if dataset.image_shape or not work.printed.lines else sorted(wrong):
            cells = [(at, v) for at, v in enumerate(dataset.features[row].tolist()) if not np.isnan(v)]
            texts = [dataset.texts[at][int(value)] for at, value in cells if at in dataset.texts]
            numbers = [value for at, value in cells if at not in dataset.texts]
            hits = [" ".join(text.split())[:_OPENING] in words for text in texts]
            hits += [any(n.equals(value) for n in work.printed.near(value)) for value in numbers]
            if hits and all(hits):
                return work.printed.lines[-1]
        return None

    findings = shown(work, model, split, "misclassified example", find)
    # A row may be shown by its number, or by some of its columns, which says too little.
    if isinstance(findings[0], Missing) and not dataset.image_shape and work.printed.lines:
        cell = work.printed.lines[-1].at.cell
        message = f"What cell {cell} prints was not recognised as a row that the model gets wrong."
        return [Held(message, cell=cell)]
    return findings
