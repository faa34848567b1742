"""Whether what is printed about a search is what it found."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from grader.execution.protocol.estimator_settings import among
from grader.rubric.evidence import mentions, vocabulary
from grader.rubric.evidence.models import METRICS
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.printed import Line, Printed
from grader.rubric.evidence.searches import Search, Sweep, Trial, forms
from grader.rubric.evidence.work import Work
from grader.rubric.expect.scores import figures
from grader.rubric.findings import Finding, Findings, Held, Missing, Note, Right, Wrong
from grader.rubric.matching import Reading, Wanted, fitting, match, unless_by_chance
from grader.rubric.words import code, listed

_FROM_RESULTS = "Print the score from this search's results."


def prints_winner(work: Work, search: Search) -> Findings:
    return _judged(work, search, partial(_winner, search))


def prints_all_scores(work: Work, search: Search) -> Findings:
    return _judged(work, search, partial(_all_scores, work, search))


def prints_times(work: Work, sweep: Sweep) -> Findings:
    return _judged(work, sweep, partial(_times, work, sweep))


def _judged(work: Work, trained: Search | Sweep, judge: Callable[[Printed], list[Finding]]) -> Findings:
    return unless_by_chance(work.printed, partial(figures, work), lambda part: judge(part.since(trained.at)))


def _winner(search: Search, printed: Printed) -> list[Finding]:
    winners, cell = search.winners, search.at.cell
    if not winners:
        return [Wrong(f"Every fit of the search in cell {cell} failed.", cell=cell)]
    expected = listed(map(code, winners), "or")
    named = mentions.named_best(printed, search)
    shown = [(value, line) for line in printed.lines for value in mentions.mentioned(line, search)]
    # In any language, the winner stands out by being printed once more than the others, or in other words.
    times = Counter(value for value, _ in shown)
    lines = dict(shown)
    stands_out = max(times[value] for value in winners) > min(times[value] for value in search.values)
    stands_out |= any(_is_marked(lines.get(value), list(lines.values())) for value in winners)
    stands_out |= _is_ranked(printed)
    if right := [pair for pair in named or (shown if stands_out else []) if pair[0] in winners]:
        value, line = right[-1]
        return [Right(f"Cell {line.at.cell} shows the winner, {code(value)}.", cell=line.at.cell)]
    if not named:
        advice = "A search class keeps it in `best_params_`."
        return [Missing(f"The best `{search.over}` is not printed.", advice, cell=cell, expected=expected)]
    found, cell = code(named[-1][0]), named[-1][1].at.cell
    message = f"Cell {cell} gives {found} as the best, but {expected} has the best {search.method} score."
    return [Wrong(message, "Print the winner from the results.", cell=cell, found=found, expected=expected)]


def prints_best_score(work: Work, search: Search) -> Findings:
    cell = search.at.cell
    if not search.best:
        return [Wrong("There is no best score, since every fit failed.", cell=cell)]
    printed, best = work.printed.since(search.at), search.best[0]
    # If the wrong winner is named, that has its own check.
    named = [value for value, _ in mentions.named_best(printed, search)]
    trials = [best, *(t for t in search.trials if t.settings[search.over] in named and t not in search.best)]
    right = [reading for trial in trials for reading in _readings(search, trial, text="the best score")]
    slips = list(_slips(work, search))
    for result in work.results(search.kind):
        if among(search.over, result.model.settings.get(search.over), search.winners):
            if result.split == "test" or search.method.startswith("training"):
                note = Note(f"You chose by {search.method}, where it has {best.score:.4f}. Report that.")
                text = f"the winner's score on {result.split} rows"
                for metric, value in forms(result.score, "default", result.model.task):
                    right.append(Reading(value, metric, text=text, remarks=[note]))
            else:
                text = "which is the winner's score on its own training rows"
                slips.insert(0, Reading(result.score, text=text, advice=_FROM_RESULTS))
    listing = _listing(printed, search)

    def singled_out(number: Number) -> bool:
        is_setting = among(search.over, number.value, search.values)
        return number.at >= search.at and number not in listing and not is_setting

    advice = "A search class keeps it in `best_score_`."
    others = partial(figures, work)
    wanted = Wanted("the best score", "", "", right, lambda: slips, others, advice, cell, best=True)
    findings = match(work.printed, wanted, singled_out)
    if isinstance(findings[0], Missing) and listing:
        message = "The best score is not singled out."
        return [Missing(message, advice, cell=cell, expected=f"{best.score:.4f}")]
    return findings


def _all_scores(work: Work, search: Search, printed: Printed) -> list[Finding]:
    cell = search.at.cell
    drawn = np.concatenate([[], *(curve.values for curve in work.curves)])
    unprinted = _missing(printed, search)
    missing = [trial for trial in unprinted if not np.isclose(drawn, np.c_[[1, -1, 100]] * trial.score).any()]
    # pandas leaves out the middle of a long table.
    cut = any(re.search(rf"\b{len(search.trials)} rows [x×] ", line.text) for line in printed.lines)
    if not missing or (cut and len(missing) < len(search.trials)):
        return [Right(f"All {len(search.trials)} scores are shown, and match those that were recomputed.")]
    values = listed(code(trial.settings[search.over]) for trial in missing[:8])
    message, advice = f"No mean score is shown for {values}.", "A search class keeps them in `cv_results_`."
    for other, task in _earlier(work, search):
        if not _missing(printed, other):
            return [Wrong(f"{message} The scores shown are those of {task}.", advice, cell=cell)]
    return [Missing(message, advice, cell=cell)]


def _times(work: Work, sweep: Sweep, printed: Printed) -> list[Finding]:
    """Times differ from run to run, so they are only looked for: by label, or as spare numbers."""
    numbers = printed.numbers
    timed = [n for n in numbers if "time" in n.label.metrics and not (n.whole and len(numbers) == 1)]
    bare = _without_scores([n for n in numbers if not (n.label.metrics or n.whole)], sweep)
    captions = " ".join(f"{c.axes.ylabel} {c.axes.title} {c.series.label}" for c in work.curves)
    if timed or len(bare) >= len(sweep.models) or re.search("time|sec", captions, re.I):
        return [Right("The training times are shown.")]
    # Milliseconds are whole numbers, and may have a label in any language.
    unread = [n for n in numbers if not (n.label.metrics or n.label.is_understood)]
    unread = [n for n in unread if n.value and n.value not in work.run.setting_values]
    if bare := bare or (unread if len(unread) >= len(sweep.models) else []):
        cell = bare[0].at.cell
        return [Held(f"Cell {cell} prints {bare[0].text}, which may be a time.", cell=cell)]
    advice = "Read `time.perf_counter()` before and after each `fit`, and print the difference."
    return [Missing("No training times are printed.", advice, cell=sweep.at.cell)]


def _without_scores(numbers: list[Number], sweep: Sweep) -> list[Number]:
    """One time may equal a score by chance, so a score counts only if every model's is there."""
    for results in zip(*(model.results for model in sweep.models), strict=False):
        for metric in METRICS[results[0].model.task]:
            left = list(numbers)
            for result in results:
                if showing := [number for number in left if number.shows(result.value(metric))]:
                    left.remove(showing[0])
            numbers = left if len(numbers) - len(left) == len(results) else numbers
    return numbers


def _readings(search: Search, trial: Trial, score: float | None = None, text: str = "") -> list[Reading]:
    score = trial.score if score is None else score
    if search.method == "training loss":
        return [Reading(score, "loss", text=text)]
    task = trial.models[0].task if trial.models else "classification"
    return [Reading(value, metric, text=text) for metric, value in forms(score, trial.scoring, task)]


def _showing(printed: Printed, search: Search, trial: Trial, score: float | None = None) -> list[Number]:
    return [number for reading in _readings(search, trial, score) for number in fitting(printed, reading)]


def _missing(printed: Printed, search: Search) -> list[Trial]:
    """The candidates with neither their mean nor every fold's score printed."""

    def is_shown(trial: Trial) -> bool:
        folds = (_showing(printed, search, trial, score) for score in trial.scores)
        return math.isnan(trial.score) or bool(_showing(printed, search, trial)) or all(folds)

    return [trial for trial in search.trials if not is_shown(trial)]


def _listing(printed: Printed, search: Search) -> set[Number]:
    """The numbers that only list every score. None do where the list itself shows which is best."""
    listing: set[Number] = set()
    for at in dict.fromkeys(line.at for line in printed.lines) if not _is_ranked(printed) else ():
        part = Printed(tuple(line for line in printed.lines if line.at == at))
        shown = [_showing(part, search, trial) for trial in search.trials if not math.isnan(trial.score)]
        best, every = _showing(part, search, search.best[0]), set[Number]().union(*shown)
        if all(shown) and len(every) <= len(shown) > len(search.best):
            lines = [line for line in part.lines if every.intersection(line.numbers)]
            own = next(line for line in lines if best[0] in line.numbers)
            if len(lines) == 1 or not (_is_marked(own, lines) or any(line.best for line in part.lines)):
                listing |= every
    return listing


def _is_marked(line: Line | None, lines: list[Line]) -> bool:
    """Whether one line of a list has a word or a sign that the others lack."""

    def marks(of: Line) -> set[str]:
        return {*vocabulary.words(of.text), *re.findall(r"[^\w\s.,()\[\]-]", of.text)}

    others = [other for other in lines if other is not line]
    return bool(line and len(others) > 1 and marks(line) - set().union(*map(marks, others)))


def _is_ranked(printed: Printed) -> bool:
    return any(line.tabular or "rank" in line.text.lower() for line in printed.lines)


def _earlier(work: Work, search: Search) -> list[tuple[Search, str]]:
    marked = work.run.owners.items()
    return [(other, task) for other, task in marked if isinstance(other, Search) and other is not search]


def _slips(work: Work, search: Search) -> Iterator[Reading]:
    known = [(search, trial, f"the score of {code(trial.settings[search.over])}") for trial in search.trials]
    for other, task in _earlier(work, search):
        known += [(other, trial, f"the best score of {task}") for trial in other.best]
    for owner, trial, whose in known:
        for reading in _readings(owner, trial):
            yield Reading(reading.value, text=f"which is {whose}", advice=_FROM_RESULTS)
