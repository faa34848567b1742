"""`grade verify`: tests a lab's rubric against its solution, its stub, its known mistakes and the laws."""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from grader.cli import terminal
from grader.cli.demo import grade_samples
from grader.cli.options import Jobs, LabName
from grader.errors import UserError
from grader.grading import machine
from grader.grading.deductions import deductions, describe, final_deductions
from grader.grading.lab_grader import opened
from grader.grading.laws.samples import Samples
from grader.grading.laws.trials import Trials, raised
from grader.grading.whole_class import Options
from grader.labs import data_files
from grader.labs.lab import Lab, NotebookLab, locate, read_text
from grader.labs.recipe import Recipe
from grader.labs.solution import Solution
from grader.labs.variants import Mistake, mistakes, with_mistake, with_two_mistakes
from grader.records.results import StudentResult
from grader.store import files

# Seeds to try besides the solution's own.
SEEDS = (7, 2_718_281)
# Two mistakes together need a run of their own, which takes half a minute in a Keras lab.
MOST_PAIRS = 6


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
    options = options or Options()
    solution, known = Solution.of(lab), mistakes(lab)
    seeds = dict.fromkeys([lab.settings.default_seed, *SEEDS]) if lab.settings.seed_line else [None]
    solved = {
        "The solution" if seed is None else f"The solution at seed {seed}": solution.seeded(seed or 0)
        for seed in seeds
    }
    # The solutions go first: the mistakes share most of their fits.
    notebooks = {f"a-solution-{number}": notebook for number, notebook in enumerate(solved.values(), 1)}
    notebooks |= {f"mistake-{mistake.name}": with_mistake(solution, mistake) for mistake in known}
    doubled = with_two_mistakes(solution, known)
    chosen = Random(0).sample(list(doubled), min(len(doubled), MOST_PAIRS))
    pairs = {f"two-mistakes-{number}": pair for number, pair in enumerate(chosen, 1)}
    notebooks |= {name: doubled[pair] for name, pair in pairs.items()}
    notebooks["stub"] = solution.stub()
    contents = {name: notebook.submitted({}).ipynb() for name, notebook in notebooks.items()}
    with tempfile.TemporaryDirectory(prefix="verify-") as scratch:
        summary = grade_samples(contents, lab, out or Path(scratch), options)
        results = {result.student: result for result in summary.results}
        findings = [] if isinstance(lab, NotebookLab) else [_stub_matches(lab, solution)]
        findings.append(Proof("The stub earns nothing", _earned(results["stub"])))
        for number, name in enumerate(solved, 1):
            result = results[f"a-solution-{number}"]
            cells = summary.store.cells(result)
            ran = cells.executed if cells else ()
            errors = [f"Cell {cell.number}: {cell.incident.message}" for cell in ran if cell.incident]
            findings.append(Proof(f"{name} earns every automatic point", (*_lost(result), *errors)))
        findings += [_caught(mistake, results[f"mistake-{mistake.name}"]) for mistake in known]
        options.progress(len(contents), len(contents), "Trying the laws")
        source = data_files.obtain(Recipe(lab), summary.data_folder, [], machine.cache_folder() / "data")
        with opened(lab, source, machine.can_confine()) as grader:
            findings += _laws(Samples(grader, summary.store, contents), lab, _compounded(pairs, results))
    return Verification(tuple(findings), summary.stand_in_data)


def write_stub(lab: Lab) -> None:
    if isinstance(lab, NotebookLab):
        raise UserError("A lab that is one notebook keeps no stub. `grade release` writes it for students.")
    files.write(lab.stub, Solution.of(lab).stub().ipynb())


def _stub_matches(lab: Lab, solution: Solution) -> Proof:
    same = lab.stub.exists() and read_text(lab.stub) == solution.stub().ipynb().decode()
    problem = f"{lab.stub} is not what the solution gives. Rewrite it with `grade verify --update-stub`."
    return Proof("The stub matches the solution", () if same else (problem,))


def _caught(mistake: Mistake, result: StudentResult) -> Proof:
    """Being held counts as caught in its own task, and is no loss in another."""
    problems = _ungraded(result)
    if any(task.id == mistake.task and not deductions(task) for task in result.tasks):
        problems.append("It loses no points there.")
    problems += [line for task in result.tasks if task.id != mistake.task for line in final_deductions(task)]
    return Proof(f"{mistake.name} loses points in {mistake.task} only", tuple(problems))


def _compounded(pairs: dict[str, tuple[Mistake, Mistake]], results: dict[str, StudentResult]) -> list[str]:
    problems = []
    for name, pair in pairs.items():
        problems += [f"{name}: {line}" for line in _ungraded(results[name])]
        for first, second in (pair, pair[::-1]):
            before, after = results[f"mistake-{first.name}"].tasks, results[name].tasks
            if before and after:
                problems += raised(f"With {first.name}, adding {second.name}", before, after)
    return problems


def _laws(samples: Samples, lab: Lab, compounded: list[str]) -> list[Proof]:
    random, raising = Random(0), list(compounded)
    for mistake in mistakes(lab):
        # The solution has the most that there is, so only a mistake's total can rise.
        tasks = [mistake.task, random.choice(lab.settings.task).id]
        found = samples.problems(f"mistake-{mistake.name}", partial(Trials.deleted_work, tasks=tasks))
        raising += [f"With {mistake.name}, {line}" for line in found]
    of_solution = partial(samples.problems, "a-solution-1")
    lowering = of_solution(lambda trials: [*trials.more_work(random), *trials.other_words()])
    return [
        Proof("More work, or other labels, never lowers a grade", lowering),
        Proof("Another mistake, or deleting work, never raises a grade", tuple(raising)),
        Proof("A task left untouched earns nothing", of_solution(Trials.untouched_tasks)),
        Proof("A number earns nothing as one of many", of_solution(Trials.dumped_numbers)),
    ]


def _earned(result: StudentResult) -> tuple[str, ...]:
    checks = [(task, check) for task in result.tasks for check in task.checks]
    return (
        *_ungraded(result),
        *(f"{task.label}, {check.title}: earns {check.points:g}." for task, check in checks if check.points),
        *(describe(task, check) for task, check in checks if check.hold),
    )


def _lost(result: StudentResult) -> tuple[str, ...]:
    return (
        *_ungraded(result),
        *(line for task in result.tasks for line in deductions(task)),
    )


def _ungraded(result: StudentResult) -> list[str]:
    if result.status == "graded":
        return []
    return [
        " ".join([f"It was not graded ({result.status}).", result.reason, *(f.message for f in result.flags)])
    ]
