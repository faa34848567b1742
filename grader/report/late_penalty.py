"""The late penalty: what it costs, and who is late. Both are stored among the marks."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

from msgspec.structs import replace

from grader.errors import UserError
from grader.records.results import Remark, StudentResult
from grader.records.submission import Sender
from grader.report import status
from grader.report.text import counted, number
from grader.store.decisions import PENALTY, AnyDecision, Extension, Key, Lateness, Penalty
from grader.store.marks_database import MarksDatabase

MOST_DAYS = 365


@dataclass(frozen=True)
class Rules:
    """Changes to the late penalty. Whatever is left out stays as it was last set."""

    percent: float | None = None
    waived: Collection[str] = ()
    # Pairs of a student and a number of days, which a late student need not have.
    late: Collection[tuple[str, float | None]] = ()
    extensions: Collection[tuple[str, float]] = ()
    per_day: float | None = None
    cap: float | None = None


def lateness(
    sender: Sender | None,
    delay: AnyDecision | None,
    decided: AnyDecision | None,
    extension: AnyDecision | None,
) -> tuple[bool, int | None]:
    """Whether work is late, and by how many days begun. A person's word prevails over the roster's."""
    said = [found for found in (decided, delay) if isinstance(found, Lateness)]
    if not (said[0].late if said else sender and sender.late):
        return False, None
    allowed = extension.days if isinstance(extension, Extension) else 0
    days = next((found.days for found in said if found.days), None)
    if days is None:
        # Nothing shows that the work came after the extension.
        return not allowed, None
    return (True, math.ceil(round(days - allowed, 9))) if days > allowed else (False, None)


def deduction(penalty: AnyDecision | None, days: int | None, max_points: float) -> Remark | None:
    """What late work loses, if a penalty is set. An unknown delay counts as one day."""
    if not isinstance(penalty, Penalty):
        return None
    if not (percent := min(penalty.percent + penalty.per_day * (days or 1), penalty.cap)):
        return None
    when = f"{counted(days, 'day')} late" if days else "late"
    return Remark(
        f"Handed in {when}: {number(percent)}% of the lab’s points.", -round(max_points * percent / 100, 2)
    )


def penalty(database: MarksDatabase) -> Penalty:
    return found if isinstance(found := database.get(PENALTY).value, Penalty) else Penalty(percent=0)


def is_set(rule: Penalty) -> bool:
    return bool((rule.percent or rule.per_day) and rule.cap)


def effect(rule: Penalty, result: StudentResult) -> str:
    """How late this late work is, and what it costs, such as "2 days late, losing 1.8 of 9 points"."""
    words = status.lateness(result)
    if rule.per_day and not result.days_late:
        words = "late by an unknown time, which counts as one day"
    cost = deduction(rule, result.days_late, result.max_points)
    if cost and result.status == "graded" and not result.given:
        words += f", losing {number(-cost.points)} of {number(result.max_points)} points"
    return words


def in_words(rule: Penalty) -> str:
    parts = [f"{number(rule.percent)}%"] if rule.percent else []
    if rule.per_day:
        parts.append(f"{number(rule.per_day)}% a day")
    if not is_set(rule):
        return "no penalty"
    return f"a penalty of {' and '.join(parts)}" + (
        f", at most {number(rule.cap)}%" if rule.cap < 100 else ""
    )


def decisions(rules: Rules, now: Penalty, find: Callable[[str], str]) -> dict[Key, AnyDecision | None]:
    """What is to be stored for these rules. `find` gives the id of a student whom they name."""
    wanted: dict[Key, AnyDecision | None] = {}
    given = {"percent": rules.percent, "per_day": rules.per_day, "cap": rules.cap}
    if changed := {name: value for name, value in given.items() if value is not None}:
        wanted[PENALTY] = replace(now, **changed)
    for name in rules.waived:
        wanted[Key("lateness", find(name))] = Lateness(late=False)
    for name, days in rules.late:
        if wanted.get(key := Key("lateness", find(name))) == Lateness(late=False):
            raise UserError(f"{name} is given to both --waive and --late.")
        wanted[key] = Lateness(late=days != 0, days=days or None)
    for name, allowed in rules.extensions:
        wanted[Key("extension", find(name))] = Extension(days=allowed) if allowed else None
    return wanted
