from collections import Counter

import numpy as np
import pytest

from grader.execution.recognition import labels
from grader.records.dataset import Dataset


def with_equal_rows(seed):
    rng = np.random.default_rng(seed)
    features = rng.integers(0, 12, (400, 2))
    return rng, Dataset(features, (features[:, 0] // 4 + (rng.random(400) < 0.2)) % 3)


@pytest.mark.parametrize("seed", range(10))
def test_renamed_classes_are_found_though_equal_rows_disagree(seed):
    rng, dataset = with_equal_rows(seed)
    rows, names = rng.permutation(400)[:300], rng.permutation(["cat", "dog", "eel"])
    own, index = names[dataset.labels[rows]], dataset.canonical[rows]
    assert dataset.disputed
    assert labels.meanings(own, index, dataset) == {name: code for code, name in enumerate(names)}
    assert labels.meanings(rng.permutation(own), index, dataset) is None


@pytest.mark.parametrize("seed", range(10))
def test_a_label_is_odd_once_the_equal_rows_that_have_it_are_used_up(seed):
    rng, dataset = with_equal_rows(seed)
    index, own = dataset.canonical[rng.permutation(400)[:300]], rng.choice([0, 1, 2, np.nan], 300)
    stored = Counter(zip(dataset.canonical.tolist(), dataset.labels.tolist(), strict=True))
    given = Counter(zip(index.tolist(), own.tolist(), strict=True))
    assert labels._odd(own, index, dataset) == (given - stored).total()
