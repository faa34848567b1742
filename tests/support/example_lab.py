"""The guide's worked example, and notebooks made from its solution."""

import types
from concurrent.futures import Future
from pathlib import Path

import engine

from grader.grading import one_submission, preload, whole_class
from grader.grading.jobs import HANDLER
from grader.labs.lab import Lab
from grader.labs.solution import Solution

LAB = Lab(Path(__file__).parents[2] / "docs/example", "diabetes")
ANSWERS = {"pattern": "A level band. Mine is wide."}


def notebook(*edits, seed=55, answers=ANSWERS, skips=()):
    return Solution.of(LAB).edited(edits, "the test").seeded(seed).submitted(answers, skips).ipynb()


def share_launcher(patch):
    """Starting a launcher takes seconds, so notebook runners borrow the test run's."""
    shared = engine.launcher()
    borrowed = types.SimpleNamespace(
        preload=shared.preload,
        warm=shared.warm,
        scratch=shared.scratch,
        start=shared.start,
        close=lambda: None,
    )
    patch.setattr(preload, "launcher", lambda *_, **__: borrowed)


def grade_inline(patch):
    """Grades in this process, on the test run's launcher."""

    def pool(handler, config, *_):
        def submit(job):
            future = Future()
            future.set_result(one_submission.handle(config, job))
            return future

        assert handler == HANDLER
        return types.SimpleNamespace(size=1, submit=submit, close=one_submission._lab_grader.cache_clear)

    share_launcher(patch)
    patch.setattr(whole_class, "Pool", pool)
