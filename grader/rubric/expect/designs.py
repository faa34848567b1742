"""Whether a Keras model has the layers, the optimiser and the loss that the task gives."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from grader.execution.protocol.estimator_settings import same
from grader.records.networks import Component
from grader.records.trace import Design
from grader.rubric.evidence import layers as reading
from grader.rubric.evidence.networks import Network
from grader.rubric.expect.training import CAUSE
from grader.rubric.findings import Finding, Findings, Right, Wrong
from grader.rubric.words import setting

Built = Design | Network
Layer = tuple[str, dict[str, Any]]
_ENDINGS = ("linear", "softmax")


def has_layers(built: Built, *layers: Layer) -> Findings:
    """Each layer is a class name and the settings that matter, as in `("Dense", {"units": 10})`.

    Reshaping is left out. The last layer gives logits or a softmax: `compiled_with` looks at which.
    """
    own, cell = reading.plain(built.blueprint), built.at.cell
    found = " → ".join(reading.spelt(each.kind, each.settings) for each in own[:12])
    expected = " → ".join(reading.spelt(*each) for each in layers)
    kinds, wanted = [each.kind for each in own], [kind for kind, _ in layers]
    if kinds != wanted:
        lacking = [kind for kind in wanted if kinds.count(kind) < wanted.count(kind)]
        extra = [kind for kind in kinds if kinds.count(kind) > wanted.count(kind)]
        problem = "has its layers in another order than the task's"
        if lacking or extra:
            problem = f"lacks a `{lacking[0]}` layer" if lacking else f"has an extra `{extra[0]}` layer"
        yield Wrong(
            f"The network of cell {cell} {problem}.",
            "Compare `model.summary()` with the task. A layer counts only if the data passes through it.",
            cell=cell,
            found=found,
            expected=expected,
            cost=0.5 if abs(len(kinds) - len(wanted)) <= 1 and len({*lacking, *extra}) <= 1 else 1,
            once=(CAUSE, "layers", *lacking[:1], *extra[:1], reading.widths(built.blueprint)),
        )
    elif (last := reading.last_activation(built.blueprint)) not in _ENDINGS:
        message = f"The last layer of cell {cell} has {setting('activation', last)}."
        advice = "The classes compete with each other, so end with a softmax, or with plain logits."
        yield Wrong(message, advice, cell=cell, cost=0.5, once=(CAUSE, "ending", last))
    else:
        pairs = enumerate(zip(own, layers, strict=True), 1)
        wrongs: list[Finding] = [
            each for number, (part, (_, given)) in pairs for each in _differences(number, part, given, cell)
        ]
        yield from wrongs or [Right(f"The network of cell {cell} is {found}.", cell=cell)]


def initialised_with(built: Built, settings: dict[str, Any]) -> Findings:
    """Every layer with weights has these settings, such as "kernel_initializer.stddev"."""
    cell, parts = built.at.cell, enumerate(reading.plain(built.blueprint), 1)
    weighted = [(number, part) for number, part in parts if "kernel_initializer" in part.settings]
    if not weighted:
        return [Wrong(f"The network of cell {cell} has no layer with weights.", cell=cell)]
    wrongs = [
        replace(each, cost=1)
        for number, part in weighted
        for each in _differences(number, part, settings, cell)
    ]
    return wrongs or [Right(f"All {len(weighted)} layers with weights start that way.", cell=cell)]


def _differences(number: int, part: Component, given: dict[str, Any], cell: int) -> Iterator[Wrong]:
    for name, value in given.items():
        if not same(name, own := part.settings.get(name), value):
            # An initialiser of another kind has other settings, and that is one mistake.
            subject = name.partition(".")[0]
            yield Wrong(
                f"In cell {cell}, layer {number} (`{part.kind}`) has {setting(name, own)}, "
                f"but the task has {setting(name, value)}.",
                "Check each layer against the task. A setting that you leave out takes Keras's default.",
                cell=cell,
                found=setting(name, own),
                expected=setting(name, value),
                cost=0.5,
                once=(CAUSE, subject, part.settings.get(subject), given.get(subject)),
            )


def compiled_with(built: Built, optimizer: str, *losses: str) -> Findings:
    """Any of these losses, which must agree with the last layer on whether it gives logits."""
    blueprint, cell = built.blueprint, built.at.cell
    if blueprint.optimizer is None:
        return [Wrong(f"The network of cell {cell} is not compiled.", cell=cell)]
    own, loss = blueprint.optimizer.kind, reading.loss_name(blueprint)
    findings: list[Finding] = []
    for name, found, wanted in (("optimizer", own, [optimizer]), ("loss", loss, losses)):
        if found not in wanted:
            given, expected = setting(name, found), setting(name, wanted[0])
            message = f"The network of cell {cell} is compiled with {given}, but the task has {expected}."
            once = (CAUSE, name, found)
            findings.append(Wrong(message, cell=cell, found=given, expected=expected, cost=0.5, once=once))
    logits = reading.takes_logits(blueprint)
    if loss in losses and reading.last_activation(blueprint) == ("softmax" if logits else "linear"):
        problem = (
            "ends in a softmax, but its loss expects logits"
            if logits
            else "has no softmax, but its loss expects one"
        )
        advice = "Either end with a softmax, or end with no activation and give the loss `from_logits=True`."
        message = f"The network of cell {cell} {problem}."
        findings.append(Wrong(message, advice, cell=cell, cost=0.5, once=(CAUSE, "logits", logits)))
    return findings or [Right(f"It is compiled with `{own}` and `{loss}`.", cell=cell)]


def learns_at(built: Built, rate: float | Callable[[int], float]) -> Findings:
    """The optimiser's learning rate is this number, or this function of the step."""
    rates, cell = dict(built.blueprint.rates), built.at.cell
    wanted = {step: rate(step) if callable(rate) else rate for step in rates or [0]}
    odd = [
        step for step, value in wanted.items() if not math.isclose(rates.get(step, 0), value, rel_tol=1e-5)
    ]
    if not odd:
        course = "follows the schedule from" if callable(rate) else "is"
        return [Right(f"Its learning rate {course} {wanted[0]:g}.", cell=cell)]
    step = next((each for each in odd if f"{rates.get(each, 0):.4g}" != f"{wanted[each]:.4g}"), odd[0])
    once = (CAUSE, "rate", *rates.values())
    found, expected = f"{rates.get(step, 0):.4g}", f"{wanted[step]:.4g}"
    if callable(rate) and len({*rates.values()}) == 1:
        message = (
            f"The optimiser of cell {cell} keeps a constant learning rate of {found}: no decay is attached."
        )
        advice = "Making a schedule is not enough. Pass it to the optimiser as its `learning_rate`."
        return [Wrong(message, advice, cell=cell, found="no decay", expected="a schedule", once=once)]
    when = f" at step {step:,}" if callable(rate) else ""
    message = (
        f"The optimiser of cell {cell} has a learning rate of {found}{when}, but the task has {expected}."
    )
    advice = "Check each of the schedule's settings, and whether it falls in stairs." * callable(rate)
    return [Wrong(message, advice, cell=cell, found=found, expected=expected, cost=0.5, once=once)]
