"""Sorts and searches students as people type names. `class_page.js` searches by the same rules."""

import re
import unicodedata
from collections.abc import Iterable

from grader.records.results import StudentResult
from grader.report.status import STATUS_WORDS, held, open_flags, stale

# The letters whose accent Unicode does not take apart.
LETTERS = {
    "ł": "l",
    "ø": "o",
    "đ": "d",
    "ð": "d",
    "ħ": "h",
    "ı": "i",
    "ß": "ss",
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
}
# These are searched for as whole words, or "late" would find Slater.
KEYWORDS = ("late", "held", "stale", "missing", "unreadable")
_TRANSLATION = str.maketrans(LETTERS)


def words(text: str) -> list[str]:
    """In lower case, without accents and punctuation."""
    letters = unicodedata.normalize("NFKD", text).lower().translate(_TRANSLATION)
    bare = "".join(letter for letter in letters if not unicodedata.category(letter).startswith("M"))
    return re.findall(r"[^\W_]+", bare.replace("ʼ", "'"))


def sort_key(name: str) -> tuple[list[str], str]:
    """Puts Élodie before Zoë, and s2 before s10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), word) for word in words(name)], name


def searchable(result: StudentResult) -> list[str]:
    """The words that find a student. A name also stands joined up, so that "obrien" finds O'Brien."""
    states = {"late": result.late, "held": held(result), "stale": stale(result)}
    tags = [flag.id for flag in open_flags(result)] + [state for state, applies in states.items() if applies]
    if result.status != "graded":
        tags += [result.status, STATUS_WORDS[result.status]]
    name = f"{result.student} {result.name}"
    joined = re.sub("['’ʼ`´-]", "", name)
    return list(dict.fromkeys(words(" ".join([name, joined, *tags]))))


def finds(search: str, found: Iterable[str]) -> bool:
    own = list(found)
    return all(term in (own if term in KEYWORDS else " ".join(own)) for term in words(search))
