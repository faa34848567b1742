"""The late penalty: what it costs, and who is late. Both are stored among the marks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from grader.errors import UserError
from grader.records.results import Remark
from grader.store.decisions import PENALTY, AnyDecision, Key, Lateness, Penalty
from grader.store.marks_database import Change, Entry, MarksDatabase

_WORKSHEET = "Moodle's worksheet"


@dataclass(frozen=True)
class Rules:
    """Changes to the late penalty. Whatever is left out stays as it was last set."""

    percent: float | None = None
    waived: Collection[str] = ()
    late: Collection[str] = ()


def deduction(penalty: AnyDecision | None, max_points: float) -> Remark | None:
    """What late work loses, if a penalty is set."""
    if not isinstance(penalty, Penalty) or not penalty.percent:
        return None
    cost = round(max_points * penalty.percent / 100, 2)
    return Remark(f"Handed in late: {penalty.percent:g}% of the lab’s points.", -cost)


def record(rules: Rules, database: MarksDatabase, students: Collection[str]) -> None:
    if both := set(rules.waived) & set(rules.late):
        raise UserError(f"{min(both)} is given to both --waive and --late.")
    wanted: dict[Key, AnyDecision] = (
        {} if rules.percent is None else {PENALTY: Penalty(percent=rules.percent)}
    )
    for student in [*rules.waived, *rules.late]:
        if student not in students:
            hint = "".join(
                f' Did you mean "{close}"?' for close in get_close_matches(student, students, 1, 0.4)
            )
            raise UserError(f"No student has the id {student!r}.{hint}")
        wanted[Key("lateness", student)] = Lateness(late=student in rules.late)
    held = {key: database.get(key) for key in wanted}
    database.write(
        [
            Change(key, value, held[key].version)
            for key, value in wanted.items()
            if held[key].value != value or _WORKSHEET in held[key].author
        ]
    )


def follow_worksheet(database: MarksDatabase, late: Mapping[str, bool]) -> bool:
    """Records who was late by Moodle's worksheet, unless a person decided. Returns whether any changed."""
    held, changes = database.current(kind="lateness"), []
    for student, is_late in late.items():
        key, value = Key("lateness", student), Lateness(late=True) if is_late else None
        entry = held.get(key, Entry())
        if entry.value != value and (entry.value is None or _WORKSHEET in entry.author):
            changes.append(Change(key, value, entry.version))
    database.write(changes, _WORKSHEET)
    return bool(changes)


def penalty(database: MarksDatabase) -> float:
    return found.percent if isinstance(found := database.get(PENALTY).value, Penalty) else 0
