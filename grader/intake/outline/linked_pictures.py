"""Puts the pictures that an answer links to into the answer, as if they had been pasted there."""

import base64
import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote

from grader.records.submission import Attachment

# An address in a Markdown link or picture, in a link's definition, or in an HTML tag.
_LINK = re.compile(
    r"""(?P<before>!?\[[^\[\]\n]{0,300}\](?:\(|: ?)<?|\bsrc ?= ?["']?)"""
    r"""(?P<path>[^"<>\[\]\n]{1,300}?\.(?P<kind>png|jpe?g|gif|webp|bmp))\b""",
    re.IGNORECASE,
)


def inlined(answer: str, files: Iterable[Attachment]) -> str:
    """A link is often a path on the student's own machine, so the file that ends most like it is taken."""
    pictures = {_parts(file.path): file.content for file in files if file.content}
    used = set()

    def inline(match: re.Match[str]) -> str:
        wanted = _parts(unquote(match["path"]).removeprefix("attachment:"))
        named = [parts for parts in pictures if parts[0] == wanted[0]]
        best = max(named, key=lambda parts: (_agreement(parts, wanted), -len(parts)), default=None)
        # Each is inlined once, so that repeating a link cannot multiply the answer's size.
        if best is None or best in used or re.match("https?:", match["path"]):
            return match[0]
        used.add(best)
        content = pictures[best]
        before = re.sub(r"^(?=\[.*\(<?$)", "!", match["before"])
        return f"{before}data:image/{match['kind'].lower()};base64,{base64.b64encode(content).decode()}"

    return _LINK.sub(inline, answer) if pictures else answer


def _parts(path: str) -> tuple[str, ...]:
    """The file's name, then its folders from the nearest."""
    plain = unicodedata.normalize("NFC", path.strip().replace("\\", "/")).casefold()
    return PurePosixPath(plain).parts[::-1]


def _agreement(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return sum(a == b for a, b in zip(one, other, strict=False))
