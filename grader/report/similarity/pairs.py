"""Finds pairs of texts that share many rare runs. Dropping common runs keeps the cost linear."""

from collections.abc import Iterator, Sequence

import numpy as np

from grader.report.similarity.fingerprints import Fingerprints

# A run is common, and ignored, if over a third of the class has it, within these bounds.
_FEWEST_HOLDERS, _MOST_HOLDERS = 3, 30
_LEAST_SHARE = 0.5
_PARTNERS, _BLOCK = 3, 200


def alike(texts: Sequence[Fingerprints], least_runs: int) -> dict[tuple[int, int], float]:
    """Pairs of indices, with the share of the shorter text's rare runs that the other has too."""
    # Identical texts count once, or a text that many copied would look like common code.
    firsts: dict[bytes, int] = {}
    found = {}
    for index, text in enumerate(texts):
        if len(text) >= least_runs and (first := firsts.setdefault(text.tobytes(), index)) != index:
            found[first, index] = 1.0
    distinct = list(firsts.values())
    if len(distinct) > 1:
        for one, other, share in _overlaps([texts[index] for index in distinct], least_runs):
            found[distinct[min(one, other)], distinct[max(one, other)]] = share
    return found


def _overlaps(texts: Sequence[Fingerprints], least_runs: int) -> Iterator[tuple[int, int, float]]:
    from scipy.sparse import csr_array

    runs, holders = np.unique(np.concatenate(texts), return_counts=True)
    rare = holders <= min(max(_FEWEST_HOLDERS, len(texts) // 3), _MOST_HOLDERS)
    columns = []
    for text in texts:
        positions = runs.searchsorted(text).astype("i4")
        columns.append(positions[rare[positions]])
    sizes = np.array([len(column) for column in columns])
    starts = np.append(0, sizes.cumsum()).astype("i4")
    held = csr_array((np.ones(starts[-1], "i2"), np.concatenate(columns), starts), (len(texts), len(runs)))
    holding = held.T.tocsr()
    for first in range(0, len(texts), _BLOCK):
        shared = held[first : first + _BLOCK] @ holding
        for row in range(shared.shape[0]):
            span, one = slice(*shared.indptr[row : row + 2]), first + row
            others, counts = shared.indices[span], shared.data[span]
            shares = counts / np.minimum(sizes[one], sizes[others])
            close = np.flatnonzero((others != one) & (counts >= least_runs) & (shares >= _LEAST_SHARE))
            for at in sorted(close, key=lambda at: (-shares[at], others[at]))[:_PARTNERS]:
                yield one, int(others[at]), float(shares[at])
