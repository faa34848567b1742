"""The solution notebook, which is the single source of the stub, the prompts and the marking guides."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grader.errors import UserError
from grader.labs.lab import Lab, read_text
from grader.records.lab_summary import LabSummary, QuestionSummary, TaskSummary
from grader.records.notebook import text_of

PLACEHOLDER = "*Your answer here.*"

_CODE = re.compile(
    r"^(?P<indent>[ \t]*)# BEGIN SOLUTION\b:?[ \t]*(?P<hint>[^\n]*)\n"
    r"(?P<body>.*?)^[ \t]*# END SOLUTION[ \t]*$",
    re.MULTILINE | re.DOTALL,
)
_PROSE = re.compile(r"<!--\s*BEGIN SOLUTION\s*-->(?P<body>.*?)<!--\s*END SOLUTION\s*-->", re.DOTALL)
_MARKER = re.compile(r"(#|<!--)\s*(BEGIN|END)[ _]*SOLUTION", re.IGNORECASE)


@dataclass(frozen=True)
class _Cell:
    id: str
    kind: str
    source: str
    # The task or question under whose heading it stands.
    part: str | None
    attachments: Any = None

    @property
    def regions(self) -> re.Pattern[str]:
        return _CODE if self.kind == "code" else _PROSE


@dataclass(frozen=True)
class Solution:
    """The solution's cells, without outputs or metadata, which can reveal answers. Edits return a copy."""

    lab: Lab
    cells: tuple[_Cell, ...]

    @classmethod
    def of(cls, lab: Lab) -> "Solution":
        try:
            raw = [(stored["cell_type"], stored) for stored in json.loads(read_text(lab.solution))["cells"]]
        except (ValueError, LookupError, TypeError) as error:
            raise UserError(f"{lab.solution} is not a notebook: {error}") from None
        labels = {task.id: task.label for task in lab.settings.task}
        labels |= {question.id: question.label for question in lab.settings.question}
        cells: list[_Cell] = []
        part = None
        for number, (kind, stored) in enumerate(raw, 1):
            source = text_of(stored.get("source")).replace("\r\n", "\n")
            if kind == "markdown":
                found = [(at.start(), id) for id, label in labels.items() if (at := _heading(label, source))]
                part = max(found)[1] if found else part
            cell = _Cell(stored.get("id", f"cell-{number}"), kind, source, part, stored.get("attachments"))
            pieces = [cell.regions.sub("", source), *(at["body"] for at in cell.regions.finditer(source))]
            if any(map(_MARKER.search, pieces)):
                raise UserError(
                    f"{lab.solution}, cell {number}: a BEGIN SOLUTION or END SOLUTION mark is misspelt "
                    "or has no partner in this cell."
                )
            cells.append(cell)
        return cls(lab, tuple(cells))

    def lab_summary(self, stand_in_data: bool = False) -> LabSummary:
        settings = self.lab.settings
        questions = []
        for question in settings.question:
            text = "\n\n".join(cell.source for cell in self.cells if cell.kind == "markdown")
            heading = _heading(question.label, text)
            guide = heading and _PROSE.search(text, heading.end())
            others = [other.label for other in settings.question if other != question]
            prompt = text[heading.end() : guide.start()].strip() if heading and guide else ""
            if not guide or any(_heading(label, prompt) for label in others):
                raise UserError(
                    f"{self.lab.solution} needs a heading that begins {question.label!r}, and under it "
                    "a model answer between <!-- BEGIN SOLUTION --> and <!-- END SOLUTION -->."
                )
            questions.append(
                QuestionSummary(
                    id=question.id,
                    label=question.label,
                    points=question.points,
                    tasks=question.tasks,
                    prompt=prompt,
                    guide=guide["body"].strip(),
                )
            )
        return LabSummary(
            name=self.lab.name,
            title=settings.title,
            tasks=tuple(
                TaskSummary(id=t.id, label=t.label, title=t.title, points=t.points) for t in settings.task
            ),
            questions=tuple(questions),
            data_credit=settings.data_credit,
            stand_in_data=stand_in_data,
            libraries=settings.libraries,
        )

    def stub(self) -> "Solution":
        return self._regions("code", lambda _, at: _todo(at)).answered({})

    def submitted(self, answers: Mapping[str, str], skips: Collection[str] = ()) -> "Solution":
        """A student's version: no solution markers, these answers, and the tasks in `skips` left undone."""
        done = self._regions("code", lambda part, at: _todo(at) if part in skips else at["body"].rstrip("\n"))
        return done.answered(answers)

    def answered(self, answers: Mapping[str, str]) -> "Solution":
        return self._regions("markdown", lambda part, _: answers.get(part or "", PLACEHOLDER))

    def edited(self, edits: Sequence[tuple[str, str]], who: str) -> "Solution":
        """Replaces texts, each of which must occur once in the code. An error names `who` as the source."""
        cells = self.cells
        for old, new in edits:
            if (count := sum(cell.source.count(old) for cell in cells if cell.kind == "code")) != 1:
                raise UserError(f"{who}: {old!r} must occur once in the solution's code, not {count} times.")
            cells = tuple(
                replace(cell, source=cell.source.replace(old, new)) if cell.kind == "code" else cell
                for cell in cells
            )
        return replace(self, cells=cells)

    def seeded(self, seed: int) -> "Solution":
        if not (line := self.lab.settings.seed_line):
            return self
        return self.edited([(line, re.sub(r"\d+$", str(seed), line))], "seed_line in lab.toml")

    def ipynb(self) -> bytes:
        notebook = {
            "cells": [_as_json(cell) for cell in self.cells],
            "metadata": {
                "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
                "language_info": {"name": "python"},
            },
            "nbformat": 4,
            "nbformat_minor": 5,
        }
        return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()

    def _regions(self, kind: str, fill: Callable[[str | None, re.Match[str]], str]) -> "Solution":
        def filled(cell: _Cell) -> _Cell:
            if (cell.kind == "code") != (kind == "code"):
                return cell
            return replace(cell, source=cell.regions.sub(lambda at: fill(cell.part, at), cell.source))

        return replace(self, cells=tuple(map(filled, self.cells)))


def _heading(label: str, text: str) -> re.Match[str] | None:
    return re.search(rf"^#+[ \t]*{re.escape(label)}(?!\w|\.\d).*$", text, re.MULTILINE | re.IGNORECASE)


def _todo(region: re.Match[str]) -> str:
    indent = region["indent"]
    comment = f"{indent}# TODO: {region['hint'].strip() or 'your code here'}"
    return f"{comment}\n{indent}pass" if indent else comment


def _as_json(cell: _Cell) -> dict[str, object]:
    source = cell.source.splitlines(keepends=True)
    common: dict[str, object] = {"cell_type": cell.kind, "id": cell.id, "metadata": {}, "source": source}
    if cell.kind == "code":
        return common | {"execution_count": None, "outputs": []}
    # A picture that only the model answer shows must not reach the stub.
    attachments = cell.attachments or {}
    shown = {name: picture for name, picture in attachments.items() if f"attachment:{name}" in cell.source}
    if shown:
        common["attachments"] = shown
    return common
