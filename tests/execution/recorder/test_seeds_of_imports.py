from engine import run

SEEDING = """
import pathlib, sys
for file, seed in (("site-packages/library.py", 7), ("mine.py", 8)):
    pathlib.Path(file).parent.mkdir(exist_ok=True)
    pathlib.Path(file).write_text(f"import numpy; numpy.random.default_rng({seed})")
sys.path.append("site-packages")
"""


def test_what_a_library_seeds_as_it_is_imported_is_not_the_students_seed():
    assert list(run(SEEDING, "import library, mine, numpy\nnumpy.random.seed(9)").seeds) == [8, 9]
