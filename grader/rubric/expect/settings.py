"""Whether models have the settings that the task gives, and the winners of earlier searches."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from grader.execution.protocol import estimator_settings
from grader.execution.protocol.estimator_settings import plain
from grader.records.results import Flag
from grader.rubric.evidence import mentions
from grader.rubric.evidence.models import Model
from grader.rubric.evidence.searches import Search, Sweep
from grader.rubric.evidence.work import Work
from grader.rubric.findings import Finding, Findings, Note, Right, Wrong
from grader.rubric.words import code, listed, setting

Trained = Model | Search | Sweep
_PASS_ON = "Keep each winner in a variable and pass that on, so that it stays right when a search changes."


@dataclass(frozen=True)
class WrongSetting(Wrong):
    """Says what the setting should be, so that the right scores can be replayed."""

    name: str = ""
    value: Any = None


def given_settings(
    work: Work, trained: Trained, free: Collection[str] = (), only: Collection[str] = ()
) -> Findings:
    """Compares every setting with the solution's, or `only` some. Iterations are always free."""
    own, cell = trained.settings, trained.at.cell
    left_out = {*free, *estimator_settings.INCIDENTAL, *map(plain, trained.varied)}
    if "alpha" in left_out and not own.lists("alpha"):
        left_out.add("C")  # Logistic regression's other name for it.
    named = {name: value for name, value in own.by_step().items() if (name in only or plain(name) in only)}
    fixed = {name: value for name, value in own.by_step().items() if not {name, plain(name)} & left_out}
    given = work.given("settings", named if only else fixed)
    every = [trial.settings for trial in trained.trials] if isinstance(trained, Search) else [own]
    wrongs = []
    for name, value in given.items():
        if name in own and not estimator_settings.among(name, value, [one.of_step(name) for one in every]):
            advice = "Pass each setting as the task gives it. One that you leave out takes its default."
            why, cost = f", but the task has {setting(name, value)}", 1 if len(given) == 1 else 0.5
            wrongs.append(_wrong(cell, name, own.of_step(name), value, why, advice, cost))
    return wrongs or [Right("The settings are those that the task gives.", cell=cell)]


def seeded(work: Work, trained: Trained, cost: float = 0.5) -> Findings:
    """`random_state` is the seed that the notebook gave NumPy."""
    state, seeds, cell = trained.settings.get("random_state"), work.run.attempt.trace.seeds, trained.at.cell
    if state is None or (isinstance(state, int) and seeds and state not in seeds):
        advice = "With your ID as `random_state`, every run gives the same numbers."
        yield _wrong(cell, "random_state", state, work.seed or 0, " instead of your ID", advice, cost)
    else:
        yield Right("", cell=cell)


def carries(work: Work, trained: Trained, *searches: Search | None) -> Findings:
    """Uses the winner of each of these searches. One that was never made, or had no choice, is skipped."""
    cell, used = trained.at.cell, []
    made = [search for search in searches if search and len(search.values) > 1]
    for search in made:
        name = search.over
        tried = trained.values_of(name) if isinstance(trained, Search) else [trained.settings.get(name)]
        for values, remarks in _acceptable(work, search, trained):
            if fitting := [value for value in tried if estimator_settings.among(name, value, values)]:
                used.append(setting(name, fitting[0]))
                yield from remarks
                break
        else:
            source = work.run.owners.get(search, f"cell {search.at.cell}")
            why = f", but your search in {source} chose {listed(map(code, search.winners), 'or')}"
            yield _wrong(cell, name, tried[0], search.winners[0], why, _PASS_ON, 0.5 if searches[1:] else 1)
    if used:
        yield Right(f"Cell {cell} uses {listed(used)}, your best so far.", cell=cell)
    elif not made:
        yield Right("No earlier search was found, so any values are accepted.", cell=cell)


def _acceptable(work: Work, search: Search, trained: Trained) -> Iterator[tuple[list[Any], list[Finding]]]:
    """Each reading of "the best so far", with what to say if it is the one that fits."""
    name = search.over
    yield search.winners or [trained.settings.get(name)], []
    # A winner such as 12.3456789 may be typed in as it was printed.
    if isinstance(own := trained.settings.get(name), int | float):
        near = [w for w in search.winners if isinstance(w, float) and abs(own - w) < abs(w) / 20]
        rounded = (round(winner, digits) for winner in near for digits in range(12))
        yield [value for value in rounded if value not in search.values], []
    # Naming the wrong winner is that task's mistake.
    declared = [value for value, _ in mentions.named_best(search.work.printed.since(search.at), search)]
    yield [] if set(declared) & set(search.winners) else declared, []
    if saved := [value for value, _ in mentions.named_best(search.work.saved, search)]:
        outcome = f"is {code(saved[0])} in the saved output, but {code(search.winners[0])} in this run"
        said = f"The best `{name}` {outcome}."
        note = Note(f"{said} Another library version can change a close result, so both count.")
        yield saved, [note, Flag("saved-winner", f"{said} The saved one was accepted.")]
    sound = work.whole.searches(name, "cross-validation", "held-out accuracy")
    by_loss = search.work.searches(name, "training loss")
    for other in [*sound, *(each for each in by_loss if not declared or set(declared) & set(each.winners))]:
        if other.at <= trained.at and not (other.at == trained.at and name in trained.varied):
            note = Note(f"Your `{name}` is the one with the best {other.method} in cell {other.at.cell}.")
            yield other.winners, [note]


def _wrong(cell: int, name: str, own: Any, right: Any, why: str, advice: str, cost: float) -> Wrong:
    found, expected, once = setting(name, own), setting(name, right), ("setting", name, own)
    wrong = partial(WrongSetting, cell=cell, found=found, expected=expected, cost=cost, once=once)
    return wrong(f"Cell {cell} trains with {found}{why}.", advice, name, right)
