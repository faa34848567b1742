"""Rebuilds the pages and grades.csv from stored results and marks. It needs no submissions."""

from msgspec.structs import replace

from grader.marks import overlay
from grader.marks.book import Book
from grader.marks.decisions import CLASS
from grader.publishing.comparing import Comparison
from grader.records.codec import digest
from grader.records.results import Flag, Result
from grader.report.overview import class_page
from grader.report.sheet import grades_csv
from grader.store import files
from grader.store.folder import Store
from grader.workshop import stamps

_NO_PAGE = "The grader could not write this report. Please tell your instructor."


def publish(store: Store) -> list[Result]:
    """Returns the results as shown. Reports that are up to date are left alone. Hold the store's lock."""
    press = Press(store)
    results = [press.report(result) for result in store.results()]
    files.write(store.sheet, grades_csv(results, press.briefing).encode("utf-8-sig"))
    leads = Comparison(store, press.briefing).leads(results)
    files.write(store.index, class_page(results, press.briefing, leads).encode())
    return results


class Press:
    def __init__(self, store: Store) -> None:
        self._store, self.briefing = store, store.graded_lab()
        self._edition = digest(stamps.of_pages(), self.briefing)
        self._book = Book(store.marks)
        self._shared = self._book.current(student=CLASS)

    def report(self, result: Result) -> Result:
        """Brings a stored result and its page up to date with the marks. Returns the result as shown."""
        marked = overlay.marked(result, self._shared | self._book.current(student=result.student))
        if marked != result:
            self._store.save(marked)
        return self._page(marked)

    def _page(self, result: Result) -> Result:
        """Flags the result if its page cannot be written."""
        stamp = digest(self._edition, replace(result, flags=(), seen_flags=()))
        if self._store.has_report(result.student, stamp):
            return result
        from grader.report.student import student_page

        try:
            cells = self._store.cells(result)
            if cells is None and result.status == "graded":
                self._store.drop_cells(result)
                raise LookupError("the stored notebook is damaged; grade this submission again")
            page = student_page(result, cells.executed if cells else (), self.briefing)
        except Exception as error:
            # One notebook that cannot be shown must not cost the class its pages.
            sorry = Result(
                student=result.student, status="grader_error", max_points=result.max_points, reason=_NO_PAGE
            )
            page, stamp = student_page(sorry, (), self.briefing), "failed"
            flag = Flag("no-report", f"The report could not be written ({type(error).__name__}: {error}).")
            result = replace(result, flags=(*result.flags, flag))
        self._store.save_report(result.student, page, stamp)
        return result
