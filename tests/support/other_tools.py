"""Compares our grades with nbgrader's and Otter's, on the assignments in tests/labs/converting/assignments/.

`python tests/support/other_tools.py FOLDER [NAME…]` compares all, or those named, and keeps every file in
FOLDER. The tools' scores there are used again until an assignment changes. `make other-tools` installs the
tools, or GRADER_OTHER_TOOLS names a virtual environment that has them.
"""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from other_tools_cases import ASSIGNMENTS, Assignment

TOOLS = Path(os.environ.get("GRADER_OTHER_TOOLS") or Path(__file__).parents[2] / ".venv" / "other-tools")
NAMES = sorted(path.stem for path in ASSIGNMENTS.glob("*.txt"))
TOLERANCE = 1e-4
# A shorter line, such as `return self`, may be on a page by chance.
SHORTEST_SECRET_LINE = 16


@dataclass
class Comparison:
    equal: int = 0
    declared: int = 0
    held: int = 0
    compared: int = 0
    problems: list = field(default_factory=list)


def tool_scores(assignment, work):
    graded = work / "assignment.txt"
    if not graded.exists() or graded.read_text() != assignment.text:
        assert (TOOLS / "bin" / "otter").exists(), f"The tools are not in {TOOLS}. Run: make other-tools"
        shutil.rmtree(work, ignore_errors=True)
        driver = Path(__file__).with_name("other_tools_driver.py")
        path = f"{TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}"
        command = [TOOLS / "bin" / "python", driver, assignment.name, work]
        run = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        graded.write_text(assignment.text)
    return json.loads((work / "scores.json").read_text())


def grade(folder, *arguments):
    command = [Path(sys.executable).with_name("grade"), *arguments]
    run = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    with (folder / "commands.log").open("a") as log:
        print("$ grade", *arguments, f"\n{run.stdout}", file=log)
    return run


def squeezed(text):
    return re.sub(r"""[\s'"]""", "", text)


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(strings, value)) if isinstance(value, list) else str(value)


def readable(name, content):
    """What a student could read in a file, without its markup."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(content) as archive:
            return "\n".join(readable(inner, archive.open(inner)) for inner in archive.namelist())
    text = content.read().decode(errors="replace")
    if name.endswith((".ipynb", ".json")):
        text = strings(json.loads(text))
    if name.endswith(".html"):
        text = html.unescape(re.sub(r"<[^>]*>", "", text))
    return squeezed(re.sub(r"[A-Za-z0-9+/=]{60,}|[0-9a-f]{32,}", "", text))  # Images and hashes


def contents(*paths):
    texts = []
    for file in (file for path in paths for file in [path, *path.rglob("*")] if file.is_file()):
        with file.open("rb") as content:
            texts.append(readable(file.name, content))
    return "\n".join(texts)


def secrets(assignment, released=""):
    """The listed values, and each line of the source that the tool keeps from students."""
    lines = assignment.sections("secrets")[""].text.splitlines()
    cells = [cell for notebook in assignment.notebooks.values() for cell in notebook.parts]
    for cell in cells if released else []:
        if cell.kind != "raw" and "```otter" not in cell.text:
            text = re.sub(r"(?s)# BEGIN TEST CONFIG.*# END TEST CONFIG", "", cell.text)
            # Comments, imports, markers and a test function's own call give nothing away.
            text = re.sub(r"(?m)#.*|^\s*(import |from |test_|===).*", "", text)
            lines += [line for line in text.splitlines() if len(squeezed(line)) >= SHORTEST_SECRET_LINE]
    return [line.strip() for line in lines if squeezed(line) not in released]


def leaks(hidden, path, own=""):
    shown = contents(path)
    return [
        f"{path} shows {line!r}" for line in hidden if squeezed(line) in shown and squeezed(line) not in own
    ]


def manual_questions(assignment, notebook):
    cells = assignment.notebooks[notebook].parts
    names = {
        cell.name for cell in cells if "task" in cell.options or {"grade", "solution"} <= set(cell.options)
    }
    return names | set(re.findall(r"name: (\S+)\nmanual: true", assignment.notebooks[notebook].text))


def answer_problems(assignment, notebook, student, result):
    # A question with tests is a task too, which keeps the name.
    answers = {
        question["id"].removesuffix("-written"): question["answer"] or "" for question in result["questions"]
    }
    cells = {question["id"].removesuffix("-written"): question["cells"] for question in result["questions"]}
    if set(answers) != manual_questions(assignment, notebook):
        yield f"the manual questions are {sorted(answers)}"
    edits = assignment.edits(student, notebook)
    for question, answer in answers.items():
        written = [edit.text for edit in edits if edit.options.get("answers") == question]
        if not written and answer.strip():
            yield f"{question} was left blank, but its answer is {answer!r}"
        # Code that stands beside prose is shown as cells. The prompt's own lines are left out.
        shown = [text for text in written if squeezed(text.split("\n")[-1]) in squeezed(answer)]
        if len(shown) + len(cells[question]) < len(written) or (written and not shown) or "<!--" in answer:
            yield f"{question}'s answer is {answer!r} and cells {cells[question]}, not {written}"


def score_problems(assignment, notebook, student, result, theirs, comparison):
    ours = {task["id"]: task for task in result["tasks"]}
    own_edits = assignment.students[student].parts
    declared = {
        edit.name: float(edit.options["points"])
        for edit in own_edits
        if edit.kind == "differs" and edit.options.get("in", notebook) == notebook
    }
    held = {edit.name for edit in own_edits if edit.kind == "held"}
    for name, task in ours.items():
        if name not in theirs and task["max_points"]:
            yield f"{name} is no task of the tool's"
        waiting = [check["message"] for check in task["checks"] if check["status"] == "needs_review"]
        if bool(waiting) != (name in held):
            yield f"{name} is held for {waiting}"
    for name, (points, most) in theirs.items():
        if name not in ours:
            yield f"{name} is missing"
            continue
        found, wanted = ours[name]["points"], declared.get(name, points)
        if name in declared and wanted == points:
            yield f"{name} is declared to differ, but the tool gives {points} too"
        elif abs(found - wanted) > TOLERANCE or abs(ours[name]["max_points"] - most) > TOLERANCE:
            yield f"{name} has {found} of {ours[name]['max_points']}, not {wanted} of {most}"
        elif name in declared:
            comparison.declared += 1
        elif name in held:
            comparison.held += 1
        else:
            comparison.equal += 1


def compare_notebook(assignment, notebook, work, scores, comparison):
    folder = work / "ours" / Path(notebook).stem
    folder.mkdir(parents=True)
    submitted = work / "course" / "submitted"
    scores = {student: tasks for student, tasks in scores.items() if assignment.hands_in(student, notebook)}
    comparison.compared += sum(map(len, scores.values()))
    for command in (
        ["new", "lab", "--from", assignment.source_folder(work) / notebook],
        ["release", "--lab", "lab", "--out", "handout.zip"],
        [submitted, "--lab", "lab", "--out", "out"],
    ):
        if (run := grade(folder, *command)).returncode:
            comparison.problems.append(f"{notebook}: grade {command[0]} failed: {run.stdout}")
            if command[0] == "new":
                return
    hidden = secrets(assignment, contents(work / "course" / "release"))
    seeds = [section.text for name, section in assignment.sections("secrets").items() if name == "seed"]
    stubs = (folder / "lab" / "assignment").rglob("*.ipynb")
    for path in [*stubs, folder / "handout.zip"]:
        comparison.problems += leaks(hidden + seeds, path)
    for student in assignment.students:
        path = folder / "out" / "students" / student / "result.json"
        result = json.loads(path.read_text()) if path.exists() else {"status": "missing"}
        if student not in scores:
            problems = ["handed in nothing, but is graded"] if result["status"] == "graded" else []
        elif result["status"] != "graded":
            problems = [f"is {result['status']}"]
        else:
            own = contents(*submitted.glob(f"{student}.*"), submitted / student)
            problems = [
                *score_problems(assignment, notebook, student, result, scores[student], comparison),
                *answer_problems(assignment, notebook, student, result),
                *leaks(hidden, path, own),
                *leaks(hidden, path.with_name("report.html"), own),
            ]
        comparison.problems += [f"{notebook}, {student}: {problem}" for problem in problems]


def compare(name, work):
    assignment, comparison = Assignment(name), Comparison()
    scores = tool_scores(assignment, work)
    shutil.rmtree(work / "ours", ignore_errors=True)
    for notebook in assignment.notebooks:
        compare_notebook(assignment, notebook, work, scores[notebook], comparison)
    return comparison


if __name__ == "__main__":
    root = Path(sys.argv[1]).resolve()
    failed = False
    for name in sys.argv[2:] or NAMES:
        found = compare(name, root / name)
        print(f"{name}: of {found.compared} scores, {found.equal} are equal,", end=" ")
        print(f"{found.declared} differ as declared and {found.held} are held")
        print(*(f"  {problem}\n" for problem in found.problems), sep="", end="", flush=True)
        failed |= bool(found.problems)
    sys.exit(failed)
