"""Time and memory on a large table and on many texts, beside plain nbclient."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.ours import GRADE
from benchmarks.rivals import NBCLIENT, ONE_THREAD
from benchmarks.whole_cost import Cost, cost
from grader.labs.lab import Lab, locate
from grader.labs.recipe import Recipe
from grader.store.folder import Store

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
# Each example lab, with the edits to its `data.py` that make it large.
SIZES = {
    "loans": {", 800": ", 100_000"},
    "tickets": {
        "600": "20_000",
        "COMMON, COMMON]": 'COMMON, *(f"w{n}" for n in range(5000))]',
        "2 * WORDS[team].split(), 10": "20 * WORDS[team].split(), 80",
    },
}
CLASS = 12


def main() -> None:
    print("| Lab | Work | nbclient | Ours | Time | Processor time | Memory |\n|---|---|--:|--:|--:|--:|--:|")
    for name in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            lab = _large_lab(name, Path(folder))
            runs = [_compare(lab, Path(folder), *size) for size in ((2, 1), (2, 2), (CLASS, 2))]
        plain, own = zip(*runs, strict=True)
        print(_line(name, "One more notebook", _one_more(*plain), _one_more(*own)))
        print(_line(name, f"{CLASS} notebooks, cold", plain[-1], own[-1]), flush=True)


def _one_more(in_turn: Cost, together: Cost, whole: Cost) -> Cost:
    """The time of one more in the class, and the memory of one more at once."""
    return Cost(
        (whole.seconds - together.seconds) / (CLASS - 2),
        (whole.processor_seconds - together.processor_seconds) / (CLASS - 2),
        whole.peak_bytes - in_turn.peak_bytes,
    )


def _line(name: str, work: str, plain: Cost, own: Cost) -> str:
    ratios = " | ".join(f"{ours / theirs:.2f}x" for ours, theirs in zip(own, plain, strict=True))
    return f"| `{name}` | {work} | {plain} | {own} | {ratios} |"


def _large_lab(name: str, folder: Path) -> Lab:
    """Its data is made here and kept as a CSV file, so that neither side is timed making it up."""
    shutil.copytree(EXAMPLES / name, folder / "lab")
    public = folder / "lab" / "assignment" / name
    recipe, settings = public / "data.py", public / "lab.toml"
    for old, new in SIZES[name].items():
        recipe.write_text(recipe.read_text("utf-8").replace(old, new), "utf-8")
    ((path, content),) = Recipe(locate(str(folder / "lab"))).prepare({}).files.items()
    recipe.unlink()
    (folder / path).parent.mkdir()
    for copy in (folder / path, public / f"{name}.csv"):
        copy.write_bytes(content)
    target = content.partition(b"\n")[0].decode().rpartition(",")[2]
    settings.write_text(f'data = "{name}.csv"\ntarget = "{target}"\n{settings.read_text("utf-8")}', "utf-8")
    return locate(str(folder / "lab"))


def _compare(lab: Lab, folder: Path, count: int, at_once: int) -> tuple[Cost, Cost]:
    """nbclient's cost and ours, which has an empty cache and so runs the solution too."""
    work = folder / f"{count}-{at_once}"
    (work / "class").mkdir(parents=True)
    files = [work / "class" / f"s{number}.ipynb" for number in range(count)]
    for number, file in enumerate(files):
        file.write_text(lab.solution.read_text("utf-8").replace("ID = 1234", f"ID = {number}"), "utf-8")
    plain = cost([[sys.executable, "-c", NBCLIENT, file] for file in files], at_once, folder, ONE_THREAD)
    grade = [GRADE, "class", "--lab", lab.root, "--out", "out", "--jobs", at_once]
    own = cost([grade], 1, work, {"GRADER_CACHE_DIR": str(work / "cache")})
    if [result.points == result.max_points for result in Store(work / "out").results()] != [True] * count:
        raise RuntimeError(f"Not every copy of the solution of {lab.name} earned full points.")
    return plain, own


if __name__ == "__main__":
    main()
