"""Records the late penalty, and who is late, among the marks. Reports and totals follow from there."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from grader.errors import UserError
from grader.marks.book import Book, Change, Entry
from grader.marks.decisions import PENALTY, AnyDecision, Key, Lateness, Penalty

_WORKSHEET = "Moodle's worksheet"


@dataclass(frozen=True)
class Rules:
    """Whatever is left out stays as it was last set."""

    percent: float | None = None
    waived: Collection[str] = ()
    late: Collection[str] = ()


def apply(rules: Rules, book: Book, students: Collection[str]) -> None:
    if both := set(rules.waived) & set(rules.late):
        raise UserError(f"{min(both)} is given to both --waive and --late.")
    wanted: dict[Key, AnyDecision] = (
        {} if rules.percent is None else {PENALTY: Penalty(percent=rules.percent)}
    )
    for student in [*rules.waived, *rules.late]:
        if student not in students:
            hint = "".join(
                f' Did you mean "{each}"?' for each in get_close_matches(student, students, 1, 0.4)
            )
            raise UserError(f"No student has the id {student!r}.{hint}")
        wanted[Key("lateness", student)] = Lateness(late=student in rules.late)
    held = {key: book.get(key) for key in wanted}
    book.write(
        [
            Change(key, value, held[key].version)
            for key, value in wanted.items()
            if held[key].value != value or _WORKSHEET in held[key].author
        ]
    )


def follow_worksheet(book: Book, late: Mapping[str, bool]) -> bool:
    """Moodle's file names don't say who was late. A person's decision stands. True if any changed."""
    held, changes = book.current(kind="lateness"), []
    for student, is_late in late.items():
        key, value = Key("lateness", student), Lateness(late=True) if is_late else None
        entry = held.get(key, Entry())
        if entry.value != value and (entry.value is None or _WORKSHEET in entry.author):
            changes.append(Change(key, value, entry.version))
    book.write(changes, _WORKSHEET)
    return bool(changes)


def penalty(book: Book) -> float:
    return found.percent if isinstance(found := book.get(PENALTY).value, Penalty) else 0
