"""The app in Chromium, served as `grade review` serves it."""

import csv
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import tiny_lab
from browser import Visit
from marking_samples import BRIEF, NAMES, given, graded, hand_in, hand_in_held, keys
from msgspec.structs import replace
from playwright.sync_api import expect
from report_samples import Parsed, held, lab_summary, markup, question

from grader.cli import main
from grader.cli.verify import write_stub
from grader.errors import UserError
from grader.grading import machine, whole_class
from grader.review import server
from grader.review.session import ReviewSession
from grader.store.folder import Store

pytest_plugins = ["browser"]
# The default of 5 s is too short for a server on a busy machine.
expect.set_options(timeout=60_000)


@pytest.fixture
def store(tmp_path):
    return graded(tmp_path)


@pytest.fixture
def tab(chromium, store, monkeypatch):
    """Opens the app on a sample class. Publishing, which takes a process, is left out."""
    monkeypatch.setattr(server._Publisher, "_publish", lambda _: None)
    with server.serving(store) as address, chromium.new_context() as context:
        yield lambda: Visit(context.new_page(), address)


def test_marks_outlast_a_reload_and_a_regrade_and_reach_the_report_and_the_lms(chromium, tmp_path):
    lab, out, download = tiny_lab.write(tmp_path / "lab"), tmp_path / "graded", tmp_path / "download"
    write_stub(lab)
    options = whole_class.Options(
        data=tiny_lab.write_data(tmp_path / "data"), sandbox=machine.can_confine(), jobs=1
    )

    def upload(number, *edits, answer):
        (folder := download / f"Sample {number}_{number}_assignsubmission_file").mkdir(
            exist_ok=True, parents=True
        )
        (folder / "lab.ipynb").write_bytes(tiny_lab.notebook(lab, number, *edits, answer=answer))

    def grade():
        # Playwright holds this thread's event loop.
        with ThreadPoolExecutor() as thread:
            thread.submit(whole_class.grade, download, lab, out, options).result()

    upload(1, ("max_depth=2", "max_depth=9"), answer="Deep trees are slow.")
    upload(2, answer="No idea.")
    grade()
    command = [sys.executable, "-m", "grader.cli", "review", str(out)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, chromium.new_page() as page:
        try:
            page.goto(next(line for line in server.stdout if line.startswith("http://127.0.0.1:")))
            keys(page, "Enter", "c", "'Say what depth does.'", "Tab", "'-1'", "Enter", "Enter", "q", "Enter")
            expect(page.locator("h1")).to_have_text("Every answer is marked")
            keys(page, "l", "/", "'sample 1_1'", "Enter", "Enter")
            page.focus("#check-tree-depth summary")
            keys(page, "Enter", "'2'", "Tab", "'We allowed deeper trees.'", "Enter")
            keys(page, "a", "'0.5'", "Tab", "'For the extra plot.'", "Enter")
            page.click("#written a")
            keys(page, "2", ".", "n", "'Think of overfitting.'", "Enter")
            page.reload()
            expect(page.locator("#points")).to_have_value("2.5")
            expect(page.locator("#note textarea")).to_have_value("Think of overfitting.")

            upload(1, ("max_depth=2", "max_depth=8"), answer="Deep trees are slow.")
            upload(2, answer="Deep trees overfit.")
            grade()
            keys(page, "j")
            expect(page.locator("#stale")).to_contain_text("No idea.")
            keys(page, "q", "4", "k")
            expect(page.locator("#state")).to_have_text("marked")
        finally:
            server.send_signal(signal.SIGINT)
        assert "are up to date" in server.stdout.read()
    assert server.returncode == 0

    report = Parsed(Store(out).report("Sample 1_1").read_text()).text
    assert "7 / 9 points" in report and "Question 1 2.5 / 4" in report
    for words in (
        "−1 Say what depth does.",
        "Think of overfitting.",
        "from 0 to 2. We allowed deeper trees.",
        "+0.5 For the extra plot.",
    ):
        assert words in report
    assert column(out / "grades.csv", "points") == ["7", "9"]
    sheet = tmp_path / "worksheet.csv"
    rows = "".join(f"Participant {number},Sample {number},,90.00\n" for number in (1, 2))
    sheet.write_text(f"Identifier,Full name,Grade,Maximum Grade\n{rows}")
    assert main(["export", "moodle", str(sheet), "--from", str(out), "--to", str(tmp_path / "upload")]) == 0
    assert list(map(float, column(tmp_path / "upload" / sheet.name, "Grade"))) == [70, 90]


def column(file, name):
    return [row[name] for row in csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines())]


def test_keys_typed_ahead_land_on_the_answers_they_were_meant_for(tab, store):
    seen = tab()
    keys(
        seen.page,
        "Enter",
        "1",
        "Enter",
        "n",
        "'j 4 q'",
        "Enter",
        "2",
        "Enter",
        "p",
        "'3,25'",
        "Enter",
        "k",
        "k",
        "u",
    )
    assert given(store) == [(None, []), (2, ["j 4 q"]), (3.25, [])]
    assert seen.errors == []
    keys(seen.page, "i", "j")
    expect(seen.page.get_by_text("THE GUIDE")).to_be_hidden()


def test_escape_discards_a_note_and_a_click_elsewhere_saves_it(tab, store):
    page = tab().page
    keys(page, "Enter", "n", "'Dropped.'", "Escape")
    assert given(store)[0] == (None, [])
    keys(page, "n", "'Kept.'")
    page.click("#digits [value='3']")
    keys(page, "Enter")
    assert given(store)[:2] == [(3, ["Kept."]), (None, [])]


def test_a_conflict_stops_the_keys_behind_it_and_keeps_what_was_typed(tab, store):
    first, second = tab().page, tab().page
    keys(second, "Enter")
    keys(first, "Enter", "1")
    keys(second, "n", "'Mine.'", "Enter", "Enter", "4")
    expect(second.locator("#problem")).to_contain_text("changed this elsewhere")
    expect(second.locator("#points")).to_have_value("1")
    assert given(store)[:2] == [(1, []), (None, [])]
    keys(second, "Escape", "n", "Enter")
    assert given(store)[0] == (1, ["Mine."])


def test_a_refused_number_does_not_stay_on_show_as_the_mark(tab, store):
    page = tab().page
    keys(page, "Enter", "2", "p", "'9'", "Enter")
    expect(page.locator("#problem")).to_contain_text("not a number from 0 to 4")
    keys(page, "Escape", "3")
    expect(page.locator("#points")).to_have_value("3")


def test_a_digit_starts_a_number_where_points_can_have_two(tab, store):
    store.save_lab_summary(lab_summary(questions=(replace(BRIEF, points=20),)))
    for name in NAMES:
        hand_in(store, name, "Yes.", questions=(question(max_points=20),))
    keys(tab().page, "Enter", "'12'", "Enter", "Enter", "'7'", "Enter")
    assert [points for points, _ in given(store)] == [12, 7, None]


def test_a_lost_server_is_not_mistaken_for_a_save(tab):
    page = tab().page
    keys(page, "Enter")
    page.context.set_offline(True)
    keys(page, "3")
    expect(page.locator("#problem")).to_contain_text("Not saved")


def test_students_markup_is_inert_and_every_page_fits_a_phone(tab, store, listener):
    text = "\n\n".join(["W" * 300, '<a data-key="1" href="/">a</a>', *markup(listener.address)])
    for name in NAMES:
        hand_in(store, name, text, message=text)
    seen = tab()
    seen.page.set_viewport_size({"width": 360, "height": 640})
    for presses in (["h"], ["Enter", "1"], ["o"], ["l"], ["y"]):
        keys(seen.page, *presses)
        assert seen.page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]
    assert (seen.errors, seen.dialogs, listener.connections, given(store)[0]) == ([], [], 0, (1, []))


def decided(store):
    results = [result for result in ReviewSession(store).all_marked().values() if result.tasks]
    return [[c.points if c.override else None for c in result.tasks[0].checks] for result in results]


def test_keys_decide_one_held_check_a_students_or_the_whole_group(tab, store):
    for name in NAMES:
        hand_in_held(store, name)
    seen = tab()
    keys(seen.page, "Enter", "f", "a", "Enter", "'1.5'", "Enter")
    assert decided(store) == [[3, 1], [1.5, None], [None, None]]
    keys(seen.page, "+")
    assert decided(store) == [[3, 1], [1.5, 2], [3, 2]]
    keys(seen.page, "u")
    assert decided(store) == [[3, 1], [1.5, None], [None, None]]
    keys(seen.page, "u", "z", "Enter", "v")
    assert decided(store) == [[3, 1], [0, 1], [3, 2]]
    keys(seen.page, "u", "-", "Enter")
    assert decided(store) == [[3, 1], [0, 1], [0, 1]]
    expect(seen.page.get_by_text("Every held check is decided")).to_be_visible()
    keys(seen.page, "Enter", "2")
    assert (given(store)[0], seen.errors) == ((2, []), [])


def test_a_held_checks_page_is_inert_and_fits_a_phone(tab, store, listener):
    text = "\n\n".join(["W" * 300, '<a data-key="f" href="/">a</a>', *markup(listener.address)])
    hand_in_held(store, NAMES[0], held(text, message=text, found=text), text=text)
    seen = tab()
    seen.page.set_viewport_size({"width": 360, "height": 640})
    for presses in (["h"], ["Enter", "f"], ["o"], ["y"]):
        keys(seen.page, *presses)
        assert seen.page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]
    assert (seen.errors, seen.dialogs, listener.connections) == ([], [], 0) and [3] in decided(store)


def test_it_listens_on_loopback_and_says_when_the_port_is_taken(store):
    with server.serving(store) as address:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", address)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="another program"):
        server.serving(store, taken.getsockname()[1]).__enter__()


def test_marks_that_cannot_be_published_are_kept_and_said_to_be(store, chromium):
    store.sheet.mkdir()
    with (
        pytest.raises(UserError, match=r"marks are saved, but.*grades\.csv"),
        server.serving(store) as address,
        chromium.new_page() as page,
    ):
        page.goto(address)
        keys(page, "Enter", "3")
    assert given(store)[0] == (3, [])
