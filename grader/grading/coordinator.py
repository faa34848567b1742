"""Sends jobs to the workers and stores their results. Only submissions in progress are in memory."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from grader.errors import UserError
from grader.grading import cache_keys, machine, stored_runs, student_result
from grader.grading.jobs import GradingConfig, JobResult, SolutionJob, SolutionRun, StudentJob
from grader.grading.process_pool import WorkerDied, Workers
from grader.intake.discovery import Submission
from grader.records.codec import digest, dumps, loads
from grader.records.lab_summary import LabSummary
from grader.records.results import Flag, StudentResult
from grader.records.submission import Upload
from grader.report.publish import ReportWriter
from grader.report.warm_up import warm_up
from grader.store import files
from grader.store.folder import Store

# Called with the number of students done, the total, and the current activity.
Progress = Callable[[int, int, str], None]
_OUR_FAULT = "The grader failed on this submission, so it has no grade yet. This is not a zero."


class Coordinator:
    def __init__(
        self, config: GradingConfig, lab_summary: LabSummary, store: Store, pool: Workers, progress: Progress
    ) -> None:
        self._lab_summary, self._store, self._pool, self._progress = lab_summary, store, pool, progress
        self.basis, self._solution_key = cache_keys.of_class(config), cache_keys.of_solution(config)
        self._cache, self._limits = machine.cache(), config.limits
        self._solution: SolutionRun | None = None
        self._writer: ReportWriter | None = None
        # The submission and input hash of each running job, or None for the solution's job.
        self._running: dict[Future[bytes], tuple[Submission, str] | None] = {}
        self._ready: deque[Submission] = deque()
        # Submissions that have been run, and can be judged once the solution's run ends.
        self._waiting: list[Submission] = []
        # Of students with identical code the first is run, and the others wait for that trace.
        self._first_of_group: dict[str, str] = {}
        self._first_for: dict[str, str] = {}
        self._waiting_for: dict[str, list[Submission]] = {}

    def grade(self, submissions: Sequence[Submission], rerun: Collection[str] = ()) -> int:
        """Grades the submissions, and runs those in `rerun` afresh. Returns how many were up to date."""
        for submission in submissions:
            inputs = self._inputs(submission, submission.files(self._limits))
            if submission.student in rerun:
                self._store.trace(submission.student).unlink(missing_ok=True)
                self._first_for[submission.student] = submission.student
            elif self._store.is_current(submission.student, inputs):
                continue
            self._ready.append(submission)
        done = unchanged = len(submissions) - len(self._ready)
        if solution := files.unpack(self._cache.get(self._solution_key), SolutionRun):
            self._use_solution(solution)
        elif self._ready:
            self._running[self._pool.submit(dumps(SolutionJob()))] = None
        self._fill()
        if self._running:
            warm_up(len(submissions))
        while self._running:
            doing = "Grading" if self._solution else "Running the solution"
            self._progress(done, len(submissions), doing if self._pool.size else "Waiting for workers")
            # The timeout lets workers that have just joined a cluster get work.
            for future in wait(self._running, timeout=1, return_when=FIRST_COMPLETED).done:
                if self._receive(future):
                    done += 1
            self._fill()
        self._progress(done, len(submissions), "Writing pages")
        return unchanged

    def _inputs(self, submission: Submission, uploads: Sequence[Upload]) -> str:
        return f"{self.basis}-{digest(submission.sender, uploads)}"

    def _fill(self) -> None:
        # One spare job each, so that workers don't idle while a page is being written.
        jobs_per_worker = 2 if self._solution else 1
        while self._ready and len(self._running) < max(self._pool.size, 1) * jobs_per_worker:
            submission = self._ready.popleft()
            uploads = submission.files(self._limits)
            first = self._first_alike(submission.student, uploads)
            if first in self._waiting_for:
                self._waiting_for[first].append(submission)
                continue
            is_first = first == submission.student
            if is_first:
                self._waiting_for[first] = []
            job = StudentJob(
                student=submission.student,
                sender=submission.sender,
                uploads=uploads,
                inputs=self._inputs(submission, uploads),
                trace=files.read(self._store.trace(submission.student)),
                shared_trace=None if is_first else files.read(self._store.trace(first)),
                reference=self._solution.reference if self._solution else None,
            )
            self._running[self._pool.submit(dumps(job))] = submission, job.inputs

    def _first_alike(self, student: str, uploads: Sequence[Upload]) -> str:
        if student not in self._first_for:
            self._first_for[student] = self._first_of_group.setdefault(stored_runs.group(uploads), student)
        return self._first_for[student]

    def _receive(self, future: Future[bytes]) -> bool:
        """Stores a job's result. Returns whether a student is now finished."""
        try:
            reply = loads(future.result(), JobResult)
        except WorkerDied as death:
            reply = JobResult(failure=str(death))
        if reply.refusal:
            raise UserError(reply.refusal)
        if (about := self._running.pop(future)) is None:
            if reply.solution is None:
                raise UserError(
                    f"Nobody was graded, because the solution could not be judged:\n{reply.failure}"
                )
            self._cache.put(self._solution_key, files.pack(reply.solution))
            self._use_solution(reply.solution)
            return False
        submission, inputs = about
        if reply.trace:
            files.write(self._store.trace(submission.student), reply.trace)
        self._ready.extend(self._waiting_for.pop(submission.student, ()))
        result = self._failed(submission, inputs, reply.failure) if reply.failure else reply.result
        if result is None:
            queue = self._ready if self._solution else self._waiting
            queue.append(submission)
            return False
        result = student_result.standing(self._store.result(submission.student), result)
        self._store.save(result, reply.cells)
        if self._writer:
            self._writer.report(result)
        return True

    def _use_solution(self, solution: SolutionRun) -> None:
        self._solution = solution
        self._store.save_lab_summary(solution.lab_summary)
        self._writer = ReportWriter(self._store)
        self._ready.extendleft(reversed(self._waiting))

    def _failed(self, submission: Submission, inputs: str, failure: str) -> StudentResult:
        return StudentResult(
            student=submission.student,
            sender=submission.sender,
            status="grader_error",
            reason=_OUR_FAULT,
            flags=(Flag("grader-error", f"The same command tries again. {failure}"),),
            max_points=self._lab_summary.max_points,
            lab=self._lab_summary.name,
            stand_in_data=self._lab_summary.stand_in_data,
            inputs=inputs,
        )
