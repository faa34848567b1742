"""Looks up the numbers that a written answer quotes in the student's own run. It changes no points."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import combinations, islice
from typing import Any, NamedTuple

from grader.intake.notebooks import PICTURE
from grader.records.results import Quote
from grader.rubric.evidence.models import METRICS, Model
from grader.rubric.evidence.numbers import Number, numbers_in
from grader.rubric.evidence.printed import Printed
from grader.rubric.evidence.run import Run
from grader.rubric.evidence.searches import Search, Sweep, forms
from grader.rubric.words import setting

# More would not be read beside an answer.
_MOST_QUOTES, _MOST_MEANINGS, _LONGEST_LINE = 12, 2, 90
_LONGEST_ANSWER = 20_000
_PERCENT = re.compile(r"(?<=\d)\s?(?:per ?cent(?:age points?)?|pct|pp)\b", re.IGNORECASE)


class _Score(NamedTuple):
    model: str
    split: str
    metric: str
    value: float


class OwnNumbers:
    """`subjects` has the models and other subjects that were marked in each task, by name."""

    def __init__(self, run: Run, subjects: Mapping[str, Mapping[str, Any]]) -> None:
        self._run, self._subjects = run, subjects

    def quoted_in(self, answer: str, tasks: Collection[str], cells: Collection[int]) -> tuple[Quote, ...]:
        """`tasks` are those that the question is about, and `cells` theirs. Whole numbers are left out."""
        text = _PERCENT.sub("%", PICTURE.sub("", answer)[:_LONGEST_ANSWER])
        numbers = {number.text: number for number in numbers_in(text) if not number.whole}
        return tuple(self._quote(number, tasks, cells) for number in islice(numbers.values(), _MOST_QUOTES))

    def _quote(self, number: Number, tasks: Collection[str], cells: Collection[int]) -> Quote:
        """Two digits fit many of a notebook's numbers, so only those nearest to the question are named."""
        run, text = self._run, number.text.replace("\\", "")
        asked = [score for task in tasks for score in self._scores.get(task, ())]
        others = [score for task, scores in self._scores.items() if task not in tasks for score in scores]
        for in_run, meanings in (
            (True, _naming(number, asked)),
            (True, _showing(number, run.printed.where(lambda at: at.cell in cells), "printed in")),
            (
                False,
                _showing(number, run.saved.where(lambda at: at.cell in cells), "only in the saved output of"),
            ),
            (
                True,
                ["a setting of one of their models"] if any(map(number.equals, run.setting_values)) else [],
            ),
            (True, _gaps(number, asked)),
            (True, _naming(number, others)),
            (True, _showing(number, run.printed, "printed elsewhere, in")),
            (False, _showing(number, run.saved, "only in the saved output of")),
        ):
            if found := list(dict.fromkeys(islice(meanings, _MOST_MEANINGS))):
                return Quote(text, ", or ".join(found), in_run)
        return Quote(text, "", False)

    @cached_property
    def _scores(self) -> dict[str, list[_Score]]:
        """Those of the marked models on the rows that the notebook scored them on, printed or not."""
        found: dict[str, list[_Score]] = {task: [] for task in self._subjects}
        for task, subjects in self._subjects.items():
            for name, subject in subjects.items():
                scores = dict.fromkeys(self._scores_of(name.replace("_", " "), subject, task))
                found[task] += [score for score in scores if math.isfinite(score.value)]
        return found

    def _scores_of(self, name: str, subject: object, task: str) -> Iterator[_Score]:
        if not isinstance(subject, Model | Sweep | Search):
            return
        label = self._run.owners.get(subject, task)
        if isinstance(subject, Model):
            yield from _measured(subject, f"`{name}` in {label}")
        elif isinstance(subject, Sweep):
            for model in subject.models:
                yield from _measured(
                    model, f"{setting(subject.over, model.settings.get(subject.over))} in {label}"
                )
        elif subject.method == "cross-validation":
            for trial in subject.trials:
                which = (
                    setting(subject.over, trial.settings.get(subject.over)) if subject.over else f"`{name}`"
                )
                kind = trial.models[0].task if trial.models else "classification"
                for metric, value in forms(trial.score, trial.scoring, kind):
                    yield _Score(f"{which} in {label}", "cross-validated", metric or "score", value)


def _measured(model: Model, words: str) -> Iterator[_Score]:
    for result in model.results:
        for metric in METRICS[model.task] if result.labelled and not result.hidden else ():
            yield _Score(words, result.split, metric, result.value(metric))


def _naming(number: Number, scores: list[_Score]) -> Iterator[str]:
    for score in sorted(scores, key=lambda score: abs(score.value - number.value)):
        if number.precision(score.value) is not None:
            yield f"the {score.split} {score.metric} of {score.model}"


def _gaps(number: Number, scores: list[_Score]) -> Iterator[str]:
    # A gap in error is the same gap in accuracy.
    for one, other in combinations([score for score in scores if score.metric != "accuracy"], 2):
        if one.metric != other.metric or not number.shows(abs(one.value - other.value)):
            continue
        if one.model == other.model and one.split != other.split:
            yield f"the gap between the {one.split} and {other.split} {one.metric} of {one.model}"
        elif one.model != other.model and one.split == other.split:
            yield f"the gap in {one.split} {one.metric} between {one.model} and {other.model}"


def _showing(number: Number, printed: Printed, where: str) -> Iterator[str]:
    for line in printed.lines:
        if any(
            number.shows(span.value) or number.equals(span.value)
            for own in line.numbers
            # A count, such as 10 units, is no percentage.
            for span in (own.spans[:1] if own.whole else own.spans)
        ):
            text = " ".join(line.text.replace("`", "'").split())
            shown = text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
            yield f"{where} cell {line.at.cell}: `{shown}`"
            return
