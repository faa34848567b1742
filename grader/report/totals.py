"""Computes a student's total from the automatic result and the stored decisions. It can be undone exactly."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from grader.records.results import Check, CheckStatus, Overruled, Question, Remark, StudentResult, TaskResult
from grader.report import late_penalty
from grader.store.decisions import (
    PENALTY,
    Adjustment,
    AnyDecision,
    Comment,
    Key,
    Lateness,
    Mark,
    Override,
    Seen,
    messages_of,
    verdict_of,
    words_of,
)
from grader.store.marks_database import Entries


def comments_in(entries: Entries) -> dict[str, Comment]:
    return {key.item: entry.value for key, entry in entries.items() if isinstance(entry.value, Comment)}


def carried(ids: Iterable[str], comments: Mapping[str, Comment]) -> float:
    """The sum of these comments' points. Deleted comments count as 0."""
    return sum(comments[comment_id].points for comment_id in ids if comment_id in comments)


def points_of(mark: Mark, comments: Mapping[str, Comment], most: float) -> float | None:
    if mark.base is None:
        return None
    return round(min(max(0.0, mark.base + carried(mark.comments, comments)), most), 6)


def is_stale(mark: Mark, answer: str | None) -> bool:
    return mark.base is not None and mark.answer != answer and words_of(mark.answer) != words_of(answer)


def automatic(result: StudentResult) -> StudentResult:
    """The result without any marker's decisions."""
    return replace(
        result,
        points=result.points if result.automatic_points is None else result.automatic_points,
        automatic_points=None,
        tasks=tuple(map(_automatic_task, result.tasks)),
        questions=tuple(
            replace(question, points=None, comments=(), stale=False) for question in result.questions
        ),
        adjustments=(),
        late=False,
        seen_flags=(),
        unplaced=(),
    )


def marked(result: StudentResult, entries: Entries) -> StudentResult:
    """Applies the `entries` of this student and of the class, replacing any that were applied before."""
    result = automatic(result)
    left = {key: entry.value for key, entry in entries.items() if entry.value is not None}

    def take(kind: str, item: str = "") -> AnyDecision | None:
        return left.pop(Key(kind, result.student, item), None)

    seen = [
        flag
        for flag in dict.fromkeys(raised.id for raised in result.flags)
        if take("seen", flag) == Seen(messages=messages_of(result, flag))
    ]
    lateness = take("lateness")
    late = lateness.late if isinstance(lateness, Lateness) else bool(result.sender and result.sender.late)
    result = replace(result, seen_flags=tuple(seen), late=late)
    if result.status != "graded":
        return result

    comments = comments_in(entries)
    tasks = tuple(
        _task(task, [_check(check, take("override", f"{task.id}/{check.id}")) for check in task.checks])
        for task in result.tasks
    )
    questions = tuple(
        _question(question, take("mark", question.id), comments) for question in result.questions
    )
    adjustments = []
    if isinstance(adjustment := take("adjustment"), Adjustment):
        adjustments.append(Remark(adjustment.reason, adjustment.points))
    if late and (deduction := late_penalty.deduction(left.get(PENALTY), result.max_points)):
        adjustments.append(deduction)
    unplaced = tuple(key.item for key in left if key.kind in ("mark", "override"))
    if (tasks, questions) == (result.tasks, result.questions) and not adjustments:
        return replace(result, unplaced=unplaced)
    parts: list[TaskResult | Question | Remark] = [*tasks, *questions, *adjustments]
    return replace(
        result,
        points=round(max(0.0, sum(part.points or 0 for part in parts)), 6),
        automatic_points=result.points,
        tasks=tasks,
        questions=questions,
        adjustments=tuple(adjustments),
        unplaced=unplaced,
    )


def _question(question: Question, mark: AnyDecision | None, comments: Mapping[str, Comment]) -> Question:
    if not isinstance(mark, Mark):
        return question
    said = [
        Remark(comments[comment_id].text, comments[comment_id].points)
        for comment_id in mark.comments
        if comment_id in comments
    ]
    return replace(
        question,
        points=points_of(mark, comments, question.max_points),
        comments=(*said, *([Remark(mark.note)] if mark.note else [])),
        stale=is_stale(mark, question.answer),
    )


def _check(check: Check, override: AnyDecision | None) -> Check:
    if not isinstance(override, Override) or (override.held and not check.hold):
        return check
    points = min(override.points, check.max_points)
    status: CheckStatus = "passed" if points == check.max_points else "partial" if points else "failed"
    overruled = Overruled(override.reason, check.points, check.status, override.verdict != verdict_of(check))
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
