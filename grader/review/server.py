"""Serves the marking app on loopback, and keeps the reports and grades.csv in step with it."""

import contextlib
import errno
import logging
import secrets
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator

from threadpoolctl import threadpool_limits
from werkzeug.serving import make_server

from grader.errors import UserError
from grader.review import app
from grader.review.pile import Pile
from grader.review.session import ReviewSession
from grader.store.folder import Store

_HOST = "127.0.0.1"
# A burst of marks is published together.
_PAUSE_SECONDS = 1


@contextlib.contextmanager
def serving(store: Store, port: int = 0) -> Iterator[str]:
    """Serves the app and yields its address. When the block ends, every mark has been published."""
    session, token, publisher = ReviewSession(store), secrets.token_urlsafe(24), _Publisher(store)
    # Its log of requests would bury the address.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        server = make_server(_HOST, port, app.create(session, token, publisher), True, fd=listener.fileno())
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    threading.Thread(target=_compare_answers, args=(session,), daemon=True).start()
    publisher.start()
    try:
        # An offer solves a small system. On a busy machine, waiting for more threads takes far longer.
        with threadpool_limits(1):
            yield f"http://{_HOST}:{port}/?token={token}"
    finally:
        server.shutdown()
        publisher.finish()


def _compare_answers(session: ReviewSession) -> None:
    """Done while the marker opens the address, so that no question's first answer waits for it."""
    # Any page reports what is wrong with the folder.
    with contextlib.suppress(UserError):
        for question in session.lab_summary.questions:
            Pile(session, question.id)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        cause = "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
        raise UserError(f"Cannot listen on port {port}: {cause}. Choose another --port.") from None


class _Publisher(threading.Thread):
    """Publishes in another process, so that a large class's pages never hold up the next answer."""

    def __init__(self, store: Store) -> None:
        super().__init__(daemon=True)
        self._store, self.trouble = store, ""
        self._wanted, self._ending = threading.Event(), threading.Event()
        self._behind = False

    def wake(self) -> None:
        self._behind = True
        self._wanted.set()

    def start(self) -> None:
        # The last review may have been killed before its marks were published.
        if self._store.marks.exists():
            self.wake()
        super().start()

    def run(self) -> None:
        while not self._ending.is_set():
            self._wanted.wait()
            self._ending.wait(_PAUSE_SECONDS)
            self._wanted.clear()
            if self._behind:
                self._publish()

    def finish(self) -> None:
        self._ending.set()
        self._wanted.set()
        self.join()
        if self._behind or self.trouble:
            self._publish()
        if self.trouble:
            raise UserError(f"The marks are saved, but the reports are not up to date. {self.trouble}")

    def _publish(self) -> None:
        self._behind = False
        # -P, because the current folder may hold students' files. Its own group spares it from Ctrl-C.
        command = [sys.executable, "-P", "-m", "grader.report.republish", str(self._store.folder)]
        ended = subprocess.run(command, capture_output=True, text=True, process_group=0)
        last_line = ended.stderr.strip().rpartition("\n")[2]
        self.trouble = (last_line or "Writing them was interrupted.") if ended.returncode else ""
