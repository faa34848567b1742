"""Reads an nbgrader source notebook. A test cell becomes a task, and one marked by hand a question."""

import ast
import re
from dataclasses import replace
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from grader.labs import cell_test_headers, parts, solution_cells
from grader.labs.converting import beside, nbgrader_course
from grader.labs.converting.draft import Draft
from grader.labs.lab import QuestionEntry, TaskEntry, read_text
from grader.labs.solution_cells import LOCKED, SolutionCell

# nbgrader takes the word anywhere in a comment.
_AUTOTEST = re.compile(r"(?m)^([ \t]*)#(?:.*?(HASHED))?.*?AUTOTEST[ \t]*")
# What nbgrader names a cell unless its author does. It says nothing to a student.
_RANDOM_ID = re.compile(r"cell-[0-9a-f]{16}")
_SHOWS_NOTHING = re.compile(r"print|([\w.]+\.)?assert(_\w+|[A-Z]\w+)")


def is_source(stored: list[dict[str, Any]]) -> bool:
    return any(_flags(cell).get(flag) for cell in stored for flag in ("grade", "task", "solution"))


def read(own: list[dict[str, Any]], draft: Draft) -> None:
    config = nbgrader_course.config(draft)
    header, footer = _included(config.header, draft), _included(config.footer, draft)
    stored = [*header, *own, *footer]
    numbers = [0] * len(header) + list(range(1, len(own) + 1)) + [0] * len(footer)
    names = [_flags(cell)["grade_id"] for cell in stored if _flags(cell).get("grade_id")]
    if twice := [name for name in names if names.count(name) > 1]:
        raise draft.refusal(f"two cells have the id {twice[0]!r}")
    has_autotests = any(_is_test(cell) and _AUTOTEST.search(cell["source"]) for cell in stored)
    setup = nbgrader_course.autotests(draft) if has_autotests else ""
    stub = config.python_stub.split("\n")
    for number, cell in zip(numbers, stored, strict=True):
        flags = _flags(cell)
        if flags.get("checksum") and flags.get("solution") and all(line in cell["source"] for line in stub):
            raise draft.refusal("this is the students' version. Give the notebook from source/", number)
        if not isinstance(points := flags.get("points") or 0, int | float) or points < 0:
            raise draft.refusal(f"{points!r} is not a number of points", number)
        draft.add(_converted(cell, number, config.marks, setup), number)
    start = 0
    for position, cell in enumerate(stored):
        if _flags(cell).get("grade") or _flags(cell).get("task"):
            start = _add_part(draft, stored, start, position)
    draft.public_files = beside.released(draft, config.include, config.ignore)
    draft.given_text = [*config.text_stub.split("\n"), *(line.lstrip("# ") for line in stub)]
    draft.given_code = stub
    draft.cell_seconds = config.timeout if config.timeout and config.timeout > 0 else None


def _included(name: str, draft: Draft) -> list[dict[str, Any]]:
    """The cells of the course's header or footer."""
    if not name:
        return []
    if (file := nbgrader_course.find(name, draft)) is None:
        raise draft.refusal(f"the course adds {name} to each notebook, and that file is not there")
    return solution_cells.stored_cells(read_text(file), file)


def _flags(cell: dict[str, Any]) -> dict[str, Any]:
    return dict(cell["metadata"].get("nbgrader") or {})


def _is_test(cell: dict[str, Any]) -> bool:
    flags = _flags(cell)
    return cell["cell_type"] == "code" and bool(flags.get("grade")) and not flags.get("solution")


def _converted(cell: dict[str, Any], number: int, marks: dict[str, str], setup: str) -> SolutionCell:
    flags, is_code = _flags(cell), cell["cell_type"] == "code"
    comment = "# {}" if is_code else "<!-- {} -->"
    # A delimiter counts anywhere in a line, and takes the whole line.
    delimiter = re.compile(rf"(?m)^([ \t]*).*?({'|'.join(map(re.escape, marks))}).*$")
    source = delimiter.sub(lambda line: line[1] + comment.format(marks[line[2]]), cell["source"])
    if flags.get("solution") and "BEGIN SOLUTION" not in source:
        source = "\n".join([comment.format("BEGIN SOLUTION"), source, comment.format("END SOLUTION")])
    if _is_test(cell):
        source = _AUTOTEST.sub(lambda line: f"{line[1]}### {'HASHED ' * bool(line[2])}AUTOTEST ", source)
        has_autotest = bool(_AUTOTEST.search(source))
        options = ["partial credit"] if _may_score(source) else []
        header = cell_test_headers.write(flags.get("points") or 0, options=options)
        source = cell_test_headers.above(source, f"{header}\n{setup}".strip() if has_autotest else header)
    is_locked = is_code and flags.get("locked") and not flags.get("solution") and not _is_test(cell)
    name = flags.get("grade_id") or cell.get("id") or f"cell-{number}"
    return SolutionCell(
        name, cell["cell_type"], source, (LOCKED,) if is_locked else (), cell.get("attachments")
    )


def _may_score(source: str) -> bool:
    """Whether the cell ends by showing a value. If that is a number, it is the score."""
    code = TransformerManager().transform_cell(_AUTOTEST.sub(r"\1pass #", source))
    try:
        last = ast.parse(code).body[-1]
    except SyntaxError, ValueError, IndexError:
        return False
    rest = code.split("\n")[(last.end_lineno or 1) - 1].encode()[last.end_col_offset :]
    if not isinstance(last, ast.Expr) or rest.strip().startswith(b";"):
        return False
    return not (isinstance(last.value, ast.Call) and _SHOWS_NOTHING.fullmatch(ast.unparse(last.value.func)))


def _add_part(draft: Draft, stored: list[dict[str, Any]], start: int, position: int) -> int:
    """A graded cell's part starts at the heading of its work. Returns where the next may start."""
    cells, flags = draft.cells, _flags(stored[position])
    name, points = cells[position].id, float(flags.get("points") or 0)
    work = next((at for at in range(start, position) if cells[at].has_solution), position)
    work = work if _is_test(stored[position]) else position
    first = max((at for at in range(start, work + 1) if parts.headings(cells[at])), default=start)
    end = position + 1
    if _is_test(stored[position]):
        label = f"Test {len(draft.tasks) + 1}" if _RANDOM_ID.fullmatch(name) else name
        draft.tasks.append(TaskEntry(name, label, draft.title_above(work), points))
    else:
        title = draft.title_above(position)
        about = tuple(task.id for task in draft.tasks if task.title == title)
        label = f"Question {len(draft.questions) + 1}" if _RANDOM_ID.fullmatch(name) else name
        draft.questions.append(QuestionEntry(name, label, points, about))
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
