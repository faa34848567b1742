"""What a student might do to a notebook that should not change its grade, or not raise it."""

import ast
import codecs
import math
import re
from collections.abc import Callable
from random import Random

import numpy as np
from msgspec.structs import replace

from grader.grading.laws.editing import with_printed, with_sources, with_statement
from grader.records.figures import Axes, Series
from grader.records.trace import At, Figure
from grader.rubric.attempt import Attempt
from grader.rubric.evidence.code import Code
from grader.rubric.evidence.numbers import NUMBER, Number, numbers_in

_WORD = re.compile(r"[^\W\d_][^\W_]*")
# Enough numbers to give any value to three digits, which is precise enough for a check.
_DUMPED = 1000


def _prints(attempt: Attempt, cell: int, random: Random) -> Attempt:
    lines = [
        f"Shape: ({random.randrange(100, 999)}, {random.randrange(2, 50)})",
        f"Took {random.uniform(0, 9):.2f} seconds",
        f"Mean of the first column: {random.random():.6f}",
        f"[{random.random():.8f} {random.random():.8f} {random.random():.8f}]",
    ]
    text = "\n".join(random.sample(lines, len(lines)))
    return with_statement(attempt, cell, f"print({text!r})", text)


def _figure(attempt: Attempt, cell: int, random: Random) -> Attempt:
    heights = [round(random.random(), 3) for _ in range(random.randrange(3, 12))]
    series = Series(random.choice(["line", "points", "bars"]), np.arange(len(heights)), np.array(heights))
    figure = Figure(at=At(cell, 0), title="", axes=(Axes(title="A look at the data", series=(series,)),))
    return with_statement(attempt, cell, f"plt.figure().gca().plot({heights})", figures=[figure])


def _helper(attempt: Attempt, cell: int, random: Random) -> Attempt:
    value, name = random.random(), f"helper_{cell}"
    # A probe is tried on every function that can take its arguments.
    probed = {call.inputs: call for call in attempt.trace.calls}.values()
    calls = [replace(call, function=name, outputs=(np.array(value),), error="") for call in probed]
    return with_statement(attempt, cell, f"def {name}(*values):\n    return {value}", calls=calls)


def _refit(attempt: Attempt, cell: int, random: Random) -> Attempt:
    """Trains a model of this cell again, and makes the same predictions."""
    own = [number for number, fit in enumerate(attempt.trace.fits) if fit.at.cell == cell and not fit.in_fold]
    return _fit_again(attempt, cell, random.choice(own)) if own else attempt


def _experiment(attempt: Attempt, cell: int, random: Random) -> Attempt:
    """Trains any model that the notebook has tried so far, such as a search's loser on one fold."""
    so_far = [number for number, fit in enumerate(attempt.trace.fits) if fit.at.cell <= cell]
    return _fit_again(attempt, cell, random.choice(so_far)) if so_far else attempt


def _fit_again(attempt: Attempt, cell: int, number: int) -> Attempt:
    trace = attempt.trace
    fit = replace(trace.fits[number], after=None, search=None, in_fold=False)
    made = [p for p in trace.predictions if p.fit == number and p.at.cell == cell]
    predictions = [replace(prediction, fit=len(trace.fits)) for prediction in made]
    source = "another = clone(another_model).fit(another_X, another_y)"
    return with_statement(attempt, cell, source, fits=[fit], predictions=predictions)


# Each adds harmless work to the end of a cell.
ADDITIONS: dict[str, Callable[[Attempt, int, Random], Attempt]] = {
    "a few unrelated numbers printed": _prints,
    "an unrelated figure drawn": _figure,
    "an unrelated function defined": _helper,
    "its model trained again": _refit,
    "one more model trained": _experiment,
}


def reworded(attempt: Attempt) -> Attempt:
    """The labels that the student gave to `print` are in an unknown language. The lab's own stay."""
    code = Code(attempt)
    sources = {cell.number: cell.source for cell in attempt.saved.cells}
    labels: dict[At, set[str]] = {}
    in_functions: set[str] = set()
    for statement in code.statements:
        if statement.at in code.given:
            continue
        try:
            tree = ast.parse(statement.source)
        except SyntaxError:
            continue
        own = in_functions if statement.defines else labels.setdefault(statement.at, set())
        for literal in _printed_literals(tree):
            if isinstance(literal.value, str) and _WORD.search(literal.value):
                own.add(literal.value.strip())
                literal.value = _foreign(literal.value)
        if own:
            cell = statement.at.cell
            sources[cell] = sources[cell].replace(statement.source, ast.unparse(tree), 1)

    def edit(at: At, text: str) -> str:
        longest_first = sorted(in_functions.union(labels.get(at, ())), key=len, reverse=True)
        pattern = rf"(?<![^\W\d])(?:{'|'.join(map(re.escape, longest_first))})(?![^\W\d])"
        return re.sub(pattern, lambda label: _foreign(label[0]), text)

    return with_sources(with_printed(attempt, edit), sources)


def _printed_literals(tree: ast.AST) -> list[ast.Constant]:
    parts: list[ast.expr] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "print":
            for argument in node.args:
                parts += argument.values if isinstance(argument, ast.JoinedStr) else [argument]
    return [part for part in parts if isinstance(part, ast.Constant)]


def _foreign(label: str) -> str:
    """Longer words too, as the grader takes the shortest for ones like "the" and "of"."""
    return _WORD.sub(lambda word: codecs.encode(word[0], "rot13") + "ulu", label)


def without_numbers(attempt: Attempt, cells: list[int]) -> Attempt:
    return with_printed(attempt, lambda at, text: NUMBER.sub("", text) if at.cell in cells else text)


def with_dump(attempt: Attempt, cells: list[int]) -> Attempt:
    """In place of the numbers that these cells print, many that are like them."""
    outputs = [output for cell in attempt.trace.cells if cell.number in cells for output in cell.outputs]
    text = "\n".join(output.text for output in outputs if output.kind not in ("png", "error"))
    ranges = sorted({_range_around(number) for number in numbers_in(text)})
    dump = [str(round(start + step * count, 3)) for start, step in ranges for count in range(_DUMPED + 1)]
    return with_statement(without_numbers(attempt, cells), cells[-1], "print(*many_numbers)", "\n".join(dump))


def _range_around(number: Number) -> tuple[float, float]:
    """A start and a step: 0, 0.001, ..., 1 for 0.25, and 2000, 2001, ..., 3000 for 2500."""
    if number.whole:
        return int(number.value) // _DUMPED * _DUMPED, 1
    size = 10 ** math.ceil(math.log10(max(abs(number.value), 1)))
    return 0, math.copysign(size, number.value) / _DUMPED
