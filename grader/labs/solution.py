"""The solution notebook, which is the single source of the stub, the tests and the marking guides."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from grader.errors import UserError
from grader.labs import cell_test_headers, markers, parts
from grader.labs.lab import Lab, QuestionEntry
from grader.labs.markers import PLACEHOLDER
from grader.labs.solution_cells import BEFORE_EACH, SolutionCell, imported
from grader.records.cell_tests import USUAL_AUTOTESTS, CellTest
from grader.records.lab_summary import LabSummary, QuestionSummary, TaskSummary
from grader.records.notebook import IGNORED_TAG


@dataclass(frozen=True)
class Solution:
    """The solution's cells, without outputs or metadata, which can reveal answers. Edits return a copy."""

    lab: Lab
    cells: tuple[SolutionCell, ...]

    @classmethod
    def of(cls, lab: Lab) -> Solution:
        cells = lab.solution_cells()
        labels = {task.id: task.label for task in lab.settings.task}
        labels |= {question.id: question.label for question in lab.settings.question}
        if lab.is_found_by_headings:
            cells = parts.by_labels(cells, labels)
        elif parts.is_tagged(cells):
            cells = parts.by_tags(cells)
        else:
            cells = parts.by_headings(cells, lab.solution)[1]
        if unknown := {cell.part for cell in cells if cell.part} - labels.keys():
            raise UserError(f"{lab.solution} has a cell of {min(unknown)!r}, which lab.toml does not list.")
        return cls(lab, tuple(cells))

    def tests(self) -> dict[int, CellTest]:
        """By their positions among the cells. Each tests the last task that began above it."""
        settings, task = self.lab.settings, None
        found: dict[int, CellTest] = {}
        secret = _words(cell for cell in self.cells if cell.is_test) - _words(self.stub().cells)
        for position, cell in enumerate(self.cells):
            task = cell.part if any(entry.id == cell.part for entry in settings.task) else task
            if not cell.is_test:
                continue
            where = f"{self.lab.solution}, cell {position + 1}"
            if task is None:
                raise UserError(f"{where}: this test stands above every task's heading.")
            earlier = [test.id for test in found.values() if test.task == task]
            test = cell_test_headers.parse(cell.source, task, len(earlier) + 1)
            if test.id in earlier:
                raise UserError(f"{where}: another test of this task has the title {test.title!r}.")
            found[position] = msgspec.structs.replace(
                test, autotests=settings.autotest or USUAL_AUTOTESTS, secret_words=tuple(sorted(secret))
            )
        return found

    @property
    def before_each_cell(self) -> str:
        return "\n".join(cell.source for cell in self.cells if BEFORE_EACH in cell.tags)

    @property
    def imports(self) -> tuple[str, ...]:
        return imported("\n".join(cell.source for cell in self.cells if cell.kind == "code"))

    def lab_summary(self, stand_in_data: bool = False) -> LabSummary:
        settings = self.lab.settings
        texts = self._under_heading if self.lab.is_found_by_headings else self._in_cells
        questions = []
        for question in settings.question:
            prompt, guide = texts(question)
            questions.append(
                QuestionSummary(
                    id=question.id,
                    label=question.label,
                    points=question.points,
                    tasks=question.tasks,
                    prompt=prompt,
                    guide=guide,
                )
            )
        return LabSummary(
            name=self.lab.name,
            title=settings.title,
            tasks=tuple(
                TaskSummary(
                    id=t.id, label=t.label, title=t.title, points=t.points, all_or_nothing=t.all_or_nothing
                )
                for t in settings.task
            ),
            questions=tuple(questions),
            data_credit=settings.data_credit,
            stand_in_data=stand_in_data,
            libraries=settings.libraries,
        )

    def _under_heading(self, question: QuestionEntry) -> tuple[str, str]:
        """A question's prompt and marking guide."""
        text = "\n\n".join(cell.source for cell in self.cells if cell.kind == "markdown")
        heading = parts.heading(question.label, text)
        guide = heading and markers.SOLUTION.search(text, heading.end())
        others = [other.label for other in self.lab.settings.question if other != question]
        prompt = text[heading.end() : guide.start()].strip() if heading and guide else ""
        if not guide or any(parts.heading(label, prompt) for label in others):
            raise UserError(
                f"{self.lab.solution} needs a heading that begins {question.label!r}, and under it "
                "a model answer between <!-- BEGIN SOLUTION --> and <!-- END SOLUTION -->."
            )
        return markers.without_secrets(prompt), guide["body"].strip()

    def _in_cells(self, question: QuestionEntry) -> tuple[str, str]:
        prompts, guides = [], []
        for cell in self.cells:
            if cell.part == question.id and cell.kind != "code":
                prompts.append(parts.without_heading(question.label, markers.with_answer(cell.source, "")))
                guides.append(markers.model_answer(cell.source))
            elif cell.part == question.id and markers.stub_code(cell.source) != cell.source:
                guides.append(f"```python\n{cell.source}\n```")
        return "\n\n".join(filter(None, prompts)), "\n\n".join(filter(None, guides))

    def stub(self) -> Solution:
        return self.submitted({}, [cell.part for cell in self.cells])

    def submitted(self, answers: Mapping[str, str], skips: Collection[str | None] = ()) -> Solution:
        """A student's version: no markers or secrets, these answers, and the tasks in `skips` left undone."""
        cells = []
        for cell in self.cells:
            write = markers.stub_code if cell.part in skips else markers.solved_code
            if not cell.is_secret:
                cells.append(replace(cell, source=write(cell.source)) if cell.kind == "code" else cell)
        return replace(self, cells=tuple(cells)).answered(answers)

    def answered(self, answers: Mapping[str, str]) -> Solution:
        cells = []
        for cell in self.cells:
            text = markers.with_answer(cell.source, answers.get(cell.part or "", PLACEHOLDER))
            cells.append(cell if cell.kind == "code" else replace(cell, source=text))
        return replace(self, cells=tuple(cells))

    def edited(self, edits: Sequence[tuple[str, str]], who: str) -> Solution:
        """Replaces texts, each of which must occur once in the code. An error names `who` as the source."""
        cells = self.cells
        for old, new in edits:
            code = [cell for cell in cells if cell.kind == "code" and not cell.is_test]
            if (count := sum(cell.source.count(old) for cell in code)) != 1:
                raise UserError(f"{who}: {old!r} must occur once in the solution's code, not {count} times.")
            cells = tuple(
                replace(cell, source=cell.source.replace(old, new)) if cell in code else cell
                for cell in cells
            )
        return replace(self, cells=cells)

    def seeded(self, seed: int) -> Solution:
        if not (line := self.lab.settings.seed_line):
            return self
        return self.edited([(line, re.sub(r"\d+$", str(seed), line))], "seed_line in lab.toml")

    def ipynb(self) -> bytes:
        # Other tags describe the lab, and stay in the solution.
        return ipynb([replace(c, tags=tuple({IGNORED_TAG} & {*c.tags})) for c in self.cells])


def _words(cells: Iterable[SolutionCell]) -> set[str]:
    return {word for cell in cells for word in re.findall(r"\b[^\W\d]\w*", cell.source)}


def ipynb(cells: Sequence[SolutionCell]) -> bytes:
    notebook = {
        "cells": [_as_json(cell) for cell in cells],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


def _as_json(cell: SolutionCell) -> dict[str, object]:
    common: dict[str, object] = {
        "cell_type": cell.kind,
        "id": cell.id,
        "metadata": {"tags": cell.tags} if cell.tags else {},
        "source": cell.source.splitlines(keepends=True),
    }
    if cell.kind == "code":
        return common | {"execution_count": None, "outputs": []}
    # A picture that only the model answer shows must not reach the stub.
    attachments = cell.attachments or {}
    shown = {name: picture for name, picture in attachments.items() if f"attachment:{name}" in cell.source}
    if shown:
        common["attachments"] = shown
    return common
