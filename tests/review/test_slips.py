"""Double clicks, decimals and unsaved words, in Chromium."""

import pytest
from browser import Visit
from marking_samples import NAMES, Marker, given, graded, hand_in, keys
from playwright.sync_api import expect

from grader.records.results import Flag
from grader.records.submission import Sender
from grader.review import server

pytest_plugins = ["browser"]
expect.set_options(timeout=60_000)


@pytest.fixture
def store(tmp_path):
    return graded(tmp_path)


@pytest.fixture
def page(chromium, store, monkeypatch):
    monkeypatch.setattr(server._Publisher, "_publish", lambda _: None)
    with server.serving(store) as address, chromium.new_context() as context:
        yield Visit(context.new_page(), address).page


def double_click(page, selector, slowly):
    """If `slowly`, the page has changed under the pointer before the second click."""
    page.hover(selector)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        if slowly:
            keys(page)
    keys(page)


@pytest.mark.parametrize("slowly", [False, True])
def test_a_double_click_counts_once(page, store, slowly):
    for name in NAMES:
        hand_in(
            store, name, "Yes.", flags=(Flag("timeout", "Cell 3."),), sender=Sender("canvas", "1", name, True)
        )
    keys(page, "Enter", "3", "2", "1")
    double_click(page, "[value=undo]", slowly)
    keys(page, "o")
    double_click(page, "#waiver button", slowly)
    double_click(page, "#flag-timeout button", slowly)
    first = next(iter(Marker(store).session.all_marked().values()))
    assert (first.questions[0].points, first.late, first.seen_flags) == (2, False, ("timeout",))


@pytest.mark.parametrize(
    ("typed", "points"), [("2.25", 2.25), ("2,5", 2.5), ("2.", 2.5), ("3.05", 3.05), ("2..", 2), ("321uu", 3)]
)
def test_keys_give_the_number_that_was_typed(page, store, typed, points):
    keys(page, "Enter", f"'{typed}'", "Enter", "1")
    assert given(store)[:2] == [(points, []), (1, [])]


def test_a_number_above_the_maximum_is_refused_whole(page, store):
    keys(page, "Enter", "'5.25'", "Enter")
    expect(page.locator("#problem")).to_contain_text("“5.25” is not a number from 0 to 4")
    assert given(store)[0] == (None, [])


def test_backspace_keeps_the_note(page, store):
    keys(page, "Enter", "3", "n", "'See me.'", "Enter", "Backspace")
    assert given(store)[0] == (None, ["See me."])


def test_a_refused_note_is_never_shown_as_saved(page, store):
    keys(page, "Enter")
    page.fill("#note textarea", "x" * 2001)
    keys(page, "Enter")
    expect(page.locator("#problem")).to_contain_text("longer than")
    keys(page, "Escape")
    page.click("#digits [value='3']")
    keys(page)
    expect(page.locator("#status")).to_have_text("What you typed is not saved yet")
    assert given(store)[0] == (3, [])


@pytest.mark.parametrize(
    "leave", [lambda page: page.click(".scale .primary"), lambda page: page.evaluate("history.back()")]
)
def test_half_typed_words_are_not_left_behind_unasked(page, leave):
    keys(page, "Enter", "c", "'Half a tho'")
    address = page.url
    leave(page)
    expect(page.locator("#problem")).to_contain_text("is not saved")
    expect(page.locator("#create textarea")).to_have_value("Half a tho")
    assert page.url == address
    page.click("#discard")
    page.click(".scale .primary")
    expect(page).not_to_have_url(address)


def test_the_penaltys_three_fields_are_saved_together(page, store):
    page.fill("[name=percent]", "5")
    keys(page, "Tab", "'10'", "Tab", "'30'", "Enter", "y")
    expect(page.locator(".timeline li")).to_contain_text(["A penalty of 5% and 10% a day, at most 30%"])
