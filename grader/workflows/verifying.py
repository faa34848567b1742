"""Proves a lab's rubric against its solution, its stub and its known mistakes."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from grader.labs.lab import Lab, read_text
from grader.labs.solution import Solution
from grader.labs.variants import mistakes, with_mistake
from grader.records.results import Result
from grader.store import files
from grader.workflows.demo import grade_own
from grader.workflows.grading import Options
from grader.workshop.deductions import deductions

# Tried beside the solution's own.
SEEDS = (7, 2_718_281)


@dataclass(frozen=True)
class Finding:
    claim: str
    # Empty if the claim holds.
    problems: tuple[str, ...]


@dataclass(frozen=True)
class Verdict:
    findings: tuple[Finding, ...]
    stand_in_data: bool

    @property
    def problems(self) -> list[str]:
        return [f"{each.claim}: {problem}" for each in self.findings for problem in each.problems]


def verify(lab: Lab, options: Options | None = None, out: Path | None = None) -> Verdict:
    """In a test: `assert not verify(lab).problems`. The reports are kept only if `out` is given.

    Without `options.data` it uses the lab's stand-in data, if there is any.
    """
    solution, known = Solution.of(lab), mistakes(lab)
    seeds = dict.fromkeys([lab.settings.default_seed, *SEEDS]) if lab.settings.seed_line else [None]
    solved = {
        "The solution" if seed is None else f"The solution at seed {seed}": solution.seeded(seed or 0)
        for seed in seeds
    }
    # The solutions go first: the mistakes share most of their fits.
    notebooks = {f"a-solution-{number}": each for number, each in enumerate(solved.values(), 1)}
    notebooks |= {f"mistake-{each.name}": with_mistake(solution, each) for each in known}
    notebooks["stub"] = solution.stub()
    contents = {name: each.submitted({}).ipynb() for name, each in notebooks.items()}
    with tempfile.TemporaryDirectory(prefix="verify-") as scratch:
        summary = grade_own(contents, lab, out or Path(scratch), options or Options())
        results = {result.student: result for result in summary.results}
        findings = [_stub_matches(lab, solution), Finding("The stub earns nothing", _earned(results["stub"]))]
        for number, name in enumerate(solved, 1):
            result = results[f"a-solution-{number}"]
            cells = summary.store.cells(result)
            ran = cells.executed if cells else ()
            raised = [f"Cell {cell.number}: {cell.incident.message}" for cell in ran if cell.incident]
            findings.append(Finding(f"{name} earns every automatic point", (*_lost(result), *raised)))
    for mistake in known:
        result = results[f"mistake-{mistake.name}"]
        missed = any(task.id == mistake.task and not deductions(task) for task in result.tasks)
        problems = (*(["It loses no points there."] if missed else []), *_lost(result, mistake.task))
        findings.append(Finding(f"{mistake.name} loses points in {mistake.task} only", problems))
    return Verdict(tuple(findings), summary.stand_in_data)


def update_stub(lab: Lab) -> None:
    files.write(lab.stub, Solution.of(lab).stub().ipynb())


def _stub_matches(lab: Lab, solution: Solution) -> Finding:
    same = lab.stub.exists() and read_text(lab.stub) == solution.stub().ipynb().decode()
    problem = f"{lab.stub} is not what the solution gives. Rewrite it with `grade verify --update-stub`."
    return Finding("The stub matches the solution", () if same else (problem,))


def _earned(result: Result) -> tuple[str, ...]:
    checks = [(task, check) for task in result.tasks for check in task.checks if check.points > 0]
    return (
        *_ungraded(result),
        *(f"{task.label}, {check.title}: earns {check.points:g}." for task, check in checks),
    )


def _lost(result: Result, spared: str = "") -> tuple[str, ...]:
    return (
        *_ungraded(result),
        *(line for task in result.tasks if task.id != spared for line in deductions(task)),
    )


def _ungraded(result: Result) -> list[str]:
    if result.status == "graded":
        return []
    return [
        " ".join([f"It was not graded ({result.status}).", result.reason, *(f.message for f in result.flags)])
    ]
