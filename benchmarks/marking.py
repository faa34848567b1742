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

# From the key press until the frame that shows another answer.
_NEXT_ANSWER = """() => new Promise((done) => {
  const [start, before] = [performance.now(), document.getElementById("answer")];
  new MutationObserver((_, observer) => {
    if (before.isConnected) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
  }).observe(document.body, { childList: true, subtree: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
})"""


def main(*, students: int = 1000, graded: Path | None = None) -> None:
    """Time the class page and the next answer.

    Args:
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
        times = sorted(_next_answers(store))
        print(
            f"Next answer, while reports are being rewritten: median {statistics.median(times):.0f} ms, "
            f"95th percentile {times[int(0.95 * len(times))]:.0f} ms, slowest {times[-1]:.0f} ms"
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


def _next_answers(store: Store) -> list[float]:
    """Marks ten answers to each question, at a quick marker's pace."""
    times = []
    with serving(store) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        for question in store.graded_lab().questions:
            page.goto(address.replace("/?", f"/questions/{question.id}?"))
            for _ in range(min(10, len(store.students()) // 10 - 1)):
                page.keyboard.press("1")
                page.wait_for_selector("#state.marked")
                page.wait_for_timeout(300)
                times.append(page.evaluate(_NEXT_ANSWER))
        browser.close()
    return times


if __name__ == "__main__":
    cyclopts.run(main)
