"""Times the class page and `grade review` with a large class: python -m benchmarks.marking"""

import os
import random
import re
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

import cyclopts
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from grader.cli import demo
from grader.grading import whole_class
from grader.labs.lab import locate
from grader.records.notebook import Notebook
from grader.report.publish import ReportWriter
from grader.report.republish import republish
from grader.review.server import serving
from grader.store import files
from grader.store.decisions import Key, Mark
from grader.store.folder import Cells, Store
from grader.store.marks_database import Change, MarksDatabase

# Marks answers in turn. Each time is from the last keys until the frame that shows another answer.
_MARKER = """([count, before, last]) => void (window.marked = (async () => {
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const pause = (ms) => new Promise((done) => setTimeout(done, ms));
  const marked = [];
  while (marked.length < count) {
    await pause(200 + 200 * Math.random());
    before.forEach(press);
    do await pause(300); while (document.body.ariaBusy === "true");
    const [start, old, address] = [performance.now(), document.getElementById("answer"), location.pathname];
    await new Promise((done, fail) => {
      setTimeout(() => fail(new Error("No next answer came.")), 60000);
      new MutationObserver((_, observer) => {
        if (old.isConnected) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(done));
      }).observe(document.body, { childList: true, subtree: true });
      last.forEach(press);
    });
    marked.push([address, performance.now() - start]);
  }
  return marked;
})())"""
# The keys before the clock starts, and those that it times.
_WAYS = {
    "Enter, 300 ms after a mark": (["1"], ["Enter"]),
    "an offered mark, with saving it": ([], ["="]),
}


def main(*, students: int = 1000, graded: Path | None = None) -> None:
    """Time the class page and the next answer.

    Args:
        students: At least 60.
        graded: A graded folder whose students are multiplied. By default, the demo's.
    """
    with tempfile.TemporaryDirectory() as folder:
        small = (
            Store(graded)
            if graded
            else demo.grade_demo(locate(), Path(folder, "demo"), whole_class.Options()).store
        )
        store = _multiplied(small, Store(Path(folder, "large")), students)
        print(f"The machine's load is {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores.")
        for what in ("the first time", "again"):
            began, worked = time.perf_counter(), time.process_time()
            republish(store)
            took, worked = time.perf_counter() - began, time.process_time() - worked
            print(f"Class page of {students} students, {what}: {took:.1f} s ({worked:.1f} s of CPU)")
        print("Next answer, with two markers on one question, while reports are being rewritten:")
        for way, times in _next_answers(store).items():
            print(
                f"  On {way}: median {statistics.median(times):.0f} ms, "
                f"95th percentile {sorted(times)[int(0.95 * len(times))]:.0f} ms, slowest {max(times):.0f} ms"
            )


def _multiplied(small: Store, large: Store, count: int) -> Store:
    """Fills `large` with copies of the students, with varied code and answers. Nine in ten are marked."""
    rng = random.Random(0)
    originals = [result for result in small.results() if result.status == "graded"]
    stored = [small.cells(result) for result in originals]
    words = []
    for result in originals:
        for question in result.questions:
            words += (question.answer or "").split()
    large.save_lab_summary(small.graded_lab())
    changes = []
    with mock.patch("os.fsync"), mock.patch("grader.report.student_page.student_page", return_value=""):
        for number in range(count):
            index, name = number % len(originals), f"s{number:04}"
            original, cells = originals[index], stored[index]
            assert cells
            questions = [
                replace(question, answer=" ".join(rng.choices(words, k=80)))
                for question in original.questions
            ]
            own = [
                replace(cell, source=re.sub(r"\d+", lambda _: str(rng.randrange(100)), cell.source))
                for cell in cells.handed_in.cells
            ]
            packed = files.pack(Cells(Notebook(tuple(own)), cells.executed))
            large.save(replace(original, student=name, questions=tuple(questions)), packed)
            if number % 10:
                changes += [
                    Change(Key("mark", name, q.id), Mark(base=2, answer=q.answer), 0) for q in questions
                ]
        MarksDatabase(large.marks).write(changes)
        writer = ReportWriter(large)
        for result in large.results():
            writer.report(result)
    return large


def _next_answers(store: Store) -> dict[str, list[float]]:
    """Two markers each mark five answers to each question in each way, at a quick pace."""
    marked: dict[str, list[tuple[str, float]]] = {way: [] for way in _WAYS}
    count = min(5, (len(store.students()) // 10 - 2) // 4)
    with serving(store) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        # Each has its own cookies.
        pages = [browser.new_page(), browser.new_page()]
        for question in store.graded_lab().questions:
            for page in pages:
                page.goto(address.replace("/?", f"/questions/{question.id}?"))
            for way, keys in _WAYS.items():
                for page in pages:
                    page.evaluate(_MARKER, [count, *keys])
                marked[way] += [one for page in pages for one in page.evaluate("window.marked")]
        browser.close()
    addresses = [address for found in marked.values() for address, _ in found]
    if len(set(addresses)) < len(addresses):
        raise SystemExit("Both markers were given the same answer.")
    return {way: [took for _, took in found] for way, found in marked.items()}


if __name__ == "__main__":
    cyclopts.run(main)
