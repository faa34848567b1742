"""Time and memory on a large table and on many texts, beside plain nbclient."""

import contextlib
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.rivals import NBCLIENT, ONE_THREAD
from benchmarks.stopwatch import timed
from grader.labs.lab import locate
from grader.labs.recipe import Recipe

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
NOTEBOOKS, AT_ONCE = 4, 2


def main() -> None:
    print("| Lab | nbclient | Ours | Time | Memory |\n|---|--:|--:|--:|--:|")
    for name in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            (plain, plain_bytes), (own, own_bytes) = _compare(name, Path(folder))
        costs = f"{plain:.1f} s, {plain_bytes / 1e6:.0f} MB | {own:.1f} s, {own_bytes / 1e6:.0f} MB"
        print(f"| `{name}` | {costs} | {own / plain:.2f}x | {own_bytes / plain_bytes:.2f}x |", flush=True)


def _compare(name: str, folder: Path) -> list[tuple[float, int]]:
    shutil.copytree(EXAMPLES / name, folder / "lab")
    recipe = folder / "lab" / "assignment" / name / "data.py"
    for old, new in SIZES[name].items():
        recipe.write_text(recipe.read_text("utf-8").replace(old, new), "utf-8")
    lab = locate(str(folder / "lab"))
    for path, content in Recipe(lab).prepare({}).files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(content)
    (folder / "class").mkdir()
    files = [folder / "class" / f"s{number}.ipynb" for number in range(NOTEBOOKS)]
    for number, file in enumerate(files):
        file.write_text(lab.solution.read_text("utf-8").replace("ID = 1234", f"ID = {number}"), "utf-8")
    grade = [Path(sys.executable).with_name("grade"), "--lab", "lab", "--out"]
    cache = {"GRADER_CACHE_DIR": str(folder / "cache")}
    # The solution's run is paid once for a whole class.
    timed([*grade, "warm", lab.solution], folder, cache)
    plain: list[list[object]] = [[sys.executable, "-c", NBCLIENT, file] for file in files]
    costs = [_cost(plain, folder, ONE_THREAD), _cost([[*grade, "out", "class"]], folder, cache)]
    print((folder / "out" / "grades.csv").read_text("utf-8-sig"), file=sys.stderr)
    return costs


def _cost(commands: list[list[object]], folder: Path, environment: dict[str, str]) -> tuple[float, int]:
    """Seconds for each notebook, and the peak memory of all the processes together."""
    began, peak = time.perf_counter(), 0
    with ThreadPoolExecutor(AT_ONCE) as pool:
        runs = [pool.submit(timed, command, folder, environment) for command in commands]
        while not all(run.done() for run in runs):
            peak = max(peak, sum(map(_memory, psutil.Process(os.getpid()).children(recursive=True))))
            time.sleep(0.1)
        for run in runs:
            run.result()
    return (time.perf_counter() - began) / NOTEBOOKS, peak


def _memory(process: psutil.Process) -> int:
    """Shared pages count once. A confined process tells only its resident size."""
    with contextlib.suppress(psutil.NoSuchProcess):
        try:
            return int(process.memory_full_info().pss)
        except psutil.AccessDenied:
            return int(process.memory_info().rss)
    return 0


if __name__ == "__main__":
    main()
