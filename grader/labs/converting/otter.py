"""Reads an Otter Assign notebook. A question with tests becomes a task, and a manual one a question."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from grader.labs import markers
from grader.labs.converting import otter_config, otter_tests
from grader.labs.converting.draft import Draft
from grader.labs.lab import QuestionEntry, TaskEntry
from grader.labs.solution_cells import SolutionCell, is_otter_block
from grader.records.notebook import IGNORED_TAG

_FENCE = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$")
_BLOCK = re.compile(r"(?i)#\s+(?:(begin|end)\s+(question|prompt|solution|tests)|assignment\s+config)")
_IGNORED_CELL = re.compile(r"(?i)##\s*ignore\s*##|#\s*ignore")
# The seed that students lack is set before each cell instead.
_IGNORED_LINES = re.compile(
    r"(?ms)^[ \t]*#\s*(?i:BEGIN\s*IGNORE).*?# END IGNORE[ \t]*$\n?|^[^\n]*# (IGNORE|SEED)[ \t]*$\n?"
)
_OPEN_IGNORE = re.compile(r"(?i)#\s*(BEGIN|END)\s*IGNORE")
# On Markdown in a solution that students get too.
_GIVEN_TAG = "otter_include"


@dataclass
class _Question:
    config: otter_config.Question
    number: int
    # Its cells with their blocks, such as "solution", and their numbers.
    cells: list[tuple[str, int, dict[str, Any]]] = field(default_factory=list)


def is_source(stored: list[dict[str, Any]]) -> bool:
    return any(map(is_otter_block, stored))


def read(stored: list[dict[str, Any]], draft: Draft) -> None:
    config = otter_config.Assignment()
    question, block = None, ""
    for number, cell in _unfenced(stored):
        mark = _BLOCK.match(cell["source"]) if cell["cell_type"] == "raw" else None
        edge, name = (mark[1].lower(), mark[2].lower()) if mark and mark[1] else ("", "")
        if _IGNORED_CELL.match(cell["source"]):
            continue
        if not mark and is_otter_block(cell):
            problem = "Otter's old format (v0) cannot be converted. In v1, a block's mark is a raw cell"
            raise draft.refusal(problem, number)
        if not mark and question:
            question.cells.append((block, number, cell))
        elif not mark:
            draft.add(_converted(cell, number, draft), number)
        elif not edge:
            config = otter_config.assignment(cell["source"], config, draft, number)
        elif (edge, name) == ("begin", "question") and not question:
            found = otter_config.table(cell["source"], draft, number)
            question = _Question(otter_config.checked(found, otter_config.Question, draft, number), number)
        elif (edge, name) == ("end", "question") and question and not block:
            _add(question, config.tests.ok_format, draft)
            question = None
        elif question and name != "question" and block == ("" if edge == "begin" else name):
            block = name if edge == "begin" else ""
        else:
            raise draft.refusal(f"`{mark[0]}` is out of place", number)
    if question:
        raise draft.refusal("this question has no `# END QUESTION`", question.number)
    otter_config.apply(config, draft)
    if total := config.grading.points_possible:
        scale = total / (sum(task.points for task in draft.tasks) or 1)
        draft.tasks = [structs.replace(task, points=round(task.points * scale, 9)) for task in draft.tasks]
    draft.given_text += ["Type your answer here, replacing this text."]
    draft.given_text += ["<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"]
    draft.given_code += ["import otter", f'grader = otter.Notebook("{draft.source.name}")']


def _unfenced(stored: list[dict[str, Any]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """An `otter` fence in a Markdown cell stands for a raw cell."""
    for number, cell in enumerate(stored, 1):
        pieces = _FENCE.split(cell["source"]) if cell["cell_type"] == "markdown" else [cell["source"]]
        if len(pieces) == 1:
            yield number, cell
            continue
        for position, piece in enumerate(pieces):
            if piece.strip():
                yield (
                    number,
                    cell | {"cell_type": "raw" if position % 2 else "markdown", "source": piece.strip()},
                )


def _converted(cell: dict[str, Any], number: int, draft: Draft) -> SolutionCell:
    tags = (IGNORED_TAG,) if IGNORED_TAG in cell["metadata"].get("tags", ()) else ()
    source = _IGNORED_LINES.sub("", cell["source"]).rstrip("\n")
    if _OPEN_IGNORE.search(source):
        raise draft.refusal("`# BEGIN IGNORE` or `# END IGNORE` has no partner in this cell", number)
    return SolutionCell(
        cell.get("id", f"cell-{number}"), cell["cell_type"], source, tags, cell.get("attachments")
    )


def _add(question: _Question, is_doctest: bool, draft: Draft) -> None:
    config, name = question.config, str(question.config.name)
    if name in {task.id for task in draft.tasks} | {asked.id for asked in draft.questions}:
        raise draft.refusal(f"two questions have the name {name!r}", question.number)
    cases = [(number, cell) for block, number, cell in question.cells if block == "tests"]
    tests = otter_tests.read(cases, config, is_doctest, draft)
    is_manual = config.manual or bool(config.points and not tests)
    written = f"{name}-written" if tests else name
    has_prompt = any(block == "prompt" for block, _, _ in question.cells)
    part, start = written if is_manual else name if tests else None, len(draft.cells)
    for block, number, stored in question.cells:
        cell = replace(_converted(stored, number, draft), part=part)
        if (
            block == "solution"
            and cell.kind != "code"
            and _GIVEN_TAG not in stored["metadata"].get("tags", ())
        ):
            region = "MARK SCHEME" if has_prompt or not is_manual else "SOLUTION"
            text = markers.SOLUTION.sub(r"\g<body>", cell.source)
            cell = replace(cell, source=f"<!-- BEGIN {region} -->\n{text}\n<!-- END {region} -->")
            has_prompt = True
        if block != "tests":
            draft.add(cell, number)
    for position, test in enumerate(tests, 1):
        draft.add(SolutionCell(test.id, "code", test.source, part=name), test.number)
        if test.saved is not None:
            draft.saved[f"{name}.test_{position}"] = test.saved
    points = round(sum(test.points for test in tests), 9)
    if tests:
        title = draft.title_above(start)
        draft.tasks.append(TaskEntry(name, name, title, points, config.all_or_nothing))
        draft.given_code.append(f'grader.check("{name}")')
    if is_manual:
        points = config.points if isinstance(config.points, float) else 1
        draft.questions.append(QuestionEntry(written, written, points, (name,) if tests else ()))
        draft.given_text += [f"Points: {points:g}", f"Points: {points}"]
        if tests:
            draft.remarks.append(
                f"{name} has tests and is manual too, so a person marks {points:g} more as {written}."
            )
        elif not config.manual:
            draft.remarks.append(f"{name} has points and no test, so a person marks it.")
        elif config.points is None:
            draft.remarks.append(f"{name} states no points, and gets 1.")
