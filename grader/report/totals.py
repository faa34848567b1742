"""Computes a student's total from the automatic result and the stored decisions. It can be undone exactly."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from grader.records.results import Check, CheckStatus, Overruled, Question, Remark, StudentResult, TaskResult
from grader.report import late_penalty
from grader.store.decisions import (
    CLASS,
    NO_UPLOAD,
    PENALTY,
    Adjustment,
    AnyDecision,
    Comment,
    Given,
    Key,
    Mark,
    Override,
    Seen,
    Student,
    is_same_verdict,
    messages_of,
    words_of,
)
from grader.store.marks_database import Entries, MarksDatabase


def comments_in(entries: Entries) -> dict[str, Comment]:
    return {key.item: entry.value for key, entry in entries.items() if isinstance(entry.value, Comment)}


def carried(ids: Iterable[str], comments: Mapping[str, Comment]) -> float:
    """The sum of these comments' points. Deleted comments count as 0."""
    return sum(comments[comment_id].points for comment_id in ids if comment_id in comments)


def points_of(mark: Mark, comments: Mapping[str, Comment], most: float) -> float | None:
    """What an answer earns, or None if it has neither typed points nor a comment with points."""

    def within(points: float) -> float:
        return round(min(max(0.0, points), most), 6)

    if mark.base is not None:
        typed = mark.base + carried((name for name in mark.comments if name not in mark.later), comments)
        return within(within(typed) + carried(mark.later, comments))
    # Deductions count down from full points, and rewards up from 0.
    first = next(filter(None, (carried([name], comments) for name in mark.comments)), None)
    return None if first is None else within((most if first < 0 else 0) + carried(mark.comments, comments))


def is_stale(mark: Mark, answer: str | None) -> bool:
    """Whether the answer is not the one that was marked."""
    return mark.answer != answer and words_of(mark.answer) != words_of(answer)


def marks_needed(results: Iterable[StudentResult]) -> int:
    """The version that marks.sqlite must have reached. The first release did not note it in results."""
    return max(
        (result.marks_version or int(result.automatic_points is not None) for result in results), default=0
    )


def automatic(result: StudentResult) -> StudentResult:
    """The result without any marker's decisions."""
    points = result.points if result.automatic_points is None else result.automatic_points
    return replace(
        result,
        points=points if result.status == "graded" else None,
        automatic_points=None,
        tasks=tuple(map(_automatic_task, result.tasks)),
        questions=tuple(
            replace(question, points=None, comments=(), stale=False) for question in result.questions
        ),
        adjustments=(),
        late=False,
        days_late=None,
        given=None,
        removed=False,
        seen_flags=(),
        unplaced=(),
        marks_version=0,
    )


def all_marked(results: Iterable[StudentResult], database: MarksDatabase) -> Iterator[StudentResult]:
    about: defaultdict[str, Entries] = defaultdict(dict)
    for key, entry in database.current().items():
        about[key.student][key] = entry
    return (marked(result, about[CLASS] | about[result.student]) for result in results)


def marked(result: StudentResult, entries: Entries) -> StudentResult:
    """Applies the `entries` of this student and of the class, replacing any that were applied before."""
    left = {key: entry.value for key, entry in entries.items() if entry.value is not None}

    def take(kind: str, item: str = "") -> AnyDecision | None:
        return left.pop(Key(kind, result.student, item), None)

    result = _named(automatic(result), take("student"))
    seen = [
        flag
        for flag in dict.fromkeys(raised.id for raised in result.flags)
        if take("seen", flag) == Seen(messages=messages_of(result, flag))
    ]
    late, days = late_penalty.lateness(result.sender, take("delay"), take("lateness"), take("extension"))
    given = take("given")
    versions = [entry.version for key, entry in entries.items() if key.student and key.kind != "student"]
    result = replace(
        result,
        seen_flags=tuple(seen),
        late=late,
        days_late=days,
        given=Remark(given.reason, given.points) if isinstance(given, Given) else None,
        removed=take("removed") is not None,
        marks_version=max(versions, default=0),
    )
    if result.status != "graded":
        return replace(result, points=result.given.points if result.given else None)

    comments = comments_in(entries)
    tasks = tuple(
        _task(task, [_check(check, take("override", f"{task.id}/{check.id}")) for check in task.checks])
        for task in result.tasks
    )
    questions = tuple(
        _question(question, take("mark", question.id), comments) for question in result.questions
    )
    earned = sum(task.points for task in tasks) + sum(question.points or 0 for question in questions)
    adjustments = []
    if isinstance(adjustment := take("adjustment"), Adjustment):
        adjustments.append(Remark(adjustment.reason, adjustment.points))
    if late and (deduction := late_penalty.deduction(left.get(PENALTY), days, result.max_points)):
        adjustments.append(deduction)
    if result.given:
        # A notebook has come since. The given total holds until a person takes it back.
        adjustments = [Remark(result.given.text, round(result.given.points - earned, 6))]
    unplaced = tuple(key.item for key in left if key.kind in ("mark", "override"))
    if (tasks, questions) == (result.tasks, result.questions) and not adjustments:
        return replace(result, unplaced=unplaced)
    return replace(
        result,
        points=round(max(0.0, earned + sum(remark.points for remark in adjustments)), 6),
        automatic_points=result.points,
        tasks=tasks,
        questions=questions,
        adjustments=tuple(adjustments),
        unplaced=unplaced,
    )


def _named(result: StudentResult, student: AnyDecision | None) -> StudentResult:
    """Who it is follows the latest download and roster. When and how the work came stays as it was."""
    if not isinstance(student, Student):
        return result
    sender, own = student.sender, result.sender
    if sender:
        sender = replace(sender, late=bool(own and own.late), replaces=own.replaces if own else NO_UPLOAD)
    return replace(result, sender=sender, name=student.name, email=student.email)


def _question(question: Question, mark: AnyDecision | None, comments: Mapping[str, Comment]) -> Question:
    if not isinstance(mark, Mark):
        return question
    said = [
        Remark(comments[comment_id].text, comments[comment_id].points)
        for comment_id in mark.comments
        if comment_id in comments
    ]
    points = points_of(mark, comments, question.max_points)
    return replace(
        question,
        points=points,
        comments=(*said, *([Remark(mark.note)] if mark.note else [])),
        stale=points is not None and is_stale(mark, question.answer),
    )


def _check(check: Check, override: AnyDecision | None) -> Check:
    if not isinstance(override, Override) or (override.held and not check.hold):
        return check
    points = min(override.points, check.max_points)
    status: CheckStatus = "passed" if points == check.max_points else "partial" if points else "failed"
    stale = not is_same_verdict(override.verdict, check)
    overruled = Overruled(override.reason, check.points, check.status, stale)
    return replace(check, points=points, status=status, override=overruled)


def _task(task: TaskResult, checks: list[Check]) -> TaskResult:
    if not any(check.override for check in checks):
        return task
    # Checks are rounded one by one, so their sum can miss the task's full points or its zero.
    points = task.points + sum(new.points - old.points for new, old in zip(checks, task.checks, strict=True))
    if all(check.points == check.max_points for check in checks):
        points = task.max_points
    elif not any(check.points for check in checks):
        points = 0
    points = round(min(max(0.0, points), task.max_points), 2)
    return replace(task, checks=tuple(checks), points=points, automatic_points=task.points)


def _automatic_task(task: TaskResult) -> TaskResult:
    if task.automatic_points is None:
        return task
    checks = [
        replace(check, points=was.automatic_points, status=was.automatic_status, override=None)
        if (was := check.override)
        else check
        for check in task.checks
    ]
    return replace(task, points=task.automatic_points, automatic_points=None, checks=tuple(checks))
