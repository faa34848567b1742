"""Takes the lab's own sentences and placeholders out of the lines under a question."""

import re
from collections.abc import Iterator
from itertools import groupby

from grader.intake.outline.lines import SourceLine, bare
from grader.intake.outline.sentences import fingerprint, split

_NUMBERED = r"answer\s{1,5}to\s{1,5}question\s{0,5}\d{1,4}"
_UNNUMBERED = r"(?:(?:write|type|put) )?your answer (?:goes )?here(?:[.:…]{1,3}|(?=[*_\]]|\s*$))"
_PLACEHOLDER = re.compile(
    rf"(?i)([*_]{{0,3}})(?:\\?\[\s?(?:{_NUMBERED}|{_UNNUMBERED})\s?\\?\](?!\()|{_UNNUMBERED})\1[:.]?[ \t]*"
)
_OPEN_PLACEHOLDER = re.compile(rf"(?i)(?<=\[){_NUMBERED}[-–—:.,\s]*")
_HASHES = re.compile(r"^\s*#+\s*")
# A shorter run of the lab's words, such as "Why not?", may well be the student's.
_RUN_WORDS = 3
_RUN_LETTERS = 20
# A note to oneself has one of the first words, and none but these.
_UNFINISHED = {"todo", "tbd", "tba", "tbc", "fixme", "wip", "xxx", "placeholder", "later", "answer"}
_FILLER = {
    "write",
    "fill",
    "finish",
    "add",
    "do",
    "in",
    "this",
    "it",
    "the",
    "my",
    "your",
    "here",
    "question",
}


def is_placeholder(answer: str) -> bool:
    """Whether an answer only stands in for one, as "TODO: write this later" does."""
    words = re.findall(r"[^\W_]+", re.sub(r"\bto[ -]do\b", "todo", answer[:200].casefold()))
    return len(answer) <= 200 and bool(_UNFINISHED & {*words}) and {*words} <= _UNFINISHED | _FILLER


def written(lines: list[SourceLine], known: frozenset[str]) -> str | None:
    """What the student wrote in these lines, as Markdown."""
    cells = (_of_cell(list(group), known) for _, group in groupby(lines, key=lambda line: line.cell))
    text = "\n\n".join(dict.fromkeys(filter(_has_content, cells)))
    return text or None


def _of_cell(lines: list[SourceLine], known: frozenset[str]) -> str:
    rows: list[str] = []
    for line in lines:
        if line.form == "verbatim":
            rows.append(line.text)
            continue
        text = _without_placeholder(line.text)
        if not text.lstrip().startswith("|"):
            text = _without_sentences(text, known)
        if text != line.text and not _has_content(text):
            text = ""
        if text.strip() or (rows and rows[-1].strip()):
            rows.append(text)
    filled = [row for row in rows if row.strip()]
    # An answer typed over a placeholder that was a heading is no heading.
    if len(filled) == 1:
        rows = [_HASHES.sub("", filled[0]).strip()]
    return _unbracketed("\n".join(rows).rstrip())


def _without_placeholder(text: str) -> str:
    rest = _OPEN_PLACEHOLDER.sub("", _PLACEHOLDER.sub("", text))
    return text if rest == text else _HASHES.sub("", rest).strip()


def _without_sentences(text: str, known: frozenset[str]) -> str:
    kept = []
    for is_labs, sentences in groupby(
        _sentences(text, known), key=lambda sentence: fingerprint(sentence) in known
    ):
        run = "".join(sentences)
        if not is_labs or (len(re.findall(r"[^\W\d]+", run)) < _RUN_WORDS and "?" not in run):
            kept.append(run)
    return "".join(kept)


def _sentences(text: str, known: frozenset[str]) -> Iterator[str]:
    """Splits into sentences, also where a student typed on after a lab line with no full stop."""
    for sentence in split(text):
        capitals = (match.start() for match in re.finditer(r"(?<= )[A-Z]", sentence[:400]))
        ends = [] if fingerprint(sentence) in known else [at for at in capitals if at > _RUN_LETTERS]
        end = next((at for at in ends if fingerprint(sentence[:at]) in known), 0)
        yield from filter(None, (sentence[:end], sentence[end:]))


def _unbracketed(text: str) -> str:
    """Removes the placeholder's brackets, if they enclose everything."""
    if not (text.startswith("[") and text.endswith("]")):
        return text
    depth = 0
    for bracket in re.findall(r"[\[\]]", text[1:-1]):
        depth += 1 if bracket == "[" else -1
        if depth < 0:
            return text
    return text[1:-1].strip()


def _has_content(text: str) -> bool:
    return "<img" in text.lower() or bool(re.search(r"[^\W_]", bare(text)))
