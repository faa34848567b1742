"""`grade trace`: shows an author what a notebook's trace holds, in the terms that a rubric uses."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from grader.cli import terminal
from grader.cli.check import read_upload
from grader.cli.options import LabName
from grader.errors import UserError
from grader.execution.protocol import estimator_spec
from grader.execution.protocol.estimator_settings import Settings, plain
from grader.execution.protocol.tables import Unsupported
from grader.grading import machine
from grader.grading.lab_grader import opened
from grader.intake import handed_in_files, notebooks
from grader.labs import data_files
from grader.labs.lab import Lab, locate
from grader.labs.recipe import Recipe
from grader.records.dataset import Rows
from grader.records.trace import At
from grader.rubric import loading
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.comparisons import cross_validations
from grader.rubric.evidence.models import Result
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.work import Work
from grader.rubric.words import code, counted

# Where something happened, what kind of evidence it is, and its lines.
Event = tuple[At, str, list[str]]
_MOST = 12


def trace(
    notebook: Path | None = None,
    /,
    *,
    lab: LabName = None,
    data: Path | None = None,
    no_sandbox: bool = False,
) -> None:
    """
    Args:
        notebook: By default, the lab's solution.
        data: The folder with the lab's data. By default, stand-in data if the lab has any.
        no_sandbox: Run the notebook unconfined, with all of your own rights.
    """
    for line in trace_lines(locate(lab), notebook, data, sandbox=not no_sandbox):
        terminal.say(line, "bold" if line.startswith("Cell") else "")


def trace_lines(lab: Lab, file: Path | None, data: Path | None, sandbox: bool) -> list[str]:
    """Of the solution, if there is no file. Without `data`, the lab's stand-in is used if it has one."""
    try:
        notebook = notebooks.read(read_upload(file or lab.solution).content)
    except notebooks.Unreadable as error:
        raise UserError(f"{file or lab.solution}: {error}") from None
    if file:
        notebook = replace(notebook, attachments=handed_in_files.on_disk(file, lab.settings.limits))
    spec, remarks = Recipe(lab), []
    try:
        loading.load(lab.rubric_files, [task.id for task in lab.settings.task])
    except UserError as error:
        remarks.append(f"Without the rubric, so no function is tried and no file is kept. {error}")
        lab = _WithoutRubric(lab.root, lab.name)
    if data is None and spec.has_stand_in:
        source = data_files.Source({name.removesuffix(".gz"): each for name, each in spec.stand_in().items()})
    else:
        source = data_files.obtain(spec, data, [Path("data")], machine.cache_folder() / "data")
    # The author's own solution is trusted if need be.
    with opened(lab, source, sandbox and (file is not None or machine.can_confine())) as lab_grader:
        limits = lab.settings.limits
        ran = lab_grader.recall(notebook, limits, lab_grader.cache_key(notebook, limits, None))
        lines = lab_grader.assess(notebook, ran, limits, None, lambda attempt: list(describe(attempt)))[0]
    if source.stand_in:
        remarks.append("On stand-in data.")
    return [*remarks, *lines]


class _WithoutRubric(Lab):
    def files(self) -> dict[str, bytes]:
        found = super().files()
        return {name: found[name] for name in found if self.root / name not in self.rubric_files}


def describe(attempt: Attempt) -> Iterator[str]:
    run = Run(attempt)
    work = Work(run, run.places)
    yield f"Seed: {work.seed}"
    events = sorted(
        [*_searches(work), *_models(work), *_output(work), *_tests(work)], key=lambda each: each[0]
    )
    for cell, group in groupby(events, lambda each: each[0].cell):
        yield ""
        yield f"Cell {cell}" + (f", under {attempt.sections[cell]}" if cell in attempt.sections else "")
        for kind, alike in groupby(group, lambda each: each[1]):
            entries = [lines for _, _, lines in alike]
            for first, *rest in entries[:_MOST]:
                yield f"  {kind:<9}{first}"
                yield from (f"{'':<13}{line}" for line in _cut(rest))
            if entries[_MOST:]:
                yield f"  {kind:<9}and {len(entries) - _MOST} more"
    yield from (f"Flag {flag.id}: {flag.message}" for flag in attempt.trace.flags)


def _tests(work: Work) -> Iterator[Event]:
    """Hidden ones are explained too, as this is for staff."""
    for trial in work.run.attempt.trace.trials:
        lines = [trial.incident.message] if trial.incident else []
        if trial.outcome and (raised := trial.outcome.raised):
            lines.append(f"{raised.code} raises {raised.kind}: {raised.message}".rstrip(": "))
            if sides := raised.comparison:
                lines.append(f"{sides.code} is {sides.found}, and not {sides.expected}")
        elif trial.outcome:
            lines = [f"{each.code} gives {each.text}" for each in trial.outcome.shown if each.text]
        yield At(trial.place.after, sys.maxsize), "test", [trial.test, *lines]


def _searches(work: Work) -> Iterator[Event]:
    trace, shown = work.run.attempt.trace, set()
    tried = [Settings(each.spec) for table in (trace.folds, trace.fits) for each in table]
    counts = Counter(name for name, _ in {pair for each in tried for pair in each.items()})
    varied = {plain(name) for name, count in counts.items() if count > 1}
    for search in (each for name in sorted(varied) for each in work.searches(name, "cross-validation")):
        if (key := (search.at, tuple(trial.score for trial in search.trials))) in shown:
            continue
        shown.add(key)
        names, first = sorted(search.varied), search.trials[0]
        trials = [
            ", ".join(f"{name}={code(trial.settings.get(name))[1:-1]}" for name in names)
            + f": {trial.score:.6g}{' (best)' * (trial in search.best)}"
            for trial in search.trials
        ]
        how = f"{search.folds} folds of {_rows(search.rows)}, scoring {first.scoring}"
        yield search.at, "search", [f"{search.kind} over {', '.join(names)}: {how}", *trials]
    for each in cross_validations(work):
        if each.at not in {place for place, _ in shown}:
            trial = each.trials[0]
            how = f"{each.folds} folds of {_rows(each.rows)}, scoring {trial.scoring}"
            yield each.at, "folds", [f"{each.kind}: {how}, mean {trial.score:.6g}"]


def _models(work: Work) -> Iterator[Event]:
    fitted = [model for model in work.run.transformers if model in work.run.fits]
    for number, model in enumerate([*work.models(), *fitted], 1):
        steps = " > ".join(map(_estimator, estimator_spec.stages(model.fit.spec)))
        yield model.at, "model", [f"#{number} {steps} on {_rows(model.rows)}"]
        for each in {(r.at.cell, r.rows.index.tobytes()): r for r in model.results}.values():
            yield (
                each.at,
                "result",
                [f"#{number} on {len(each.rows):,} {each.split} rows: {_scores(each)}"],
            )
    for design in work.designs:
        yield design.at, "design", ["a Keras model is built or compiled"]
    for network in work.networks:
        yield network.at, "network", [f"a Keras model is trained on {_rows(network.rows)}"]


def _output(work: Work) -> Iterator[Event]:
    trace = work.run.attempt.trace
    for line in work.printed.lines:
        read = [_number(each) for each in line.numbers if not each.whole]
        # Not a figure's bare counts, nor the name of an object that a cell ended with.
        if read or not (line.text.isdigit() or line.text.startswith(("<", "[<"))):
            yield line.at, "printed", [line.text[:200], *read]
    for plot in work.plots:
        series = [
            f"{c.series.kind}{f' {c.series.label!r}' * bool(c.series.label)}: {len(c.series.y):,} values, "
            f"{c.axes.ylabel!r} against {c.axes.xlabel!r}"
            for c in plot.curves
        ]
        pictures = [f"rows {', '.join(map(str, plot.images[:_MOST]))} of the data set"] * bool(plot.images)
        pictures += ["first-layer weights"] * plot.shows_weights
        size = counted(len(plot.axes), "panel") + f", {counted(len(plot.pictures), 'picture')}" * bool(
            plot.pictures
        )
        yield plot.at, "plot", [size, *series, *pictures]
    for (at, name), calls in groupby(trace.calls, lambda call: (call.at, call.function)):
        returned = [
            call.error or f"returns {[each.tolist() for each in call.outputs]}"[:100] for call in calls
        ]
        yield at, "function", [name, *returned]
    for file in trace.files:
        yield file.at, "file", [f"{file.name}, {counted(len(file.content), 'byte')}"]
    for cell in trace.cells:
        if cell.incident:
            yield At(cell.number, 10**6), "incident", [cell.incident.message]


def _estimator(stage: list[object]) -> str:
    """As scikit-learn shows it: with the settings that are not its defaults."""
    try:
        with np.printoptions(legacy="1.25"):
            return " ".join(repr(estimator_spec.build(stage)).split())
    except Unsupported:
        # Another library's classes are built only in a confined process.
        settings = [f"{name}={value!r}" for name, value in Settings(stage).items() if value is not None]
        return f"{stage[2]}({', '.join(settings)})"


def _scores(result: Result) -> str:
    if result.model.task == "clustering":
        return counted(len(np.unique(result.answers)), "cluster")
    if result.model.task == "classification":
        area = "" if result.scores is None else f", AUC {result.value('AUC'):.4f}"
        return f"accuracy {result.accuracy:.4f}, error {result.error:.4f}{area}"
    return ", ".join(f"{name} {result.value(name):.6g}" for name in ("MSE", "RMSE", "MAE", "R²"))


def _rows(rows: Rows) -> str:
    scale = "" if (rows.divisor == 1).all() and not rows.offset.any() else ", scaled"
    return f"{len(rows):,} rows{scale}{'' if rows.known else ', not all of them the lab’s'}"


def _number(number: Number) -> str:
    label = number.label
    words = [
        "best" if label.best else "",
        " or ".join(sorted(label.splits)),
        " or ".join(sorted(label.metrics)),
    ]
    return f"{number.text} is read as: {' '.join(filter(None, words)) or 'unlabelled'}"


def _cut(lines: list[str]) -> list[str]:
    return lines[:_MOST] + [f"and {len(lines) - _MOST} more"] * (len(lines) > _MOST)
