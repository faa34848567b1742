import pytest

from grader.intake.outline.linked_pictures import inlined
from grader.records.submission import Attachment

FILES = [
    Attachment("old/plot.png", 3, b"old"),
    Attachment("plot.png", 3, b"new"),
    Attachment("big.png", 9**9),
]
NEW, OLD = "data:image/png;base64,bmV3", "data:image/png;base64,b2xk"


@pytest.mark.parametrize(
    ("link", "shown"),
    [
        ("![a](plot.png)", f"![a]({NEW})"),
        ('![a](./Plot.PNG "Title")', f'![a]({NEW} "Title")'),
        ("![a](<old/plot.png>)", f"![a](<{OLD}>)"),
        ("![a](C:\\lab (1)\\old\\plot.png)", f"![a]({OLD})"),
        ("![a](/content/drive/My%20Drive/plot.png)", f"![a]({NEW})"),
        ("![a](attachment:plot.png)", f"![a]({NEW})"),
        ("See [it](plot.png).", f"See ![it]({NEW})."),
        ("![a][1]\n\n[1]: plot.png", f"![a][1]\n\n[1]: {NEW}"),
        ("<img src='plot.png' width=9>", f"<img src='{NEW}' width=9>"),
        ("[a](notes.txt) ![b](plot.png)", f"[a](notes.txt) ![b]({NEW})"),
        ("![a](plot.png) ![a](plot.png)", f"![a]({NEW}) ![a](plot.png)"),
    ],
)
def test_a_picture_is_found_however_it_is_linked(link, shown):
    assert inlined(link, FILES) == shown


@pytest.mark.parametrize("text", ["![a](big.png)", "![a](https://example.org/plot.png)", "I saved plot.png."])
def test_anything_else_is_left_as_written(text):
    assert inlined(text, FILES) == text
