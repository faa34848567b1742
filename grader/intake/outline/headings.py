"""Decides which lines are the lab's headings, and which only look like them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from grader.intake.outline.labels import Item, Mention
from grader.intake.outline.layout import Layout
from grader.intake.outline.sentences import HEADING, fingerprint, split, squashed

# A cell that names this many tasks is an overview.
_OVERVIEW = 3


@dataclass(frozen=True)
class Boundary:
    """A line where an item starts. With no mention, it only ends an answer."""

    at: int
    mention: Mention | None
    # The heading is lost, and the item starts with this ordinary line.
    is_text: bool = False

    @property
    def item(self) -> Item | None:
        return self.mention.item if self.mention else None


def firm_boundaries(layout: Layout) -> list[Boundary]:
    """The lab's headings, or what stands in for them."""
    candidates: dict[Item, list[int]] = defaultdict(list)
    for at, mention in layout.named.items():
        if _could_head(layout, at):
            candidates[mention.item].append(at)
    texts = _texts(layout)
    boundaries = list(_unnumbered(layout))
    for item in layout.labels.items:
        best = max(candidates[item], key=partial(_rank, layout), default=None)
        if item in texts and (best is None or not _prevails(layout, best, texts[item])):
            boundaries.append(_at_text(layout, texts[item]))
        elif best is not None:
            boundaries.append(_at_name(layout, best))
        boundaries += [
            Boundary(at, layout.named[at]) for at in candidates[item] if at != best and _repeats(layout, at)
        ]
    return sorted(
        {boundary.at: boundary for boundary in boundaries}.values(), key=lambda boundary: boundary.at
    )


def loose_boundaries(layout: Layout, firm: list[Boundary]) -> Iterator[Boundary]:
    """The other lines that could start an answer, or end such an answer."""
    taken, headed = {boundary.at for boundary in firm}, {boundary.item for boundary in firm}
    for at, mention in layout.named.items():
        if at in taken or not mention.opens:
            continue
        if mention.item.is_task:
            if layout.tasks_beside(at) >= _OVERVIEW:
                yield Boundary(at, None)
        elif not (mention.item in headed and at < firm[0].at and layout.tasks_beside(at)):
            yield Boundary(at, mention)


def _could_head(layout: Layout, at: int) -> bool:
    mention, is_heading = layout.named[at], layout.lines[at].form == "heading"
    if layout.tasks_beside(at) >= _OVERVIEW and (mention.item.is_task or not layout.starts_cell(at)):
        return False
    if layout.confirmed(at) or (is_heading and mention.opens):
        return True
    if mention.item.is_task:
        return layout.heads_code(at) and (is_heading or (mention.opens and layout.tasks_beside(at) == 1))
    if mention.opens and (mention.placeholder or not squashed(mention.rest)):
        return True
    return (is_heading or mention.opens) and not layout.starts_answer(at)


def _rank(layout: Layout, at: int) -> tuple[bool, ...]:
    mention = layout.named[at]
    return (
        layout.confirmed(at),
        mention.item.is_task and layout.heads_code(at),
        not mention.placeholder,
        layout.lines[at].form == "heading",
        mention.opens,
        layout.alone(at),
        layout.starts_cell(at),
    )


def _repeats(layout: Layout, at: int) -> bool:
    """Whether this is a heading although its item has a better one."""
    mention, is_heading = layout.named[at], layout.lines[at].form == "heading"
    if layout.confirmed(at):
        return True
    if mention.placeholder or not (mention.opens and layout.starts_cell(at) and layout.alone(at)):
        return False
    untitled = not squashed(mention.rest)
    if mention.item.is_task:
        in_answer = layout.starts_answer(at) and not (untitled and is_heading and layout.ends_cell(at))
        return (is_heading or untitled) and layout.heads_code(at) and not in_answer
    return is_heading and untitled


def _texts(layout: Layout) -> dict[Item, int]:
    """Where each item's own text first stands. A student may also quote it."""
    overviews = {layout.lines[at].cell for at in layout.named if _lists_tasks(layout, at)}
    texts: dict[Item, int] = {}
    for at, item in layout.owners.items():
        line = layout.lines[at]
        quoted = line.form == "verbatim" or line.text.lstrip().startswith((">", '"', "“"))
        if not quoted and layout.knows(split(line.text)[0]) and line.cell not in overviews:
            texts.setdefault(item, at)
    return texts


def _lists_tasks(layout: Layout, at: int) -> bool:
    return layout.lines[at].form == "heading" and layout.tasks_beside(at) >= _OVERVIEW


def _prevails(layout: Layout, at: int, text: int) -> bool:
    """Whether this line says better where its item starts than the item's own text does."""
    mention = layout.named[at]
    above = at <= text and all(
        layout.owners.get(between, mention.item) == mention.item for between in range(at, text)
    )
    plain_heading = layout.lines[at].form == "heading" and mention.opens and not mention.placeholder
    in_place = layout.starts_cell(at) and (layout.heads_code(at) or not mention.item.is_task)
    return layout.confirmed(at) or above or (plain_heading and in_place)


def _at_text(layout: Layout, at: int) -> Boundary:
    """The boundary at an item's own text, or at a renamed heading just above that text."""
    mention, above = Mention(layout.owners[at]), layout.previous.get(at, at)
    if not layout.starts_cell(at) and layout.lines[above].form == "heading" and above not in layout.named:
        return Boundary(above, mention)
    return Boundary(at, mention, is_text=True)


def _at_name(layout: Layout, at: int) -> Boundary:
    """The boundary at a label. If it is a placeholder that ends a cell, the answer starts above it."""
    mention, top = layout.named[at], at
    while mention.placeholder and layout.ends_cell(at) and not layout.starts_cell(top):
        top = layout.previous[top]
        if top in layout.named or top in layout.owners:
            return Boundary(at, mention)
    return Boundary(top, mention, is_text=top != at)


def _unnumbered(layout: Layout) -> Iterator[Boundary]:
    """The lab's other headings. A student may head a paragraph "More data" too."""
    found = {
        at: fingerprint(line.text, HEADING)
        for at, line in enumerate(layout.lines)
        if line.form == "heading" and at not in layout.named and layout.knows(line.text, HEADING)
    }
    sure = {at for at in found if at in layout.next and _opens_with_lab_text(layout, layout.next[at])}
    placed = {found[at] for at in sure}
    last_task = max((at for at, mention in layout.named.items() if mention.item.is_task), default=-1)
    for at, name in found.items():
        in_place = at < last_task and layout.starts_cell(at)
        likely = in_place and (layout.heads_code(at) or not layout.starts_answer(at))
        if at in sure or (likely and name not in placed):
            yield Boundary(at, None)


def _opens_with_lab_text(layout: Layout, at: int) -> bool:
    return at not in layout.owners and any(map(layout.knows, split(layout.lines[at].text)[:1]))
