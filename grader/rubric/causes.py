"""Why a task's work may be missing: something that the grader could not see, or a cell that failed."""

import importlib.util
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from grader.execution.protocol.forbidden import is_within
from grader.intake.statements import Statement, is_code
from grader.records.cell_tests import CellTest, Trial
from grader.records.notebook import MACHINE_ERRORS, Incident
from grader.records.trace import At
from grader.rubric.evidence import functions, library_names
from grader.rubric.evidence.run import Run
from grader.rubric.findings import Held, Missing, Wrong
from grader.rubric.scheme import Task

# What these do is recorded, or leaves nothing to record.
_SEEN = {
    "IPython",
    "PIL",
    "google",
    "jax",
    "joblib",
    "keras",
    "matplotlib",
    "mpl_toolkits",
    "numpy",
    "pandas",
}
_SEEN |= {"ipywidgets", "rich", "scipy", "seaborn", "sklearn", "tabulate", "tensorflow", "tqdm", "__main__"}
_UNDEFINED = re.compile(r"NameError: name '(\w+)'")


@dataclass(frozen=True)
class Failure:
    cell: int
    incident: Incident
    # It worked for the student, or nothing says that it did not.
    only_here: bool

    @property
    def text(self) -> str:
        return self.incident.message.rstrip(".")

    @property
    def said(self) -> str:
        return f"Cell {self.cell} fails here ({self.text})"


class Causes:
    def __init__(self, run: Run) -> None:
        self._run, self._code = run, run.code
        self._saved = {cell.number: cell for cell in run.attempt.saved.cells}
        self.failures = []
        for cell in run.attempt.trace.cells:
            if cell.incident and cell.incident.kind != "flood":
                saved = self._saved.get(cell.number, cell)
                lacking = cell.incident.message.startswith(MACHINE_ERRORS) and not saved.saved_error
                self.failures.append(Failure(cell.number, cell.incident, saved.ran_cleanly or lacking))

    def cells(self, task: str, evident: tuple[int, ...]) -> set[int]:
        """Where the task's work is. With no code under its heading, it could be anywhere."""
        section = self._code.section(task)
        return {*section, *evident} if section else set(evident or self._saved)

    def doubts(self, task: str, cells: set[int]) -> Iterator[Held]:
        """Why what was seen of a task may not be all that the student did, the first cause first."""
        untouched, headed = self._code.is_untouched(task), bool(self._code.section(task))
        for failure in self.failures:
            stops = any(s.at.cell in cells for s in self._stopped[failure])
            if failure.only_here and failure.cell <= max(cells) and (stops or not untouched):
                yield self._only_here(failure)
            elif untouched and not self._code.is_written([failure.cell]):
                continue
            elif stops and (failure.cell not in cells or not headed):
                yield self._stopped_by(failure)
            elif failure.cell in cells and not untouched and (why := self._not_its_own(failure)):
                yield Held(f"Cell {failure.cell} {why}.", cause=f"A cell {why}", cell=failure.cell)
        for at, what in self._unseen:
            if at.cell in cells and not untouched:
                yield Held(f"Cell {at.cell} {what}.", cause=f"A cell {what}", cell=at.cell)

    def doubts_of_test(self, test: CellTest, trial: Trial) -> Iterator[Held]:
        """A test sees what the code does, so only a cell that fails can hide the student's work from it."""
        sections, behind = self._run.attempt.sections, self._behind(test, trial)
        for failure in self.failures:
            is_near = failure in behind or sections.get(failure.cell) == test.task
            if failure.only_here and failure.cell <= trial.place.after and is_near:
                yield self._only_here(failure)
        written = [failure for failure in behind if self._code.is_written([failure.cell])]
        for first, later in combinations(behind, 2):
            stops = At(later.cell, later.incident.step) in (s.at for s in self._stopped[first])
            if stops and later in written and sections.get(first.cell) != sections.get(later.cell):
                yield self._stopped_by(first)
        for failure in written:
            if why := self._not_its_own(failure):
                yield Held(f"Cell {failure.cell} {why}.", cause=f"A cell {why}", cell=failure.cell)

    def behind_test(self, test: CellTest, trial: Trial) -> Wrong | None:
        """The first cell that fails, and so leaves undone what the test looks at."""
        for failure in self._behind(test, trial):
            if failure.text.startswith("NotImplementedError"):
                message = f"This is not done yet: cell {failure.cell} still raises `NotImplementedError`."
                return Missing(message, cell=failure.cell)
            return self._failed(failure)
        return None

    def _behind(self, test: CellTest, trial: Trial) -> list[Failure]:
        """The failures above a test that touch a name which it reads, directly or through a function."""
        after, raised = trial.place.after, trial.outcome and trial.outcome.raised
        names = set(re.findall(r"\w+", test.source)) | {raised.missing if raised else ""}
        for statement in reversed(self._code.statements):
            if statement.defines and statement.at.cell <= after and statement.binds & names:
                names |= statement.reads
        found = []
        for failure in self.failures:
            affected = [s for s in (*self._undone(failure), *self._stopped[failure]) if s.at.cell <= after]
            is_unset = any(names & (s.binds | s.changes - self._code.imports.keys()) for s in affected)
            found += [failure] if is_unset else []
        return found

    def _only_here(self, failure: Failure) -> Held:
        message = f"{failure.said}, though it may have worked for you.{self._hint(failure)}"
        return Held(message, cause=f"Fails only here: {failure.text}", cell=failure.cell)

    def _stopped_by(self, failure: Failure) -> Held:
        message = f"{failure.said}, and this task's code depends on it.{self._hint(failure)}"
        return Held(message, cause="Stopped by an earlier cell that fails", cell=failure.cell)

    def _failed(self, failure: Failure) -> Wrong:
        message = f"Cell {failure.cell} did not run cleanly. {failure.text}.{self._hint(failure)}"
        return Wrong(
            message, "Mend that first. Then restart the kernel and run all cells.", cell=failure.cell
        )

    def not_by_hand(self, task: Task, cells: set[int]) -> Held | None:
        """With no function to try, a forbidden library may have done the work, or only have checked it."""
        trace = self._run.attempt.trace
        tried = [function for probe in task.probes for function in functions.tried(trace, probe)]
        if not task.forbidden or any(call.outputs for function in tried for call in function.calls.values()):
            return None
        for at, used in self._library_names:
            for name in task.forbidden if at.cell in cells else ():
                if any(is_within(full, name) for full in used):
                    message = (
                        f"Cell {at.cell} uses `{name}`, and the task is to be done without it. "
                        "The grader cannot tell whether it does the work or only checks it."
                    )
                    return Held(message, cause=f"A task to be done by hand uses `{name}`", cell=at.cell)
        return None

    @cached_property
    def _library_names(self) -> list[tuple[At, set[str]]]:
        """Those that each of the student's own statements uses."""
        found = library_names.used(self._code.statements)
        return [(statement.at, used) for statement, used in found if statement.at not in self._code.given]

    def mistake(self, task: str, cells: set[int]) -> Wrong | None:
        """What the student did that kept the task's code from running."""
        for failure in self.failures:
            if failure.cell in cells and self._code.is_written([failure.cell]):
                return self._failed(failure)
        for cell in self._saved.values():
            under = self._run.attempt.sections.get(cell.number) == task
            if under and cell.kind != "code" and is_code(cell.source):
                message = (
                    f"Cell {cell.number} holds code, but it is a raw or Markdown cell, so it does not run."
                )
                return Wrong(message, "Make it a code cell.", cell=cell.number)
        return None

    def order(self, cells: set[int]) -> str:
        """Says so if these cells were last run in another order than that of the notebook."""
        counts = [(cell.count, cell.number) for cell in self._saved.values() if cell.count]
        for count, number in counts:
            early = (other for then, other in counts if other > number and then < count)
            if number in cells and (later := next(early, None)):
                return f"You ran cell {later} before cell {number}, but a notebook is graded from the top."
        return ""

    @cached_property
    def _stopped(self) -> dict[Failure, list[Statement]]:
        """The statements that depend on what each failure left undone."""
        return {failure: self._code.depending_on(self._undone(failure)) for failure in self.failures}

    def _undone(self, failure: Failure) -> list[Statement]:
        start = At(failure.cell, failure.incident.step)
        return [s for s in self._code.statements if s.at.cell == start.cell and s.at >= start]

    def _not_its_own(self, failure: Failure) -> str:
        if failure.incident.kind == "not_run":
            return "was not run, as earlier cells used up the notebook's limits"
        sections = self._run.attempt.sections
        earlier = {task for cell, task in sections.items() if cell < failure.cell} - {
            sections.get(failure.cell)
        }
        skipped = any(map(self._code.is_untouched, earlier))
        if skipped and _UNDEFINED.match(failure.text) and not self._hint(failure):
            return "needs a name that may be missing because an earlier task is not done"
        return ""

    def _hint(self, failure: Failure) -> str:
        if name := _UNDEFINED.match(failure.text):
            setters = [s.at.cell for s in self._code.statements if name[1] in s.binds]
            if setters and setters[0] > failure.cell:
                return f" `{name[1]}` is first set in cell {setters[0]}, so the cells are out of order."
        return ""

    @cached_property
    def _unseen(self) -> list[tuple[At, str]]:
        trace, code = self._run.attempt.trace, self._code
        found = [(gap.at, gap.message) for gap in trace.gaps]
        what = "is one of the lab's own, so the code added to it was not run"
        found += [(At(number, 0), what) for number in self._run.attempt.discarded]
        for cell in trace.cells:
            if cell.incident and cell.incident.kind == "flood":
                found.append((At(cell.number, 0), "puts out more than the grader keeps"))
        # A trace has the version of each library that the lab names.
        packages = set(code.imports.values()) - trace.versions.keys()
        for package in sorted(filter(_is_unrecorded, packages)):
            importing = [s for s in code.statements if package in dict(s.imports).values()]
            what = f"uses `{package}`, whose work the grader cannot see"
            found += [(statement.at, what) for statement in code.depending_on(importing)]
        own_models = [statement for statement in code.statements if statement.defines_model]
        what = "uses a model class of its own, whose work the grader may not see"
        return found + [(statement.at, what) for statement in code.depending_on(own_models)]


def _is_unrecorded(package: str) -> bool:
    """A module of the student's own is not installed, and works through the libraries that are."""
    known = not package or package in _SEEN or package in sys.stdlib_module_names
    return not known and package not in ("checks", "rubric") and importlib.util.find_spec(package) is not None
