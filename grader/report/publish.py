"""Rebuilds the pages and grades.csv from stored results and marks. It needs no submissions."""

from msgspec.structs import replace

from grader import bundled
from grader.records.codec import digest, source_digest
from grader.records.results import Flag, StudentResult
from grader.report import totals
from grader.report.class_page import class_page
from grader.report.grades_csv import grades_csv
from grader.report.similarity.compare import Comparison
from grader.store import files
from grader.store.decisions import CLASS
from grader.store.folder import Store
from grader.store.marks_database import MarksDatabase

_NO_PAGE = "The grader could not write this report. Please tell your instructor."


def publish(store: Store) -> list[StudentResult]:
    """Returns the class's results as shown. Up-to-date reports are left alone. Hold the store's lock."""
    stored = list(store.results())
    MarksDatabase(store.marks).require(totals.marks_needed(stored))
    writer = ReportWriter(store)
    results = [result for result in map(writer.report, stored) if not result.removed]
    files.write(store.sheet, grades_csv(results, writer.lab_summary).encode("utf-8-sig"))
    matches = Comparison(store, writer.lab_summary).matches(results)
    files.write(store.index, class_page(results, writer.lab_summary, matches).encode())
    return results


class ReportWriter:
    def __init__(self, store: Store) -> None:
        self._store, self.lab_summary = store, store.graded_lab()
        self._edition = digest(source_digest(bundled.PACKAGE / "report", bundled.TEMPLATES), self.lab_summary)
        self._database = MarksDatabase(store.marks)
        self._shared = self._database.current(student=CLASS)

    def report(self, result: StudentResult) -> StudentResult:
        """Brings a stored result and its page up to date with the marks. Returns the result as shown."""
        marked = totals.marked(result, self._shared | self._database.current(student=result.student))
        if marked != result:
            self._store.save(marked)
        return self._page(marked)

    def _page(self, result: StudentResult) -> StudentResult:
        """Writes the student's page, or flags the result if that fails."""
        shown = replace(result, flags=(), seen_flags=(), common_flags=(), marks_version=0)
        cache_key = digest(self._edition, shown)
        if self._store.has_report(result.student, cache_key):
            return result
        from grader.report.student_page import student_page

        try:
            cells = self._store.cells(result)
            if cells is None and result.status == "graded":
                self._store.drop_cells(result)
                raise LookupError("the stored notebook is damaged; grade this submission again")
            page = student_page(result, cells.executed if cells else (), self.lab_summary)
        except Exception as error:
            # One notebook that cannot be shown must not cost the class its pages.
            sorry = StudentResult(
                student=result.student, status="grader_error", max_points=result.max_points, reason=_NO_PAGE
            )
            page, cache_key = student_page(sorry, (), self.lab_summary), "failed"
            flag = Flag("no-report", f"The report could not be written ({type(error).__name__}: {error}).")
            result = replace(result, flags=(*result.flags, flag))
        self._store.save_report(result.student, page, cache_key)
        return result
