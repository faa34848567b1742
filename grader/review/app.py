"""The web app. A change is posted to the page that it was made on, which comes back as it then stands."""

from collections.abc import Callable, Collection
from typing import Protocol

from flask import Flask, Response, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import replace
from werkzeug.exceptions import HTTPException

from grader.errors import UserError
from grader.report.html.templates import render
from grader.report.student_page import student_page
from grader.review import access, edits, held, history, markers, views
from grader.review.pile import Pile
from grader.review.session import ReviewSession
from grader.review.turns import Turns
from grader.store.marks_database import Conflict

# These finish an answer, so one key also brings the next.
_MOVING_ON = ("accept", "share")


class Publisher(Protocol):
    """Updates the reports and grades.csv after marks change."""

    # Why it last failed, if it did.
    trouble: str

    def wake(self) -> None: ...


def create(session: ReviewSession, token: str, publisher: Publisher) -> Flask:
    app = Flask(__name__, static_folder=None)
    access.protect(app, token)
    markers.remember(app)

    def route(rule: str) -> Callable[[Callable[..., ResponseReturnValue]], object]:
        return app.route(rule, methods=["GET", "POST"])

    def name(alias: str) -> str:
        return session.results[alias].student if _names_shown() and alias in session.results else alias

    def turns() -> Turns:
        return Turns(session.store.turns, markers.current())

    def page(template: str, **context: object) -> ResponseReturnValue:
        here = {**(request.view_args or {}), "search": request.args.get("search")}
        toggled = url_for(str(request.endpoint), **here, names=None if _names_shown() else "shown")
        return render(
            f"review/{template}",
            lab_summary=session.lab_summary,
            url=url_for,
            name=name,
            names_shown=_names_shown(),
            names_toggled=toggled,
            marker=markers.current().name,
            is_named=bool(g.marker_name),
            others=turns().of_others(),
            basis=edits.basis,
            problem=g.problem,
            trouble=publisher.trouble,
            **context,
        ), g.status

    @app.before_request
    def catch_up_and_save() -> None:
        session.refresh()
        g.problem, g.status = "", 200
        if request.method == "POST" and request.endpoint:
            try:
                save()
            except Conflict as conflict:
                g.problem, g.status = f"{conflict} The page now shows how it stands.", 409
            except UserError as error:
                g.problem, g.status = str(error), 422

    def save() -> None:
        if request.form.get("do") == "rename":
            markers.rename(request.form["name"])
        else:
            edits.save(session, request.form, markers.current().name)
            publisher.wake()

    @app.url_defaults
    def carry_names(_: str, values: dict[str, str | None]) -> None:
        values.setdefault("names", "shown" if _names_shown() else None)

    @app.errorhandler(UserError)
    @app.errorhandler(HTTPException)
    def plainly(error: Exception) -> Response:
        return Response(str(error), getattr(error, "code", 500), mimetype="text/plain")

    @route("/")
    def home() -> ResponseReturnValue:
        turns().leave()
        return page("home", folder=session.store.folder, **views.home(session, turns()))

    @app.get("/held/<group>")
    def start_group(group: str) -> ResponseReturnValue:
        found = held.groups(session).get(group) or abort(404, "No check is held for this cause any more.")
        return next_held(group, None, otherwise=(held.waiting(found.checks) or found.checks)[0].alias)

    @app.get("/next/held/<group>")
    @app.get("/next/held/<group>/<after>")
    def next_held(group: str, after: str | None = None, otherwise: str | None = None) -> ResponseReturnValue:
        def free(taken: Collection[str]) -> list[str]:
            found = held.groups(session).get(group)
            return found.free(taken, after) if found else []

        alias = turns().take_next(group, free) or otherwise
        return redirect(url_for("held_checks", group=group, alias=alias) if alias else url_for("home"), 303)

    @route("/held/<group>/<alias>")
    def held_checks(group: str, alias: str) -> ResponseReturnValue:
        found = views.held_checks(session, group, alias, turns().taken(group))
        if found is None:
            abort(404, "These checks are no longer held.")
        turns().take(group, alias)
        return page("held", **found)

    @app.get("/questions/<question>")
    def start(question: str) -> ResponseReturnValue:
        pile = Pile(session, question)
        aliases = pile.free(()) or list(pile.answers) or abort(404, "Nobody has an answer to this question.")
        return next_answer(question, otherwise=aliases[0])

    @app.get("/next/questions/<question>")
    @app.get("/next/questions/<question>/<after>")
    def next_answer(
        question: str, after: str | None = None, otherwise: str | None = None
    ) -> ResponseReturnValue:
        alias = (
            turns().take_next(question, lambda taken: Pile(session, question).free(taken, after)) or otherwise
        )
        return redirect(url_for("answer", question=question, alias=alias) if alias else url_for("home"), 303)

    @route("/questions/<question>/<alias>")
    def answer(question: str, alias: str) -> ResponseReturnValue:
        if request.form.get("do") in _MOVING_ON and not g.problem:
            return next_answer(question, alias)
        found = views.answer(session, question, alias, turns().taken(question))
        if found is None:
            abort(404, "This answer is no longer in the folder.")
        # A look at a marked answer, as in another tab, does not give up the one in hand.
        if found["waits"]:
            turns().take(question, alias)
        return page("answer", **found)

    @route("/students")
    def students() -> ResponseReturnValue:
        return page("students", **views.students(session, request.args.get("search", ""), _names_shown()))

    @route("/students/<alias>")
    def student(alias: str) -> ResponseReturnValue:
        return page("student", **views.student(session, known(alias)))

    @app.get("/students/<alias>/report")
    def report(alias: str) -> str:
        result = session.marked(known(alias))
        cells = session.store.cells(result)
        if not _names_shown():
            result = replace(result, student=alias, name="", file="", seed=None)
        return student_page(result, cells.executed if cells else (), session.lab_summary)

    @route("/history")
    def changes() -> ResponseReturnValue:
        return page("history", events=history.events(session), most=history.SHOWN)

    def known(alias: str) -> str:
        return alias if alias in session.results else abort(404, "This student is no longer in the folder.")

    return app


def _names_shown() -> bool:
    return request.args.get("names") == "shown"
