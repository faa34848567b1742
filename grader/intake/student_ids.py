"""Gives students ids that are distinct folder names on every system."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from grader.records.codec import digest

_FORBIDDEN = set('<>:"/\\|?*')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)")
_BYTES = 100


def assign(names: dict[str, str], taken: Iterable[str] = ()) -> dict[str, str]:
    """An id for each key, as near as can be to the name wanted for it, and unlike those that are `taken`.

    Everyone in a clash gets a suffix, so that a newcomer never inherits another student's id and marks.
    """
    ids = {key: _safe(name) for key, name in names.items()}
    earlier = Counter(map(_folded, taken))
    while True:
        uses = earlier + Counter(map(_folded, ids.values()))
        clashing = [key for key, student in ids.items() if uses[_folded(student)] > 1]
        if not clashing:
            return ids
        ids |= {key: _tagged(ids[key], key) for key in clashing}


def _safe(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    safe = "".join(c if c.isprintable() and c not in _FORBIDDEN else "_" for c in name)
    safe = safe.encode()[:_BYTES].decode(errors="ignore").strip(". ") or "student"
    safe = f"_{safe}" if _DEVICE.match(safe) else safe
    return safe if safe == name else _tagged(safe, name)


def _tagged(name: str, source: str) -> str:
    return f"{name}-{digest(source.encode(errors='surrogatepass'))[:6]}"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).upper().casefold())
