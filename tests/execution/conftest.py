import pytest

from grader.execution import runner
from grader.execution.channel import Meter


@pytest.fixture
def limit_one_cell(monkeypatch):
    """Gives one cell a short time limit. On a busy machine, the other cells could trip it too."""

    def limit(number, seconds):
        def meter(cell, usual_seconds, trace_bytes):
            # A cell that is run again after a restart has no room in the trace.
            is_first_run = cell == number and trace_bytes > 0
            return Meter(cell, seconds if is_first_run else usual_seconds, trace_bytes)

        monkeypatch.setattr(runner, "Meter", meter)

    return limit
