"""Whether a file of predictions for the hidden rows is well formed, and how well it scores."""

import csv
import io
from dataclasses import dataclass

import numpy as np

from grader.records.codec import Array
from grader.records.results import Flag
from grader.records.trace import File
from grader.rubric.evidence.work import Work
from grader.rubric.expect.training import accurate
from grader.rubric.findings import Finding, Findings, Right, Wrong
from grader.rubric.words import code


@dataclass(frozen=True)
class _Sheet:
    header: list[str]
    # NaN for whatever is not a number. A file with one column has no ids.
    ids: Array | None
    answers: Array


def _read(file: File, columns: tuple[str, str]) -> _Sheet:
    text = io.StringIO(file.content.decode("utf-8-sig", errors="replace"), newline="")
    try:
        lines = [[cell.strip() for cell in line] for line in csv.reader(text) if line]
    except csv.Error:
        lines = []
    header = lines.pop(0) if lines and np.isnan(_number(lines[0][-1])) else []
    width = len(header or (lines[0] if lines else ""))
    names = [name.lower() for name in header]
    # Whatever the header says, the rest is read as well as it can be, so that each slip costs once.
    ids, answers = (
        names.index(name.lower()) if name.lower() in names else width - back
        for name, back in zip(columns, (2, 1), strict=True)
    )

    def column(position: int) -> Array:
        return np.array([_number(line[position]) if 0 <= position < len(line) else np.nan for line in lines])

    return _Sheet(header, column(ids) if width > 1 else None, column(answers))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def submission_format(work: Work, file: File, columns: tuple[str, str]) -> Findings:
    """These two columns: ids that count the hidden rows from 1, and a class for each."""
    sheet, cell, count = _read(file, columns), file.at.cell, work.dataset.hidden
    name, findings = f"`{file.name}`", list[Finding]()

    def wrong(message: str, advice: str, found: str, expected: str, once: object = None) -> None:
        findings.append(
            Wrong(message, advice, cell=cell, found=found, expected=expected, cost=0.5, once=once)
        )

    if sheet.header != list(columns):
        found = code(",".join(sheet.header)) if sheet.header else "none"
        advice = (
            "Pass `index=False` to `to_csv`." if sheet.header[:1] == [""] else "Spell it as the task does."
        )
        problem = f"the header {found}" if sheet.header else "no header"
        wrong(f"{name} has {problem}.", advice, found, code(",".join(columns)))
    if (rows := len(sheet.answers)) != count:
        advice = "Write one line for each test row. A loop over batches must not drop the last, short one."
        wrong(
            f"{name} has {rows:,} rows for {count:,} test rows.",
            advice,
            f"{rows:,} rows",
            f"{count:,} rows",
            "rows",
        )
    if sheet.ids is not None and rows:
        ordered = np.sort(sheet.ids)
        if np.array_equal(ordered, np.arange(rows)):
            wrong(
                f"`{columns[0]}` starts at 0 in {name}.", "Count from 1.", f"0 to {rows - 1}", f"1 to {rows}"
            )
        elif not np.array_equal(ordered, np.arange(1, rows + 1)):
            message = f"`{columns[0]}` in {name} does not count the rows once each."
            wrong(message, "Number the test rows from 1, in their order.", "", f"1 to {count}")
    if not np.isin(sheet.answers, work.dataset.labels).all():
        message = f"`{columns[1]}` in {name} holds values that are not classes."
        wrong(message, "Take the `argmax` of each row of predictions.", "", "", "classes")
    return findings or [
        Right(f"Cell {cell} writes {name}, with a line for each of {count:,} rows.", cell=cell)
    ]


def submitted(work: Work, file: File, columns: tuple[str, str]) -> Array:
    """The answer for each of the first hidden rows. Ids say which is which, unless they make no sense."""
    sheet = _read(file, columns)
    answers = sheet.answers
    if sheet.ids is not None and len(answers) and (np.diff(np.sort(sheet.ids)) == 1).all():
        answers = answers[np.argsort(sheet.ids)]
    return answers[: work.dataset.hidden]


def submission_score(work: Work, file: File, columns: tuple[str, str], margin: float) -> Findings:
    """Its accuracy on the hidden labels is within `margin` of the solution's."""
    answers, dataset, cell = submitted(work, file, columns), work.dataset, file.at.cell
    truth = dataset.labels[dataset.labelled :]
    # A few missing rows are the format's matter, but most of them missing leaves little to score.
    scored = len(answers) if len(answers) > len(truth) / 2 else len(truth)
    accuracy = float((answers == truth[: len(answers)]).sum() / scored)
    yield from accurate(work, accuracy, "Its accuracy on the hidden labels", cell, margin)
    canonical = dataset.canonical[dataset.labelled :][: len(answers)].tolist()
    trained = [*work.run.networks, *work.run.models]
    results = [each for model in trained for each in model.results if each.answers is not None]
    said = [
        dict(zip(each.rows.index.tolist(), np.asarray(each.answers).tolist(), strict=True))
        for each in results
    ]
    agreeing = [
        sum(each.get(row) == answer for row, answer in zip(canonical, answers, strict=True)) for each in said
    ]
    if accuracy > 0.5 and max(agreeing, default=0) < 0.98 * len(answers):
        message = f"The answers in {file.name} (cell {cell}) are not those of any one model of the notebook."
        yield Flag("unsupported-answers", f"{message} An ensemble would explain it; please look.")
