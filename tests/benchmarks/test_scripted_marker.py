from benchmarks.scripted_marker import marked

ROWS = [("0000", "")] * 3 + [
    ("1100", "It overfits."),
    ("1100", "It does overfit."),
    ("1111", "Something else."),
]


def test_keys_are_counted_with_and_without_the_aids():
    # The blanks take a digit and +, one answer takes an offer, and two are typed.
    assert marked(ROWS, comments=False) == {"before": 1 + 3 * 2, "keys": 2 + 1 + 2 * 2}
    assert marked(ROWS, comments=True) == {"before": 1 + 3 + 3 + 2, "keys": 5 + 1 + 3 + 2}
