"""A class of K-MNIST notebooks that vary as real ones do, drawn from a seed, and data for them."""

import gzip
import random
import runpy
import struct
from pathlib import Path

from grader.labs import data_files
from grader.labs.lab import Lab
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution

Edit = tuple[str, str]

# How many of 13 public submissions have each habit. How many keep batch size 1 is our assumption.
_HABITS = {
    "more architectures": 6,
    "own batch sizes": 9,
    "more iterations": 5,
    "n_jobs": 2,
    "tables": 9,
    "rate without a search": 10,
}
_GRID = [(10,), (20,), (40,), (20, 20), (40, 20, 10)]
_MORE = [(30,), (50,), (60,), (80,), (100,), (30, 30), (40, 20), (40, 40), (50, 25), (30, 20, 10)]
_RATE_SEARCH = """\
rate_search = GridSearchCV(MLPClassifier(**so_far), {"learning_rate_init": rates}, cv=folds)
rate_search.fit(X_train, y_train)
best_rate = rate_search.best_params_["learning_rate_init"]

print("Best parameters:", rate_search.best_params_)
print(f"Best score: {rate_search.best_score_:.4f}")
"""
_RATE_FIT = "    network = MLPClassifier(learning_rate_init=rate, **so_far).fit(X_train, y_train)\n"
_RATE_CHOICE = """\
best_rate = {pick}(merits, key=merits.get)
print("Best learning rate:", best_rate)
print(f"{label}: {{merits[best_rate]:.4f}}")
"""
_RATE_PLOT = 'ax.set(title="Learning at different rates"'
_SCORES = """\
for layers, score in zip(architectures, layer_search.cv_results_["mean_test_score"]):
    print(f"  {str(layers):<14}{score:.4f}")"""
_TABLE = """\
import pandas as pd
pd.DataFrame(layer_search.cv_results_)[["params", "mean_test_score"]]"""
RESUBMISSION = "small_model = MLPClassifier(max_iter=500,", "small_model = MLPClassifier(max_iter={},"


def students(lab: Lab, seed: int, count: int, quick: bool = False) -> dict[str, Solution]:
    """Notebooks by student. Habits are spread evenly, so the first few are a fair sample of the class."""
    solution, rng = Solution.of(lab), random.Random(seed)
    offsets = {habit: rng.randrange(13) for habit in _HABITS}
    answers = {question.id: "More data narrows the gap. " * 12 for question in lab.settings.question}
    found = {}
    for number in range(count):
        habits = {habit for habit, n in _HABITS.items() if (offsets[habit] + number * n) % 13 < n}
        work = solution.edited(_edits(habits, rng, quick), "the benchmark")
        found[f"s{number:02}"] = work.seeded(rng.randrange(10**6, 10**7)).answered(answers)
    return found


def _edits(habits: set[str], rng: random.Random, quick: bool) -> list[Edit]:
    edits = []
    if "more architectures" in habits:
        edits.append((str(_GRID), str(_GRID + rng.sample(_MORE, rng.randint(1, 3)))))
    if "own batch sizes" in habits:
        sizes = [rng.choice([1, 1, 4, 8]), *rng.sample([16, 32, 64, 128, 240], rng.randint(1, 3)), 480]
        edits.append(("[1, 32, 480]", str(sorted(sizes))))
    if "more iterations" in habits and not quick:
        more = rng.choice([150, 200, 300, 500])
        edits += [
            ("100, **COMMON)\nlayer_search", f"{more}, **COMMON)\nlayer_search"),
            ("100, **COMMON)\n    started", f"{more}, **COMMON)\n    started"),
            ('"max_iter": 100', f'"max_iter": {more}'),
        ]
        if rng.random() < 0.5:
            edits.append(("100, **COMMON)\nbatch_search", f"{more}, **COMMON)\nbatch_search"))
    if "n_jobs" in habits:
        edits += [
            ("architectures}, cv=5)", "architectures}, cv=5, n_jobs=-1)"),
            ("batch_sizes}, cv=folds)", "batch_sizes}, cv=folds, n_jobs=-1)"),
        ]
    if "tables" in habits:
        edits.append((_SCORES, _TABLE))
    if "rate without a search" in habits:
        merit, pick, label = "network.score(X_test, y_test)", "max", "Best score"
        if rng.random() < 0.1:
            merit, pick, label = "network.loss_", "min", "Lowest training loss"
        edits += [
            (_RATE_SEARCH, "merits = {}\n"),
            (_RATE_FIT, f"{_RATE_FIT}    merits[rate] = {merit}\n"),
            (_RATE_PLOT, _RATE_CHOICE.format(pick=pick, label=label) + _RATE_PLOT),
        ]
    return edits


def shorten(lab: Lab) -> None:
    """Makes a copy of the lab cheap, for trying the benchmark out."""
    text = lab.solution.read_text(encoding="utf-8")
    for old, new in [
        ("max_iter=100,", "max_iter=8,"),
        ('max_iter\\": 100', 'max_iter\\": 8'),
        ("max_iter=50,", "max_iter=8,"),
        ("[:5000]", "[:1000]"),
        ("[5000:10000]", "[1000:2000]"),
    ]:
        text = text.replace(old, new)
    lab.solution.write_text(text, encoding="utf-8")


def write_data(lab: Lab, named: Path | None, rows: int, folder: Path) -> int:
    """Writes the files that notebooks find beside them, the same for every tool. Returns the row count."""
    recipe = Recipe(lab)
    if named:
        files = data_files.obtain(recipe, named, [], folder).files
    else:
        draw = runpy.run_path(str(lab.public / "glyphs.py"))["draw"]
        images, labels = draw(rows, seed=0)
        contents = (
            struct.pack(">4I", 0x803, rows, 28, 28) + images.tobytes(),
            struct.pack(">2I", 0x801, rows) + labels.tobytes(),
        )
        files = {file.names[0]: content for file, content in zip(recipe.files, contents, strict=True)}
    data = recipe.prepare(files)
    folder.mkdir(parents=True)
    for name, content in data.files.items():
        (folder / Path(name).name).write_bytes(gzip.compress(gzip.decompress(content), 1, mtime=0))
    return len(gzip.decompress(data.files[f"data/{recipe.files[1].names[0]}.gz"])) - 8
