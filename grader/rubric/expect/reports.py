"""Whether what is printed about a search is what it found."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from grader.records.results import Flag
from grader.rubric.evidence import labels, mentions, settings
from grader.rubric.evidence.models import Result
from grader.rubric.evidence.numbers import Number
from grader.rubric.evidence.printed import Line, Printed
from grader.rubric.evidence.searches import Search, Sweep, Trial
from grader.rubric.evidence.work import Work
from grader.rubric.expect.metrics import as_scores
from grader.rubric.findings import Findings, Note, Right, Wrong
from grader.rubric.words import code, listed


def prints_winner(work: Work, search: Search) -> Findings:
    printed, winners = work.printed.since(search.at), search.winners
    if not winners:
        yield Wrong(f"Every fit of the search in cell {search.at.cell} failed.", cell=search.at.cell)
        return
    expected = listed(map(code, winners), "or")
    named = mentions.named_best(printed, search)
    shown = [(value, line) for line in printed.lines for value in mentions.mentioned(line, search)]
    times = Counter(value for value, _ in shown)
    # With no word for "best", the winner stands out by being printed once more than the others.
    stands_out = max(times[each] for each in winners) > min(times[each] for each in search.values)
    right = [pair for pair in named or shown if pair[0] in winners]
    if right and (named or stands_out or _ranked(printed)):
        value, line = right[-1]
        yield Right(f"Cell {line.at.cell} shows the winner, {code(value)}.", cell=line.at.cell)
    elif named:
        value, line = named[-1]
        message = (
            f"Cell {line.at.cell} gives {code(value)} as the best, "
            f"but {expected} has the best {search.method} score."
        )
        yield Wrong(
            message,
            "Print the winner from the results.",
            cell=line.at.cell,
            found=code(value),
            expected=expected,
        )
    else:
        advice = "A search class keeps it in `best_params_`."
        yield Wrong(
            f"The best `{search.over}` is not printed.", advice, cell=search.at.cell, expected=expected
        )


def prints_best_score(work: Work, search: Search) -> Findings:
    if not search.best:
        yield Wrong("There is no best score, since every fit failed.", cell=search.at.cell)
        return
    printed, best = as_scores(work.printed.since(search.at), search), search.best[0]
    expected = f"{best.score:.4f}"
    numbers = _results(Printed(tuple(_unlisted(line, search) for line in printed.lines)))
    claimed = [n for n in numbers if n.best and n.quantity and not n.whole and not _is_value(n, search)]
    right = [number for number in numbers if _shows(number, best.score)]
    listings = sum(_shows(right[0], trial.score) for trial in search.trials) if right else 0
    only_listed = len(right) <= listings and not _missing(numbers, search) and not _ranked(printed)
    only_listed &= not _stands_under_winner(printed, search)
    # If the wrong winner is named, that has its own check.
    named = [value for value, _ in mentions.named_best(printed, search)]
    scores = [best.score, *(trial.score for trial in search.trials if trial.settings[search.over] in named)]
    if labelled := [n for n in numbers if n.best and any(_shows(n, score) for score in scores)]:
        right, claimed, only_listed = labelled, [], False
    # A regressor is all but never exactly right, and its accuracy of 0 means nothing.
    again = [each for each in _of_winner(work, search) if each.accuracy]
    retested = [(n, r) for r in again for n in claimed or numbers if _shows(n, r.accuracy)]
    if right and not claimed and not only_listed:
        cell = right[0].at.cell
        yield Right(f"Cell {cell} shows the best score.", cell=cell, found=right[0].text, expected=expected)
    elif fair := [(n, r) for n, r in retested if r.split == "test" or search.method.startswith("training")]:
        number, cell = fair[0][0], fair[0][0].at.cell
        yield Right(
            f"Cell {cell} shows the winner's score on {fair[0][1].split} rows, {number.text}.", cell=cell
        )
        yield Note(
            f"You chose by {search.method}, where it has {expected}. Report that as the search's score."
        )
    elif claimed:
        number = retested[0][0] if retested else claimed[-1]
        whose = "the winner's accuracy on its own training rows" if retested else _whose(work, number, search)
        cell, why = number.at.cell, whose or "not a score that the search found"
        message = (
            f"Cell {cell} gives {number.text} as the best score, which is {why}. The best is {expected}."
        )
        advice = "Print the score from this search's results."
        yield Wrong(message, advice, cell=cell, found=number.text, expected=expected)
        if not whose:
            yield Flag(
                "unsupported-number", f"Cell {cell} prints a best score of {number.text}; it is {expected}."
            )
    else:
        advice = "A search class keeps it in `best_score_`."
        yield Wrong("The best score is not singled out.", advice, cell=search.at.cell, expected=expected)


def prints_all_scores(work: Work, search: Search) -> Findings:
    numbers = _results(as_scores(work.printed.since(search.at), search))
    missing = _missing(numbers, search)
    drawn = np.concatenate([[], *(curve.values for curve in work.curves)])
    missing = [trial for trial in missing if not np.isclose(drawn, np.c_[[1, -1, 100]] * trial.score).any()]
    # pandas leaves out the middle of a long table.
    cut = any(re.search(rf"\b{len(search.trials)} rows [x×] ", line.text) for line in work.printed.lines)
    if missing and not (cut and len(missing) < len(search.trials)):
        values = listed(code(trial.settings[search.over]) for trial in missing[:8])
        advice = "A search class keeps them in `cv_results_['mean_test_score']`."
        stale = [
            f" The scores shown are those of {task}."
            for other, task in work.run.owners.items()
            if isinstance(other, Search) and other is not search and not _missing(numbers, other)
        ]
        yield Wrong(f"No mean score is shown for {values}.{''.join(stale[:1])}", advice, cell=search.at.cell)
    else:
        yield Right(f"All {len(search.trials)} scores are shown, and match those that were recomputed.")


def prints_times(work: Work, sweep: Sweep) -> Findings:
    """Times differ from run to run, so they are only looked for."""
    printed = work.printed.since(sweep.at)
    accuracies = [result.accuracy for model in sweep.models for result in model.results]
    bare = [
        n
        for n in printed.numbers
        if not n.quantity and not n.whole and not any(_shows(n, a) for a in accuracies)
    ]
    drawn = any(
        re.search("time|sec", f"{c.axes.ylabel} {c.axes.title} {c.series.label}", re.I) for c in work.curves
    )
    timed = [
        n for n in printed.numbers if n.quantity == "time" and not (n.whole and len(printed.numbers) == 1)
    ]
    if timed or drawn or len(bare) >= len(sweep.models):
        yield Right("The training times are shown.")
    else:
        advice = "Read `time.perf_counter()` before and after each `fit`, and print the difference."
        yield Wrong("No training times are printed.", advice, cell=sweep.at.cell)


def _results(printed: Printed) -> list[Number]:
    return [number for number in printed.numbers if number.quantity != "time"]


def _unlisted(line: Line, search: Search) -> Line:
    """A bare list of all the scores singles out none, even under a heading that promises the best."""
    if labels.says_best(line.text) or len({trial.score for trial in search.trials}) < 2:
        return line
    plain = replace(line, numbers=tuple(replace(number, best=False) for number in line.numbers))
    return line if _missing(list(line.numbers), search) else plain


def _shows(number: Number, score: float) -> bool:
    if number.quantity == "setting" and number.tolerance > 0.001:
        return False
    may_be_error = number.quantity in ("error", "score") or (number.best and number.quantity is None)
    return number.shows(score) or (may_be_error and number.shows(1 - score))


def _is_value(number: Number, search: Search) -> bool:
    return number.quantity == "setting" or settings.among(search.over, number.value, search.values)


def _missing(numbers: list[Number], search: Search) -> list[Trial]:
    """The candidates with neither their mean nor every fold's score among these numbers."""

    def shown(score: float) -> bool:
        return any(_shows(number, score) for number in numbers)

    return [
        t for t in search.trials if not (np.isnan(t.score) or shown(t.score) or all(map(shown, t.scores)))
    ]


def _stands_under_winner(printed: Printed, search: Search) -> bool:
    """The best score has a line to itself, under the line that names the winner."""
    named = [line for value, line in mentions.named_best(printed, search) if value in search.winners]
    return any(
        above in named
        and not mentions.mentioned(line, search)
        and [_shows(number, search.best[0].score) for number in line.numbers] == [True]
        for above, line in pairwise(printed.lines)
    )


def _ranked(printed: Printed) -> bool:
    return any(line.tabular or "rank" in line.text.lower() for line in printed.lines)


def _of_winner(work: Work, search: Search) -> list[Result]:
    results = work.results(search.kind)
    return [
        each
        for each in results
        if settings.among(search.over, each.model.settings[search.over], search.winners)
    ]


def _whose(work: Work, number: Number, search: Search) -> str:
    for trial in search.trials:
        if _shows(number, trial.score):
            return f"the score of {code(trial.settings[search.over])}"
    for other, task in work.run.owners.items():
        if isinstance(other, Search) and any(_shows(number, trial.score) for trial in other.best):
            return f"the best score of {task}"
    return ""
