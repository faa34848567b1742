"""Reads HTML and Markdown outputs as lines of text and rows of cells."""

import re
from html.parser import HTMLParser

# A line of text, or a table's row as (heading, cell) pairs.
Row = str | list[tuple[str, str]]
_BLOCKS = {"p", "div", "br", "li", "caption", "h1", "h2", "h3", "h4", "h5", "h6"}
_RULE = re.compile(r"[\s|:+=\-─━┼╋├┤]+")
_GAP = re.compile(r"\s{2,}|\t")
_LABELLED = re.compile(r"^[^{]*[^\W\d]\s?[:=]\s*-?\d")
_BAR = re.compile(r"[|│┃]")


def of_html(html: str) -> list[Row]:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    return [*reader.rows, *reader.text.splitlines()]


def of_text(text: str) -> list[Row]:
    """Lines are kept as they are, except for tables, whose first row has no fraction.

    Columns are set off by bars or by wide gaps. The column of row names may have no heading.
    """
    rows: list[Row] = []
    headings: list[str] = []
    for line in text.splitlines():
        cells = [cell.strip() for cell in (_BAR if _BAR.search(line) else _GAP).split(line.strip(" |│┃"))]
        if not line or _RULE.fullmatch(line):
            continue
        if len(headings) > 1 and len(cells) - len(headings) in (0, 1) and not _LABELLED.search(line):
            rows.append(list(zip(["", *headings][-len(cells) :], cells, strict=True)))
        elif len(cells) > 1 and not re.search(r"\d[.%]|[:=]", line):
            headings = cells
            rows.append(line)
        else:
            # A row with empty cells does not end the table.
            headings = headings if len(cells) > 1 and not _LABELLED.search(line) else []
            rows.append(line)
    return rows


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.text = ""
        self._headings: list[list[str]] = []
        self._cells: list[str] = []
        self._has_data, self._span = False, 1

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("td", "th"):
            span = dict(attrs).get("colspan") or ""
            self._span = int(span) if span.isdecimal() and len(span) < 3 else 1
            self._has_data |= tag == "td"
        if tag == "table":
            self._headings = []
        if tag in _BLOCKS or tag in ("table", "tr", "style", "script"):
            self._end_line()

    def handle_data(self, data: str) -> None:
        self.text += data

    def handle_endtag(self, tag: str) -> None:
        if tag in ("style", "script"):
            self.text = ""
        elif tag in ("td", "th"):
            self._cells += [" ".join(self.text.split())] * self._span
            self.text = ""
        elif tag == "tr":
            self._end_row()
        elif tag in _BLOCKS:
            self._end_line()

    def _end_line(self) -> None:
        self.rows += self.text.splitlines()
        self.text = ""

    def _end_row(self) -> None:
        if self._has_data:
            # Counted from the right, since row labels can span rows.
            above = [
                " ".join(row[column] for row in self._headings if -column <= len(row))
                for column in range(-len(self._cells), 0)
            ]
            self.rows.append(list(zip(above, self._cells, strict=True)))
        else:
            self._headings = [*self._headings[-3:], self._cells]
        self._cells, self._has_data = [], False
