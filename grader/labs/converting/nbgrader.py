"""Reads an nbgrader source notebook. A test cell becomes a task, and one marked by hand a question."""

import re
from dataclasses import replace
from typing import Any

import yaml

from grader.labs import cell_test_headers, parts
from grader.labs.converting import beside
from grader.labs.converting.draft import Draft
from grader.labs.lab import QuestionEntry, TaskEntry, read_text
from grader.labs.solution_cells import LOCKED, SolutionCell
from grader.records.cell_tests import USUAL_AUTOTESTS

_DELIMITER = re.compile(r"(?m)^([ \t]*).*((?:BEGIN|END) (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)).*$")
_AUTOTEST = re.compile(r"(?m)^[ \t]*#.*AUTOTEST")
# A last line like these shows no number.
_NO_SCORE = re.compile(r"\s|(assert|print|import|from|del|raise)|[\w.]*assert\w*\(|[\w, ]+=[^=]|.*;$")
_USUAL_TEMPLATES = {"dispatch": "type({{snippet}})", "normalize": "str({{snippet}})"}


def is_source(stored: list[dict[str, Any]]) -> bool:
    return any(_flags(cell).get("grade") or _flags(cell).get("task") for cell in stored)


def read(stored: list[dict[str, Any]], draft: Draft) -> None:
    names = [_flags(cell)["grade_id"] for cell in stored if _flags(cell).get("grade_id")]
    if twice := [name for name in names if names.count(name) > 1]:
        raise draft.refusal(f"two cells have the id {twice[0]!r}")
    setup = _autotests(draft) if any(_AUTOTEST.search(cell["source"]) for cell in stored) else ""
    for number, cell in enumerate(stored, 1):
        if _flags(cell).get("checksum") and "YOUR CODE HERE" in cell["source"]:
            raise draft.refusal("this is the students' version. Give the notebook from source/", number)
        draft.add(_converted(cell, number, setup), number)
    start = 0
    for position, cell in enumerate(stored):
        if _flags(cell).get("grade") or _flags(cell).get("task"):
            start = _add_part(draft, stored, start, position)
    draft.public_files = beside.everything(draft.source)
    draft.given_text = ["YOUR ANSWER HERE", "YOUR CODE HERE"]
    draft.given_code = ["raise NotImplementedError()"]


def _flags(cell: dict[str, Any]) -> dict[str, Any]:
    return dict(cell["metadata"].get("nbgrader") or {})


def _is_test(cell: dict[str, Any]) -> bool:
    flags = _flags(cell)
    return cell["cell_type"] == "code" and bool(flags.get("grade")) and not flags.get("solution")


def _converted(cell: dict[str, Any], number: int, setup: str) -> SolutionCell:
    flags, is_code = _flags(cell), cell["cell_type"] == "code"
    comment = "# {}" if is_code else "<!-- {} -->"
    source = _DELIMITER.sub(lambda line: line[1] + comment.format(line[2]), cell["source"])
    if flags.get("solution") and "BEGIN SOLUTION" not in source:
        source = "\n".join([comment.format("BEGIN SOLUTION"), source, comment.format("END SOLUTION")])
    if _is_test(cell):
        has_autotest = bool(_AUTOTEST.search(source))
        last = [line for line in source.split("\n") if line.strip() and not line.lstrip().startswith("#")][
            -1:
        ]
        may_score = last and not has_autotest and not _NO_SCORE.match(last[0].rstrip())
        header = cell_test_headers.write(
            flags.get("points") or 0, options=["partial credit"] if may_score else []
        )
        source = cell_test_headers.above(source, f"{header}\n{setup}".strip() if has_autotest else header)
    is_locked = is_code and flags.get("locked") and not flags.get("solution") and not _is_test(cell)
    name = flags.get("grade_id") or cell.get("id") or f"cell-{number}"
    return SolutionCell(
        name, cell["cell_type"], source, (LOCKED,) if is_locked else (), cell.get("attachments")
    )


def _add_part(draft: Draft, stored: list[dict[str, Any]], start: int, position: int) -> int:
    """A graded cell's part starts at the heading of its work. Returns where the next may start."""
    cells, flags = draft.cells, _flags(stored[position])
    name, points = cells[position].id, float(flags.get("points") or 0)
    work = next((at for at in range(start, position) if cells[at].has_solution), position)
    work = work if _is_test(stored[position]) else position
    first = max((at for at in range(start, work + 1) if parts.headings(cells[at])), default=start)
    end = position + 1
    if _is_test(stored[position]):
        draft.tasks.append(TaskEntry(name, name, draft.title_above(work), points))
    else:
        title = draft.title_above(position)
        about = tuple(task.id for task in draft.tasks if task.title == title)
        draft.questions.append(QuestionEntry(name, name, points, about))
        end += 0 if flags.get("solution") else _work_below(stored[end:])
    cells[first:end] = [replace(cell, part=name) for cell in cells[first:end]]
    return end


def _work_below(stored: list[dict[str, Any]]) -> int:
    """A task cell only asks. This many of the cells after it are for the answer, unless a test needs them."""
    for count, cell in enumerate(stored):
        flags = _flags(cell)
        if (
            flags.get("grade")
            or flags.get("task")
            or not (flags.get("solution") or cell["cell_type"] == "code")
        ):
            return 0 if _is_test(cell) else count
    return len(stored)


def _autotests(draft: Draft) -> str:
    """Takes over a course's own autotests.yml. Returns the code that its tests need first."""
    folders = list(draft.source.resolve().parents)[:3]
    file = next(
        (folder / "autotests.yml" for folder in folders if (folder / "autotests.yml").is_file()), None
    )
    if file is None:
        return ""
    try:
        config = yaml.safe_load(read_text(file))
        config = config.get("python3") or config["python"]
        templates = {
            kind: tuple(re.sub(r"\{\{\s*snippet\s*\}\}", "{}", each["test"]) for each in tests)
            for kind, tests in config["templates"].items()
        }
    except (yaml.YAMLError, AttributeError, LookupError, TypeError) as error:
        raise draft.refusal(f"{file} has no templates for Python that can be read ({error!r})") from None
    for key, usual in _USUAL_TEMPLATES.items():
        if "".join(config.get(key, usual).split()) != usual:
            raise draft.refusal(f"{file} has its own `{key}`, and only {usual} can be converted")
    draft.settings["autotest"] = {"default": USUAL_AUTOTESTS["default"]} | templates
    return str(config.get("setup") or "")
