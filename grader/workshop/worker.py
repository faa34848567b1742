"""Grades one submission: bytes in, bytes out, in any process on any machine."""

import functools
import traceback
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from grader.errors import UserError
from grader.intake import choice, outline
from grader.records.codec import dumps, loads
from grader.records.notebook import Notebook
from grader.records.results import Question, Result
from grader.records.trace import Trace
from grader.rubric import judging
from grader.store import files
from grader.store.folder import Cells
from grader.workshop import reference
from grader.workshop.jobs import Kit, Reply, SolutionJob, StudentJob
from grader.workshop.shop import Workshop, at_home

_JOB: Any = SolutionJob | StudentJob


class _Run(Struct):
    stamp: str
    trace: Trace


def handle(kit: bytes, job: bytes) -> bytes:
    try:
        shop, wanted = _workshop(kit), loads(job, _JOB)
        if isinstance(wanted, SolutionJob):
            return dumps(Reply(standard=reference.standard(shop)))
        return dumps(_grade(shop, wanted))
    except UserError as error:
        return dumps(Reply(refusal=at_home(str(error), loads(kit, Kit))))
    except Exception as error:
        if isinstance(error, OSError) and files.is_full(error):
            return dumps(Reply(refusal=str(files.cannot_write("temporary files", error))))
        return dumps(Reply(failure=at_home(traceback.format_exc(-6), loads(kit, Kit))))


@functools.lru_cache(maxsize=1)
def _workshop(kit: bytes) -> Workshop:
    return Workshop(loads(kit, Kit))


def _grade(shop: Workshop, job: StudentJob) -> Reply:
    kit, briefing = shop.kit, shop.briefing
    chosen = choice.choose(job.uploads, briefing, shop.text)
    result = Result(
        student=job.student,
        sender=job.sender,
        status=chosen.status,
        reason=chosen.reason,
        file=chosen.file,
        flags=tuple(chosen.flags),
        max_points=briefing.max_points,
        lab=briefing.name,
        stand_in_data=briefing.stand_in_data,
        inputs=job.inputs,
    )
    if chosen.status != "graded" or (notebook := chosen.notebook) is None:
        return Reply(result=result)

    stamp = shop.stamp(notebook, kit.limits, kit.seed)
    stored = files.unpack(job.trace, _Run)
    trace = stored.trace if stored and stored.stamp == stamp else shop.run(notebook, kit.limits, kit.seed)
    if (measure := job.reference) is None:
        return Reply(trace=files.pack(_Run(stamp, trace)))

    replays = len(trace.replays)
    judgement, trace = shop.assess(
        notebook,
        trace,
        kit.limits,
        kit.seed,
        lambda work: judging.judge(shop.rubric, briefing, work, measure),
    )
    answers = outline.outline(notebook, briefing, shop.text).answers
    questions = tuple(
        Question(id=each.id, label=each.label, answer=answers.get(each.id), max_points=each.points)
        for each in briefing.questions
    )
    result = replace(
        result,
        points=round(sum(task.points for task in judgement.tasks), 6),
        tasks=judgement.tasks,
        questions=questions,
        flags=(*result.flags, *judgement.flags),
        seed=judgement.seed,
    )
    unchanged = stored and stored.trace is trace and len(trace.replays) == replays
    return Reply(
        result=result,
        cells=files.pack(Cells(_without_pictures(notebook), trace.cells)),
        trace=None if unchanged else files.pack(_Run(stamp, trace)),
    )


def _without_pictures(notebook: Notebook) -> Notebook:
    cells = [replace(c, outputs=tuple(out for out in c.outputs if out.kind != "png")) for c in notebook.cells]
    return replace(notebook, cells=tuple(cells))
