"""Works out which of a notebook's statements belong to each task, from its headings and what it did."""

from collections.abc import Callable

from grader.records.trace import At
from grader.rubric.evidence.work import Work
from grader.rubric.scheme import Rubric, Task

Scopes = dict[str, frozenset[At]]


def assign(rubric: Rubric, whole: Work, needs: Callable[[str, At], bool] = lambda *_: False) -> Scopes:
    """A task has its section, and borrows from elsewhere only the kinds of work that the section lacks.

    `needs` says whether a task would lose points without one of the statements under its heading.
    """
    places, sections, code = sorted(whole.places), whole.run.attempt.sections, whole.run.code
    signs = {name: _signs(task, whole) for name, task in rubric.tasks.items()}
    signed = {name: set[At]().union(*kinds) for name, kinds in signs.items()}
    anyone = set[At]().union(*signed.values())

    def is_free(at: At, borrower: str) -> bool:
        """The lab's own code is not for borrowing, nor is the work of the task that it stands under."""
        owner = sections.get(at.cell)
        if owner and at in signed[owner]:
            return False
        return not code.section(borrower) or not (at in code.given or (owner and needs(owner, at)))

    scopes = {}
    for name, kinds in signs.items():
        scope = {at for at in places if sections.get(at.cell) == name}
        anchors = {at for kind in kinds if scope.isdisjoint(kind) for at in kind if is_free(at, name)}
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
