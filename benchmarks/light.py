"""Work on a light scikit-learn lab, where the grader's own costs are all that there is to see."""

import json
import shutil
import zipfile
from pathlib import Path

from benchmarks.ours import GRADE
from benchmarks.stopwatch import timed
from benchmarks.whole_cost import Cost, cost
from grader.grading.stored_runs import StoredRun
from grader.labs.lab import locate
from grader.store import files
from grader.store.folder import Store

_LAB = Path(__file__).parents[1] / "docs" / "examples" / "loans"
_LOG_BYTES = 45 * 10**6


class LightClass:
    """Copies of the solution, in a new folder with an empty cache. Each run prints when it was made."""

    def __init__(self, folder: Path, ids: list[int], saved_log: bool = False) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "class").mkdir(parents=True)
        self._folder, self._environment = folder, {"GRADER_CACHE_DIR": str(folder / "cache")}
        self._command: list[object] = [GRADE, "class", "--lab", _LAB, "--out", "out"]
        solution = locate(str(_LAB)).solution.read_text("utf-8")
        for number, own in enumerate(ids):
            document = json.loads(solution.replace("ID = 1234", f"ID = {own}"))
            document["cells"].append({"cell_type": "code", "source": "import time; print(time.time_ns())"})
            if saved_log:
                document["cells"][3]["outputs"] = [{"output_type": "stream", "text": _log()}]
            (folder / "class" / f"s{number}.ipynb").write_text(json.dumps(document))

    def grade(self) -> float:
        return timed(self._command, self._folder, self._environment).seconds

    def cost(self) -> Cost:
        return cost([self._command], 1, self._folder, self._environment)

    def runs(self) -> set[str]:
        """One value for each run behind the stored traces."""
        store = Store(self._folder / "out")
        stored = [files.unpack(files.read(store.trace(student)), StoredRun) for student in store.students()]
        if not all(stored) or any(result.points != result.max_points for result in store.results()):
            raise RuntimeError(f"Not every copy of the solution earned full points. Look in {store.folder}.")
        return {run.trace.cells[-1].outputs[0].text for run in stored if run}

    def install_a_package(self) -> None:
        """In a folder of its own on Python's path, so that the environment stays as it is."""
        about = self._folder / "site-packages" / "unrelated-1.0.dist-info"
        about.mkdir(parents=True)
        (about / "RECORD").write_text("unrelated.py,,\n")
        self._environment["PYTHONPATH"] = str(about.parent)

    def self_check(self) -> float:
        timed([GRADE, "release", "--lab", _LAB, "--out", "handout.zip"], self._folder, self._environment)
        with zipfile.ZipFile(self._folder / "handout.zip") as handout:
            handout.extractall(self._folder / "handout")
        notebook = next((self._folder / "handout").rglob("*.ipynb"))
        shutil.copy(self._folder / "class" / "s0.ipynb", notebook)
        cache = {"GRADER_CACHE_DIR": str(self._folder / "students-cache")}
        return timed([GRADE, "check", notebook], notebook.parent, cache).seconds


def _log() -> list[str]:
    line = "Epoch {:7}: loss {:.4f}, accuracy {:.4f}\n".format
    count = _LOG_BYTES // len(json.dumps(line(0, 0, 0)) + ", ")
    return [line(epoch, 1 / (epoch + 1), epoch % 997 / 997) for epoch in range(count)]
