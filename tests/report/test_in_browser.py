import pytest
from browser import program
from report_samples import (
    class_full_of,
    lab_summary,
    markup,
    page_full_of,
    result,
    ungraded,
    ungraded_full_of,
)

from grader.records.lab_summary import TaskSummary
from grader.report.class_page import class_page

pytest_plugins = ["browser"]

PAGES = (page_full_of, class_full_of, ungraded_full_of)


@pytest.fixture
def show(visit, tmp_path):
    def show_html(html, **options):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        return visit(path, **options)

    return show_html


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def test_unguarded_markup_is_seen_to_run_and_to_connect(show, listener):
    seen = show("".join(markup(listener.address)[:3]))
    assert seen.page.evaluate("window.ran") == 1
    assert seen.requests and listener.connections


@pytest.mark.parametrize("page", PAGES)
def test_markup_is_inert_even_where_the_policy_is_ignored(show, listener, page):
    seen = show(page("\n\n".join(markup(listener.address))), bypass_csp=True)
    unfold(seen.page)
    seen.page.wait_for_load_state("networkidle")
    assert seen.page.evaluate("window.ran") is None
    assert (seen.requests, seen.dialogs, listener.connections) == ([], [], 0)
    assert seen.page.locator("main script, iframe, object, form, link, base, body style").count() == 0
    assert seen.page.locator("script").count() == (page is class_full_of)
    assert seen.page.locator("body > footer").is_visible()


def test_the_policy_stops_markup_that_gets_through(show, listener):
    seen = show(page_full_of("a").replace("<main>", "<main>" + "".join(markup(listener.address)[:4])))
    assert seen.page.evaluate("window.ran") is None
    assert seen.errors and not listener.connections


@pytest.mark.parametrize("page", PAGES)
def test_pages_load_nothing_and_fit_a_phone(show, listener, page):
    text = "\n\n".join(["W" * 300, *markup(listener.address)])
    seen = show(page(text), viewport={"width": 360, "height": 640})
    unfold(seen.page)
    assert (seen.requests, seen.errors, listener.connections) == ([], [], 0)
    assert overflow(seen.page) == 0


def test_the_notebook_is_folded_until_a_link_leads_into_it(show):
    page = show(page_full_of("a")).page
    assert page.locator("#cell-2").is_hidden()
    page.click(".check a[href='#cell-2']")
    page.locator("#cell-2").wait_for(state="visible")


def test_a_long_name_leaves_room_for_every_column(show):
    tasks = tuple(TaskSummary(id=f"todo{n}", label=f"TODO {n}", title="", points=8) for n in range(1, 10))
    page = show(class_page([result(student="W" * 80)], lab_summary(tasks=tasks))).page
    assert page.locator(".scroll").evaluate("box => box.scrollWidth - box.clientWidth") == 0


@pytest.mark.parametrize(("required", "outcome"), [("", pytest.skip), ("1", pytest.fail)])
def test_without_a_browser_tests_skip_unless_one_is_required(monkeypatch, tmp_path, required, outcome):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("GRADER_REQUIRE_BROWSER", required)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="on PATH") as stopped:
        program("chromium")
    assert stopped.type is outcome.Exception


def test_the_class_can_be_sorted_and_searched(show):
    students = [result(student="Ann", points=10), ungraded(student="Bo"), result(student="Zoë", points=9)]
    page = show(class_page(students, lab_summary())).page
    names = page.locator(".students tbody th:visible a")
    page.get_by_role("button", name="Total").press("Enter")
    assert names.all_inner_texts() == ["Bo", "Zoë", "Ann"]
    page.fill("input", "zoe")
    assert names.all_inner_texts() == ["Zoë"]
