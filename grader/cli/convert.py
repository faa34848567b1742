"""`grade new DIR --from NOTEBOOK`: makes a lab of a source notebook whose solution passes its tests."""

import json
import math
import re
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import msgspec
import tomli_w

from grader.errors import UserError
from grader.grading import machine, solution_run
from grader.grading.lab_grader import opened
from grader.intake.outline import sentences
from grader.labs import markers, solution, solution_cells
from grader.labs.converting import beside, nbgrader, otter
from grader.labs.converting.draft import Draft
from grader.labs.data_files import Source
from grader.labs.lab import HANDED_IN, NOTEBOOK_FILES, Lab, read_text
from grader.labs.recipe import MAX_BYTES
from grader.records.cell_tests import Shown
from grader.records.limits import MB, Limits
from grader.records.notebook import MACHINE_ERRORS, Cell, Notebook
from grader.store import files

# A cell may take this many times as long as the whole solution, and at least twice the other tool's limit.
_SLOWER = 10
_NUMPY_REPR = re.compile(r"np\.(?:(True|False)_|\w+\(([^()]*)\))")


def read(source: Path) -> Draft:
    if source.is_dir():
        names = ", ".join(sorted(file.name for file in source.glob("*.ipynb"))) or "it has none"
        raise UserError(f"{source} is a folder. Each of its notebooks becomes a lab, so give one: {names}.")
    text, draft = read_text(source), Draft(source)
    stored = solution_cells.stored_cells(text, source)
    language = (json.loads(text).get("metadata") or {}).get("kernelspec", {}).get("language", "python")
    if not language.lower().startswith("python"):
        raise draft.refusal(f"it is in {language}, and only Python can be graded")
    if otter.is_source(stored):
        otter.read(stored, draft)
    elif nbgrader.is_source(stored):
        nbgrader.read(stored, draft)
    else:
        for number, cell in enumerate(solution_cells.read(text, source), 1):
            draft.add(cell, number)
    if not draft.tasks and not draft.questions and not any(cell.is_test for cell in draft.cells):
        raise draft.refusal(
            "nothing in it is graded. Give the instructor's notebook, with its solutions and tests"
        )
    beside.add_mentioned(draft)
    return draft


def proven(draft: Draft, name: str) -> dict[Path, bytes]:
    """The lab's files, by their paths from its root. It raises if the solution does not earn every point."""
    lab = Lab(Path(), name)
    settings = {
        "title": draft.title,
        "requirements": beside.requirements(draft),
        **draft.settings,
        "task": msgspec.to_builtins(draft.tasks),
        "question": msgspec.to_builtins(draft.questions),
    }
    settings = {key: value for key, value in settings.items() if value}
    contents = {
        lab.solution: solution.ipynb(draft.tagged()),
        lab.public / "lab.toml": tomli_w.dumps(settings).encode(),
        **_editions(draft, lab),
        **_copied(draft, draft.public_files, lab.public / NOTEBOOK_FILES, is_public=True),
        **_copied(draft, draft.secret_files, lab.private / NOTEBOOK_FILES),
        **_copied(draft, draft.handed_in, lab.private / HANDED_IN),
    }
    with tempfile.TemporaryDirectory(prefix="lab-") as root:
        for path, content in contents.items():
            files.write(root / path, content)
        trial, started = Lab(Path(root), name), time.monotonic()
        try:
            _run(trial, draft)
        except UserError as error:
            raise UserError(_about_source(str(error), trial, draft)) from None
        contents[lab.solution] = solution.ipynb(draft.tagged())
        files.write(trial.solution, contents[lab.solution])
        contents[lab.stub] = solution.Solution.of(trial).stub().ipynb()
    if draft.cell_seconds:
        needed = max(
            2 * draft.cell_seconds, min(_SLOWER * (time.monotonic() - started), Limits().cell_seconds)
        )
        settings["limits"] = {"cell_seconds": 60 * math.ceil(needed / 60)}
    return contents | {lab.public / "lab.toml": tomli_w.dumps(settings).encode()}


def _editions(draft: Draft, lab: Lab) -> dict[Path, bytes]:
    cells = [Cell(1, "markdown", "\n\n".join(draft.given_text)), Cell(2, "code", "\n".join(draft.given_code))]
    lines = sorted(sentences.hashes(Notebook(tuple(cells))))
    comment = "# Hashes of the lines that the notebook's first tool put in students' copies."
    return {lab.public / "editions.txt": "\n".join([comment, *lines, ""]).encode()} if lines else {}


def _copied(draft: Draft, names: list[str], folder: Path, is_public: bool = False) -> dict[Path, bytes]:
    paths = {name: draft.source.parent / name for name in names}
    if sum(path.stat().st_size for path in paths.values()) > MAX_BYTES:
        largest = max(names, key=lambda name: paths[name].stat().st_size)
        raise draft.refusal(f"its files are over the limit of {MAX_BYTES // MB} MB. The largest is {largest}")
    contents = {name: path.read_bytes() for name, path in paths.items()}
    for name, content in contents.items():
        if is_public and markers.has_secrets(content.decode(errors="replace")):
            raise draft.refusal(f"{name} holds a solution or a hidden test, and students would get it")
    return {folder / name: content for name, content in contents.items()}


def _run(lab: Lab, draft: Draft) -> None:
    with opened(lab, Source({}), machine.can_confine()) as grader:
        ran, trace = solution_run.run_with_trace(grader)
    for cell in trace.cells:
        if cell.incident and cell.incident.message.startswith(MACHINE_ERRORS):
            raise UserError(f"Cell {cell.number} of {lab.solution} fails here: {cell.incident.message}")
        if cell.incident:
            remark = f"Cell {cell.number} fails here, though every test passes: {cell.incident.message}"
            draft.remarks.append(_renumbered(remark, draft))
    failed = []
    for key, saved in draft.saved.items():
        if problem := _compare(key, saved, ran.reference.shown.get(key, ()), draft):
            failed.append(f"  {problem}")
    if failed:
        raise UserError("\n".join([f"{lab.solution} fails its own tests here:", *failed]))
    if "autotest" in draft.settings:
        for position, test in solution.Solution.of(lab).tests().items():
            source = _typed(test.source, ran.reference.shown.get(test.key, ()))
            draft.cells[position] = replace(draft.cells[position], source=source)


def _typed(source: str, shown: tuple[Shown, ...]) -> str:
    """As in nbgrader, the type of the solution's value decides how an `AUTOTEST` compares a student's."""
    lines, kinds = source.split("\n"), defaultdict(list)
    for number, kind in (each.typed for each in shown if each.typed):
        kinds[number - 1].append(kind)
    for at, found in kinds.items():
        lines[at] += f"  # as {'; '.join(found[: lines[at].count(';') + 1])}"
    return "\n".join(lines)


def _compare(key: str, saved: str, shown: tuple[Shown, ...], draft: Draft) -> str:
    """What a test puts out here is what students' has to. That must not turn a failure into the answer."""
    task, _, number = key.rpartition(".test_")
    last = next((each for each in reversed(shown) if each.text), None)
    before, now = (
        "".join(_NUMPY_REPR.sub(r"\1\2", saved).split()),
        "".join("".join(s.text for s in shown).split()),
    )
    is_cut = now.endswith("…") and before.startswith(now.removesuffix("…"))
    if last is None or before == now or is_cut:
        return ""
    if before in ("True", "False") or last.comparison:
        sides = f" Found {c.found}, expected {c.expected}." if (c := last.comparison) else ""
        return f"{task}, test {number}: `{last.code}` gives {last.text}.{sides}"
    if before or now == "False":
        draft.remarks.append(
            f"{task}, test {number}: `{last.code}` gives {last.text} here, which is not what was saved."
        )
    return ""


def _about_source(message: str, lab: Lab, draft: Draft) -> str:
    for path in (lab.solution, lab.public / "lab.toml"):
        message = message.replace(str(path), str(draft.source))
    message = re.sub(r"^Nobody was graded, because | on this data(?=:)|, so nobody was graded", "", message)
    return f"{_renumbered(message, draft)}\nNo lab was written."


def _renumbered(message: str, draft: Draft) -> str:
    numbers = {str(position): number for position, number in enumerate(draft.numbers, 1)}
    return re.sub(r"(?<=\b[Cc]ell )\d+", lambda found: str(numbers.get(found[0], found[0])), message)
