"""A graded folder made from sample records, and a marker who fills in the app's own forms."""

import copy
import html
import re
from html.parser import HTMLParser

from msgspec.structs import replace
from report_samples import Parsed, check, held, lab_summary, png, question, result, task, ungraded

from grader.records.lab_summary import QuestionSummary
from grader.records.notebook import Cell, Incident, Notebook, Output
from grader.review import app
from grader.review.held import group_id
from grader.review.session import ReviewSession
from grader.store import files
from grader.store.folder import Cells, Store

NAMES = ("student-01", "Zoë Sample", "=sample-03")
BRIEF = QuestionSummary(
    id="q1", label="Question 1", points=4, prompt="Why?", guide="THE GUIDE", tasks=("todo1",)
)


def graded(folder, names=NAMES):
    store = Store(folder)
    store.save_lab_summary(lab_summary(questions=(BRIEF,)))
    for number, name in enumerate(names):
        hand_in(store, name, f"Answer number {number}.")
    store.save(ungraded(student="unreadable-04"))
    return store


def hand_in(store, name, answer, message="Too deep.", code="fit()", **fields):
    wrong = task(check(status="partial", points=1, message=message), cells=(1,))
    made = result(wrong, student=name, questions=(question(answer=answer),), inputs=repr((answer, code)))
    cell = Cell(1, "code", code, (Output("stdout", f"score 0.{len(answer or '')}"), Output("png", png())))
    store.save(replace(made, **fields), files.pack(Cells(Notebook((cell,)), (cell,))))


def hand_in_held(store, name, *checks, text="fit(old=True)"):
    """A notebook that worked for its author and fails here. By default, two checks are held for that."""
    checks = checks or (held(), held(id="score", title="Scores", least=1, most=2))
    made = result(task(*checks, cells=(1,)), student=name, inputs=repr(checks))
    saved = Cell(1, "code", text, (Output("stdout", f"{text} scored 0.93"),), count=1)
    here = Cell(1, "code", text, (), Incident("error", f"TypeError: {text}"))
    store.save(made, files.pack(Cells(Notebook((saved,)), (here,))))


def keys(page, *presses):
    """Types ahead of the server, as a quick marker does. What stands in quotes is text."""
    for key in presses:
        if key.startswith("'"):
            page.keyboard.type(key.strip("'"))
        else:
            page.keyboard.press(key)
    page.wait_for_selector("body:not([aria-busy=true])")


def given(store):
    return [
        (result.questions[0].points, [c.text for c in result.questions[0].comments])
        for result in ReviewSession(store).all_marked().values()
        if result.questions
    ]


class Forms(HTMLParser):
    """Each form's fields, with the name and value of each of its buttons."""

    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.found.append([])
        elif tag in ("input", "button", "textarea") and "name" in attrs:
            self.found[-1].append((attrs["name"], attrs.get("value", "")))


class Unpublished:
    trouble, woken = "", 0

    def wake(self):
        self.woken += 1


class Marker:
    def __init__(self, store):
        self.session, self.publisher = ReviewSession(store), Unpublished()
        self.client = app.create(self.session, "secret", self.publisher).test_client()

    def open(self, path, **query):
        return Tab(self.client, path, {"token": "secret", **query})

    def answer(self, name, **query):
        return self.open(f"/questions/q1/{self.session.alias(name)}", **query)

    def held(self, name, cause="Fails only here", **query):
        return self.open(f"/held/{group_id(cause)}/{self.session.alias(name)}", **query)

    def student(self, name, **query):
        return self.open(f"/students/{self.session.alias(name)}", **query)

    def result(self, name):
        self.session.refresh()
        return self.session.marked(self.session.alias(name))


class Tab:
    def __init__(self, client, path, query):
        self._client, self._path, self._query = client, path, query
        self._show(client.get(path, query_string=query, follow_redirects=True))

    def copy(self):
        """The page as it stands, in a second tab."""
        return copy.copy(self)

    def send(self, do, having=(), **typed):
        """Submits the page's first form that does this, and has these (name, value) pairs."""
        form = next(found for found in Forms(self.html).found if {("do", do), *having} <= set(found))
        fields = dict(reversed(form)) | {"do": do, **typed}
        origin = {"Origin": "http://localhost"}
        return self._show(
            self._client.post(
                self._path, query_string=self._query, data=fields, headers=origin, follow_redirects=True
            )
        )

    def next(self):
        """Follows the link that Enter does."""
        address = re.search(r'<a (?=[^>]*data-key="Enter")[^>]*href="([^"]+)"', self.html)[1]
        return self._show(self._client.get(html.unescape(address), follow_redirects=True))

    @property
    def alias(self):
        return self._path.rpartition("/")[2]

    def _show(self, response):
        self._path = response.request.path
        self.status, self.html, parsed = response.status_code, response.text, Parsed(response.text)
        self.text, self.problem = parsed.text, "".join(parsed.values("data-problem"))
        return self
