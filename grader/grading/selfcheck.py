"""Finds slips that would cost a student points, using only what the handout holds."""

from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest

from grader.execution.replay import platform
from grader.grading import private_checks
from grader.intake.outline import sentences
from grader.intake.outline.answers import is_placeholder
from grader.intake.statements import statements
from grader.labs.handout import Handout
from grader.records.notebook import Cell, Incident, Notebook
from grader.records.results import StudentResult, TaskResult
from grader.records.trace import At, Trace
from grader.records.unchecked import Need
from grader.report import causes
from grader.report.selfcheck_summary import Advice
from grader.report.status import checks_of, held_points

# The flags that mean the grader could not see some of the work.
_UNSEEN = ("patched",)
_LACKING: dict[Need, str] = {
    "number": "It asks for a printed result, and its cells print none.",
    "figure": "It asks for a figure, and none was drawn.",
}


def lacking(handout: Handout, result: StudentResult, trace: Trace) -> dict[str, dict[Need, str]]:
    """For each task, what its private checks need and its cells do not show."""
    found = {}
    for task in result.tasks:
        needed = {part.needs for part in handout.unchecked if part.task == task.id}
        if not held_points(task) and (absent := needed - private_checks.shown(task, trace)):
            found[task.id] = {need: message for need, message in _LACKING.items() if need in absent}
    return found


def problems(
    handout: Handout, result: StudentResult, cells: tuple[Cell, ...], absent: dict[str, dict[Need, str]]
) -> Iterator[Advice]:
    """`absent` is what `lacking` gives."""
    yield from _failures(cells)
    if any(flag.id == "default-id" for flag in result.flags):
        yield Advice("Your ID", f"The seed is still the lab's default, {result.seed}. Put your own ID there.")
    elif result.seed is None and handout.reference.seed is not None:
        yield Advice("Your ID", "The notebook never seeds NumPy. Keep the cell that seeds it with your ID.")
    said = {*causes.repeats(result), *_about_failures(result, cells)}
    for task in result.tasks:
        own = tuple(cell for cell in cells if cell.number in task.cells)
        yield from _in_task(handout, task, own, said, absent.get(task.id, {}).values())
    if blank := [question for question in result.questions if not question.answer]:
        where = ", ".join(question.label for question in blank)
        message = "No answer was found. Write it in a Markdown cell under the question's heading."
        yield Advice(where, message, f"question-{blank[0].id}")
    for question in result.questions:
        if question.answer and is_placeholder(question.answer):
            message = f"Its answer is only “{question.answer}”."
            yield Advice(question.label, message, f"question-{question.id}")


def not_checked(handout: Handout) -> Iterator[Advice]:
    """What the private checks look at, and where."""
    labels = {task.id: task.label for task in handout.lab_summary.tasks}
    for words in dict.fromkeys(part.words for part in handout.unchecked):
        tasks = [labels[part.task] for part in handout.unchecked if part.words == words]
        yield Advice(", ".join(tasks), f"{words.capitalize()}.")


def unseen(result: StudentResult, cells: tuple[Cell, ...]) -> Iterator[Advice]:
    """Each cause of held checks, and what the student can do about it."""
    troubled = {cell.number for cell in cells if cell.incident}
    for cause in causes.holds(result):
        if cause.cell in troubled:
            remedy = f"Make cell {cause.cell} run cleanly here, and check again. Otherwise a person decides."
        else:
            remedy = (
                "If your work is right, hand it in, and a person decides. To have it judged at once, "
                "use the lab's libraries and data as the task describes, and label what you print."
            )
        task, check = cause.checks[0]
        yield Advice(", ".join(cause.labels), f"{cause.message} {remedy}", f"check-{task.id}-{check.id}")


def notes(handout: Handout, result: StudentResult, cells: tuple[Cell, ...]) -> Iterator[Advice]:
    stubs = {_squeezed(cell) for cell in handout.stub.cells if "# TODO:" in cell.source}
    code = [cell for cell in cells if cell.kind == "code"]
    started = {
        n
        for task in result.tasks
        if _own(handout, [c for c in code if c.number in task.cells])
        for n in task.cells
    }
    for cell, following in zip_longest(cells, cells[1:]):
        # Some leave the stub as it is, and work in a new cell below it.
        if (
            cell.number in started
            and _squeezed(cell) in stubs
            and not (following and _own(handout, [following]))
        ):
            yield Advice(f"Cell {cell.number}", "Its `TODO` is as the lab left it.", f"cell-{cell.number}")
    for cell in cells:
        if cell.incident and cell.incident.kind == "flood":
            yield Advice(f"Cell {cell.number}", cell.incident.message, f"cell-{cell.number}")
    for question in result.questions:
        if question.only_code:
            message = "Only code stands under it. If it asks for words, write them in a Markdown cell."
            yield Advice(question.label, message, f"question-{question.id}")
    for flag in result.flags:
        if flag.id in _UNSEEN:
            yield Advice("Your instructor will be told", flag.message.removesuffix(" Please look."))
    here = platform.versions(handout.lab_summary.libraries)
    if other := [
        f"{name} {here.get(name, 'is missing')} (grading has {version})"
        for name, version in handout.versions.items()
        if name != "Python" and here.get(name) != version
    ]:
        yield Advice("Libraries", f"You have {', '.join(other)}. Run `pip install -r requirements.txt`.")


def _failures(cells: tuple[Cell, ...]) -> Iterator[Advice]:
    failed = list(_first_causes(cells))
    for incident, group in groupby(failed, lambda pair: pair[1]):
        first, *later = (number for number, _ in group)
        where = f"Cell {first}" + (f" and {len(later)} more" if later else "")
        prefix = "It fails on a run from the top. " if incident.kind == "error" else ""
        yield Advice(where, prefix + incident.message, f"cell-{first}")


def _first_causes(cells: tuple[Cell, ...]) -> Iterator[tuple[int, Incident]]:
    """The failures, less those for lack of a name that an earlier failure left unset."""
    unset: set[str] = set()
    for cell in cells:
        if (incident := cell.incident) is None or incident.kind == "flood":
            continue
        if not any(incident.message.startswith(f"NameError: name '{name}'") for name in unset):
            yield cell.number, incident
        for statement in statements(Notebook((cell,))):
            if statement.at >= At(cell.number, incident.step):
                unset |= statement.binds


def _about_failures(result: StudentResult, cells: tuple[Cell, ...]) -> Iterator[str]:
    """The checks whose message quotes a cell's failure, which is listed already."""
    failures = {cell.number: cell.incident.message.rstrip(".") for cell in cells if cell.incident}
    for found in checks_of(result):
        cell = found.check.cell
        if cell in failures and failures[cell] in found.check.message:
            yield found.item


def _in_task(
    handout: Handout, task: TaskResult, cells: tuple[Cell, ...], said: set[str], absent: Iterable[str]
) -> Iterator[Advice]:
    """`said` holds the checks whose reason is given elsewhere."""
    anchor, held = f"task-{task.id}", held_points(task)
    if not task.points and not held and not _own(handout, list(cells)) and _asks_for_code(handout, task):
        if cells:
            yield Advice(task.label, "It is not done: there is no code of yours under its heading.", anchor)
        else:
            yield Advice(
                task.label, "It was not found. Keep its heading, and put your code below that.", anchor
            )
        return
    short = [check for check in task.checks if check.status in ("failed", "partial")]
    for check in short:
        if f"{task.id}/{check.id}" not in said:
            yield Advice(task.label, check.message, f"check-{task.id}-{check.id}")
    # A cell that fails explains what it did not get to show.
    if not any(cell.incident for cell in cells) and (task.points or not short):
        yield from (Advice(task.label, message, anchor) for message in absent)


def _asks_for_code(handout: Handout, task: TaskResult) -> bool:
    """A task may be only one more test of the work of another."""
    own = [cell.source for cell in handout.text.cells if cell.part == task.id and cell.kind == "code"]
    return handout.text.has_headings or any("# TODO:" in source or "..." in source for source in own)


def _own(handout: Handout, cells: list[Cell]) -> bool:
    """Whether these cells hold a line of code that is not in the stub."""
    given = {_squeezed(cell) for cell in handout.stub.cells}
    changed = tuple(cell for cell in cells if _squeezed(cell) not in given)
    return any(sentences.code_lines(Notebook(changed)))


def _squeezed(cell: Cell) -> str:
    return "".join(cell.source.split())
