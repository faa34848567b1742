"""Tells markers apart. A name is a label for the history, and no login: the token lets people in."""

import secrets
from collections import Counter, defaultdict

from flask import Flask, Response, g, request

from grader.errors import UserError
from grader.report.text import printable
from grader.review import held
from grader.review.session import ReviewSession
from grader.review.turns import Marker
from grader.store.marks_database import login_name

LONGEST_NAME = 40
HELD = "Held checks"
_ID, _NAME = "grader-marker", "grader-marker-name"
_YEAR_SECONDS = 365 * 24 * 3600


def remember(app: Flask) -> None:
    """Cookies outlast a restart on another port. Other ports get them too, so they hold no secret."""

    @app.before_request
    def recognise() -> None:
        g.marker_id = request.cookies.get(_ID, "")[:32] or secrets.token_hex(8)
        g.marker_name = _plain(request.cookies.get(_NAME, ""))[:LONGEST_NAME]

    @app.after_request
    def set_cookies(response: Response) -> Response:
        for cookie, value in (_ID, g.get("marker_id")), (_NAME, g.get("marker_name")):
            if value is not None and value != request.cookies.get(cookie, ""):
                response.set_cookie(cookie, value, _YEAR_SECONDS, httponly=True, samesite="Lax")
        return response


def current() -> Marker:
    return Marker(g.marker_id, g.marker_name or login_name())


def rename(typed: str) -> None:
    if len(name := _plain(typed)) > LONGEST_NAME:
        raise UserError(f"Not saved: the name is longer than {LONGEST_NAME} characters.")
    g.marker_name = name


def work_done(session: ReviewSession) -> dict[str, Counter[str]]:
    """For each name, how many of the marks and decisions that hold it made last, by their heading."""
    done: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for group in held.groups(session).values():
        for one in group.checks:
            if one.state == "decided":
                done[one.entry.author][HELD] += 1
    for question in session.lab_summary.questions:
        for answer in session.answers(question.id):
            if answer.state == "marked":
                done[answer.entry.author][question.label] += 1
    return done


def _plain(name: str) -> str:
    return " ".join(printable(name).split())
