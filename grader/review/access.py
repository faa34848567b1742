"""Lets in only the person who holds the printed address, and no other site that their browser has open.

The token travels in each address. A cookie would be sent to every other port on this machine too.
"""

import secrets

from flask import Flask, Response, request

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def protect(app: Flask, token: str) -> None:
    # Any other name is a site that has pointed its own DNS at this machine.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=100_000)

    @app.before_request
    def admit() -> Response | None:
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            return _refusal("Open the address that `grade review` printed. It changes at each start.")
        if request.method == "POST" and not _is_from_our_page():
            return _refusal("Not saved: the request came from another site.")
        return None

    @app.url_defaults
    def carry(_: str, values: dict[str, str]) -> None:
        values["token"] = token

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _is_from_our_page() -> bool:
    """Whether the request comes from our own page. Browsers send the origin with every POST."""
    return request.headers.get("Origin") == request.host_url.removesuffix("/")


def _refusal(words: str) -> Response:
    return Response(words, 403, mimetype="text/plain")
