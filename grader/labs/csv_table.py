"""The CSV file that lab.toml names in place of a data.py. It is read as the solution reads it."""

import ast
import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from grader import sheets
from grader.errors import UserError
from grader.labs.lab import Lab
from grader.labs.solution import Solution
from grader.records.dataset import Dataset

# The options of `read_csv` that say how a file is written, and not which part of it is wanted.
_FORMAT = {"sep", "delimiter", "decimal", "thousands", "encoding", "quotechar", "comment", "skipinitialspace"}
_FORMAT |= {"header", "names", "skiprows", "skipfooter", "na_values", "keep_default_na"}
# A number, perhaps after a sign or a currency's symbol.
_AMOUNT = r"\W*\d"
# A simple majority.
_MOST = 0.5
_DECIMAL_COMMA = r"\s*[+-]?[\d.]+(?:,\d+)?\s*"


class CsvTable:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._file = lab, lab.public / lab.settings.data
        if not self._file.is_file():
            raise UserError(f"{self._file} is missing. lab.toml names it as the lab's `data`.")
        if (lab.public / "data.py").exists():
            raise UserError(f"{lab.public} has both a data.py and `data` in lab.toml. Remove one of them.")
        self.content = self._file.read_bytes()
        calls = [node for node in _solution_nodes(lab) if isinstance(node, ast.Call)]
        self.options = _options(calls)
        # Where notebooks find it.
        self.paths = self._opened_as() or [lab.settings.data]

    def dataset(self) -> Dataset:
        frame, target = self._frame(), self._lab.settings.target
        names = [target] if isinstance(target, str) else target
        targets = [self._column(frame, name) for name in names if name]
        if len(targets) == len(frame.columns):
            raise self._error("it has no column besides the target.")
        for name in frame[targets].select_dtypes(exclude="number"):
            self._require_classes(frame[name].dropna().astype(str))
        if not targets:
            return Dataset(frame)
        return Dataset(frame.drop(columns=targets), frame[targets])

    def _require_classes(self, texts: Any) -> None:
        """Classes repeat. Amounts that mostly differ are numbers, which something has turned into text."""
        import pandas as pd

        if texts.str.match(_AMOUNT).mean() > _MOST and texts.nunique() > _MOST * len(texts):
            odd = texts[pd.to_numeric(texts, errors="coerce").isna()].head(1).tolist()
            raise self._error(
                f"the target {texts.name!r} holds {', '.join(map(repr, odd))}, which is not a plain number. "
                "Mend the file, or pass `thousands` or `na_values` to `read_csv` in the solution."
            )

    def _opened_as(self) -> list[str]:
        texts = {_path(node).replace("\\", "/") for node in _solution_nodes(self._lab)}
        paths = sorted(text for text in texts if text.casefold().endswith(f"/{self._file.name.casefold()}"))
        inside = [path for path in paths if _is_inside(path)]
        if paths and not inside:
            raise UserError(
                f"{self._lab.solution} opens {paths[0]!r}, which students will not have. "
                f"Open {self._lab.settings.data!r} instead."
            )
        bare = sorted(text for text in texts if text.casefold() == self._file.name.casefold())
        return list(dict.fromkeys(str(PurePosixPath(path)) for path in inside or bare))

    def _frame(self) -> Any:
        import pandas as pd

        options = dict(self.options)
        if not options.keys() & {"sep", "delimiter"}:
            first_line = self.content.lstrip().partition(b"\n")[0]
            options["sep"] = max(",;\t|", key=lambda mark: first_line.count(mark.encode()))
        try:
            frame = pd.read_csv(io.BytesIO(self.content), **options)
        except UnicodeError:
            raise self._error("it is not UTF-8 text. Save it as CSV UTF-8.") from None
        except (ValueError, LookupError) as error:
            raise self._error(f"it is not a CSV table. {str(error).strip()}") from None
        unnamed = [name for name in frame.columns[1:] if str(name).startswith("Unnamed: ")]
        if not isinstance(frame.index, pd.RangeIndex) or frame[unnamed].notna().any(axis=None):
            raise self._error("its first row does not name every column. Remove any title above the header.")
        if frame.empty:
            raise self._error("it has no rows below its header.")
        for name, column in frame.select_dtypes(exclude="number").items():
            texts = column.dropna().astype(str)
            commas = texts[texts.str.contains(",")]
            if options.get("sep") != "," and len(commas) and texts.str.fullmatch(_DECIMAL_COMMA).all():
                raise self._error(
                    f"{commas.iloc[0]!r} under {name!r} would be read as text. "
                    'Pass `decimal=","` or `thousands=","` to `read_csv` in the solution.'
                )
        return frame

    def _column(self, frame: Any, name: str) -> Any:
        if name in frame.columns:
            return name
        found = [column for column in frame.columns if sheets.folded(str(column)) == sheets.folded(name)]
        if len(found) != 1:
            listed = ", ".join(repr(column) for column in frame.columns)[:500]
            raise self._error(f"the `target` {name!r} must name one of its columns, which are {listed}.")
        return found[0]

    def _error(self, problem: str) -> UserError:
        return UserError(f"{self._file}: {problem}")


def _solution_nodes(lab: Lab) -> Iterator[ast.AST]:
    for cell in Solution.of(lab).cells:
        if cell.kind == "code":
            with contextlib.suppress(SyntaxError, ValueError):
                yield from ast.walk(ast.parse(re.sub(r"(?m)^([ \t]*)[%!][%\w].*", r"\1pass", cell.source)))


def _options(calls: list[ast.Call]) -> dict[str, Any]:
    """Those that the solution's first `read_csv` spells out."""
    first = next((call for call in calls if ast.unparse(call.func).endswith("read_csv")), None)
    options = {}
    for keyword in first.keywords if first else ():
        if keyword.arg in _FORMAT:
            with contextlib.suppress(ValueError):
                options[keyword.arg] = ast.literal_eval(keyword.value)
    return options


def _path(node: ast.AST) -> str:
    """The path that an expression spells out, whole or in parts."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.BinOp(left, ast.Div(), right):
            parts = [_path(left), _path(right)]
        case ast.Call(function, arguments) if ast.unparse(function).endswith(("Path", "path.join")):
            parts = [_path(argument) for argument in arguments]
        case _:
            return ""
    return "/".join(parts) if all(parts) else ""


def _is_inside(path: str) -> bool:
    return not PureWindowsPath(path).anchor and ":" not in path and not {"..", "~"} & set(path.split("/"))
