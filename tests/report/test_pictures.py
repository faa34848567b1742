import base64
import struct

import pytest
from report_samples import png

from grader.report.html.pictures import Gallery


def claiming(width, height):
    return base64.b64encode(base64.b64decode(png())[:16] + struct.pack(">II", width, height)).decode()


def test_a_png_saved_in_lines_is_shown_at_its_size():
    picture = Gallery([]).show(f"{png()[:20]}\n{png()[20:]}\n")
    assert (picture.width, picture.height, picture.address) == (4, 3, f"data:image/png;base64,{png()}")


@pytest.mark.parametrize(
    "text", ["", "é", "A" * 64, png() + '" onload="x', claiming(0, 1), claiming(50_000, 50_000)]
)
def test_anything_else_is_refused(text):
    assert Gallery([]).show(text) is None
