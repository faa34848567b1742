"""Decides which lines are the lab's headings, and which only look like them."""

from collections import defaultdict
from dataclasses import dataclass

from grader.intake.labels import Labels, Naming, Part
from grader.intake.lines import Line
from grader.intake.sentences import HEADING, fingerprint, split, squashed

# Fewer letters than this could be anyone's words.
_DISTINCTIVE = 20


@dataclass(frozen=True)
class Mark:
    """A line where a part may start. With no naming, it is one of the lab's unnumbered headings."""

    at: int
    naming: Naming | None
    # The line is the part's own text, standing in for a lost heading.
    is_text: bool = False

    @property
    def part(self) -> Part | None:
        return self.naming.part if self.naming else None


class Headings:
    """`firm` marks are headings. `possible` ones count only for a question that has no other answer."""

    def __init__(self, lines: list[Line], labels: Labels, known: frozenset[str]) -> None:
        self._lines, self._labels, self._known = lines, labels, known
        # The lines that are the lab's own text for one part.
        self.owners = {at: part for at, line in enumerate(lines) if (part := self._owner(line))}
        self._named = {at: naming for at, line in enumerate(lines) if (naming := self._naming(at, line))}
        self._tasks_in: dict[int, set[Part]] = defaultdict(set)
        for at, naming in self._named.items():
            if naming.part.is_task:
                self._tasks_in[lines[at].cell].add(naming.part)
        self.firm = sorted([*self._numbered(), *self._unnumbered()], key=lambda mark: mark.at)
        taken = {mark.at for mark in self.firm}
        self.possible = [
            Mark(at, naming)
            for at, naming in self._named.items()
            if at not in taken and naming.opens and not naming.part.is_task and not self._in_overview(at)
        ]

    def _owner(self, line: Line) -> Part | None:
        if line.form == "heading":
            return None
        own = [
            s for s in split(line.text) if fingerprint(s) in self._known and len(squashed(s)) >= _DISTINCTIVE
        ]
        for sentence in own:
            parts = [part for part in self._labels.parts if fingerprint(sentence, part.key) in self._known]
            if len(parts) == 1:
                return parts[0]
        return None

    def _naming(self, at: int, line: Line) -> Naming | None:
        if line.form not in ("heading", "plain") or (at in self.owners and not self._starts_cell(at)):
            return None
        naming = self._labels.opening(line.text)
        if not naming and line.form == "heading":
            naming = self._labels.within(line.text)
        return None if not naming or (line.in_code and naming.part.is_task) else naming

    def _numbered(self) -> list[Mark]:
        candidates: dict[Part, list[int]] = defaultdict(list)
        for at, naming in self._named.items():
            if self._could_head(at):
                candidates[naming.part].append(at)
        texts: dict[Part, int] = {}
        for at, part in self.owners.items():
            if not self._in_overview(at):
                texts.setdefault(part, at)
        marks = []
        for part in self._labels.parts:
            best = max(candidates[part], key=self._rank, default=None)
            if part in texts and (best is None or not self._leads_to(best, texts[part])):
                marks.append(Mark(texts[part], Naming(part), is_text=True))
                best = None
            marks += [Mark(at, self._named[at]) for at in candidates[part] if at == best or self._repeats(at)]
        return marks

    def _could_head(self, at: int) -> bool:
        naming, line = self._named[at], self._lines[at]
        if self._in_overview(at):
            return False
        if self._confirmed(at):
            return True
        if not naming.part.is_task:
            return naming.opens or (line.form == "heading" and len(line.text.split()) <= 6)
        if line.form == "heading":
            return naming.opens or self._heads_code(at)
        return naming.opens and self._heads_code(at) and len(self._tasks_in[line.cell]) == 1

    def _rank(self, at: int) -> tuple[bool, ...]:
        naming, line = self._named[at], self._lines[at]
        return (
            self._confirmed(at),
            naming.part.is_task and self._heads_code(at),
            naming.opens,
            not naming.placeholder,
            line.form == "heading",
            self._starts_cell(at),
        )

    def _repeats(self, at: int) -> bool:
        """Whether this is a heading although its part has a better one."""
        naming, line = self._named[at], self._lines[at]
        if self._confirmed(at):
            return True
        if not (naming.opens and self._starts_cell(at)) or naming.placeholder:
            return False
        if naming.part.is_task:
            titled = line.form == "heading" or not squashed(naming.rest)
            return titled and self._heads_code(at) and len(self._tasks_in[line.cell]) == 1
        return line.form == "heading" and len(naming.rest.split()) <= 4

    def _unnumbered(self) -> list[Mark]:
        """A student may head a paragraph "More data" too, but then their own words follow it."""
        marks = []
        for at, line in enumerate(self._lines):
            if line.form == "heading" and at not in self._named and self._is_known(line.text, HEADING):
                after = self._next(at)
                if after is None or self._is_labs(after):
                    marks.append(Mark(at, None))
        return marks

    def _is_labs(self, at: int) -> bool:
        line = self._lines[at]
        if line.form == "heading":
            return self._is_known(line.text, HEADING)
        return line.form == "program" or any(map(self._is_known, split(line.text)))

    def _is_known(self, text: str, under: str = "") -> bool:
        return fingerprint(text, under) in self._known

    def _next(self, at: int) -> int | None:
        """The next line that holds anything."""
        for after in range(at + 1, len(self._lines)):
            if self._lines[after].form == "program" or squashed(self._lines[after].text):
                return after
        return None

    def _confirmed(self, at: int) -> bool:
        """Whether the lab's own text for this part comes next."""
        naming = self._named[at]
        return naming.opens and naming.part in (self.owners.get(at), self.owners.get(self._next(at) or -1))

    def _leads_to(self, at: int, text: int) -> bool:
        """Whether a part's heading stands above its text, with no other part's in between."""
        part = self._named[at].part
        between = (self.owners.get(each, part) for each in range(at, text))
        return self._confirmed(at) or (at <= text and all(each == part for each in between))

    def _heads_code(self, at: int) -> bool:
        """Whether code comes before a later cell opens another part."""
        for after in range(at + 1, len(self._lines)):
            line = self._lines[after]
            if line.in_code:
                return True
            named = self._named.get(after)
            if named and named.opens and (line.form == "heading" or self._starts_cell(after)):
                return False
            if self.owners.get(after, self._named[at].part) != self._named[at].part:
                return False
        return False

    def _starts_cell(self, at: int) -> bool:
        return at == 0 or self._lines[at - 1].cell != self._lines[at].cell

    def _in_overview(self, at: int) -> bool:
        return len(self._tasks_in[self._lines[at].cell]) > 2
