"""Lists the points that a task lost, or that wait for a person, for a lab's author."""

from grader.records.results import Check, TaskResult


def deductions(task: TaskResult) -> list[str]:
    return [describe(task, check) for check in task.checks if check.status != "passed"]


def final_deductions(task: TaskResult) -> list[str]:
    """Those that stand even if every held check is decided for the student."""
    short = [c for c in task.checks if (c.hold.most if c.hold else c.points) < c.max_points]
    return [describe(task, check) for check in short]


def describe(task: TaskResult, check: Check) -> str:
    points = f"{check.points:g}"
    if check.hold:
        points = f"held for a person, {check.hold.least:g} to {check.hold.most:g}"
    values = f" Found {check.found}, expected {check.expected}." if check.found and check.expected else ""
    return f"{task.label}, {check.title} ({points} of {check.max_points:g}): {check.message}{values}"
