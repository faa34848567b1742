"""The class's held checks, as a marker decides them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from grader.records.codec import digest
from grader.records.results import Check, Hold, TaskResult
from grader.report.status import checks_of
from grader.review import turns
from grader.review.session import ReviewSession
from grader.store.decisions import Key, Override, is_same_verdict, verdict_of
from grader.store.marks_database import Change, Entry

# The reasons that the student reads.
FOR = "Your work was looked at, and the doubt was decided in your favour."
AGAINST = "Your work was looked at, and it does not do all that this check asks."
IN_PART = "Your work was looked at, and it does part of what this check asks."


class HeldCheck(NamedTuple):
    """One student's held check as the rubric left it, with the newest entry about it."""

    alias: str
    key: Key
    task: TaskResult
    check: Check
    hold: Hold
    entry: Entry

    @property
    def decision(self) -> Override | None:
        return self.entry.value if isinstance(self.entry.value, Override) else None

    @property
    def state(self) -> Literal["pending", "stale", "decided"]:
        if self.decision is None:
            return "pending"
        return "decided" if is_same_verdict(self.decision.verdict, self.check) else "stale"

    def decide(self, points: float, batch: str) -> Change:
        reason = FOR if points >= self.hold.most else AGAINST if points <= self.hold.least else IN_PART
        value = Override(points=points, reason=reason, verdict=verdict_of(self.check), held=True, batch=batch)
        return Change(self.key, value, self.entry.version)


class Group(NamedTuple):
    """The checks that are held for one cause. The id stands in addresses, where the cause may not."""

    id: str
    cause: str
    checks: list[HeldCheck]

    @property
    def aliases(self) -> list[str]:
        return list(dict.fromkeys(held.alias for held in self.checks))

    def of(self, alias: str) -> list[HeldCheck]:
        return [held for held in self.checks if held.alias == alias]

    def free(self, taken: Collection[str], alias: str | None = None) -> list[str]:
        """The students to decide after `alias`."""
        unfinished = {alias, *(held.alias for held in waiting(self.checks))}
        aliases = [other for other in self.aliases if other in unfinished]
        return [other for other in turns.after(aliases, alias, bool(taken)) if other not in taken]


def group_id(cause: str) -> str:
    return digest(cause)[:12]


def groups(session: ReviewSession) -> dict[str, Group]:
    """By id, the largest first."""
    entries = session.database.current(kind="override")
    by_cause: defaultdict[str, list[HeldCheck]] = defaultdict(list)
    for alias, result in session.in_class().items():
        for found in checks_of(result):
            if hold := found.check.hold:
                key = Key("override", result.student, found.item)
                entry = entries.get(key, Entry())
                by_cause[hold.cause].append(HeldCheck(alias, key, found.task, found.check, hold, entry))
    causes = sorted(by_cause, key=lambda cause: (-len(by_cause[cause]), cause))
    return {group_id(cause): Group(group_id(cause), cause, by_cause[cause]) for cause in causes}


def waiting(checks: Sequence[HeldCheck]) -> list[HeldCheck]:
    return [held for held in checks if held.state != "decided"]


def versions(checks: Sequence[HeldCheck]) -> list[tuple[str, str, str, int]]:
    """What a decision about these checks rests on."""
    return [(held.alias, held.key.item, verdict_of(held.check), held.entry.version) for held in checks]


def undoing(session: ReviewSession, group: Group, alias: str) -> list[Change]:
    """Takes back the last key press that decided any of this student's checks, for all whom it decided."""
    batches = {held.decision.batch for held in group.of(alias) if held.decision and held.decision.batch}
    latest: dict[Key, Entry] = {}
    # What each batch replaced, oldest batch first.
    replaced: defaultdict[str, dict[Key, Entry]] = defaultdict(dict)
    for key, entry in session.database.history(kind="override") if batches else ():
        if isinstance(entry.value, Override) and entry.value.batch in batches:
            replaced[entry.value.batch].setdefault(key, latest.get(key, Entry()))
        latest[key] = entry
    if not replaced:
        return []
    batch, before = replaced.popitem()
    return [
        Change(held.key, before[held.key].value, held.entry.version)
        for held in group.checks
        if held.decision and held.decision.batch == batch and held.key in before
    ]
