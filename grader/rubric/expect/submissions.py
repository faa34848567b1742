"""Whether a file of predictions for the hidden rows is well formed, and how well it scores."""

import re
from functools import partial

import numpy as np

from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.results import Flag
from grader.records.trace import File
from grader.rubric.evidence.models import NEARLY_ALL, Model
from grader.rubric.evidence.work import Work
from grader.rubric.expect.training import flaw, scaled_alike
from grader.rubric.findings import Findings, Held, Note, Right, Wrong
from grader.rubric.words import code

Columns = tuple[str, str]
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_NOT_CLASSES = "Take the `argmax` of each row of predictions, and write that."


def _read(file: File, columns: Columns) -> tuple[str, Array | None, Array]:
    """The header, the ids if any and the answers, as well as they can be read, so that a slip costs once."""
    text = file.content.decode("utf-8-sig", errors="replace").replace('"', "")
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    rows = [re.split(r"[,;\t]", line) for line in lines]
    width = len(rows[0]) if rows else 0
    headed = rows and re.search("[A-Za-z]{2}", lines[0])
    names = [name.strip().lower() for name in rows.pop(0)] if headed else []

    def column(name: str, usual: int) -> Array:
        at = names.index(name.lower()) if name.lower() in names else usual
        texts = [row[at].strip() if at < len(row) else "" for row in rows]
        return np.array([float(text) if _NUMBER.fullmatch(text) else np.nan for text in texts])

    ids = column(columns[0], width - 2) if width > 1 else None
    return lines[0].replace(", ", ",") if names else "", ids, column(columns[1], width - 1)


def submission_format(work: Work, file: File, columns: Columns, first_id: int = 1) -> Findings:
    """These two columns, and a line for each hidden row, with ids that count from `first_id`."""
    (header, ids, answers), name, wanted = _read(file, columns), f"`{file.name}`", ",".join(columns)
    rows, count, cell = len(answers), work.dataset.hidden, file.at.cell
    wrong = partial(Wrong, cell=cell, cost=0.5 if rows else 1)
    # Any slip outweighs this.
    yield Right(f"Cell {cell} writes {name}, with a line for each of {count:,} rows.", cell=cell)
    if header != wanted:
        problem = f"the header {code(header)}" if header else "no header"
        advice = "Pass `index=False` to `to_csv`." if header == f",{wanted}" else "Spell it as the task does."
        yield wrong(f"{name} has {problem}.", advice, found=code(header), expected=code(wanted))
    if rows != count:
        advice = "Write a line for each row of the test file. A loop over batches must not drop the last one."
        yield wrong(f"{name} has {rows:,} rows for {count:,} test rows.", advice)
    if ids is not None and not np.array_equal(ids := np.sort(ids), first_id + np.arange(rows)):
        advice = f"Number the test rows from {first_id} in their order, or answers go with the wrong rows."
        if abs(ids[0] - first_id) == 1 and np.array_equal(ids, ids[0] + np.arange(rows)):
            yield wrong(f"`{columns[0]}` starts at {ids[0]:g} in {name}.", advice)
        elif rows == count or not np.isin(ids, first_id + np.arange(count)).all():
            yield wrong(f"`{columns[0]}` in {name} does not count the rows from {first_id}.", advice)
    if not np.isin(answers, work.dataset.labels).all():
        yield Note(f"`{columns[1]}` holds values that are not classes. {_NOT_CLASSES}")


def submission_score(work: Work, file: File, columns: Columns, margin: float, first_id: int = 1) -> Findings:
    """Its accuracy on the hidden labels is within `margin` of the solution's."""
    dataset, cell = work.dataset, file.at.cell
    rows, answers = _answered(work, *_read(file, columns)[1:], first_id)
    # A few missing rows are the format's matter, but most of them missing leaves little to score.
    scored = len(rows) if len(rows) > dataset.hidden / 2 else dataset.hidden
    accuracy = float((answers == dataset.labels[rows]).sum() / scored)
    least = work.given("accuracy", accuracy) - margin
    found, expected = f"{accuracy:.1%}", f"{least:.0%} or more"
    said, cost = f"It gets {found} of the hidden labels right", 0.5 if accuracy >= least - 2 * margin else 1
    wrong = partial(Wrong, cell=cell, found=found, expected=expected, cost=cost)
    trained, shown = _source(work, dataset.canonical[rows], answers)
    if trained and shown and len(trained.rows.distinct) and not scaled_alike(shown, trained.rows):
        message = f"{said}, from test rows that are not scaled like the model's training rows."
        yield wrong(message, "Prepare every row in the same way.")
    elif accuracy >= least:
        yield Right(f"{said}.", cell=cell, found=found, expected=expected)
        if not trained:
            message = f"The answers in {file.name} (cell {cell}) are not those of any one of its models."
            yield Flag("unsupported-answers", f"{message} An ensemble would explain it; please look.")
    elif not np.isin(answers, dataset.labels).all():
        yield Wrong(f"`{columns[1]}` holds values that are not classes.", _NOT_CLASSES, cell=cell)
    elif trained and flaw(work, trained):
        message = f"{said}. The mistake that was found in its model may be the whole reason."
        yield Held(message, cell=cell, found=found, expected=expected, cost=cost)
    else:
        advice = "These are no model's answers on the test rows. Predict those, and keep them in their order."
        if trained:
            advice = f"The model of cell {trained.at.cell} gave them. Train it longer, or use a better one."
        yield wrong(f"{said}, well below the solution.", advice)


def _answered(work: Work, ids: Array | None, answers: Array, first_id: int) -> tuple[Array, Array]:
    """Hidden rows, and the answer for each. Ids say which is which, unless they make no sense."""
    places = np.arange(len(answers))
    if ids is not None and len(np.unique(ids[np.isfinite(ids)])) == len(ids) > 0:
        shifted = ids - ids.min() if np.ptp(ids) == len(ids) - 1 else ids - first_id
        places = shifted.astype(int) if np.isin(shifted, np.arange(work.dataset.hidden)).all() else places
    kept = places < work.dataset.hidden
    return work.dataset.labelled + places[kept], answers[kept]


def _source(work: Work, rows: Array, answers: Array) -> tuple[Model | None, Rows | None]:
    """The model that gave these answers, and the rows as it was shown them."""
    written = np.full(len(work.dataset.labels), np.nan)
    written[rows] = answers
    agreeing = {}
    for result in (result for model in [*work.run.networks, *work.run.models] for result in model.results):
        agreed = result.rows.index[written[result.rows.index] == result.answers]
        agreeing[len(np.unique(agreed)), result.at] = result.model, result.rows
    best = max(agreeing, default=None)
    return agreeing[best] if best and best[0] >= NEARLY_ALL * len(np.unique(rows)) > 0 else (None, None)
