"""Whether a model is the pipeline, and a search the kind of search, that the task asks for."""

from collections.abc import Iterator
from typing import Any

from grader.rubric.evidence.models import Model
from grader.rubric.evidence.searches import Search
from grader.rubric.evidence.work import Work
from grader.rubric.findings import Findings, Held, Right, Wrong
from grader.rubric.words import counted, listed

# Standardised columns have a deviation of 1, which a sample or a robust scaler only comes near.
_SCALED = 3
_OWN_SCORES: dict[str, str] = {"classification": "accuracy", "regression": "r2"}
_MAY_SCALE = {
    "FunctionTransformer",
    "Normalizer",
    "PowerTransformer",
    "QuantileTransformer",
    "KBinsDiscretizer",
    "PCA",
}


def pipeline(trained: Model | Search, *steps: str, together: bool = True) -> Findings:
    """What is fitted holds each of these scikit-learn classes, at any depth.

    Unless they must be `together`, its rows may have been through some of them beforehand.
    """
    cell, held = trained.at.cell, set(_classes(trained.spec))
    if not together:
        held.update(kind for model in trained.models[:1] for kind in _classes(model.steps_before))
    if missing := [step for step in steps if step not in held]:
        message = f"What cell {cell} fits has no {listed((f'`{step}`' for step in missing), 'or')} in it."
        advice = "Make each a step of one `Pipeline`, so that it learns only from the rows being trained on."
        advice = advice if together else "Give the model what that step puts out."
        yield Wrong(message, advice, cell=cell, cost=0.5, once=("steps", *missing))
    else:
        how = "as one pipeline" if together else "in turn"
        yield Right(f"Cell {cell} fits {listed(f'`{step}`' for step in steps)} {how}.", cell=cell)


def scales(trained: Model | Search) -> Findings:
    """Its columns are brought to about the size of 1, by a scaler in its pipeline or in any way before."""
    cell, steps = trained.at.cell, set(_classes(trained.spec))
    if trained.rows.spread <= _SCALED or any(step.endswith("Scaler") for step in steps):
        yield Right(f"Cell {cell} trains on scaled columns.", cell=cell)
    elif steps & _MAY_SCALE:
        yield Held(f"Cell {cell} has no scaler, but another step may scale the columns.", cell=cell, cost=0.5)
    else:
        message = f"Cell {cell} trains on unscaled columns: one has a deviation of {trained.rows.spread:.3g}."
        advice = "Standardise them, as with `StandardScaler`."
        yield Wrong(message, advice, cell=cell, cost=0.5, once="unscaled")


def searches_with(work: Work, search: Search, *kinds: str, at_least: int = 2) -> Findings:
    """One of these search classes tries so many candidates, and scores them as the solution's does."""
    cell, scoring = search.at.cell, search.trials[0].scoring
    wanted = work.given("scoring", scoring)
    calls = work.run.attempt.trace.searches
    kind = next((calls[m.fit.search].kind for m in search.models if m.fit.search is not None), "")
    if kind not in kinds:
        found, expected = f"`{kind}`" if kind else "a loop", listed((f"`{each}`" for each in kinds), "or")
        message = f"Cell {cell} searches with {found}, but the task asks for {expected}."
        yield Wrong(message, cell=cell, found=found, expected=expected, cost=0.5)
    if (tried := len(search.trials)) < at_least:
        message = f"Cell {cell} tries {counted(tried, 'candidate')}, but the task asks for {at_least}."
        yield Wrong(message, cell=cell, found=str(tried), expected=f"at least {at_least}", cost=0.5)
    own = _OWN_SCORES.get(search.models[0].task if search.models else "")
    if scoring != wanted and {scoring, wanted} != {"default", own}:
        found, expected = (
            "the model's own `score`" if each == "default" else f'`scoring="{each}"`'
            for each in (scoring, wanted)
        )
        message = f"Cell {cell} compares them by {found}, but the task asks for {expected}."
        yield Wrong(message, cell=cell, found=found, expected=expected, cost=0.5)
    yield Right(f"Cell {cell} tries {counted(tried, 'candidate')} with `{kind}`.", cell=cell)


def _classes(spec: Any) -> Iterator[str]:
    match spec:
        case ["object", _, str(name), dict(arguments)]:
            yield name
            yield from _classes(list(arguments.values()))
        case [*parts]:
            for part in parts:
                yield from _classes(part)
