from report_samples import Parsed

from grader.report.html import typesetter
from grader.report.html.typesetter import MAX_SOURCE, MAX_TAGS, Typesetter


def test_past_the_allowance_text_is_plain_and_still_escaped(monkeypatch):
    monkeypatch.setattr(typesetter, "ALLOWANCE", 10)
    typeset = Typesetter()
    assert Parsed(typeset.markdown("**enough**")).count("strong") == 1
    assert typeset.markdown("**a** <b>") == "<pre>**a** &lt;b&gt;</pre>"
    assert typeset.code("if a <b>") == "if a &lt;b&gt;"
    assert Parsed(typeset.html("<b>a</b>")).text == "[… the rest of this output is left out …]"


def test_a_small_text_cannot_make_a_huge_table():
    table = "|a" * 1000 + "\n" + "|-" * 1000 + "\n" + "|\n" * 1000
    assert Parsed(Typesetter().markdown(table)).count("td") == 0


def test_long_source_loses_its_middle():
    text = Parsed(Typesetter().code(f"first # {'a' * 10 * MAX_SOURCE}\nlast")).text
    assert text.startswith("first") and text.endswith("last")
    assert len(text) < MAX_SOURCE + 100


def test_long_html_is_cut_and_says_so():
    shown = Parsed(Typesetter().html("<br>" * 2 * MAX_TAGS))
    assert 0 < shown.count("br") <= MAX_TAGS
    assert "left out" in shown.text


def test_a_data_frame_keeps_its_table_and_loses_its_styles():
    frame = '<div><style>td {}</style><table class="df"><tr><td colspan="2">0.7</td></tr></table></div>'
    shown = Parsed(Typesetter().html(frame))
    assert (shown.text, shown.values("colspan"), shown.values("class")) == ("0.7", ["2"], [])
