"""The lowest validation loss may be marked with any shape that matplotlib draws."""

import engine
import numpy as np
import pytest

from grader.records.dataset import Rows
from grader.records.networks import Blueprint, History
from grader.records.trace import At, Design, Evaluation, Training
from grader.rubric import Held, Missing, Right, Wrong, expect
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Work

LOSS = [1.0, 0.8, 0.5, 0.6, 0.7, 0.9, 0.95]
WAYS = {
    "plt.axvspan(2.5, 3.5)": Right,
    "plt.axvspan(2, 4)": Right,
    "plt.axvspan(3, 7)": Right,
    "plt.yscale('log'); plt.axvspan(2.9, 3.1)": Right,
    "plt.fill_betweenx([0, 1], 2.8, 3.2)": Right,
    "plt.gca().add_patch(plt.Rectangle((2.75, 0.45), 0.5, 0.1))": Right,
    "plt.axvspan(2.5, 7)": Held,
    "plt.axhspan(0.49, 0.51)": Held,
    "plt.hlines(0.5, 1, 7)": Held,
    "plt.arrow(4.6, 0.4, -1.4, 0.09)": Held,
    "plt.axvspan(1.5, 2.5)": Wrong,
    "plt.axvline(2)": Wrong,
    "plt.vlines(2, 0, 1)": Wrong,
    "plt.grid()": Missing,
}


@pytest.mark.parametrize(("cell", "way"), list(enumerate(WAYS, 2)))
def test_each_way_gets_its_verdict(cell, way):
    setup = "import matplotlib.pyplot as plt\nplt.rcParams['figure.dpi'] = 10"
    trace = engine.recorded(setup, *(f"plt.plot(range(1, 8), {LOSS}); {mark}; plt.show()" for mark in WAYS))
    at, progress = At(1, 0), History(steps=len(LOSS), batch_size=80)
    trace.rows = [Rows(index, np.zeros(1), np.ones(1)) for index in np.split(np.arange(120), [80])]
    trace.designs = [Design(at=at, model="m", blueprint=Blueprint(layers=()))]
    trace.trainings = [Training(at=at, design=0, until=len(LOSS), rows=0, labelled=True, progress=progress)]
    for step, loss in enumerate(LOSS, 1):
        trace.readings.append(Evaluation(at=at, design=0, step=step, rows=1, metrics={"loss": loss}))
    run = Run(Attempt(trace, engine.notebook_of(), {}, engine.GLYPHS, None))
    work = Work(run, frozenset(at for at in run.places if at.cell == cell))
    (finding,) = expect.marks_minimum(work, run.networks[0])
    assert type(finding) is WAYS[way]
