"""Matches a notebook's cells with the lab's: by their ids, or else by their lines, in order."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from grader.intake.outline.sentences import code_lines, fingerprint
from grader.records.notebook import Cell, Notebook
from grader.records.outline import LabCell

# A cell's id counts for more than all of its lines, which count for 1.
_NAME_WEIGHT = 2
# A cell without the id must hold this share of the lab's lines. Less is often a line that anyone would write.
_LEAST_SHARE = 0.5


@dataclass(frozen=True)
class _Chain:
    weight: float = 0
    position: int = -1
    number: int = 0
    before: _Chain | None = None


@dataclass(frozen=True)
class Alignment:
    """Each maps positions among the lab's cells to the numbers of the notebook's."""

    # The most that can be matched without changing the lab's order.
    in_order: dict[int, int]
    # Also the cells that were moved, and still have their ids.
    found: dict[int, int]


def lines(source: str, is_code: bool) -> frozenset[str]:
    """Hashes of its lines, less comments and spacing."""
    if is_code:
        return frozenset(code_lines(Notebook((Cell(0, "code", source),)))) - {""}
    return frozenset(map(fingerprint, source.split("\n"))) - {""}


def align(notebook: Notebook, cells: Sequence[LabCell]) -> Alignment:
    named = {cell.name: position for position, cell in enumerate(cells)}
    own = [lines(cell.source, cell.kind == "code") for cell in cells]
    holders = defaultdict(list)
    for position, hashes in enumerate(own):
        for line in hashes:
            holders[line].append(position)
    # The heaviest chain so far among the lab's cells before each position.
    best = [_Chain()] * (len(cells) + 1)
    for cell in notebook.cells:
        # A cell's type may have been changed, so it is read both ways.
        shared = Counter(
            p for line in lines(cell.source, True) | lines(cell.source, False) for p in holders[line]
        )
        weights = {p: n / len(own[p]) for p, n in shared.items() if n >= _LEAST_SHARE * len(own[p])}
        if (position := named.get(cell.name, -1)) >= 0:
            weights[position] = weights.get(position, 0) + _NAME_WEIGHT
        for chain in [
            _Chain(best[p].weight + weight, p, cell.number, best[p]) for p, weight in weights.items()
        ]:
            for later in range(chain.position + 1, len(best)):
                if chain.weight <= best[later].weight:
                    break
                best[later] = chain
    in_order, chain = {}, best[-1]
    while chain.before:
        in_order[chain.position], chain = chain.number, chain.before
    taken = set(in_order.values())
    moved = {named[c.name]: c.number for c in notebook.cells if c.name in named and c.number not in taken}
    return Alignment(dict(sorted(in_order.items())), dict(sorted((moved | in_order).items())))
