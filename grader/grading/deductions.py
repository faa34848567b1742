"""Lists the points that a task lost, for a lab's author."""

from grader.records.results import TaskResult


def deductions(task: TaskResult) -> list[str]:
    if task.points >= task.max_points:
        return []
    short = [check for check in task.checks if check.points < check.max_points]
    lines = [f"{task.label}, {c.title} ({c.points:g} of {c.max_points:g}): {c.message}" for c in short]
    return lines or [f"{task.label} has {task.points:g} of {task.max_points:g} points."]
