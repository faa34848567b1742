"""PNG images: checked, and embedded once however often a page shows them."""

import base64
import re
import struct
from collections import Counter
from collections.abc import Iterable

from markupsafe import Markup
from msgspec import Struct

# A small file can unpack to more pixels than a browser can hold.
MAX_PIXELS = 40_000_000

_HEADER = struct.Struct(">16sII")
_SIGNATURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PASTED = re.compile(r"data:image/([a-z+]+);base64,([A-Za-z0-9+/=]+)")


class EmbeddedPicture(Struct, frozen=True):
    width: int
    height: int
    # Where the page has already embedded it, this is empty and `id` refers to that copy.
    address: Markup
    # Empty unless the page shows it more than once.
    id: str


class Gallery:
    """The pictures of one page, given every PNG that the page may show, as often as it may show it."""

    def __init__(self, pngs: Iterable[str]) -> None:
        repeated = (png for png, count in Counter(pngs).items() if count > 1)
        self._ids = {png: f"picture-{index}" for index, png in enumerate(repeated)}
        self._embedded: dict[str, EmbeddedPicture] = {}

    def show(self, png: str) -> EmbeddedPicture | None:
        """None when the text is not a PNG of a sensible size."""
        if first := self._embedded.get(png):
            return EmbeddedPicture(first.width, first.height, Markup(), first.id)
        encoded = "".join(png.split())
        try:
            signature, width, height = _HEADER.unpack_from(base64.b64decode(encoded, validate=True))
        except (ValueError, struct.error):
            return None
        if signature != _SIGNATURE or not 0 < width * height <= MAX_PIXELS:
            return None
        picture = EmbeddedPicture(
            width, height, Markup(f"data:image/png;base64,{encoded}"), self._ids.get(png, "")
        )
        if picture.id:
            self._embedded[png] = picture
        return picture


def pasted(markup: str) -> list[str]:
    """The PNGs written into Markdown or HTML, as some editors do with a pasted screenshot."""
    return [png for kind, png in _PASTED.findall(markup) if kind == "png"]


def without_pasted(markup: str) -> str:
    return _PASTED.sub("pasted", markup)
