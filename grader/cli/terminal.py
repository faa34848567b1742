"""The progress bar and the closing table. Students' text is never taken for markup or an escape code."""

import contextlib
import shlex
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from grader.records.results import StudentResult, TaskResult
from grader.report import class_flags, status

if TYPE_CHECKING:
    from grader.grading.whole_class import Summary

_ROWS = 40


def inert(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(text: str, style: str = "") -> None:
    Console().print(_text(text, style), soft_wrap=True)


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
            if not live and (step := (doing, 10 * done // total)) not in logged:
                logged.add(step)
                console.print(f"{doing} ({done} of {total} done)", highlight=False)

        yield update


def show(summary: "Summary") -> None:
    results = summary.results
    # In a large class, show the students who need attention first. The class page has the rest.
    listed = results if len(results) <= _ROWS else sorted(results, key=_calm)[:_ROWS]
    table = Table(
        Column("Student", overflow="fold"),
        Column("Automatic points", justify="right"),
        "Lost points in",
        box=box.SIMPLE_HEAD,
    )
    held = sum(len(status.held(result)) for result in results)
    if held:
        table.add_column("Held in")
    table.add_column("Flags", overflow="fold")
    for result in listed:
        table.add_row(*_row(result, with_held=held > 0))
    Console().print(table)
    if len(listed) < len(results):
        say(f"{len(results) - len(listed)} more are on the class page.")
    graded = [result for result in results if result.status == "graded"]
    counts = {
        "not graded": len(results) - len(graded),
        "flagged": sum(bool(result.flags) for result in results),
        "unchanged": summary.unchanged,
        "kept from earlier runs": summary.kept,
    }
    say(
        ", ".join([f"{len(graded)} graded", *(f"{n} {what}" for what, n in counts.items() if n)]) + ".",
        "bold",
    )
    for note in class_flags.notes(results):
        say(note, "yellow")
    command = shlex.join(["grade", "review", str(summary.store.folder)])
    if held:
        say(f"Checks held for a person, neither earned nor lost: {held}. To decide them: {command}", "yellow")
    if pending := sum(len(status.pending(result)) for result in results):
        say(f"Written answers waiting for a marker: {pending}. To mark them: {command}")
    if any(result.status == "grader_error" for result in results):
        say(
            "The grader failed on some submissions. The class page says why; the same command retries.", "red"
        )
    if summary.stand_in_data:
        say("This is stand-in data, so these are not real grades.", "yellow")
    elif summary.data_folder:
        say(f"Graded on the data in {summary.data_folder}")
    say(f"Open {summary.store.index}")


def _calm(result: StudentResult) -> tuple[bool, bool, bool]:
    return result.status == "graded", not status.held(result), not result.flags


def _row(result: StudentResult, with_held: bool) -> list[Text]:
    if result.status == "graded":
        more = " + ?" if status.held(result) else ""
        points = _text(f"{result.points:g}{more} / {sum(task.max_points for task in result.tasks):g}")
    else:
        points = _text(result.status.replace("_", " "), "red")
    row = [_text(result.student), points, _text(_tasks_with(status.lost, result))]
    if with_held:
        row.append(_text(_tasks_with(status.held_points, result)))
    flags = ", ".join(dict.fromkeys(flag.id for flag in result.flags))
    return [*row, _text(flags, "yellow")]


def _tasks_with(points: Callable[[TaskResult], float], result: StudentResult) -> str:
    labels = [task.label for task in result.tasks if points(task) > 0]
    return "every task" if len(labels) == len(result.tasks) > 1 else ", ".join(labels)


def _text(text: str, style: str = "") -> Text:
    return Text(inert(text), style)
