"""The traces that rubric tests share."""

import engine
import pytest

from grader.records.dataset import Dataset
from grader.records.trace import Trace


@pytest.fixture
def runs(monkeypatch, tmp_path):
    """The notebooks for which a kernel would have been started."""
    started = []

    def trace_of(notebook, *_, **__):
        started.append(notebook)
        return Trace(cells=notebook.cells)

    monkeypatch.setattr(engine, "shared_cache", tmp_path)
    monkeypatch.setattr(engine, "trace_of", trace_of)
    return started


def test_the_same_code_runs_once_and_each_test_gets_its_own_copy(runs):
    first, second = (engine.percent_notebook(f"# %% [markdown]\n# {word}\n# %%\n1") for word in "ab")
    engine.recorded_trace(first, engine.GLYPHS, {}).seeds.append(1)
    again = engine.recorded_trace(second, engine.GLYPHS, {})
    assert (runs, again.seeds, again.cells) == ([first], [], second.cells)


def test_other_code_seeds_limits_or_data_run_again(runs):
    engine.recorded("1")
    engine.recorded("2")
    engine.recorded("1", seed=1)
    engine.recorded("1", cell_seconds=5)
    engine.recorded_trace(engine.notebook_of("1"), engine.GLYPHS, {})
    relabelled = Dataset(engine.GLYPHS.features, engine.GLYPHS.labels + 1, (8, 8))
    engine.recorded_trace(engine.notebook_of("1"), relabelled, {})
    assert len(runs) == 6
