"""The five laws, on small labs and the quick K-MNIST notebook, and rubrics that break them."""

import contextlib
from random import Random

import example_lab
import kmnist_lab
import pytest
import tiny_lab
from msgspec.structs import replace

from grader.cli import scaffold
from grader.cli.verify import verify_lab, write_stub
from grader.grading import machine, solution_run
from grader.grading.deductions import deductions, final_deductions
from grader.grading.lab_grader import opened
from grader.grading.laws import changes
from grader.grading.laws.editing import with_task_undone
from grader.grading.laws.trials import Trials, raised
from grader.intake import notebooks
from grader.labs import data_files
from grader.labs.lab import locate
from grader.labs.recipe import Recipe
from grader.labs.variants import mistakes, with_mistake, with_two_mistakes
from grader.records.results import Check, Hold, TaskResult
from grader.rubric import judging


class SmallLab:
    def __init__(self, grader):
        self.grader, self.solution = grader, grader.solution
        self.reference = solution_run.run_solution(grader).reference
        self.stub = notebooks.read(self.solution.stub().ipynb())

    def judge(self, attempt):
        return judging.judge(self.grader.rubric, self.grader.lab_summary, attempt, self.reference).tasks

    def using(self, solution, use, skips=()):
        grader, notebook = self.grader, notebooks.read(solution.submitted({}, skips).ipynb())
        limits = grader.config.limits
        trace = grader.recall(notebook, limits, grader.cache_key(notebook, limits, None))
        return grader.assess(notebook, trace, limits, None, use)[0]

    def broken(self, solution, law):
        return self.using(solution, lambda attempt: list(law(Trials(attempt, self.judge, self.stub))))


@contextlib.contextmanager
def small_lab(lab):
    with pytest.MonkeyPatch.context() as patch:
        example_lab.share_launcher(patch)
        source = data_files.obtain(Recipe(lab), None, [], machine.cache_folder())
        with opened(lab, source, machine.can_confine()) as grader:
            yield SmallLab(grader)


def starter(folder, data="load_wine"):
    scaffold.new(folder)
    lab = locate(str(folder))
    for file in (lab.solution, lab.public / "data.py"):
        tiny_lab.change(file, "load_wine", data)
    return lab


@pytest.fixture(scope="module", params=["starter", "example"])
def small(request, tmp_path_factory):
    lab = example_lab.LAB if request.param == "example" else starter(tmp_path_factory.mktemp("starter"))
    with small_lab(lab) as found:
        yield found


def lost(tasks):
    return [line for task in tasks for line in deductions(task)]


def more_work(trials, seeds):
    found = list(trials.other_words())
    for seed in seeds:
        found += [f"{seed}: {line}" for line in trials.more_work(Random(seed))]
    return found


def test_the_solution_earns_full_points_at_any_seed(small):
    for seed in Random(1).sample(range(10**7), 3):
        assert not lost(small.using(small.solution.seeded(seed), small.judge)), seed


def test_the_solution_earns_full_points_at_any_seed_though_rows_are_equal(tmp_path):
    # Iris has two equal rows, and three splits in eight part them.
    with small_lab(starter(tmp_path, "load_iris")) as iris:
        for seed in range(16):
            assert not lost(iris.using(iris.solution.seeded(seed), iris.judge)), seed


def test_more_work_never_lowers_a_grade(small):
    assert not small.broken(small.solution, lambda trials: more_work(trials, range(10)))


def test_more_work_never_lowers_the_grade_of_a_mistake(small):
    for seed, mistake in enumerate(mistakes(small.grader.lab)):
        flawed = with_mistake(small.solution, mistake)
        assert not small.broken(flawed, lambda trials, seed=seed: trials.more_work(Random(seed))), mistake


def test_another_mistake_or_deleting_work_never_raises_a_grade(small):
    known, tasks = mistakes(small.grader.lab), [task.id for task in small.grader.lab_summary.tasks]
    for mistake in known:
        flawed = with_mistake(small.solution, mistake)
        assert not small.broken(flawed, lambda trials: trials.deleted_work(tasks)), mistake
    doubled = with_two_mistakes(small.solution, known)
    for pair in Random(3).sample(list(doubled), min(len(doubled), 4)):
        after = small.using(doubled[pair], small.judge)
        for mistake in pair:
            before = small.using(with_mistake(small.solution, mistake), small.judge)
            assert not list(raised("It", before, after)), pair


def test_an_untouched_task_and_a_dump_of_numbers_earn_nothing(small):
    assert not small.broken(small.solution, Trials.untouched_tasks)
    assert not small.broken(small.solution, Trials.dumped_numbers)


def test_an_undone_task_is_judged_as_in_a_real_run(small):
    for position, task in enumerate(small.grader.lab_summary.tasks):
        edited = small.using(
            small.solution, lambda a, t=task: small.judge(with_task_undone(a, t.id, small.stub))
        )
        real = small.using(small.solution, small.judge, skips=[task.id])
        for ours, theirs in zip(edited[: position + 1], real, strict=False):
            assert [c.status for c in ours.checks] == [c.status for c in theirs.checks]


def test_each_change_reaches_the_trace_and_the_source_and_leaves_the_original(small):
    def check(attempt):
        before, last = small.judge(attempt), attempt.trace.fits[-1].at.cell
        for add in changes.ADDITIONS.values():
            longer = add(attempt, last, Random(0))
            assert longer.saved.cells[last - 1].source.startswith(attempt.saved.cells[last - 1].source + "\n")
        assert len(longer.trace.fits) == len(attempt.trace.fits) + 1
        foreign = changes.reworded(attempt)
        assert "Test" in str(attempt.trace.cells) and "Test" not in str(foreign.trace.cells)
        assert any("Grfgulu" in cell.source for cell in foreign.saved.cells)
        assert small.judge(changes.without_numbers(attempt, [last])) != before == small.judge(attempt)

    small.using(small.solution, check)


def kmnist_broken(text, law):
    rubric, reference = kmnist_lab._setting()[1], kmnist_lab._reference()

    def judge(attempt):
        return judging.judge(rubric, kmnist_lab.LAB_SUMMARY, attempt, reference).tasks

    def tried(attempt):
        emptied = [replace(c, source="") if c.kind == "code" else c for c in attempt.saved.cells]
        return list(law(Trials(attempt, judge, replace(attempt.saved, cells=tuple(emptied)))))

    return kmnist_lab._using(text, {}, tried)


@pytest.mark.parametrize(
    "law",
    [lambda trials: more_work(trials, range(2)), Trials.untouched_tasks, Trials.dumped_numbers],
    ids=["more work", "untouched", "dump"],
)
def test_the_laws_hold_for_kmnist(law):
    assert not kmnist_broken(kmnist_lab.PLAIN, law)


def test_nothing_worse_raises_a_kmnist_grade():
    slips = [("1 - small.score(Xb, yb)", "small.score(Xb, yb)"), ("SVC(C=10", "SVC(C=1")]
    one, both = kmnist_lab.edited(slips[0]), kmnist_lab.edited(*slips)
    assert not list(raised("It", kmnist_lab.grade(one).tasks, kmnist_lab.grade(both).tasks))
    tasks = [task.id for task in kmnist_lab.LAB_SUMMARY.tasks]
    assert not kmnist_broken(one, lambda trials: trials.deleted_work(tasks))


@pytest.fixture
def problems(tmp_path, monkeypatch):
    """What verify finds in the tiny lab, with more checks, mistakes or code."""
    example_lab.grade_inline(monkeypatch)
    lab = tiny_lab.write(tmp_path)
    tiny_lab.change(lab.solution, "(C=3).fit(X, y)", "(C=3).fit(X, y); print('Share:', 0.25)")
    write_stub(lab)

    def found(checks, more_mistakes=""):
        (lab.private / "rubric.py").write_text(f"from grader.rubric import Held\n{tiny_lab.RUBRIC}{checks}")
        (lab.private / "mistakes.toml").write_text(tiny_lab.MISTAKES + more_mistakes)
        return verify_lab(lab).problems

    return found


def test_verify_catches_a_check_that_needs_one_wording(problems):
    check = """
@line.check("Says it", points=2)
def says(work):
    return Right("Yes.") if any("Share" in line.text for line in work.printed.lines) else Wrong("No.")
"""
    assert problems(check) == [
        "More work, or other labels, never lowers a grade: "
        "With its labels in another language: Task 2, Says it (0 of 1): No."
    ]


def test_verify_catches_mistakes_that_cancel(problems):
    check = """
@line.check("Suits the tree", points=18)
def suits(a_tree, a_line):
    forgiven = a_tree is not None and a_tree.settings["max_depth"] != 2
    return Right("Forgiven.") if forgiven or a_line.settings["tol"] < 0.1 else Wrong("Loose.")

@tree.check("Grows", points=7)
def grows(a_tree):
    return Right("It does.")
"""
    loose = '[[mistake]]\nname = "loose"\ntask = "line"\nedits = [["C=3", "C=3, tol=1"]]'
    assert problems(check, loose) == [
        "Another mistake, or deleting work, never raises a grade: With loose, adding too-deep raises "
        "the total from 3.2 to 4.1. Task 2, Suits the tree (earns 1.8): Forgiven."
    ]


def test_verify_catches_points_for_another_tasks_work(problems):
    check = """
@line.check("Has a model", points=2)
def has_model(work):
    return Right("It has.", cell=work.cells[-1]) if work.whole.models() else Wrong("None.")
"""
    assert problems(check) == [
        "A task left untouched earns nothing: "
        "With only Task 2 left as the stub has it: Task 2, Has a model (earns 1): It has."
    ]


def test_verify_catches_a_check_that_takes_any_number(problems):
    check = """
@line.check("Prints the share", points=2)
def share(work):
    return Right("Found.") if any(n.equals(0.25) for n in work.printed.numbers) else Wrong("No.")
"""
    assert problems(check) == [
        "A number earns nothing as one of many: "
        "With a thousand numbers printed in place of its own: Task 2, Prints the share (earns 1): Found."
    ]


def test_a_mistake_may_be_held_anywhere_but_the_stub_and_the_solution_may_not(problems):
    check = """
@line.check("Is clear", points=2)
def clear(work, a_tree):
    is_clear = a_tree and a_tree.settings["max_depth"] == 2 and work.seed != 7
    return Right("It is.") if is_clear else Held("Unclear.")
"""
    held = "Task 2, Is clear (held for a person, 0 to 1 of 1): Unclear."
    assert problems(check) == [
        f"The stub earns nothing: {held}",
        f"The solution at seed 7 earns every automatic point: {held}",
    ]


@pytest.mark.parametrize(("most", "final"), [(2, False), (1, True)])
def test_a_held_check_is_a_final_deduction_only_if_it_cannot_earn_all(most, final):
    hold = Hold("Why", 0, most)
    check = Check(id="c", title="C", status="needs_review", points=0, max_points=2, message="Hm.", hold=hold)
    task = TaskResult(id="t", label="T", title="", points=0, max_points=2, checks=(check,))
    assert deductions(task) == [f"T, C (held for a person, 0 to {most} of 2): Hm."]
    assert bool(final_deductions(task)) == final
