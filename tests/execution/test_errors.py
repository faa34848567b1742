"""Which errors stop a cell, and how those that a notebook hides are reported."""

from engine import incidents, printed, run, run_saved

from grader.records.notebook import Cell, Output
from grader.records.trace import At

SAVED_ERROR = (Output("error", "Traceback"),)


def test_a_cell_goes_on_only_if_it_may_have_worked_for_its_author():
    typo, lacking = "a = 1\nnothing\n1 / 0\nprint('on')", "a = 1\nimport absent\nabsent.f()\nprint('on')"
    trace = run_saved(
        Cell(1, "markdown", "Text"),
        Cell(2, "code", " ", count=1),
        Cell(3, "code", typo, count=2),
        Cell(4, "code", typo),
        Cell(5, "code", typo, SAVED_ERROR, count=3),
        Cell(6, "code", lacking),
        Cell(7, "code", lacking, SAVED_ERROR, count=4),
    )
    cells = trace.cells[2:]
    assert [printed(cell) for cell in cells] == ["on\n", "", "", "on\n", ""]
    first = [(cell.incident.message.partition(":")[0], cell.incident.step) for cell in cells]
    assert first == [("NameError", 1)] * 3 + [("ModuleNotFoundError", 1)] * 2


def test_imports_bind_what_they_can_also_after_a_restart():
    show = "print(json.dumps(1), paths.basename('a/b'), floor(2.5))"
    imports = "import json, absent, os.path as paths\nfrom math import gone, floor"
    trace = run(imports, show, "import os\nos._exit(1)", show)
    assert [printed(trace.cells[i]) for i in (1, 3)] == ["1 b 2\n"] * 2
    assert incidents(trace) == {1: "error", 3: "crash"}


def test_a_crash_after_an_error_restarts_and_keeps_the_first_cause():
    source = "import os\nnothing\nkept = 1\nos._exit(1)\nkept = 2"
    first, second = run_saved(Cell(1, "code", source, count=1), Cell(2, "code", "print(kept)")).cells
    assert (first.incident.kind, first.incident.step, printed(second)) == ("error", 1, "1\n")
    assert first.incident.message.startswith("NameError") and "kernel died" in first.incident.message


def test_errors_inside_magics_and_without_a_traceback_are_incidents():
    trace = run_saved(
        Cell(1, "code", "%%capture\nnothing\nkept = 1", count=1),
        Cell(2, "code", "print(kept)\n%absent"),
        Cell(3, "code", "%%capture\n%absent"),
        Cell(4, "code", "get_ipython().showtraceback = lambda *_, **__: None\n1 / 0"),
        Cell(5, "code", "%%capture\n[][0]"),
    )
    assert printed(trace.cells[1]) == "1\n"
    assert [cell.incident.message for cell in trace.cells] == [
        "NameError: name 'nothing' is not defined",
        "UsageError: Line magic function `%absent` not found.",
        "UsageError: Line magic function `%absent` not found. Its traceback was hidden.",
        "ZeroDivisionError: division by zero. Its traceback was hidden.",
        "IndexError: list index out of range. Its traceback was hidden.",
    ]


def test_only_broad_handlers_that_swallow_an_error_leave_a_gap():
    trace = run(
        "def f():\n    try: 1 / 0\n    except (KeyError, Exception) as error: return error",
        "import contextlib\nfor _ in range(1000): f()",
        "try: nothing\nexcept: pass",
        "with contextlib.suppress(Exception): [][0]",
        "try: import absent\nexcept ImportError: pass\nwith contextlib.suppress(KeyError): {}[0]",
        "try: pass\nexcept Exception: pass",
        "try: 1 / 0\nexcept Exception: raise",
    )
    assert [(gap.at, gap.message) for gap in trace.gaps] == [
        (At(2, 1), "hides an error (ZeroDivisionError: division by zero) with `try`"),
        (At(3, 0), "hides an error (NameError: name 'nothing' is not defined) with `try`"),
        (At(4, 0), "hides an error (IndexError: list index out of range) with `try`"),
    ]
    assert (incidents(trace), trace.flags) == ({7: "error"}, [])


def test_output_that_bypasses_sys_stdout_belongs_to_its_statement():
    source = """
        import multiprocessing, os, sys
        os.system("echo shell; echo warning >&2")
        print("original", end="", file=sys.__stdout__)
        child = multiprocessing.get_context("fork").Process(target=print, args=["forked"])
        child.start() or child.join()"""
    assert run(source).cells[0].outputs == (
        Output("stdout", "shell\n", 1),
        Output("stderr", "warning\n", 1),
        Output("stdout", "original", 2),
        Output("stdout", "forked\n", 4),
    )


def test_a_flood_that_bypasses_sys_stdout_keeps_its_ends():
    [cell] = run("import os\n_ = os.write(1, b'first' + b'x' * 5_000_000 + b'last')").cells
    assert (printed(cell)[:5], printed(cell)[-4:], cell.incident.kind) == ("first", "last", "flood")
