"""Images: checked, and embedded once however often a page shows them."""

import base64
import io
import re
from collections import Counter
from collections.abc import Iterable

from markupsafe import Markup
from msgspec import Struct
from PIL import Image

# A small file can unpack to more pixels than a browser can hold.
MAX_PIXELS = 40_000_000
# What stands in a text in place of a picture's bytes.
PASTED = "pasted"

# Those that every browser shows, and that can hold no script.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
_PASTED = re.compile(r"data:image/[a-z+]+;base64,([A-Za-z0-9+/=]+)")


class EmbeddedPicture(Struct, frozen=True):
    width: int
    height: int
    # Where the page has already embedded it, this is empty and `id` refers to that copy.
    address: Markup
    # Empty unless the page shows it more than once.
    id: str


class Gallery:
    """The pictures of one page, given in base64 every one that it may show, as often as it may show it."""

    def __init__(self, images: Iterable[str]) -> None:
        repeated = (image for image, count in Counter(images).items() if count > 1)
        self._ids = {image: f"picture-{index}" for index, image in enumerate(repeated)}
        self._embedded: dict[str, EmbeddedPicture] = {}

    def show(self, image: str) -> EmbeddedPicture | None:
        """None when the text is not a picture of a sensible size."""
        if first := self._embedded.get(image):
            return EmbeddedPicture(first.width, first.height, Markup(), first.id)
        encoded = "".join(image.split())
        try:
            # This reads the header, and decodes no pixels.
            header = Image.open(io.BytesIO(base64.b64decode(encoded, validate=True)), formats=_FORMATS)
        except ValueError, OSError, Image.DecompressionBombError:
            return None
        if not 0 < header.width * header.height <= MAX_PIXELS:
            return None
        # A phone's JPEG may hold several pictures, which Pillow calls MPO.
        address = Markup(f"data:image/{str(header.format).lower().replace('mpo', 'jpeg')};base64,{encoded}")
        picture = EmbeddedPicture(header.width, header.height, address, self._ids.get(image, ""))
        if picture.id:
            self._embedded[image] = picture
        return picture


def pasted(markup: str) -> list[str]:
    """The pictures written into Markdown or HTML, in base64."""
    return _PASTED.findall(markup)


def without_pasted(markup: str) -> str:
    return _PASTED.sub(PASTED, markup)


def stand_in(address: str, description: str = "") -> Markup:
    """What a text shows in place of a picture. A pasted one follows the text, and no other is loaded."""
    if address == PASTED:
        return Markup("<i>[picture below{}]</i>").format(f": {description}" if description else "")
    return Markup("<i>[a picture that cannot be shown here: {}]</i>").format(address[:200] or description)
