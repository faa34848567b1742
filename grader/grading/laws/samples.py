"""Tries the laws on sample notebooks that have been graded. It starts no kernel."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from grader.grading.lab_grader import LabGrader
from grader.grading.laws.trials import Tasks, Trials
from grader.grading.solution_run import run_solution
from grader.intake import notebooks
from grader.records.trace import Trace
from grader.rubric import judging
from grader.rubric.attempt import Attempt
from grader.store import files
from grader.store.folder import Store


class _Stored(Struct):
    trace: Trace


class Samples:
    def __init__(self, grader: LabGrader, store: Store, contents: dict[str, bytes]) -> None:
        self._grader, self._store, self._contents = grader, store, contents
        self._reference = run_solution(grader).reference
        self._stub = notebooks.read(grader.solution.stub().ipynb())

    def problems(self, name: str, law: Callable[[Trials], Iterable[str]]) -> tuple[str, ...]:
        stored = files.unpack(files.read(self._store.trace(name)), _Stored)
        if stored is None:
            return (f"{name} has no recorded run to try this on.",)

        def tried(attempt: Attempt) -> tuple[str, ...]:
            return tuple(law(Trials(attempt, self._judge, self._stub)))

        notebook, config = notebooks.read(self._contents[name]), self._grader.config
        return self._grader.assess(notebook, stored.trace, config.limits, config.seed, tried)[0]

    def _judge(self, attempt: Attempt) -> Tasks:
        return judging.judge(self._grader.rubric, self._grader.lab_summary, attempt, self._reference).tasks
