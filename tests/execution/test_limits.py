"""Each limit stops its cell, and later cells keep their variables and their evidence."""

import time
from pathlib import Path

import psutil
import pytest
from engine import LOAD, incidents, launcher, printed, run

from grader.records.limits import MB

ENDLESS_FIT = "mlp(max_iter=10**9, n_iter_no_change=10**9)"
# The sleeps keep a cell running until the watchdog stops it.
ACCIDENTS = {
    "loop": ("while True: pass", {}, "timeout"),
    "fit": (f"{ENDLESS_FIT}.fit(X, y)", {}, "timeout"),
    "exit": ("import os; os._exit(1)", {}, "crash"),
    "segfault": ("import ctypes; ctypes.string_at(0)", {}, "crash"),
    "memory": ("kept = np.ones(80_000_000); time.sleep(600)", {"memory_bytes": 500 * MB}, "memory"),
    "memory in a fit": (
        "mlp(hidden_layer_sizes=[4000] * 2, max_iter=99).fit(X, y)",
        {"memory_bytes": 500 * MB},
        "memory",
    ),
    "processes": ("!for i in 1 2 3 4 5 6; do sleep 600 & done; wait", {"processes": 4}, "processes"),
    "threads": (
        "for _ in range(60): threading.Timer(600, int).start()\ntime.sleep(600)",
        {"threads": 50},
        "processes",
    ),
    "large file": ("open('a', 'wb').write(bytes(2**22)); time.sleep(600)", {"file_bytes": MB}, "files"),
    "deleted file": (
        "kept = tempfile.TemporaryFile(); kept.write(bytes(2**22)); time.sleep(600)",
        {"file_bytes": MB},
        "files",
    ),
    "many files": ("for i in range(99): open(f'{i}', 'w').close()\ntime.sleep(600)", {"files": 50}, "files"),
    "deep folders": ("for _ in range(2200): os.mkdir('a'); os.chdir('a')\ntime.sleep(600)", {}, "files"),
    "sys.exit": ("import sys; sys.exit()", {}, "error"),
}


def scratch_folders():
    with launcher().scratch() as folder:
        return set(Path(folder).parent.iterdir()) - {Path(folder)}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_the_notebook_carries_on(name, limit_one_cell):
    source, limits, kind = ACCIDENTS[name]
    if kind == "timeout":
        limit_one_cell(3, seconds=2)
    earlier = scratch_folders()
    before = "import os, tempfile, threading, time\nmodel = mlp().fit(X, y)"
    trace = run(LOAD, before, source, "print(len(model.predict(X)))", **limits)
    assert incidents(trace) == {3: kind}
    assert printed(trace.cells[3]) == "150\n"
    assert (len(trace.fits), len(trace.predictions), trace.flags) == (1, 1, [])
    assert scratch_folders() <= earlier


def test_work_before_a_crash_is_kept():
    trace = run("import os\nkept = 1\nprint('before')\nos._exit(1)\nkept = 2", "print(kept)")
    assert [printed(cell) for cell in trace.cells] == ["before\n", "1\n"]


SEND = """
import os, sys, time
kernel = get_ipython().kernel
send = kernel.iopub_thread.socket.send_multipart
def send_with(function):
    vars(kernel.iopub_thread.socket)["send_multipart"] = function
"""


@pytest.mark.parametrize(
    "source",
    [
        "send_with(lambda *args, **kwargs: time.sleep(0.1) or send(*args, **kwargs))\nprint('x' * 3000)",
        "for _ in range(3000): print('x', end='', flush=True)\nprint()",
        "if True: print('x' * 3000); sys.stdout = open(os.devnull, 'w')",
    ],
    ids=["queued in the kernel", "not yet read", "in a replaced stream"],
)
def test_output_on_its_way_survives_a_crash(source):
    trace = run(SEND, f"{source}\nos._exit(1)")
    assert (printed(trace.cells[1]), incidents(trace)) == ("x" * 3000 + "\n", {2: "crash"})


def test_the_last_statements_output_survives_a_crash_as_the_cell_ends():
    trace = run(
        "import os\nget_ipython().events.register('post_execute', lambda: os._exit(1))\nprint('last')"
    )
    assert (printed(trace.cells[0]), incidents(trace)) == ("last\n", {1: "crash"})


def test_a_dropped_mark_does_not_hang_the_cell():
    drop = """
        def drop_one_mark(parts, **options):
            if b'"mark"' in parts[-1]:
                send_with(send)
            else:
                send(parts, **options)
        send_with(drop_one_mark)
        print("a statement that prints is followed by a mark")
        print(kernel.iopub_thread.socket.send_multipart == send)"""
    trace = run(SEND, drop)
    assert printed(trace.cells[1]).endswith("mark\nTrue\n") and not incidents(trace)


def test_each_output_belongs_to_the_statement_that_made_it():
    mixed = "import os\nprint(1, end='')\nx = 2\ndisplay(3)\nos.write(1, b'4')\ny = 5\n6"
    cells = run(mixed, "x = (", "print(0)").cells
    assert [[output.step for output in cell.outputs] for cell in cells] == [[1, 3, 4, 6], [0], [0]]


def test_the_notebook_has_a_time_limit_of_its_own():
    trace = run("import time\ntime.sleep(600)", "print(1)", notebook_seconds=0.5)
    assert incidents(trace) == {1: "timeout", 2: "not_run"}


def test_restarts_are_limited():
    trace = run(*["import os; os._exit(1)"] * 3, restarts=1)
    assert incidents(trace) == {1: "crash", 2: "crash", 3: "not_run"}


def test_a_flood_keeps_its_ends_and_spares_later_cells():
    flood = "print('first')\nfor _ in range(5000): print('x' * 1000)\nprint('last')"
    trace = run(flood, flood, "print('result')", cell_text=2000, notebook_text=2000)
    text = printed(trace.cells[0])
    assert text.startswith("first") and text.endswith("last\n") and len(text) <= 2000
    assert incidents(trace) == {1: "flood", 2: "flood"}
    assert printed(trace.cells[2]) == "result\n"


def test_no_output_is_dropped_in_a_burst():
    source = """
        kernel = get_ipython().kernel
        for i in range(3000):
            kernel.send_response(kernel.iopub_socket, "stream", {"name": "stdout", "text": "x"})"""
    assert printed(run(source).cells[0]) == "x" * 3000


def test_figures_are_limited():
    trace = run(LOAD, "for _ in range(3): plt.figure(figsize=(1, 1)).gca().axis('off')", cell_figures=2)
    assert (len(trace.figures), incidents(trace)) == (2, {2: "flood"})


def test_pictures_are_limited_but_their_data_is_kept():
    trace = run(LOAD, "plt.plot([1, 2]);", cell_picture_bytes=100)
    assert (len(trace.figures), printed(trace.cells[1], "png"), incidents(trace)) == (1, "", {2: "flood"})


def test_the_trace_is_limited_cell_by_cell():
    many, huge = "for _ in range(20): mlp().fit(X, y)", "plt.imshow(np.eye(200));"
    trace = run(LOAD, many, huge, "mlp().fit(X, y)", cell_trace_bytes=20_000)
    assert (incidents(trace), trace.flags) == ({2: "flood", 3: "flood"}, [])
    assert 1 < len(trace.fits) < 20
    assert trace.fits[-1].at.cell == 4


def test_a_fit_is_abandoned_when_its_kernel_dies():
    source = f"import os, threading\nthreading.Timer(0.3, os._exit, [1]).start() or {ENDLESS_FIT}.fit(X, y)"
    trace = run(LOAD, source, cell_seconds=10**6, notebook_seconds=10**6)
    assert (incidents(trace), trace.flags) == ({2: "crash"}, [])


def test_no_process_is_left_behind():
    source = "import subprocess\nprint(subprocess.getoutput('sleep 600 >/dev/null 2>&1 & echo $!'))"
    pid = int(printed(run(source).cells[0]))
    try:
        for _ in range(2000):
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        return
    pytest.fail("the orphan is still running")
