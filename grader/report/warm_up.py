"""Does the slow part of writing the first pages, for a process that has to wait for a notebook anyway."""

import importlib

from grader.report.html import templates


def warm_up(students: int) -> None:
    from grader.report.html.typesetter import Typesetter

    typesetter = Typesetter()
    typesetter.code("x")
    typesetter.markdown("x")
    templates.compile_pages()
    # Comparing submissions needs it.
    if students > 1:
        importlib.import_module("scipy.sparse")
