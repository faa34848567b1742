"""A lab is a pair of folders: assignment/<name>, which is public, and solutions/<name>."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Annotated

import msgspec
import tomli_w
from msgspec import Meta, Struct, field
from packaging.requirements import Requirement

from grader import bundled
from grader.errors import UserError
from grader.labs import parts, solution_cells
from grader.labs.solution_cells import SolutionCell
from grader.records.limits import Limits

DEFAULT_FILE = "default.txt"
NOTEBOOK_FILES, HANDED_IN = "notebook-files", "handed-in"
Points = Annotated[float, Meta(ge=0)]


class Strict(Struct, frozen=True, forbid_unknown_fields=True):
    """Part of a TOML file, in which a misspelt key is an error."""


class TaskEntry(Strict, frozen=True):
    id: str
    label: str
    title: str
    points: Points
    all_or_nothing: bool = False


class QuestionEntry(Strict, frozen=True):
    id: str
    label: str
    points: Points
    tasks: tuple[str, ...] = ()


class Settings(Strict, frozen=True):
    """What lab.toml holds."""

    title: str
    # With neither tasks nor questions here, the solution's headings give them.
    task: tuple[TaskEntry, ...] = ()
    question: tuple[QuestionEntry, ...] = ()
    data_credit: str = ""
    # Regular expressions that this lab's notebooks match, and other labs' don't.
    telltales: tuple[str, ...] = ()
    # The solution's line that sets the seed, such as "ID = 1234".
    seed_line: Annotated[str, Meta(pattern=r"^$|\d$")] = ""
    limits: Limits = Limits()
    # An extra of this package that the notebooks need. It is named after the library that it brings.
    extra: str = ""
    # A lab beside this one, whose data.py it shares.
    data_from: Annotated[str, Meta(pattern=r"^[\w-]*$")] = ""
    # A CSV file in the lab's public folder, which replaces data.py, and its columns of labels.
    data: str = ""
    target: str | tuple[str, ...] = ""
    # Libraries with scikit-learn's interface, by the names that notebooks import.
    libraries: tuple[Annotated[str, Meta(pattern=r"^\w+$")], ...] = ()
    # What notebooks need, as pip names it.
    requirements: tuple[str, ...] = ()
    # What `# AUTOTEST` compares, by the type of the value.
    autotest: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for requirement in self.requirements:
            Requirement(requirement)
        if self.autotest and "default" not in self.autotest:
            raise ValueError("`autotest` needs a `default`, for the types that it does not list")
        if self.target and not self.data:
            raise ValueError("`target` is a column of the CSV file that `data` names, and there is no `data`")
        if self.data.lower().endswith((".gz", ".zip", ".xlsx", ".xls")):
            raise ValueError(
                f"`data` must be a plain CSV file. Save {self.data!r} as one, or write a data.py"
            )
        if self.data and self.data_from:
            raise ValueError("give `data` or `data_from`, and not both")
        if PureWindowsPath(self.data).anchor or ".." in PureWindowsPath(self.data).parts:
            raise ValueError(f"`data` must be a file in lab.toml's own folder, and {self.data!r} is not")
        entries: list[TaskEntry | QuestionEntry] = [*self.task, *self.question]
        for names in ([entry.id for entry in entries], [entry.label for entry in entries]):
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"{twice[0]!r} names two tasks or questions")
        for question in self.question:
            if unknown := set(question.tasks) - {task.id for task in self.task}:
                raise ValueError(f"{question.id} is about {min(unknown)!r}, which is not a task")
        for telltale in self.telltales:
            try:
                re.compile(telltale)
            except re.error as error:
                raise ValueError(f"the telltale {telltale!r} is not a regular expression: {error}") from None

    @property
    def default_seed(self) -> int | None:
        return int(re.findall(r"\d+", self.seed_line)[-1]) if self.seed_line else None

    @property
    def max_points(self) -> float:
        return sum(task.points for task in self.task) + sum(question.points for question in self.question)


@dataclass(frozen=True)
class Lab:
    """The paths of a lab's files. Those outside `private` can be used without the solutions."""

    root: Path
    name: str

    @property
    def public(self) -> Path:
        return self.root / "assignment" / self.name

    @property
    def private(self) -> Path:
        return self.root / "solutions" / self.name

    @property
    def recipe_files(self) -> list[Path]:
        """data.py, and the modules beside it."""
        folder = self.public.with_name(self.settings.data_from or self.name)
        return sorted({folder / "data.py", *folder.glob("*.py")} - {folder / "checks.py"})

    @property
    def stub(self) -> Path:
        return self.public / f"{self.name}.ipynb"

    @property
    def solution(self) -> Path:
        return self.private / "solution.ipynb"

    @property
    def rubric_files(self) -> list[Path]:
        return [file for file in (self.public / "checks.py", self.private / "rubric.py") if file.exists()]

    @cached_property
    def settings(self) -> Settings:
        if self._written.task or self._written.question:
            return self._written
        found = parts.by_headings(self.solution_cells(), self.solution)[0]
        if not found:
            raise UserError(
                f"The lab has no task: lab.toml lists none, and {self.solution} has no test cell."
            )
        tasks = [TaskEntry(p.id, p.label, p.title, p.points) for p in found if p.is_task]
        questions = [QuestionEntry(p.id, p.label, p.points) for p in found if not p.is_task]
        try:
            return msgspec.structs.replace(self._written, task=tuple(tasks), question=tuple(questions))
        except ValueError as error:
            raise UserError(f"{self.solution}: {error}. Give each its own heading.") from None

    @cached_property
    def _written(self) -> Settings:
        return read_toml(self.public / "lab.toml", Settings)

    @property
    def is_found_by_headings(self) -> bool:
        """Whether the labels in lab.toml say where its parts are. Otherwise its cells do."""
        return self.settings is self._written and not parts.is_tagged(self.solution_cells())

    def solution_cells(self) -> list[SolutionCell]:
        return solution_cells.read(read_text(self.solution), self.solution)

    def notebook_files(self, secret: bool) -> dict[str, bytes]:
        """What every notebook finds beside itself. Students don't get the secret ones."""
        return files_in((self.private if secret else self.public) / NOTEBOOK_FILES)

    def handed_in(self) -> dict[str, bytes]:
        """What the solution has beside it, as students have their own."""
        return files_in(self.private / HANDED_IN)

    def earlier_editions(self) -> list[str]:
        """Hashes of the sentences of earlier editions, which students may still hand in."""
        file = self.public / "editions.txt"
        lines = map(str.strip, read_text(file).splitlines()) if file.exists() else ()
        return [line for line in lines if line and not line.startswith("#")]

    def files(self) -> dict[str, bytes]:
        """Every file of the lab that can affect a grade, by its path from the root."""
        sources = [*self.recipe_files, self.public / self.settings.data]
        found = {f.relative_to(self.root).as_posix(): f.read_bytes() for f in sources if f.is_file()}
        for folder in (self.public, self.private):
            for name, content in files_in(folder, ("data", "demo.toml", "mistakes.toml")).items():
                found[(folder / name).relative_to(self.root).as_posix()] = content
        return found


@dataclass(frozen=True)
class NotebookLab(Lab):
    """A lab that is one notebook, at `root`. Workers get it in the usual folders."""

    @property
    def public(self) -> Path:
        return self.root

    private = solution = public

    @cached_property
    def _written(self) -> Settings:
        return Settings(parts.title(self.solution_cells()) or self.name)

    def files(self) -> dict[str, bytes]:
        usual = Lab(Path(), self.name)
        settings = tomli_w.dumps({"title": self.settings.title}).encode()
        return {
            (usual.public / "lab.toml").as_posix(): settings,
            usual.solution.as_posix(): self.root.read_bytes(),
        }


def files_in(folder: Path, skipped: Collection[str] = ()) -> dict[str, bytes]:
    """By their paths in it, less hidden files and what lies under the `skipped` names."""
    found = {}
    for file in sorted(folder.rglob("*")):
        path = file.relative_to(folder)
        hidden = any(part.startswith((".", "__pycache__")) for part in path.parts)
        if file.is_file() and not hidden and path.parts[0] not in skipped:
            found[path.as_posix()] = file.read_bytes()
    return found


def name_from(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-") or "lab"


def locate(name: str | None = None) -> Lab:
    """Finds a lab by its bundled name, its root folder, its public or private folder, or its notebook.

    Without a name, it is the default lab.
    """
    root = bundled.ASSIGNMENTS.parent
    if not name and not bundled.ASSIGNMENTS.exists():
        raise UserError(
            "This is a student's copy of the grader, which holds no labs. Run: grade check NOTEBOOK"
        )
    name = name or read_text(bundled.ASSIGNMENTS / DEFAULT_FILE).strip()
    folder = Path(name).expanduser().resolve()
    if folder.suffix.lower() == ".ipynb":
        return NotebookLab(folder, name_from(folder.stem))
    own = _labs_in(folder)
    if len(own) > 1:
        raise UserError(
            f"{name} holds several labs. Choose one, as in --lab {Path(name, 'assignment', own[0])}"
        )
    if own:
        return Lab(folder, own[0])
    if name in _labs_in(root):
        return Lab(root, name)
    if folder.parent.name in ("assignment", "solutions") and folder.name in _labs_in(folder.parent.parent):
        return Lab(folder.parent.parent, folder.name)
    raise UserError(
        f"There is no lab {name!r}. Give --lab one of {', '.join(_labs_in(root))}, "
        "a notebook with test cells, or a folder that holds assignment/<name>/lab.toml and solutions/<name>/."
    )


def labs_in(root: Path) -> list[Lab]:
    return [Lab(root, name) for name in _labs_in(root)]


def _labs_in(root: Path) -> list[str]:
    return sorted(file.parent.name for file in root.glob("assignment/*/lab.toml"))


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def read_toml[T](file: Path, kind: type[T]) -> T:
    try:
        return msgspec.convert(tomllib.loads(read_text(file)), kind)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UserError(f"{file}: {error}") from None
