"""Has nbgrader or Otter release and grade one assignment. It runs in the tools' own environment.

`python other_tools_driver.py NAME WORK` leaves WORK/course, with source/, release/ and submitted/, and
WORK/scores.json: {notebook: {student: {task: [points, most]}}}.
"""

import contextlib
import json
import shutil
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from other_tools_cases import Assignment, apply_edits


def run_and_save(path, allow_errors):
    notebook = nbformat.read(path, 4)
    client = NotebookClient(notebook, allow_errors=allow_errors, record_timing=False, startup_timeout=300)
    with client.setup_kernel(cwd=path.parent):
        for index, cell in enumerate(notebook.cells):
            # Students save before they export, so that cell has not run in what they hand in.
            if "grader.export(" not in cell.source:
                client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
    nbformat.write(notebook, path)


def do_homework(assignment, student, release, folder):
    shutil.copytree(release, folder)
    for notebook in assignment.notebooks:
        apply_edits(folder, notebook, assignment.edits(student, notebook))
        if not assignment.hands_in(student, notebook):
            (folder / notebook).unlink()
        elif "saved" in assignment.students[student].options:
            run_and_save(folder / notebook, allow_errors=True)


@contextlib.contextmanager
def copies_mended(folder):
    """nbgrader grades no notebook with a copied cell until someone clears the copy's metadata."""
    originals = {path: path.read_bytes() for path in folder.glob("*.ipynb")}
    for path in originals:
        notebook, seen = nbformat.read(path, 4), set()
        for cell in notebook.cells:
            grade_id = cell.metadata.get("nbgrader", {}).get("grade_id")
            if grade_id in seen:
                cell.metadata.pop("nbgrader", None)
            seen.add(grade_id)
        nbformat.write(notebook, path)
    yield
    for path, content in originals.items():
        path.write_bytes(content)


def with_nbgrader(assignment, work):
    from nbgrader.apps import NbGraderAPI
    from nbgrader.nbgraderformat import MetadataValidator
    from traitlets.config import Config
    from traitlets.config.loader import PyFileConfigLoader

    course, name = work / "course", assignment.name
    for path in assignment.source_folder(work).glob("*.ipynb"):
        # As `nbgrader update` does
        nbformat.write(MetadataValidator().upgrade_notebook_metadata(nbformat.read(path, 4)), path)
    has_own = (course / "nbgrader_config.py").exists()
    config = PyFileConfigLoader("nbgrader_config.py", str(course)).load_config() if has_own else Config()
    config.CourseDirectory.root = str(course)
    config.CourseDirectory.course_id = "ml"
    config.Exchange.root = str(work / "exchange")
    config.Execute.timeout = config.Execute.startup_timeout = 300
    scores = {notebook: {} for notebook in assignment.notebooks}
    with contextlib.chdir(course):
        api = NbGraderAPI(config=config)
        outcome = api.generate_assignment(name)
        assert outcome["success"], outcome
        for student in assignment.students:
            folder = course / "submitted" / student / name
            do_homework(assignment, student, course / "release" / name, folder)
            (folder / "timestamp.txt").write_text("2026-10-12 09:30:00.000000 UTC")
            with copies_mended(folder):
                outcome = api.autograde(name, student)
            assert outcome["success"], outcome
            with api.gradebook as gradebook:
                for notebook in gradebook.find_submission(name, student).notebooks:
                    tests = {cell.name for cell in notebook.notebook.grade_cells}
                    tests -= {cell.name for cell in notebook.notebook.solution_cells}
                    scores[f"{notebook.name}.ipynb"][student] = {
                        grade.name: [grade.score, grade.max_score]
                        for grade in notebook.grades
                        if grade.name in tests
                    }
    assignment.write_source(work)  # We are given the older schema as it was.
    return scores


def run_master(path, section):
    run_and_save(path, allow_errors=False)
    master = nbformat.read(path, 4)
    for cell, part in zip(master.cells, section.parts, strict=True):
        if "saved" in part.options:
            cell.outputs[0].data["text/plain"] = part.options["saved"]
    nbformat.write(master, path)


def hand_in_to_otter(folder, notebook, as_zip, files):
    import otter

    if not as_zip:
        return folder / notebook
    with contextlib.chdir(folder):
        otter.Notebook(notebook).export(pdf=False, files=files, display_link=False)
    return next(folder.glob("*.zip"))


def with_otter(assignment, work):
    from otter.assign import main as assign
    from otter.run import main as run

    [(notebook, section)] = assignment.notebooks.items()
    course = work / "course"
    master = assignment.source_folder(work) / notebook
    run_master(master, section)
    assign(str(master), str(work / "dist"), no_pdfs=True, no_run_tests=True)
    release = shutil.copytree(work / "dist" / "student", course / "release" / assignment.name)
    [autograder] = (work / "dist" / "autograder").glob("*.zip")
    scores = {}
    for student, homework in assignment.students.items():
        folder = work / "homes" / student
        do_homework(assignment, student, release, folder)
        files = [edit.name for edit in assignment.edits(student, notebook) if edit.kind == "file"]
        handed_in = hand_in_to_otter(folder, notebook, "zip" in homework.options, files)
        submission = course / "submitted" / f"{student}{handed_in.suffix}"
        submission.parent.mkdir(exist_ok=True)
        shutil.copy(handed_in, submission)
        results = run(str(handed_in), autograder=str(autograder), output_dir=str(folder), no_logo=True)
        assert results.results, f"Otter could not grade {student}"
        # `points_possible` rescales only the total.
        total = json.loads((folder / "results.json").read_text()).get("score")
        scale = total / results.total if total else 1
        scores[student] = {
            name: [test.score * scale, test.possible * scale] for name, test in results.results.items()
        }
    return {notebook: scores}


if __name__ == "__main__":
    assignment, work = Assignment(sys.argv[1]), Path(sys.argv[2])
    assignment.write_source(work)
    scores = {"nbgrader": with_nbgrader, "otter": with_otter}[assignment.tool](assignment, work)
    (work / "scores.json").write_text(json.dumps(scores, indent=1))
