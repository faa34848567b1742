"""Reads a CSV file as people and spreadsheets save it, and writes it back with only chosen cells changed."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from grader.errors import UserError

MOST_BYTES = 50 * 2**20
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
_BOM = "\ufeff"
_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)([eE][+-]?\d\d?)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ])\d{3}(?!\1)[.,]\d+", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)


@dataclass(frozen=True)
class Row:
    # As a spreadsheet counts: from 1, empty rows included.
    number: int
    cells: tuple[str, ...]
    # Where it stands in the file's text.
    span: tuple[int, int]

    def __getitem__(self, column: int) -> str:
        """The cell, or "" if the row is shorter: spreadsheets leave out empty cells at the end."""
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    file: Path
    text: str
    separator: str
    header: Row
    # The non-empty rows below the header. Cells have no spaces around them.
    rows: tuple[Row, ...]

    def find(self, name: str) -> int | None:
        """The column with this header, whatever its letter case and spacing."""
        found = [at for at, cell in enumerate(self.header.cells) if folded(cell) == folded(name)]
        if len(found) > 1:
            raise self.error(self.header, f"{len(found)} columns are called {name!r}. Keep one.")
        return found[0] if found else None

    def column(self, name: str) -> int:
        if (found := self.find(name)) is None:
            raise self.error(self.header, f"no column is called {name!r}.")
        return found

    def number(self, row: Row, column: int, decimal_comma: bool = False) -> float | None:
        """The cell as a number, or None if it is empty. The decimal mark is a point or a comma.

        `100,000` is read only if the sheet is known to have a `decimal_comma`.
        """
        if not (cell := row[column]):
            return None
        text, where = " ".join(cell.split()).replace("−", "-"), f"{cell!r} under {self.header[column]!r}"
        if grouped := _THOUSANDS.fullmatch(text):
            text = text.replace(grouped[1], "")
        elif _EITHER.fullmatch(text) and (not decimal_comma if "," in text else self.separator != ","):
            raise self.error(row, f"{where} could be thousands or decimals. Write it with two decimals.")
        if not _NUMBER.fullmatch(text):
            raise self.error(row, f"{where} is not a number.")
        return float(text.replace(",", "."))

    def error(self, row: Row, problem: str) -> UserError:
        return UserError(f"{self.file}, row {row.number}: {problem}")

    def changed(self, column: int, values: Mapping[Row, str]) -> bytes:
        """The file with these rows' cells in one column replaced. Every other byte stays."""
        separator = re.escape(self.separator)
        field = re.compile(rf'(?: *"(?:[^"]|"")*+")?[^{separator}\r\n]*')
        pieces, done = [], 0
        for row in sorted(values, key=lambda row: row.number):
            start = end = row.span[0] - 1
            for _ in range(min(column + 1, len(row.cells))):
                found = field.match(self.text, end + 1, row.span[1])
                assert found
                start, end = found.span()
            value = values[row]
            if re.search(rf'[{separator}"\r\n]', value):
                value = '"' + value.replace('"', '""') + '"'
            if (lacking := column + 1 - len(row.cells)) > 0:
                start, value = end, self.separator * lacking + value
            pieces += [self.text[done:start], value]
            done = end
        return "".join([*pieces, self.text[done:]]).encode()


def read(file: Path, is_header: Callable[[Sequence[str]], bool], expected: str) -> Sheet:
    """The header is the first row that `is_header`. If none is, the file "is not `expected`"."""
    text = _text(file)
    csv.field_size_limit(MOST_BYTES)
    headers = [
        (row, separator)
        for separator in _SEPARATORS
        for row in islice(_rows(text, separator, strict=False), _TITLE_ROWS)
        if is_header(row.cells)
    ]
    if not headers:
        raise UserError(f"{file} is not {expected}.")
    header, separator = min(headers, key=lambda candidate: (candidate[0].span[0], -len(candidate[0].cells)))
    rows = [header]
    try:
        rows.extend(_rows(text, separator, strict=True, after=header))
    except csv.Error:
        raise UserError(f"{file}, row {rows[-1].number + 1}: a quotation mark is unpaired.") from None
    sheet = Sheet(file, text, separator, header, tuple(row for row in rows[1:] if any(row.cells)))
    for row in sheet.rows:
        if any(row.cells[len(header.cells) :]):
            raise sheet.error(row, f"it has more cells than the header. Is a {separator!r} outside quotes?")
    return sheet


def naming(*columns: str) -> Callable[[Sequence[str]], bool]:
    """A test for `read` that recognises the header row by some of its column names."""
    return lambda cells: set(map(folded, columns)) <= set(map(folded, cells))


def folded(header: str) -> str:
    return " ".join(header.replace("_", " ").casefold().split())


def _text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise UserError(f"{file} is over {MOST_BYTES >> 20} MB, which is too large for a grade sheet.")
        return content.decode()
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{file} is not UTF-8 text. In your spreadsheet, save it as CSV UTF-8.") from None


def _rows(text: str, separator: str, strict: bool, after: Row | None = None) -> Iterator[Row]:
    start = after.span[1] if after else int(text.startswith(_BOM))
    stream = io.StringIO(text, newline="")
    stream.seek(start)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
    for number, cells in enumerate(reader, after.number + 1 if after else 1):
        yield Row(number, tuple(cell.strip() for cell in cells), (start, start := stream.tell()))
