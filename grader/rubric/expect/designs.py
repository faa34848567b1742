"""Whether a Keras model has the layers, the optimiser and the loss that the task gives."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from grader.execution.protocol.estimator_settings import same
from grader.records.networks import OWN_CODE, Component
from grader.records.trace import Design
from grader.rubric.evidence import layers as reading
from grader.rubric.evidence.networks import Network
from grader.rubric.expect.training import CAUSE, unseen
from grader.rubric.findings import Finding, Findings, Missing, Right, Wrong
from grader.rubric.words import setting

Built = Design | Network
Settings = dict[str, Any]
_OWN_CODE = "has a model or a layer of its own making, which the grader cannot look into"


def has_layers(built: Built, *layers: tuple[str, Settings]) -> Findings:
    """Each layer is a class name and the settings that matter, as in `("Dense", {"units": 10})`.

    The last layer gives logits or probabilities: `compiled_with` looks at which.
    """
    own, cell, widths = reading.plain(built.blueprint), built.at.cell, reading.widths(built.blueprint)
    if reading.has_own_code(built.blueprint):
        return [unseen(cell, _OWN_CODE)]
    found = " → ".join(reading.spelt(part.kind, part.settings) for part in own[:12])
    kinds, wanted = [part.kind for part in own], [kind for kind, _ in layers]
    last, ending = reading.last_activation(built.blueprint), "sigmoid" if widths[-1:] == (1,) else "softmax"
    if kinds != wanted:
        lacking = [kind for kind in wanted if kinds.count(kind) < wanted.count(kind)]
        extra = [kind for kind in kinds if kinds.count(kind) > wanted.count(kind)]
        problem = "has its layers in another order than the task's"
        if lacking or extra:
            problem = f"lacks a `{lacking[0]}` layer" if lacking else f"has an extra `{extra[0]}` layer"
        message, once = f"The network of cell {cell} {problem}.", (CAUSE, *lacking[:1], *extra[:1], widths)
        advice = "Compare `model.summary()` with the task. A layer counts only if it changes the data."
        # The student's softmax is allowed, and must not seem to be the difference.
        final = {"activation": last if last == ending else None, **layers[-1][1]}
        expected = " → ".join(reading.spelt(*layer) for layer in (*layers[:-1], (layers[-1][0], final)))
        cost = 0.5 if abs(len(kinds) - len(wanted)) <= 1 and len({*lacking, *extra}) <= 1 else 1
        return [Wrong(message, advice, cell=cell, found=found, expected=expected, cost=cost, once=once)]
    if "activation" not in layers[-1][1] and last not in ("linear", ending):
        message = f"The last layer of cell {cell} has {setting('activation', last)}."
        advice = f"End with no activation, or for probabilities with a {ending}."
        return [Wrong(message, advice, cell=cell, cost=0.5, once=(CAUSE, "ending", last))]
    wrongs = list(_differences(built, [settings for _, settings in layers], cost=0.5))
    return wrongs or [Right(f"The network of cell {cell} is {found}.", cell=cell)]


def initialised_with(built: Built, settings: Settings) -> Findings:
    """Every layer with weights has these settings, such as "kernel_initializer.stddev"."""
    cell, parts = built.at.cell, reading.plain(built.blueprint)
    wanted = [settings if "kernel_initializer" in part.settings else {} for part in parts]
    if wrongs := list(_differences(built, wanted, cost=1)):
        return wrongs
    if reading.has_own_code(built.blueprint):
        return [unseen(cell, _OWN_CODE)]
    if not any(wanted):
        return [Missing(f"The network of cell {cell} has no layer with weights.", cell=cell)]
    return [Right(f"All {wanted.count(settings)} layers with weights start that way.", cell=cell)]


def _differences(built: Built, wanted: list[Settings], cost: float) -> Iterator[Finding]:
    advice = "Check each layer against the task. A setting that you leave out takes Keras's default."
    cell = built.at.cell
    for number, (part, given) in enumerate(zip(reading.plain(built.blueprint), wanted, strict=True), 1):
        for name in (name for name in given if not same(name, part.settings.get(name), given[name])):
            found, expected = setting(name, part.settings.get(name)), setting(name, given[name])
            message = f"In cell {cell}, layer {number} (`{part.kind}`) has {found} in place of {expected}."
            # An initialiser of another kind has other settings, and that is one mistake.
            subject = name.partition(".")[0]
            once = (CAUSE, subject, part.settings.get(subject), given.get(subject))
            yield Wrong(message, advice, cell=cell, found=found, expected=expected, cost=cost, once=once)


def compiled_with(built: Built, optimizer: str, *losses: str) -> Findings:
    """Any of these losses, which must agree with the last layer on whether it gives logits."""
    blueprint, cell, network = built.blueprint, built.at.cell, f"The network of cell {built.at.cell}"
    if blueprint.optimizer is None:
        return [Missing(f"{network} is not compiled.", cell=cell)]
    own, loss = blueprint.optimizer.kind, reading.loss_name(blueprint.loss)
    allowed = [reading.loss_name(Component(name)) for name in losses]
    wrong = partial(Wrong, cell=cell, cost=0.5)
    findings: list[Finding] = []
    for name, found, wanted in (("optimizer", own, [optimizer]), ("loss", loss, allowed)):
        if found == OWN_CODE:
            findings.append(unseen(cell, f"has its own {name}, which the grader cannot look into", cost=0.5))
        elif found not in wanted:
            given, expected = setting(name, found), setting(name, wanted[0])
            message = f"{network} is compiled with {given}, but the task has {expected}."
            findings.append(wrong(message, found=given, expected=expected, once=(CAUSE, name, found)))
    logits, ending = reading.takes_logits(blueprint), "sigmoid" if "binary" in loss else "softmax"
    must_agree = loss in allowed and "entropy" in loss
    if must_agree and reading.has_own_code(blueprint):
        findings.append(unseen(cell, _OWN_CODE, cost=0.5))
    elif must_agree and reading.last_activation(blueprint) == (ending if logits else "linear"):
        has, expects = ("ends in a", "logits") if logits else ("has no", "one")
        message = f"{network} {has} {ending}, but its loss expects {expects}."
        advice = f"Either end with a {ending}, or with no activation and give the loss `from_logits=True`."
        findings.append(wrong(message, advice, once=(CAUSE, "logits", logits)))
    return findings or [Right(f"It is compiled with `{own}` and `{loss}`.", cell=cell)]


def learns_at(built: Built, rate: float | Callable[[int], float]) -> Findings:
    """The optimiser's learning rate is this number, or this function of the step."""
    rates, cell = dict(built.blueprint.rates), built.at.cell
    if built.blueprint.optimizer is None:
        return [Missing(f"The network of cell {cell} is not compiled.", cell=cell)]
    if not rates:
        return [unseen(cell, "has a learning rate that could not be read")]
    wanted = {step: rate(step) if callable(rate) else rate for step in rates}
    odd = [step for step in rates if not math.isclose(rates[step], wanted[step], rel_tol=1e-5)]
    if not odd:
        course = "follows the schedule from" if callable(rate) else "is"
        return [Right(f"Its learning rate {course} {wanted[0]:g}.", cell=cell)]
    step = next((step for step in odd if f"{rates[step]:.4g}" != f"{wanted[step]:.4g}"), odd[0])
    found, expected = f"{rates[step]:.4g}", f"{wanted[step]:.4g}"
    said = f"The optimiser of cell {cell} has a learning rate of {found}"
    wrong = partial(Wrong, cell=cell, found=found, expected=expected, once=(CAUSE, "rate", *rates.values()))
    if not callable(rate):
        return [wrong(f"{said}, but the task has {expected}.", cost=0.5)]
    if len({*rates.values()}) == 1:
        advice = "Making a schedule is not enough. Pass it to the optimiser as its `learning_rate`."
        return [wrong(f"{said} throughout: no decay is attached.", advice, expected="a schedule")]
    advice = "Check each of the schedule's settings, and whether it falls in stairs."
    return [wrong(f"{said} at step {step:,}, but the task has {expected}.", advice, cost=0.5)]
