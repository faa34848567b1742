import pytest
from report_samples import Parsed

from grader.report.html.markdown import prose


@pytest.mark.parametrize(
    ("markdown", "tag"),
    [
        ("**a**", "strong"),
        ("~~a~~", "s"),
        ("- a", "li"),
        ("```\na\n```", "pre"),
        ("|a|\n|-|\n|1|", "td"),
        ("# a", "h4"),
        ("a<br>b", "br"),
        ('<b class="x">a</b>', "b"),
        ("$x_1$", "msub"),
        ("$$\n\\frac{1}{2}\n$$", "mfrac"),
        (r"so $$\sqrt x$$ holds", "msqrt"),
        (r"\(x^2\)", "msup"),
        (r"\[x^2\]", "msup"),
        (r"\begin{equation}x^2\end{equation}", "msup"),
        (r"$$\begin{aligned}a&=1\\b&=2\end{aligned}$$", "mtable"),
    ],
)
def test_notebook_markdown_is_typeset(markdown, tag):
    assert Parsed(prose(markdown)).count(tag) == 1


@pytest.mark.parametrize(
    "text",
    [
        "if a <b and c> d",
        "train < test > 0",
        "<class 'int'>",
        "<script>alert(1)</script>",
        "It costs $5 or $10.",
        "hidden_layer_sizes and max_iter",
    ],
)
def test_text_that_only_looks_like_markup_loses_nothing(text):
    assert Parsed(prose(text)).text == text


def test_links_and_images_are_described():
    shown = Parsed(prose("[docs](page.html) ![loss](a.png)")).text
    assert shown == "docs (page.html) [a picture that cannot be shown here: a.png]"


@pytest.mark.parametrize(
    "latex", ["x^", r"\newcommand{\a}{xx}\a", r"\def\a{xx}\a", r"\sqrt{" * 60 + "x" + "}" * 60, "x" * 2001]
)
def test_a_broken_or_costly_formula_is_shown_as_written(latex):
    shown = Parsed(prose(f"${latex}$"))
    assert (shown.text, shown.count("math")) == (latex, 0)


def test_text_in_a_formula_stays_text():
    shown = Parsed(prose(r"$\text{<b>a</b>} < 1$"))
    assert (shown.text, shown.count("b")) == ("<b>a</b><1", 0)
