"""Reads an nbgrader or Otter assignment, and its submissions, from one text file.

A line `=== KIND NAME OPTIONS` starts a section, and `--- KIND NAME OPTIONS` a part of one. Words are split as
a shell splits them. The file's name starts with the tool's.

=== notebook FILE    Its parts are cells: `code`, `markdown` or `raw`. For nbgrader, a cell's name is its
                     grade_id, its options are its flags and points, and `schema=N` is an older schema.
                     `saved=TEXT` is the output that another version of a library left.
                     `tags=A,B` are its tags.
=== included FILE    A notebook that is no lab, such as a header
=== file PATH        A file beside the notebooks
=== secrets          Values of hidden tests, one a line
=== secrets seed     The grading seed, which a student's own output may show
=== student ID       Its parts are edits of the released notebooks. `like=ID` starts from another's edits,
                     `saved` runs the notebook before it is handed in, and `zip` exports it with Otter.

An edit names a released cell by its grade_id or by text in it, with `nth=N` if several cells have that text,
and `in=FILE` if the assignment has several notebooks.

--- fill CELL        Writes over the cell. With `answers=QUESTION`, that is a manual question's answer.
--- after CELL       Inserts a cell, of code unless `markdown`
--- delete CELL
--- copy CELL        Pastes the cell, with its metadata, below itself or `below=CELL`
--- retype CELL      Puts the same text in a new cell, with no metadata
--- recast CELL      Makes it a Markdown cell
--- file PATH        Writes a file of the student's
--- omit FILE        Does not hand this notebook in
--- differs TASK     We give `points=N` and the tool does not, for the reason in the text
--- held TASK        We leave it to a person, for the reason in the text
"""

import copy
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import v4

ASSIGNMENTS = Path(__file__).parents[1] / "labs" / "converting" / "assignments"
NEW_CELL = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}
KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


@dataclass
class Part:
    kind: str
    name: str
    options: dict
    text: str

    @property
    def parts(self):
        return split(self.text, "---")


def split(text, mark):
    pieces = re.split(rf"^{mark} (?=[a-z])(.*)$\n?", text, flags=re.MULTILINE)[1:]
    parts = []
    for heading, body in zip(pieces[::2], pieces[1::2], strict=True):
        kind, *words = shlex.split(heading)
        name = words.pop(0) if words and not words[0].startswith(("saved=", "tags=")) else ""
        options = {key: value for key, _, value in (word.partition("=") for word in words)}
        parts.append(Part(kind, name, options, body.strip("\n")))
    return parts


class Assignment:
    def __init__(self, name):
        self.name = name
        self.tool = name.partition("_")[0]
        self.text = (ASSIGNMENTS / f"{name}.txt").read_text()
        self.notebooks = self.sections("notebook")
        self.students = self.sections("student")

    def sections(self, kind):
        return {section.name: section for section in split(self.text, "===") if section.kind == kind}

    def source_folder(self, work):
        return work / "course" / "source" / self.name

    def write_source(self, work):
        folder = self.source_folder(work)
        folder.mkdir(parents=True, exist_ok=True)
        for file in self.sections("file").values():
            write(folder / file.name, file.text)
        for name, section in (self.notebooks | self.sections("included")).items():
            cells = [source_cell(part, int(section.options.get("schema", 3))) for part in section.parts]
            nbformat.write(v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), folder / name)

    def edits(self, student, notebook):
        section = self.students[student]
        inherited = self.edits(section.options["like"], notebook) if "like" in section.options else []
        return inherited + [edit for edit in section.parts if edit.options.get("in", notebook) == notebook]

    def hands_in(self, student, notebook):
        return not any(edit.kind == "omit" and edit.name == notebook for edit in self.students[student].parts)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")


def source_cell(part, schema):
    cell = NEW_CELL[part.kind](part.text)
    if "tags" in part.options:
        cell.metadata.tags = part.options["tags"].split(",")
    if part.name:
        flags = ["grade", "solution", "locked"] + (["task"] if schema == 3 else [])
        cell.metadata.nbgrader = {flag: flag in part.options for flag in flags}
        cell.metadata.nbgrader.update(grade_id=part.name, schema_version=schema)
        if "points" in part.options:
            cell.metadata.nbgrader.points = float(part.options["points"])
    return cell


def find_cell(cells, name, nth=None):
    named = [cell for cell in cells if cell.metadata.get("nbgrader", {}).get("grade_id") == name]
    found = named or [cell for cell in cells if name in cell.source]
    assert found and (nth or len(found) == 1), f"{len(found)} released cells match {name!r}"
    return found[int(nth or 1) - 1]


def apply_edits(folder, notebook, edits):
    """Edits a student's copy of the release, in place."""
    released = nbformat.read(folder / notebook, 4)
    edited = copy.deepcopy(released)
    # Each released cell has a slot, so that edits find it whatever came before them.
    slots = {id(old): [new] for old, new in zip(released.cells, edited.cells, strict=True)}
    for edit in edits:
        if edit.kind == "file":
            write(folder / edit.name, edit.text)
        if edit.kind in ("file", "omit", "differs", "held"):
            continue
        slot = slots[id(find_cell(released.cells, edit.name, edit.options.get("nth")))]
        match edit.kind:
            case "fill":
                slot[0].source = edit.text
            case "after":
                slot.append(NEW_CELL["markdown" if "markdown" in edit.options else "code"](edit.text))
            case "delete":
                del slot[0]
            case "copy":
                below = slots[id(find_cell(released.cells, edit.options.get("below", edit.name)))]
                below.append(v4.new_code_cell(slot[0].source, metadata=copy.deepcopy(slot[0].metadata)))
            case "retype":
                slot[0] = NEW_CELL[slot[0].cell_type](slot[0].source)
            case "recast":
                slot[0] = v4.new_markdown_cell(slot[0].source, metadata=slot[0].metadata)
            case _:
                raise ValueError(f"Unknown edit: {edit.kind}")
    edited.cells = [cell for slot in slots.values() for cell in slot]
    nbformat.write(edited, folder / notebook)
