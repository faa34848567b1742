"""Grades one submission: bytes in, bytes out, in any process on any machine."""

import functools
import traceback
from typing import Any

from msgspec.structs import replace

from grader.errors import MachineFault, UserError
from grader.grading import solution_run, stored_runs, student_result
from grader.grading.jobs import GradingConfig, JobResult, SolutionJob, StudentJob
from grader.grading.lab_grader import LabGrader, with_authors_paths
from grader.grading.stored_runs import StoredRun
from grader.intake import notebook_choice
from grader.records.codec import dumps, loads
from grader.records.notebook import Notebook
from grader.records.results import StudentResult
from grader.rubric import judging
from grader.store import files
from grader.store.folder import Cells

_JOB: Any = SolutionJob | StudentJob


def handle(config: bytes, job: bytes) -> bytes:
    try:
        grader, request = _lab_grader(config), loads(job, _JOB)
        del job  # It may be a second copy of a large notebook.
        if isinstance(request, SolutionJob):
            return dumps(JobResult(solution=solution_run.run_solution(grader)))
        return dumps(_grade(grader, request))
    except MachineFault as fault:
        return dumps(JobResult(failure=str(fault)))
    except UserError as error:
        return dumps(JobResult(refusal=with_authors_paths(str(error), loads(config, GradingConfig))))
    except Exception as error:
        if isinstance(error, OSError) and files.is_full(error):
            return dumps(JobResult(refusal=str(files.cannot_write("temporary files", error))))
        return dumps(
            JobResult(failure=with_authors_paths(traceback.format_exc(-6), loads(config, GradingConfig)))
        )


@functools.lru_cache(maxsize=1)
def _lab_grader(config: bytes) -> LabGrader:
    return LabGrader(loads(config, GradingConfig))


def _grade(grader: LabGrader, job: StudentJob) -> JobResult:
    config, lab = grader.config, grader.lab_summary
    chosen = notebook_choice.choose(job.uploads, lab, grader.text)

    def result(judgement: judging.Judgement | None) -> StudentResult:
        assembled = student_result.assemble(job.student, lab, grader.text, chosen, judgement)
        return replace(assembled, sender=job.sender, inputs=job.inputs)

    if (notebook := chosen.notebook) is None:
        return JobResult(result=result(None))

    cache_key = grader.cache_key(notebook, config.limits, config.seed)
    stored = stored_runs.own(job.trace, cache_key)
    trace = stored or stored_runs.shared(job.shared_trace, cache_key)
    trace = trace or grader.run(notebook, config.limits, config.seed)
    if (reference := job.reference) is None:
        return JobResult(trace=files.pack(StoredRun(cache_key, trace)))

    replays = len(trace.replays)
    judgement, trace = grader.assess(
        notebook,
        trace,
        config.limits,
        config.seed,
        lambda work: judging.judge(grader.rubric, lab, work, reference),
    )
    unchanged = stored is trace and len(trace.replays) == replays
    # Whoever decides a held check needs the figures that the student saw.
    held = any(check.hold for task in judgement.tasks for check in task.checks)
    return JobResult(
        result=result(judgement),
        cells=files.pack(Cells(_to_keep(notebook, with_pictures=held), trace.cells)),
        trace=None if unchanged else files.pack(StoredRun(cache_key, trace)),
    )


def _to_keep(notebook: Notebook, with_pictures: bool) -> Notebook:
    cells = []
    for cell in notebook.cells:
        outputs = tuple(output for output in cell.outputs if output.kind != "png" or with_pictures)
        cells.append(replace(cell, outputs=outputs))
    return replace(notebook, cells=tuple(cells), attachments=())
