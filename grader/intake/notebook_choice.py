"""Picks the notebook to grade from what one student handed in."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.intake import handed_in_files
from grader.intake.alignment import align, lines
from grader.intake.notebooks import Unreadable, read
from grader.intake.outline.layout import Layout
from grader.intake.outline.sections import outline
from grader.intake.outline.sentences import code_lines, hashes, split
from grader.intake.statements import statements
from grader.intake.uploads import NBGRADER_MARK, NOT_A_NOTEBOOK
from grader.records.lab_summary import LabSummary
from grader.records.notebook import Notebook
from grader.records.outline import LabCell, LabText
from grader.records.results import Flag
from grader.records.submission import Upload

_IDLE = re.compile(r"(?m)^[ \t]*(?:#|(?:from \S+ )?import (?!.* as )).*")
_BOILERPLATE = re.compile(r"\s*($|#|import |from )")
_NAMED = 5


class Choice(Struct, frozen=True, kw_only=True):
    # "graded" means that the notebook can be graded.
    status: Literal["graded", "unreadable", "wrong_assignment", "missing"]
    reason: str = ""
    file: str = ""
    notebook: Notebook | None = None
    flags: tuple[Flag, ...] = ()


def choose(uploads: Sequence[Upload], lab: LabSummary, text: LabText) -> Choice:
    if not uploads:
        return Choice(status="missing", reason="No file was handed in.")
    notebooks: list[tuple[str, Notebook]] = []
    broken: list[tuple[str, str]] = []
    for upload in uploads:
        try:
            if not upload.problem:
                notebooks.append((upload.name, read(upload.content)))
            elif upload.problem != NOT_A_NOTEBOOK:
                broken.append((upload.name, upload.problem))
        except Unreadable as error:
            broken.append((upload.name, str(error)))

    if assignments := _assignments(uploads):
        return _from_nbgrader(notebooks, broken, uploads, assignments, lab, text)
    if ours := [candidate for candidate in notebooks if _is_this_lab(candidate[1], lab, text)]:
        # Of equals the last wins, as later versions tend to sort later.
        best = ours[0]
        if len(ours) > 1:
            best = max(reversed(ours), key=lambda candidate: _work(candidate[1], lab, text))
        others = [candidate[0] for candidate in notebooks if candidate is not best]
        others += [f"{name} (unreadable)" for name, _ in broken]
        notebook = replace(best[1], attachments=handed_in_files.beside(best[0], uploads))
        return Choice(status="graded", file=best[0], notebook=notebook, flags=_flags(best[0], others))
    if notebooks and not broken:
        name, notebook = notebooks[0]
        why = (
            "has neither its text nor its code"
            if any(cell.source.strip() for cell in notebook.cells)
            else "is empty"
        )
        title = lab.title
        reason = f"This notebook does not look like “{title}”: it {why}. Check which file you handed in."
        return Choice(status="wrong_assignment", file=name, reason=reason)
    name, reason = broken[0] if broken else (uploads[0].name, NOT_A_NOTEBOOK)
    return Choice(status="unreadable", file=name, reason=reason)


def _assignments(uploads: Sequence[Upload]) -> list[str]:
    """The folders in which nbgrader has collected a student's assignments."""
    paths = (upload.name.partition("/") for upload in uploads)
    return [f"{folder}/" for folder, _, rest in paths if rest == NBGRADER_MARK]


def _from_nbgrader(
    notebooks: list[tuple[str, Notebook]],
    broken: list[tuple[str, str]],
    uploads: Sequence[Upload],
    assignments: list[str],
    lab: LabSummary,
    text: LabText,
) -> Choice:
    """The notebook that is most like the lab. The others belong to other labs, and are no problem."""

    def is_named(name: str) -> bool:
        return PurePosixPath(name).stem == lab.name

    ours = [candidate for candidate in notebooks if _is_this_lab(candidate[1], lab, text)]
    named = [candidate for candidate in ours if is_named(candidate[0])]
    # A course's notebooks share a header and some code, so a little in common does not make one this lab.
    ours = named or [pair for pair in ours if text.has_headings or _lines_kept(pair[1], text) > 0.5]
    damaged = [candidate for candidate in broken if is_named(candidate[0])] or ([] if ours else broken)
    if damaged and not named:
        return Choice(status="unreadable", file=damaged[0][0], reason=damaged[0][1])
    if not ours:
        return Choice(status="missing", reason=f"No notebook for “{lab.title}” was handed in.")
    name, notebook = max(
        ours, key=lambda pair: (len(hashes(pair[1]) & text.sentences), _work(pair[1], lab, text))
    )
    others = tuple(folder for folder in assignments if not name.startswith(folder))
    beside = handed_in_files.beside(name, (file for file in uploads if not file.name.startswith(others)))
    return Choice(status="graded", file=name, notebook=replace(notebook, attachments=beside))


def _flags(chosen: str, others: list[str]) -> tuple[Flag, ...]:
    if not others:
        return ()
    names = ", ".join(others[:_NAMED]) + (f" and {len(others) - _NAMED} more" if others[_NAMED:] else "")
    return (
        Flag("several-notebooks", f"Graded {chosen}, the most complete copy of this lab, and not {names}."),
    )


def _is_this_lab(notebook: Notebook, lab: LabSummary, text: LabText) -> bool:
    """Whether the notebook is this lab. Introduction, loader and imports prove little: labs share them."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.kind == "code")
    active = _IDLE.sub("", code)
    if text.telltales and all(re.search(pattern, active) for pattern in text.telltales):
        return True
    if not text.has_headings:
        return _parts_found(notebook, text) > 0 or _defines_what_is_tested(notebook, text)
    layout = Layout(notebook, lab, text)
    recognised = len(set(layout.owners.values()))
    if recognised and 3 * recognised >= len(layout.labels.items):
        return True
    sentences: list[str] = []
    for line in layout.lines:
        if line.form != "heading" and not line.in_code:
            sentences += [sentence for sentence in split(line.text) if len(sentence.split()) > 3]
    own = sum(map(layout.knows, sentences))
    if own >= 5 and own >= 0.8 * len(sentences):
        return True
    # Accept the notebook unless it holds the text of another lab.
    other_text = len(sentences) - own >= max(5, len(lab.tasks))
    return (
        bool(code.strip()) and not other_text and all(re.search(pattern, code) for pattern in text.telltales)
    )


def _parts_found(notebook: Notebook, text: LabText) -> float:
    """The share of the lab's tasks and questions of which the notebook has a cell that says something."""
    cells = {cell.number: cell for cell in notebook.cells}
    found = set()
    for position, number in align(notebook, text.cells).found.items():
        given = text.cells[position]
        if _telling(given) & lines(cells[number].source, given.kind == "code"):
            found.add(given.part)
    return len(found - {None}) / max(len({cell.part for cell in text.cells} - {None}), 1)


def _lines_kept(notebook: Notebook, text: LabText) -> float:
    """The share of the lab's own lines that the notebook has."""
    given = frozenset[str]().union(*map(_telling, text.cells))
    own = frozenset[str]().union(*(lines(cell.source, cell.kind == "code") for cell in notebook.cells))
    return len(given & own) / len(given) if given else 1


def _telling(cell: LabCell) -> frozenset[str]:
    """Its lines, less imports and headings. Those, and ids such as "q1", are much the same in every lab."""
    rows = [row for row in cell.source.split("\n") if not _BOILERPLATE.match(row)]
    return lines("\n".join(rows), cell.kind == "code")


def _defines_what_is_tested(notebook: Notebook, text: LabText) -> bool:
    used = {name for test in text.tests for name in re.findall(r"\w+", test.source)}
    return any(s.binds & used for s in statements(notebook) if not s.imports)


def _work(notebook: Notebook, lab: LabSummary, text: LabText) -> tuple[bool, int, int]:
    """Whether it has most of the lab's cells, how much is the student's own, and how much output is saved."""
    code = [row for key, row in code_lines(notebook).items() if key and key not in text.sentences]
    answers = filter(None, outline(notebook, lab, text).answers.values())
    return (
        text.has_headings or _parts_found(notebook, text) > 0.5,
        sum(min(len(row), 100) for row in code) + sum(200 + min(len(answer), 200) for answer in answers),
        sum(bool(cell.outputs) for cell in notebook.cells),
    )
