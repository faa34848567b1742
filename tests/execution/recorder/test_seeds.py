from engine import LOAD, printed, run

SEEDED = """
from sklearn.model_selection import train_test_split
folds = {folds}
ID = {student}
np.random.seed(ID)
rows = np.random.permutation(150)[:90]
X_a, _, y_a, _ = train_test_split(X[rows], y[rows], random_state=ID)
print(ID, folds, mlp(random_state=ID).fit(X_a, y_a).loss_, mlp(random_state={student}).fit(X_a, y_a).loss_)
"""


def test_a_forced_seed_is_as_if_the_student_had_typed_it():
    typed = run(LOAD, SEEDED.format(student=7, folds=5))
    for student in (2012345, 5):
        forced = run(LOAD, SEEDED.format(student=student, folds=5), seed=7)
        assert printed(forced.cells[1]) == printed(typed.cells[1]) != ""
        assert [fit.key for fit in forced.fits] == [fit.key for fit in typed.fits]
        assert (forced.seeds, forced.flags) == ([7], [])


def test_what_is_left_unseeded_is_the_same_on_every_run():
    source = """
        import random, numpy as np
        print(np.random.rand(), random.random(), hash("a"))
        print(np.random.default_rng().random(), np.random.RandomState().rand(), random.Random().random())
        np.random.seed(); random.seed()
        print(np.random.rand(), random.random())"""
    first, second = (printed(run(source).cells[0]).split() for _ in range(2))
    assert first == second
    assert len(set(first)) == 8
