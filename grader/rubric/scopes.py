"""Works out which of a notebook's statements belong to each task, from its headings and what it did."""

from grader.records.trace import At
from grader.rubric.evidence.work import Work
from grader.rubric.scheme import Rubric, Task


def assign(rubric: Rubric, whole: Work, sections: dict[int, str]) -> dict[str, frozenset[At]]:
    """A task has its section, and borrows from elsewhere only the kinds of work that the section lacks."""
    places = sorted(whole.places)
    signs = {name: _signs(task, whole) for name, task in rubric.tasks.items()}
    signed = {name: set[At]().union(*kinds) for name, kinds in signs.items()}
    anyone = set[At]().union(*signed.values())
    scopes = {}
    for name, kinds in signs.items():
        scope = {at for at in places if sections.get(at.cell) == name}
        lacking = [at for kind in kinds if scope.isdisjoint(kind) for at in kind]
        # What is the work of the task that it stands under stays that task's.
        anchors = {at for at in lacking if at not in signed.get(sections.get(at.cell, ""), ())}
        for order in (places, places[::-1]):
            scope |= _spread(anchors, order, anyone, sections)
        scopes[name] = frozenset(scope)
    return scopes


def _signs(task: Task, whole: Work) -> list[set[At]]:
    return [{at for found in finder({"work": whole}) for at in found.places} for finder in task.signs]


def _spread(anchors: set[At], places: list[At], signed: set[At], sections: dict[int, str]) -> set[At]:
    """The anchors, and what follows each up to the next heading or the next piece of work."""
    reached, anchor = set(), None
    for at in places:
        if at in anchors:
            anchor = at
        elif anchor and (at in signed or sections.get(at.cell) != sections.get(anchor.cell)):
            anchor = None
        if anchor:
            reached.add(at)
    return reached
