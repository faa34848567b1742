"""The progress bar and the closing table. Students' text is never taken for markup or an escape code."""

import contextlib
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from grader.records.results import WITHDRAWN, StudentResult, TaskResult
from grader.report import class_flags, late_penalty, status
from grader.report.text import number
from grader.store.decisions import Penalty
from grader.store.marks_database import MarksDatabase

if TYPE_CHECKING:
    from grader.grading.whole_class import Summary

_ROWS = 40
# A note names this many students, to fit a screen.
_NAMED = 10


def inert(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(text: str, style: str = "") -> None:
    Console().print(_text(text, style), soft_wrap=True)


def listed(heading: str, lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _NAMED} more"] if len(lines) > _NAMED else []
    return "\n  ".join([heading, *map(inert, lines[:_NAMED]), *more])


@contextlib.contextmanager
def progress() -> Iterator[Callable[[int, int, str], None]]:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    live = console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=not live, refresh_per_second=2) as bar:
        task, logged = bar.add_task("Starting", total=None), set()

        def update(done: int, total: int, doing: str) -> None:
            bar.update(task, completed=done, total=total, description=doing)
            # A log gets a line for each tenth of the class.
            if not live and (step := (doing, 10 * done // max(total, 1))) not in logged:
                logged.add(step)
                console.print(f"{doing} ({done} of {total} done)", highlight=False)

        yield update


def show(summary: Summary) -> None:
    results = summary.results
    # In a large class, show the students who need attention first. The class page has the rest.
    shown = results if len(results) <= _ROWS else sorted(results, key=_calm)[:_ROWS]
    is_marked = any(result.automatic_points is not None or result.given for result in results)
    table = Table(
        Column("Student", overflow="fold"),
        Column("Points" if is_marked else "Automatic points", justify="right"),
        "Lost points in",
        box=box.SIMPLE_HEAD,
    )
    held = sum(len(status.held(result)) for result in results)
    if held:
        table.add_column("Held in")
    table.add_column("Flags", overflow="fold")
    for result in shown:
        table.add_row(*_row(result, with_held=held > 0))
    Console().print(table)
    if len(shown) < len(results):
        say(f"{len(results) - len(shown)} more are on the class page.")
    graded = [result for result in results if result.status == "graded"]
    counts = {
        "not graded": sum(result.points is None for result in results),
        "given points by hand": sum(bool(result.given) for result in results),
        "flagged": sum(bool(status.open_flags(result)) for result in results),
        "unchanged": summary.unchanged,
        "kept from earlier runs": summary.kept,
    }
    say(
        ", ".join([f"{len(graded)} graded", *(f"{n} {what}" for what, n in counts.items() if n)]) + ".",
        "bold",
    )
    penalty = late_penalty.penalty(MarksDatabase(summary.store.marks))
    for heading, lines in {**_notes(results, penalty), **summary.notes}.items():
        for line in listed(f"{heading} ({len(lines)}):", lines).split("\n") if lines else ():
            say(line)
    if late_penalty.is_set(penalty) and not (
        summary.tells_lateness or any(result.late for result in results)
    ):
        say(
            f"Late work has {late_penalty.in_words(penalty)}, but nothing says who was late. "
            "Give --roster an English Moodle worksheet, or name them with --late.",
            "yellow",
        )
    for note in class_flags.notes(results):
        say(note, "yellow")
    command = shlex.join(["grade", "review", str(summary.store.folder)])
    if held:
        say(f"Checks held for a person, neither earned nor lost: {held}. To decide them: {command}", "yellow")
    if pending := sum(len(status.pending(result)) for result in results):
        say(f"Written answers waiting for a marker: {pending}. To mark them: {command}")
    if stale := sum(len(status.stale(result)) for result in results):
        say(
            f"Stale marks, given to work that has changed since: {stale}. To settle them: {command}", "yellow"
        )
    if any(result.status == "grader_error" for result in results):
        say(
            "The grader failed on some submissions. The class page says why; the same command retries.", "red"
        )
    if summary.stand_in_data:
        say("This is stand-in data, so these are not real grades.", "yellow")
    elif summary.data_folder:
        say(f"Graded on the data in {summary.data_folder}")
    say(f"Open {summary.store.index}")


def _notes(results: Sequence[StudentResult], penalty: Penalty) -> Mapping[str, list[str]]:
    return {
        "Not handed in": [
            result.student for result in results if status.is_absent(result) and not result.given
        ],
        f"Late, with {late_penalty.in_words(penalty)}": [
            f"{result.student}: {late_penalty.effect(penalty, result)}" for result in results if result.late
        ],
        "No longer among the submissions; --remove ID takes one out": [
            result.student
            for result in results
            if any(flag.id == WITHDRAWN for flag in status.open_flags(result))
        ],
        "The newest files cannot be graded, so the earlier grade stays": [
            result.student for result in results if result.is_earlier_work
        ],
    }


def _calm(result: StudentResult) -> tuple[bool, bool, bool]:
    return result.points is not None, not status.held(result), not status.open_flags(result)


def _row(result: StudentResult, with_held: bool) -> list[Text]:
    if result.points is not None:
        # As in the report, unmarked answers count neither in the points nor in what they are out of.
        most = result.max_points - sum(question.max_points for question in status.pending(result))
        more = " + ?" if status.held(result) else ""
        points = _text(f"{number(result.points)}{more} / {number(most)}")
    else:
        points = _text(result.status.replace("_", " "), "red")
    row = [_text(result.student), points, _text(_tasks_with(status.lost, result))]
    if with_held:
        row.append(_text(_tasks_with(status.held_points, result)))
    flags = ", ".join(dict.fromkeys(flag.id for flag in status.open_flags(result)))
    return [*row, _text(flags, "yellow")]


def _tasks_with(points: Callable[[TaskResult], float], result: StudentResult) -> str:
    labels = [task.label for task in result.tasks if points(task) > 0]
    return "every task" if len(labels) == len(result.tasks) > 1 else ", ".join(labels)


def _text(text: str, style: str = "") -> Text:
    return Text(inert(text), style)
