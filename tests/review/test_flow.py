"""Marking a class from the keyboard, with the aids and a second marker, in Chromium and Firefox."""

import pytest
from browser import Visit
from marking_samples import graded, hand_in, keys
from playwright.sync_api import expect

from grader.review import server
from grader.review.session import ReviewSession

pytest_plugins = ["browser"]
expect.set_options(timeout=60_000)

ANSWERS = [
    None,
    None,
    None,
    "The gap shows overfitting.",
    "A gap shows it overfits.",
    "That gap shows overfitting.",
]
# A name; 0 for one blank, and for the rest; a comment; the same for the next; other points for the last.
FLOW = ["n", "'TA 1'", "Enter", "Enter", "0", "+", "c", "'Vague.'", "Tab", "'-1'", "Enter", "Enter", "="]
FLOW += ["2", ".", "n", "'See me.'", "Enter", "Enter"]
OUTCOME = [(0, [])] * 3 + [(2.5, ["See me."])] + [(3, ["Vague."])] * 2


@pytest.fixture
def store(tmp_path):
    store = graded(tmp_path, ())
    for number, answer in enumerate(ANSWERS):
        hand_in(store, f"s{number}", answer)
    return store


@pytest.fixture
def address(store, monkeypatch):
    monkeypatch.setattr(server._Publisher, "_publish", lambda _: None)
    with server.serving(store) as address:
        yield address


@pytest.fixture
def page(chromium, address):
    with chromium.new_page() as page:
        seen = Visit(page, address)
        yield page
    assert seen.errors == []


def assert_marked(store):
    session = ReviewSession(store)
    questions = [question for result in session.all_marked().values() for question in result.questions]
    assert sorted((q.points, [comment.text for comment in q.comments]) for q in questions) == OUTCOME
    assert {entry.author for _, entry in session.database.history()} == {"TA 1"}


def test_the_keyboard_flow(page, store):
    keys(page, *FLOW)
    expect(page.locator("h1")).to_have_text("Every answer is marked")
    assert_marked(store)
    page.reload()
    expect(page.locator("#markers")).to_contain_text("TA 1 Question 1: 6")


@pytest.mark.slow
def test_the_keyboard_flow_in_firefox(firefox, address, store):
    from marionette_driver.keys import Keys

    firefox.navigate(address)
    typed = "".join({"Enter": Keys.RETURN, "Tab": Keys.TAB}.get(key, key.strip("'")) for key in FLOW)
    firefox.actions.sequence("key", "keyboard").send_keys(typed).perform()
    firefox.find_element("xpath", "//h1[. = 'Every answer is marked']")
    assert_marked(store)


def test_back_returns_to_the_answer_that_took_an_offer(page):
    keys(page, "Enter", "0", "+", "3", "Enter")
    taker = page.inner_text("#whose")
    keys(page, "=")
    assert page.inner_text("#whose") != taker
    page.go_back()
    expect(page.locator("#whose")).to_have_text(taker)
    expect(page.locator("#points")).to_have_value("3")


def test_a_key_that_is_held_down_takes_one_offer(page):
    keys(page, "Enter", "0", "+", "3", "Enter")
    for _ in range(2):
        page.keyboard.down("=")
        keys(page)
    expect(page.locator("#done")).to_contain_text("5 of 6")


def test_an_offer_does_not_leave_half_typed_words_behind(page):
    keys(page, "Enter", "0", "+", "3", "Enter", "c", "'Half a tho'")
    page.click(".like-mark button")
    expect(page.locator("#problem")).to_contain_text("is not saved")
    expect(page.locator("#state")).to_have_text("pending")


def test_a_second_browser_is_a_second_marker(page, chromium, address):
    keys(page, "Enter")
    with chromium.new_page() as other:
        other.goto(address)
        keys(other, "Enter")
        expect(other.locator("#answer")).to_contain_text("gap")
        expect(other.locator("#unnamed")).to_be_visible()


def test_the_next_answer_is_fetched_ahead_only_once_this_one_is_marked(page):
    keys(page, "Enter")
    asked = []
    page.on("request", lambda request: "/next/" in request.url and asked.append(request.url))
    keys(page, "n", "'Hm.'", "Enter")
    assert asked == []
    with page.expect_request(lambda request: "/next/" in request.url):
        keys(page, "0")
    keys(page, "Enter")
    expect(page.locator("#state")).to_have_text("pending")
    assert len(asked) == 1
