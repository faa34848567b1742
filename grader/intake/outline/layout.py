"""Facts about each line's place in a notebook, from which headings are judged."""

from collections import defaultdict

from grader.intake.outline.labels import Item, Labels, Mention
from grader.intake.outline.lines import SourceLine, lines_of
from grader.intake.outline.sentences import fingerprint, split, squashed
from grader.records.lab_summary import LabSummary
from grader.records.notebook import Notebook
from grader.records.outline import LabText

# A sentence with fewer letters could be anyone's.
_DISTINCTIVE = 20


class Layout:
    """A notebook's lines, and facts about them. `at` is always an index into `lines`."""

    def __init__(self, notebook: Notebook, lab: LabSummary, text: LabText) -> None:
        self.lines = lines = lines_of(notebook)
        self.labels = Labels(lab)
        self.known = text.sentences | _prompts(lab)
        self.filled = [at for at, line in enumerate(lines) if line.form == "program" or squashed(line.text)]
        self.next = dict(zip(self.filled, self.filled[1:], strict=False))
        self.previous = {after: at for at, after in self.next.items()}
        # The lines that hold the lab's own text for one item, and those that name an item.
        self.owners = {at: item for at in self.filled if (item := self._owner(lines[at]))}
        self.named = {at: mention for at in self.filled if (mention := self._mention(at))}
        self._tasks: dict[tuple[int, str], set[Item]] = defaultdict(set)
        self._items: dict[int, set[Item]] = defaultdict(set)
        for at, mention in self.named.items():
            self._items[lines[at].cell].add(mention.item)
            if mention.item.is_task:
                self._tasks[lines[at].cell, lines[at].form].add(mention.item)
        self._above_code = self._find_code()

    def knows(self, text: str, under: str = "") -> bool:
        return fingerprint(text, under) in self.known

    def starts_cell(self, at: int) -> bool:
        return at not in self.previous or self.lines[self.previous[at]].cell != self.lines[at].cell

    def ends_cell(self, at: int) -> bool:
        return at not in self.next or self.starts_cell(self.next[at])

    def heads_code(self, at: int) -> bool:
        """Whether code comes before anything opens another item."""
        return at in self._above_code

    def tasks_beside(self, at: int) -> int:
        """How many tasks this line's cell names in lines of the same form."""
        return len(self._tasks[self.lines[at].cell, self.lines[at].form])

    def alone(self, at: int) -> bool:
        """Whether the cell names no other item, not even later in this line."""
        mention = self.named[at]
        return self._items[self.lines[at].cell] | self.labels.all_in(mention.rest) == {mention.item}

    def confirmed(self, at: int) -> bool:
        """Whether the lab's own text for the item that this line names comes next."""
        mention = self.named[at]
        following = (self.owners.get(at), self.owners.get(self.next.get(at, at)))
        return (mention.opens or self.lines[at].form == "heading") and mention.item in following

    def starts_answer(self, at: int) -> bool:
        """Whether a question or its placeholder comes just before."""
        before = self.previous.get(at, -1)
        item = self.named[before].item if before in self.named else self.owners.get(before)
        return item is not None and not item.is_task

    def _owner(self, line: SourceLine) -> Item | None:
        if line.form != "heading":
            for sentence in split(line.text):
                if len(squashed(sentence)) >= _DISTINCTIVE and self.knows(sentence):
                    items = [item for item in self.labels.items if self.knows(sentence, item.key)]
                    if len(items) == 1:
                        return items[0]
        return None

    def _mention(self, at: int) -> Mention | None:
        line = self.lines[at]
        if line.form not in ("heading", "plain"):
            return None
        mention = self.labels.opening(line.text)
        if not mention and line.form == "heading":
            mention = self.labels.within(line.text)
        return None if mention and line.in_code and mention.item.is_task else mention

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


def _prompts(lab: LabSummary) -> set[str]:
    return {
        fingerprint(sentence, under)
        for question in lab.questions
        for row in question.prompt.split("\n")
        for sentence in split(row)
        for under in ("", squashed(question.label))
    } - {""}
