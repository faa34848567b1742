"""How a rubric is written down: tasks, the subjects that they look at, and their checks."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from numpy.typing import ArrayLike

from grader.errors import UserError
from grader.execution.protocol.forbidden import Forbidden
from grader.records.cell_tests import CellTest
from grader.records.requests import Requests
from grader.records.trace import At
from grader.rubric.evidence.functions import Probe
from grader.rubric.findings import Finding, Findings

# What a mistake in a rubric's own code raises.
RUBRIC_ERRORS = (
    *(ArithmeticError, AssertionError, AttributeError, ImportError, LookupError),
    *(NameError, StopIteration, TypeError, ValueError, UserError),
)
# While a rubric is loaded, every task that it makes, wherever it keeps them.
MADE: ContextVar[list[Task]] = ContextVar("made")
# The ready-made checks' names for the subject that they look at.
_SUBJECTS = ("trained", "model", "models", "search", "sweep", "network", "built", "file")


class Evidence(Protocol):
    @property
    def places(self) -> Iterable[At]: ...


type Finder = Callable[..., Iterable[Evidence]]
type Checker = Callable[..., Finding | Findings]
type Teller = Callable[..., str | Iterable[str] | None]


@dataclass(frozen=True)
class Step:
    """A rubric's function. Its parameters name what it needs: `work`, or subjects."""

    function: Callable[..., Any]
    # A check's title, or what to say when a subject is missing.
    text: str = ""
    points: float = 0
    # Whether what it finds says where in a notebook the task is.
    locates: bool = False
    # Its file and line, if the rubric did not define the function.
    place: str = ""
    # Parameters that keep their defaults, as no subject has their name.
    defaults: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def needs(self) -> list[str]:
        return [name for name in inspect.signature(self.function).parameters if name not in self.defaults]

    def knowing(self, names: set[str]) -> Step:
        """Leaves its default to a parameter that is none of these, as in `kernel=kernel` in a loop."""
        parameters = inspect.signature(self.function).parameters.values()
        unknown = [p.name for p in parameters if p.default is not p.empty and p.name not in names]
        return replace(self, defaults=tuple(unknown))

    @property
    def where(self) -> str:
        code = inspect.unwrap(self.function).__code__
        return self.place or f"{code.co_filename}:{code.co_firstlineno}"

    def __call__(self, available: dict[str, Any]) -> list[Any]:
        """A check's findings, a subject's candidates, or a fact's lines."""
        if self.defaults:
            said = self.function(**{name: available[name] for name in self.needs})
        else:
            said = self.function(*(available[name] for name in self.needs))
        found = list(said) if isinstance(said, Iterable) and not isinstance(said, str) else [said]
        if self.points and not found:
            raise self._gives(None, "a finding on every path", " Return `Right` when nothing is wrong.")
        for each in found:
            if self.points and not isinstance(each, Finding):
                nested = isinstance(each, Iterator | list)
                raise self._gives(each, "Right, Wrong, Held, Note or Flag", " Use `yield from`." * nested)
            if self.locates and each is not None and not hasattr(each, "places"):
                raise self._gives(each, "models, searches, results or plots", "")
        return [each for each in found if each is not None]

    def _gives(self, found: object, wanted: str, hint: str) -> UserError:
        return UserError(f"{self.where}: {self.name} must give {wanted}, not {type(found).__name__}.{hint}")


@dataclass(eq=False)
class Task:
    """The marking scheme of the task that has this id in `lab.toml`."""

    id: str
    subjects: list[Step] = field(default_factory=list, init=False)
    signs: list[Step] = field(default_factory=list, init=False)
    checks: list[Step] = field(default_factory=list, init=False)
    facts: list[Step] = field(default_factory=list, init=False)
    probes: list[Probe] = field(default_factory=list, init=False)
    files: list[str] = field(default_factory=list, init=False)
    forbidden: list[str] = field(default_factory=list, init=False)
    tests: list[CellTest] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        MADE.get([]).append(self)

    @property
    def weight(self) -> float:
        return sum(check.points for check in self.checks) + sum(test.points for test in self.tests)

    def forbid(self, *names: str) -> None:
        """The task is to be done without these libraries, or these full names in them."""
        self.forbidden += [Forbidden(name).name for name in names]

    def probe(self, cases: Mapping[str, Sequence[ArrayLike]], spare: Sequence[ArrayLike] = ()) -> Probe:
        """Has the notebook's functions tried on each case's arguments. One that needs more gets `spare`."""
        self.probes.append(Probe.of(cases, spare, self.forbidden))
        return self.probes[-1]

    def collect(self, name: str) -> str:
        """Has the file of this name kept for `work.files`, if the notebook writes it."""
        self.files.append(name)
        return name

    def subject[F: Finder](self, missing: str) -> Callable[[F], F]:
        """Lists the candidates for something that checks look at, such as a model.

        The one that earns most is marked, and the last wins a tie. With none, `missing` is said and
        this task's checks of it fail; a later task's get None.
        """
        if not isinstance(missing, str):
            raise TypeError(
                'say what to tell a student who has none, as in @task.subject("No model was fitted.")'
            )

        def register(function: F) -> F:
            self.subjects.append(Step(function, missing))
            return function

        return register

    def sign[F: Finder](self, function: F) -> F:
        """Finds the task in a notebook without headings. By default, its subjects do."""
        self.signs.append(Step(function, locates=True))
        return function

    def fact[F: Teller](self, function: F) -> F:
        """Gives lines of text, which markers see beside the answers to each question about this task."""
        self.facts.append(Step(function))
        return function

    def check[F: Checker](self, title: str, points: float) -> Callable[[F], F]:
        """One line of the scheme. The function returns or yields findings."""
        if not isinstance(title, str):
            raise TypeError('the title comes first, as in @task.check("Prints the error", points=2)')

        def register(function: F) -> F:
            self.checks.append(Step(function, title, points))
            return function

        return register

    def expects(
        self,
        title: str,
        points: float,
        ready: Callable[..., Findings],
        *args: Any,
        of: str = "",
        **kwargs: Any,
    ) -> None:
        """A check that is one ready-made check. It gets `work`, the latest subject or `of`, and the rest."""
        if not isinstance(title, str) or not callable(ready):
            raise TypeError('write it as task.expects("Prints the error", 2, expect.prints_error, "test")')
        signature, needs = inspect.signature(ready), []
        for name in list(signature.parameters)[:2]:
            if name == "work":
                needs.append(name)
            elif name in _SUBJECTS and not (of or self.subjects):
                raise TypeError(f"{ready.__name__} needs a subject. Define one first, or name one with `of`")
            elif name in _SUBJECTS:
                needs.append(of or self.subjects[-1].name)
                break
        signature.bind(*needs, *args, **kwargs)
        caller = inspect.stack(0)[1]
        place = f"{caller.filename}:{caller.lineno}"

        def check(*given: Any) -> Findings:
            try:
                return list(ready(*given, *args, **kwargs))
            except RUBRIC_ERRORS as error:
                raise UserError(
                    f"{place}: {ready.__name__} fails with {type(error).__name__}: {error}"
                ) from error

        check.__name__ = re.sub(r"\W+", "_", title.lower()).strip("_")
        parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in needs]
        vars(check)["__signature__"] = inspect.Signature(parameters)
        self.checks.append(Step(check, title, points, place=place))


@dataclass(frozen=True)
class Rubric:
    tasks: dict[str, Task]

    @property
    def requests(self) -> Requests:
        tasks = self.tasks.values()
        inputs = (each for task in tasks for probe in task.probes for each in probe.cases.values())
        files = tuple(name for task in tasks for name in task.files)
        forbidden = {name for task in tasks if task.probes for name in task.forbidden}
        models = any(task.checks for task in tasks) or not any(task.tests for task in tasks)
        return Requests(tuple(inputs), files, tuple(sorted(forbidden)), models=models)
