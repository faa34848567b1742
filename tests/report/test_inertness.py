"""Whatever students write, pages gain only harmless formatting. test_in_browser.py has the real parser."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import Parsed, class_full_of, markup, page_full_of, ungraded_full_of

PAGES = (page_full_of, class_full_of, ungraded_full_of)
MARKUP = markup("nowhere")
FORMATTING = {"p", "br", "hr", "pre", "code", "b", "i", "em", "strong", "ul", "li", "blockquote", "span"}
FORMATTING |= {"h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"}
FORMATTING |= {"math", "mrow", "mi", "mn", "mo", "mtext", "mstyle", "mspace", "msub", "msup"}
LAYOUT = {"align", "display", "stretchy", "mathvariant", "width"}


def skeleton(html):
    """The tags that are more than formatting, with their attributes' names."""
    return [
        (tag, sorted(attributes))
        for tag, attributes in Parsed(html).tags
        # Highlighted code is made of classed spans.
        if tag not in FORMATTING or attributes.keys() - ({"class"} if tag == "span" else LAYOUT)
    ]


def assert_inert(text):
    for page in PAGES:
        html = page(text)
        assert skeleton(html.encode().decode()) == skeleton(page("plain"))
        assert all(link.startswith(("#", "students/")) for link in Parsed(html).values("href"))


@pytest.mark.parametrize("text", MARKUP)
def test_markup_adds_only_formatting(text):
    assert_inert(text)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.lists(st.sampled_from([*MARKUP, *"<>\"'`$\\\n\0\ud800", "\n\n", "<b>", "</b>"]), max_size=6))
def test_so_does_any_mixture_of_it(pieces):
    assert_inert("a" + "".join(pieces))


@pytest.mark.parametrize("page", PAGES)
def test_a_name_is_shown_as_written(page):
    assert "<b>{{ 7 * 7 }}&amp;</b>" in Parsed(page("<b>{{ 7 * 7 }}&amp;</b>")).text


@pytest.mark.parametrize("page", PAGES)
def test_control_characters_cannot_reorder_or_break_a_page(page):
    assert not set("\u202e\0\x1b\ud800") & set(page("a\u202e\0\x1b\ud800b"))
