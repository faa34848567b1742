"""A check calls the notebook's functions on the author's inputs, whatever they are named."""

import functools

import engine
import numpy as np
import pytest

from grader.records.codec import digest
from grader.rubric import Held, Right, Task, expect
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Work
from grader.rubric.scheme import Rubric

TASK = Task("task")
CENTRE = TASK.probe({"a row": ([1.0, 2.0, 6.0],), "a table": ([[1.0, 2.0], [5.0, 9.0]],)}, spare=(2,))
RESULTS = TASK.collect("results.csv")
REQUESTS = Rubric({"task": TASK}).requests


def centre(x):
    return x - x.mean(axis=0)


def work_of(*cells, **options):
    trace = engine.recorded("import numpy as np", *cells, requests=REQUESTS, **options)
    run = Run(Attempt(trace, engine.notebook_of("import numpy as np", *cells), {}, engine.GLYPHS, None))
    return Work(run, run.places)


def verdict(work):
    slips = {"Take each column's own mean.": lambda x: x - x.mean()}
    (finding,) = expect.computes(work, CENTRE, "centring", centre, slips=slips)
    return finding


def test_a_function_is_found_in_any_form():
    work = work_of(
        "f = lambda x: x - x.mean(0)",
        "f = 3",
        "def in_place(x):\n    x -= x.mean(0)\n    return x",
        "def with_more(x, needed, optional=1):\n    return x.mean(0), (x - x.mean(0)).tolist()",
        "import functools\nbound = functools.partial(with_more, needed=0)"
        "\ntable = {'c': lambda x: x - x.mean(0)}",
        """
        class Tools:
            @staticmethod
            def static(x): return x - x.mean(0)
            def method(self, x): return x - x.mean(0)
        tools = Tools()
        """,
        "from numpy import mean\ndef too_many(a, b, c): return a",
    )
    found = work.functions(CENTRE)
    names = ["f", "in_place", "with_more", "bound", "table['c']", "Tools.static", "tools.method"]
    assert [each.name for each in found] == names
    assert all(np.allclose(each.calls["a row"].outputs[-1], [-2, -1, 3]) for each in found)
    assert [each.at.cell for each in found] == [2, 4, 5, 6, 6, 7, 7]
    assert isinstance(verdict(work), Right)


@pytest.mark.parametrize(
    ("body", "said", "cost"),
    [
        ("return x - x.mean()", "Given a table, `mine` in cell 2 returns -3.25 where -2 is right.", 0.5),
        ("return x.nothing", "Given a row, `mine` in cell 2 fails (AttributeError", 1),
        ("pass", "returns no numbers", 1),
        ("return x[:1]", "wrong shape", 1),
    ],
)
def test_the_nearest_miss_is_explained(body, said, cost):
    finding = verdict(work_of(f"def mine(x): {body}"))
    assert said in finding.message
    assert finding.cost == cost
    assert ("own mean" in finding.advice) == (cost == 0.5)


def test_an_imported_function_is_not_the_students_own():
    assert verdict(work_of("from sklearn.preprocessing import scale")).message.startswith("No function")


@functools.cache
def _unruly():
    return work_of(
        engine.LOAD,
        "def trains(x): print('hello'); plt.plot(x); plt.show(); mlp().fit(X, y).predict(X)",
        "def writes(x): open('results.csv', 'w').write('later')",
        "def leaves(x): raise SystemExit",
        "def dies(x): __import__('os')._exit(1)",
        "def sleeps(x): __import__('time').sleep(600)",
        "def good(x): return x - x.mean(0)\nwith open('Results.CSV', 'w') as file: file.write('first')",
        cell_seconds=10,
    )


def test_unruly_functions_do_not_hide_a_good_one():
    assert "`good`" in verdict(_unruly()).message


def test_trying_functions_leaves_no_mark_on_the_run():
    trace = _unruly().run.attempt.trace
    assert not (trace.fits or trace.figures or trace.flags or engine.incidents(trace))
    assert not any("hello" in engine.printed(cell) for cell in trace.cells)
    assert [each.content for each in _unruly().files(RESULTS)] == [b"first"]


@pytest.mark.parametrize(
    "source",
    [
        "def mine(x):\n    while True: x = x + 0",
        "def mine(frame): return frame.sub(frame.mean())",
        "def mine(frame): return frame['size'] - frame['size'].mean()",
        "def mine(x, mean, axis): return x - mean",
    ],
)
def test_a_function_that_cannot_be_tried_is_held(source):
    assert isinstance(verdict(work_of(source, "def other(x): return x")), Held)


def test_a_helper_that_cannot_be_tried_excuses_no_mistake():
    work = work_of("def mine(x): return x - x.mean()", "def helper(frame): return frame.head()")
    assert "Given a table" in verdict(work).message


def test_other_inputs_are_another_request():
    other = Task("task")
    other.probe({"a row": ([1.0, 2.0, 7.0],)})
    assert digest(Rubric({"task": other}).requests) != digest(REQUESTS)


@pytest.mark.parametrize("cases", [{}, {"a row": np.ones(3)}, {"text": ("a",)}])
def test_a_probe_that_cannot_work_is_refused(cases):
    with pytest.raises(TypeError, match="probe"):
        Task("task").probe(cases)
