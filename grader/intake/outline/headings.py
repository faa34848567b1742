"""Decides which lines are the lab's headings, and which only look like them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from grader.intake.outline.labels import Naming, Part
from grader.intake.outline.layout import Layout
from grader.intake.outline.sentences import HEADING, fingerprint, split, squashed

# A cell that names this many tasks is an overview.
_OVERVIEW = 3


@dataclass(frozen=True)
class Boundary:
    """A line where a part starts. With no naming, it only ends an answer."""

    at: int
    naming: Naming | None
    # The heading is lost, and the part starts with this ordinary line.
    is_text: bool = False

    @property
    def part(self) -> Part | None:
        return self.naming.part if self.naming else None


def firm_boundaries(layout: Layout) -> list[Boundary]:
    """The lab's headings, or what stands in for them."""
    candidates: dict[Part, list[int]] = defaultdict(list)
    for at, naming in layout.named.items():
        if _could_head(layout, at):
            candidates[naming.part].append(at)
    texts = _texts(layout)
    marks = list(_unnumbered(layout))
    for part in layout.labels.parts:
        best = max(candidates[part], key=partial(_rank, layout), default=None)
        if part in texts and (best is None or not _prevails(layout, best, texts[part])):
            marks.append(_at_text(layout, texts[part]))
        elif best is not None:
            marks.append(_at_name(layout, best))
        marks += [
            Boundary(at, layout.named[at]) for at in candidates[part] if at != best and _repeats(layout, at)
        ]
    return sorted({mark.at: mark for mark in marks}.values(), key=lambda mark: mark.at)


def loose_boundaries(layout: Layout, firm: list[Boundary]) -> Iterator[Boundary]:
    """The other lines that could start an answer, or end such an answer."""
    taken, headed = {mark.at for mark in firm}, {mark.part for mark in firm}
    for at, naming in layout.named.items():
        if at in taken or not naming.opens:
            continue
        if naming.part.is_task:
            if layout.tasks_beside(at) >= _OVERVIEW:
                yield Boundary(at, None)
        elif not (naming.part in headed and at < firm[0].at and layout.tasks_beside(at)):
            yield Boundary(at, naming)


def _could_head(layout: Layout, at: int) -> bool:
    naming, is_heading = layout.named[at], layout.lines[at].form == "heading"
    if layout.tasks_beside(at) >= _OVERVIEW and (naming.part.is_task or not layout.starts_cell(at)):
        return False
    if layout.confirmed(at) or (is_heading and naming.opens):
        return True
    if naming.part.is_task:
        return layout.heads_code(at) and (is_heading or (naming.opens and layout.tasks_beside(at) == 1))
    if naming.opens and (naming.placeholder or not squashed(naming.rest)):
        return True
    return (is_heading or naming.opens) and not layout.starts_answer(at)


def _rank(layout: Layout, at: int) -> tuple[bool, ...]:
    naming = layout.named[at]
    return (
        layout.confirmed(at),
        naming.part.is_task and layout.heads_code(at),
        not naming.placeholder,
        layout.lines[at].form == "heading",
        naming.opens,
        layout.alone(at),
        layout.starts_cell(at),
    )


def _repeats(layout: Layout, at: int) -> bool:
    """Whether this is a heading although its part has a better one."""
    naming, is_heading = layout.named[at], layout.lines[at].form == "heading"
    if layout.confirmed(at):
        return True
    if naming.placeholder or not (naming.opens and layout.starts_cell(at) and layout.alone(at)):
        return False
    untitled = not squashed(naming.rest)
    if naming.part.is_task:
        in_answer = layout.starts_answer(at) and not (untitled and is_heading and layout.ends_cell(at))
        return (is_heading or untitled) and layout.heads_code(at) and not in_answer
    return is_heading and untitled


def _texts(layout: Layout) -> dict[Part, int]:
    """Where each part's own text first stands. A student may also quote it."""
    overviews = {layout.lines[at].cell for at in layout.named if _lists_tasks(layout, at)}
    texts: dict[Part, int] = {}
    for at, part in layout.owners.items():
        line = layout.lines[at]
        quoted = line.form == "verbatim" or line.text.lstrip().startswith((">", '"', "“"))
        if not quoted and layout.knows(split(line.text)[0]) and line.cell not in overviews:
            texts.setdefault(part, at)
    return texts


def _lists_tasks(layout: Layout, at: int) -> bool:
    return layout.lines[at].form == "heading" and layout.tasks_beside(at) >= _OVERVIEW


def _prevails(layout: Layout, at: int, text: int) -> bool:
    """Whether this line says better where its part starts than the part's own text does."""
    naming = layout.named[at]
    above = at <= text and all(
        layout.owners.get(each, naming.part) == naming.part for each in range(at, text)
    )
    plain_heading = layout.lines[at].form == "heading" and naming.opens and not naming.placeholder
    in_place = layout.starts_cell(at) and (layout.heads_code(at) or not naming.part.is_task)
    return layout.confirmed(at) or above or (plain_heading and in_place)


def _at_text(layout: Layout, at: int) -> Boundary:
    """A heading just above the part's text is its heading, renamed."""
    naming, above = Naming(layout.owners[at]), layout.previous.get(at, at)
    if not layout.starts_cell(at) and layout.lines[above].form == "heading" and above not in layout.named:
        return Boundary(above, naming)
    return Boundary(at, naming, is_text=True)


def _at_name(layout: Layout, at: int) -> Boundary:
    """A placeholder that ends a cell claims the answer typed above it."""
    naming, top = layout.named[at], at
    while naming.placeholder and layout.ends_cell(at) and not layout.starts_cell(top):
        top = layout.previous[top]
        if top in layout.named or top in layout.owners:
            return Boundary(at, naming)
    return Boundary(top, naming, is_text=top != at)


def _unnumbered(layout: Layout) -> Iterator[Boundary]:
    """The lab's other headings. A student may head a paragraph "More data" too."""
    found = {
        at: fingerprint(line.text, HEADING)
        for at, line in enumerate(layout.lines)
        if line.form == "heading" and at not in layout.named and layout.knows(line.text, HEADING)
    }
    sure = {at for at in found if at in layout.next and _opens_with_lab_text(layout, layout.next[at])}
    placed = {found[at] for at in sure}
    last_task = max((at for at, naming in layout.named.items() if naming.part.is_task), default=-1)
    for at, name in found.items():
        in_place = at < last_task and layout.starts_cell(at)
        likely = in_place and (layout.heads_code(at) or not layout.starts_answer(at))
        if at in sure or (likely and name not in placed):
            yield Boundary(at, None)


def _opens_with_lab_text(layout: Layout, at: int) -> bool:
    return at not in layout.owners and any(map(layout.knows, split(layout.lines[at].text)[:1]))
