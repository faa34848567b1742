"""A real browser for tests. A test module gets the fixtures with `pytest_plugins = ["browser"]`.

PYTEST_DONT_REWRITE, so that a test may also import from here.
"""

import contextlib
import os
import shutil
import socketserver
import threading

import pytest
from playwright.sync_api import sync_playwright

# Chrome comes first, because on Ubuntu `chromium` may be a snap, which can't read the tests' files.
NAMES = ("google-chrome", "chromium", "chromium-browser")
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


def program(*names):
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    stop = pytest.fail if os.environ.get("GRADER_REQUIRE_BROWSER") else pytest.skip
    return stop(f"This test needs {' or '.join(names)} on PATH.")


@contextlib.contextmanager
def _launched():
    path = program(*NAMES)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[LOOPBACK_ONLY])
        yield browser
        browser.close()


# Not for the whole session: Playwright holds the thread's event loop, which running a notebook needs.
@pytest.fixture(scope="module")
def chromium():
    with _launched() as browser:
        yield browser


@contextlib.contextmanager
def opened(path):
    """A file in a browser of its own, for a test that first runs a notebook."""
    with _launched() as browser:
        yield Visit(browser.new_page(), path.resolve().as_uri()).page


class Visit:
    """An open page, with every address that it asked for but its own, and its dialogs and complaints."""

    def __init__(self, page, address):
        self.page = page
        self.requests, self.dialogs, self.errors = [], [], []
        page.on("request", lambda request: request.url == address or self.requests.append(request.url))
        page.on("dialog", lambda dialog: (self.dialogs.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.goto(address)


@pytest.fixture
def visit(chromium):
    """Opens a file. Keyword arguments go to Playwright's `new_page`."""
    pages = []

    def open_file(path, **options):
        pages.append(chromium.new_page(**options))
        return Visit(pages[-1], path.resolve().as_uri())

    yield open_file
    for page in pages:
        page.close()


class Listener(socketserver.TCPServer):
    """Counts connections on loopback, so it also sees those that a browser opens ahead of a request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.address = f"http://127.0.0.1:{self.server_address[1]}"
        self.connections = 0

    def finish_request(self, request, client_address):
        self.connections += 1


@pytest.fixture
def listener():
    with Listener() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """The system's Firefox, through Marionette. Playwright drives only a build of its own."""
    from marionette_driver.marionette import Marionette

    log = tmp_path_factory.mktemp("firefox") / "gecko.log"
    driver = Marionette(
        bin=program("firefox-esr", "firefox"),
        port=0,
        headless=True,
        gecko_log=str(log),
        prefs={"network.dns.disabled": True},
        startup_timeout=300,
    )
    driver.start_session()
    driver.timeout.implicit = 60
    yield driver
    driver.cleanup()
