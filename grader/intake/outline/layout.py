"""Facts about each line's place in a notebook, from which headings are judged."""

from collections import defaultdict

from grader.intake.outline.labels import Labels, Naming, Part
from grader.intake.outline.lines import SourceLine, lines_of
from grader.intake.outline.sentences import fingerprint, split, squashed
from grader.records.lab_summary import LabSummary
from grader.records.notebook import Notebook
from grader.records.outline import LabText

# A sentence with fewer letters could be anyone's.
_DISTINCTIVE = 20


class Layout:
    """Lines are known by their position, `at`."""

    def __init__(self, notebook: Notebook, lab_summary: LabSummary, text: LabText) -> None:
        self.lines = lines = lines_of(notebook)
        self.labels = Labels(lab_summary)
        self.known = text.sentences | _prompts(lab_summary)
        self.filled = [at for at, line in enumerate(lines) if line.form == "program" or squashed(line.text)]
        self.next = dict(zip(self.filled, self.filled[1:], strict=False))
        self.previous = {after: at for at, after in self.next.items()}
        # The lines that hold the lab's own text for one part, and those that name a part.
        self.owners = {at: part for at in self.filled if (part := self._owner(lines[at]))}
        self.named = {at: naming for at in self.filled if (naming := self._naming(at))}
        self._tasks: dict[tuple[int, str], set[Part]] = defaultdict(set)
        self._parts: dict[int, set[Part]] = defaultdict(set)
        for at, naming in self.named.items():
            self._parts[lines[at].cell].add(naming.part)
            if naming.part.is_task:
                self._tasks[lines[at].cell, lines[at].form].add(naming.part)
        self._above_code = self._find_code()

    def knows(self, text: str, under: str = "") -> bool:
        return fingerprint(text, under) in self.known

    def starts_cell(self, at: int) -> bool:
        return at not in self.previous or self.lines[self.previous[at]].cell != self.lines[at].cell

    def ends_cell(self, at: int) -> bool:
        return at not in self.next or self.starts_cell(self.next[at])

    def heads_code(self, at: int) -> bool:
        """Whether code comes before anything opens another part."""
        return at in self._above_code

    def tasks_beside(self, at: int) -> int:
        """How many tasks this line's cell names in lines of the same form."""
        return len(self._tasks[self.lines[at].cell, self.lines[at].form])

    def alone(self, at: int) -> bool:
        """Whether the cell names no other part, not even later in this line."""
        naming = self.named[at]
        return self._parts[self.lines[at].cell] | self.labels.all_in(naming.rest) == {naming.part}

    def confirmed(self, at: int) -> bool:
        """Whether the lab's own text for the part that this line names comes next."""
        naming = self.named[at]
        following = (self.owners.get(at), self.owners.get(self.next.get(at, at)))
        return (naming.opens or self.lines[at].form == "heading") and naming.part in following

    def starts_answer(self, at: int) -> bool:
        """Whether a question or its placeholder comes just before."""
        before = self.previous.get(at, -1)
        part = self.named[before].part if before in self.named else self.owners.get(before)
        return part is not None and not part.is_task

    def _owner(self, line: SourceLine) -> Part | None:
        if line.form != "heading":
            for sentence in split(line.text):
                if len(squashed(sentence)) >= _DISTINCTIVE and self.knows(sentence):
                    parts = [part for part in self.labels.parts if self.knows(sentence, part.key)]
                    if len(parts) == 1:
                        return parts[0]
        return None

    def _naming(self, at: int) -> Naming | None:
        line = self.lines[at]
        if line.form not in ("heading", "plain"):
            return None
        naming = self.labels.opening(line.text)
        if not naming and line.form == "heading":
            naming = self.labels.within(line.text)
        return None if naming and line.in_code and naming.part.is_task else naming

    def _find_code(self) -> set[int]:
        found, code_follows = set(), False
        for at in reversed(self.filled):
            if code_follows:
                found.add(at)
            line, opens = self.lines[at], at in self.named and self.named[at].opens
            if line.in_code:
                code_follows = True
            elif (opens and line.form == "heading") or (
                self.starts_cell(at) and (opens or at in self.owners)
            ):
                code_follows = False
        return found


def _prompts(lab_summary: LabSummary) -> set[str]:
    return {
        fingerprint(sentence, under)
        for question in lab_summary.questions
        for row in question.prompt.split("\n")
        for sentence in split(row)
        for under in ("", squashed(question.label))
    } - {""}
