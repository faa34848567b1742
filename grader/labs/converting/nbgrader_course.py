"""Reads an nbgrader course's own settings: nbgrader_config.py and autotests.yml."""

import ast
import re
from pathlib import Path

import msgspec
import yaml
from msgspec import Struct, field

from grader.labs.converting.draft import Draft
from grader.labs.lab import read_text

CONFIG, AUTOTESTS = "nbgrader_config.py", "autotests.yml"
_SHARED_FOLDERS = ("/etc/jupyter", "~/.jupyter")
_SECTIONS = re.compile(r"Clear\w+|IncludeHeaderFooter|CourseDirectory|Execute(Preprocessor)?")
_SNIPPET = re.compile(r"\{\{\s*snippet\s*\}\}")
# What a lab's AUTOTEST does, without spaces: it picks by type, and compares as text.
_CONVERTIBLE = {
    "dispatch": r"type\(\{\}\)",
    "normalize": r"str\(\{\}\)",
    "check": r"""(assert\{\}==|[\w.]*assert_?[eE]quals?\(\{\},)["']+\{\{value\}\}["']+(,.*|\))?""",
}


class Config(Struct, frozen=True):
    """The settings that decide what students get and earn, by nbgrader's names and with its defaults."""

    begin_solution_delimeter: str = "BEGIN SOLUTION"
    end_solution_delimeter: str = "END SOLUTION"
    begin_test_delimeter: str = "BEGIN HIDDEN TESTS"
    end_test_delimeter: str = "END HIDDEN TESTS"
    begin_mark_scheme_delimeter: str = "BEGIN MARK SCHEME"
    end_mark_scheme_delimeter: str = "END MARK SCHEME"
    code_stub: str | dict[str, str] = field(default_factory=dict)
    text_stub: str = "YOUR ANSWER HERE"
    header: str = ""
    footer: str = ""
    include: tuple[str, ...] = ("*",)
    ignore: tuple[str, ...] = ("*.pyc", "feedback")
    timeout: float | None = 30

    @property
    def python_stub(self) -> str:
        usual = "# YOUR CODE HERE\nraise NotImplementedError()"
        return self.code_stub if isinstance(self.code_stub, str) else self.code_stub.get("python", usual)

    @property
    def marks(self) -> dict[str, str]:
        """Our mark for each of its delimiters, and for the usual ones."""
        names = [name for name in self.__struct_fields__ if name.endswith("_delimeter")]
        return {getattr(each, name): getattr(Config(), name) for each in (Config(), self) for name in names}


def find(name: str, draft: Draft) -> Path | None:
    """A file of the course: beside the notebook, or above it as far as the folder that holds source/."""
    files = (folder / name for folder in draft.source.resolve().parents[:3])
    return next((file for file in files if file.is_file()), None)


def config(draft: Draft) -> Config:
    """The files are Python, but they are not run, as they may import nbgrader."""
    shared = [Path(folder, CONFIG).expanduser() for folder in _SHARED_FOLDERS]
    found = {}
    for file in (file for file in [*shared, find(CONFIG, draft)] if file and file.is_file()):
        try:
            tree = ast.parse(read_text(file))
        except SyntaxError as error:
            raise draft.refusal(f"{file} is not Python: {error}") from None
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.stmt)):
            setting = re.match(r"\w+\.(\w+)\.(\w+)", ast.unparse(node))
            if (
                not setting
                or not _SECTIONS.fullmatch(setting[1])
                or setting[2] not in Config.__struct_fields__
            ):
                continue
            try:
                found[setting[2]] = _value(node)
                msgspec.convert(found, Config)
            except TypeError, ValueError:
                problem = f"{file}, line {node.lineno}, has to set `{setting[0]}` to a plain value"
                raise draft.refusal(problem) from None
    return msgspec.convert(found, Config)


def _value(statement: ast.stmt) -> object:
    match statement:
        case ast.Assign([ast.Attribute()], ast.Call(ast.Name("dict"), [], keywords)):
            return {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
        case ast.Assign([ast.Attribute()], value):
            return ast.literal_eval(value)
    raise ValueError


def autotests(draft: Draft) -> str:
    """Takes over the course's templates. Returns the code that its tests need first."""
    if (file := find(AUTOTESTS, draft)) is None:
        raise draft.refusal(f"it has AUTOTEST lines, and the course's {AUTOTESTS} is not beside or above it")
    try:
        kernels = yaml.safe_load(read_text(file))
        settings = kernels.get("python3") or kernels["python"]
        templates = {
            kind: tuple(_SNIPPET.sub("{}", each["test"]) for each in tests)
            for kind, tests in settings["templates"].items()
        }
        own = {key: "".join(_SNIPPET.sub("{}", settings[key]).split()) for key in _CONVERTIBLE}
    except (yaml.YAMLError, AttributeError, LookupError, TypeError) as error:
        raise draft.refusal(f"{file} has no templates for Python that can be read ({error!r})") from None
    for key, pattern in _CONVERTIBLE.items():
        if not re.fullmatch(pattern, own[key]):
            raise draft.refusal(
                f"the `{key}` in {file} cannot be converted, as it is not nbgrader's usual one"
            )
    draft.settings["autotest"] = templates
    return str(settings.get("setup") or "")
