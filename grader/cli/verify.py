"""`grade verify`: tests a lab's rubric against its solution, its stub and its known mistakes."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from grader.cli import terminal
from grader.cli.demo import grade_samples
from grader.cli.options import Jobs, LabName
from grader.grading.deductions import deductions
from grader.grading.whole_class import Options
from grader.labs.lab import Lab, locate, read_text
from grader.labs.solution import Solution
from grader.labs.variants import mistakes, with_mistake
from grader.records.results import StudentResult
from grader.store import files

# Seeds to try besides the solution's own.
SEEDS = (7, 2_718_281)


@dataclass(frozen=True)
class Proof:
    claim: str
    # Empty if the claim holds.
    problems: tuple[str, ...]


@dataclass(frozen=True)
class Verification:
    findings: tuple[Proof, ...]
    stand_in_data: bool

    @property
    def problems(self) -> list[str]:
        return [f"{proof.claim}: {problem}" for proof in self.findings for problem in proof.problems]


def verify(
    *,
    lab: LabName = None,
    data: Path | None = None,
    out: Path | None = None,
    jobs: Jobs = None,
    update_stub: bool = False,
) -> int:
    """
    Args:
        data: The folder with the lab's data. By default, stand-in data if the lab has any.
        out: Keep the notebooks and their reports here.
        update_stub: First write the students' notebook anew from the solution.
    """
    if update_stub:
        write_stub(locate(lab))
    with terminal.progress() as progress:
        verdict = verify_lab(locate(lab), Options(data=data, jobs=jobs, progress=progress), out)
    for finding in verdict.findings:
        terminal.say(
            f"{'FAIL' if finding.problems else 'ok':<5}{finding.claim}", "red" if finding.problems else ""
        )
        for line in "\n".join(finding.problems).splitlines():
            terminal.say(f"       {line}")
    failed = sum(1 for finding in verdict.findings if finding.problems)
    where = " on stand-in data" if verdict.stand_in_data else ""
    terminal.say(f"{len(verdict.findings) - failed} of {len(verdict.findings)} claims hold{where}.", "bold")
    return 1 if failed else 0


def verify_lab(lab: Lab, options: Options | None = None, out: Path | None = None) -> Verification:
    """In a test: `assert not verify_lab(lab).problems`. The reports are kept only if `out` is given.

    Without `options.data` it uses the lab's stand-in data, if there is any.
    """
    solution, known = Solution.of(lab), mistakes(lab)
    seeds = dict.fromkeys([lab.settings.default_seed, *SEEDS]) if lab.settings.seed_line else [None]
    solved = {
        "The solution" if seed is None else f"The solution at seed {seed}": solution.seeded(seed or 0)
        for seed in seeds
    }
    # The solutions go first: the mistakes share most of their fits.
    notebooks = {f"a-solution-{number}": notebook for number, notebook in enumerate(solved.values(), 1)}
    notebooks |= {f"mistake-{mistake.name}": with_mistake(solution, mistake) for mistake in known}
    notebooks["stub"] = solution.stub()
    contents = {name: notebook.submitted({}).ipynb() for name, notebook in notebooks.items()}
    with tempfile.TemporaryDirectory(prefix="verify-") as scratch:
        summary = grade_samples(contents, lab, out or Path(scratch), options or Options())
        results = {result.student: result for result in summary.results}
        findings = [_stub_matches(lab, solution), Proof("The stub earns nothing", _earned(results["stub"]))]
        for number, name in enumerate(solved, 1):
            result = results[f"a-solution-{number}"]
            cells = summary.store.cells(result)
            ran = cells.executed if cells else ()
            raised = [f"Cell {cell.number}: {cell.incident.message}" for cell in ran if cell.incident]
            findings.append(Proof(f"{name} earns every automatic point", (*_lost(result), *raised)))
    for mistake in known:
        result = results[f"mistake-{mistake.name}"]
        missed = any(task.id == mistake.task and not deductions(task) for task in result.tasks)
        problems = _lost(result, mistake.task)
        if missed:
            problems = ("It loses no points there.", *problems)
        findings.append(Proof(f"{mistake.name} loses points in {mistake.task} only", problems))
    return Verification(tuple(findings), summary.stand_in_data)


def write_stub(lab: Lab) -> None:
    files.write(lab.stub, Solution.of(lab).stub().ipynb())


def _stub_matches(lab: Lab, solution: Solution) -> Proof:
    same = lab.stub.exists() and read_text(lab.stub) == solution.stub().ipynb().decode()
    problem = f"{lab.stub} is not what the solution gives. Rewrite it with `grade verify --update-stub`."
    return Proof("The stub matches the solution", () if same else (problem,))


def _earned(result: StudentResult) -> tuple[str, ...]:
    checks = [(task, check) for task in result.tasks for check in task.checks if check.points > 0]
    return (
        *_ungraded(result),
        *(f"{task.label}, {check.title}: earns {check.points:g}." for task, check in checks),
    )


def _lost(result: StudentResult, spared: str = "") -> tuple[str, ...]:
    return (
        *_ungraded(result),
        *(line for task in result.tasks if task.id != spared for line in deductions(task)),
    )


def _ungraded(result: StudentResult) -> list[str]:
    if result.status == "graded":
        return []
    return [
        " ".join([f"It was not graded ({result.status}).", result.reason, *(f.message for f in result.flags)])
    ]
