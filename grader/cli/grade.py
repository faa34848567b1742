"""`grade SUBMISSIONS`"""

from pathlib import Path

from grader.cli.options import Jobs, LabName, Out, Percent, Seconds, Seed, memory_bytes, with_days


def grade(
    submissions: Path,
    /,
    *,
    lab: LabName = None,
    data: Path | None = None,
    out: Out = Path("graded"),
    jobs: Jobs = None,
    seed: Seed = None,
    cell_timeout: Seconds = None,
    timeout: Seconds = None,
    memory: str | None = None,
    roster: Path | None = None,
    late_penalty: Percent = None,
    late_per_day: Percent = None,
    late_cap: Percent = None,
    waive: list[str] | None = None,
    late: list[str] | None = None,
    extension: list[str] | None = None,
    remove: list[str] | None = None,
    same_class: bool = False,
    rerun: list[str] | None = None,
    scheduler: str | None = None,
    no_sandbox: bool = False,
) -> None:
    """Grade machine-learning notebooks on what they did, and write each student a report.

    Args:
        submissions: A folder, a zip or one notebook.
        data: The folder with the lab's data. By default, data/ in or beside the submissions, or a download.
        seed: One seed for everybody, in place of each student's own.
        cell_timeout: Seconds that one cell may run: 600, unless the lab says otherwise.
        timeout: Seconds that one notebook may run: 1800, unless the lab says otherwise.
        memory: Memory that one notebook may use: 4G, unless the lab says otherwise.
        roster: Moodle's grading worksheet or Canvas's gradebook, for names and for who is missing or late.
        late_penalty: The percentage of the lab's points that late work loses. It is remembered; 0 lifts it.
        late_per_day: The percentage that late work loses for each day begun. It is remembered too.
        late_cap: The most that late work loses, as a percentage.
        waive: The id of a student who is spared the late penalty. Repeat it for several.
        late: The id of a student who was late, though nothing says so; or ID=DAYS.
        extension: ID=DAYS gives a student more days. Repeat it for several.
        remove: The id of a student who is left out of the class. Their marks are kept.
        same_class: Grade into a folder whose students seem to be another class.
        rerun: The id of a student whose notebook is run again, though nothing changed. Repeat it for several.
        scheduler: Grade on the Dask cluster at this address, such as tcp://HOST:8786.
        no_sandbox: Run students' code unconfined, with all of your own rights.
    """
    from grader.grading import preload

    if scheduler is None:
        preload.start_fork_server()

    from grader.cli import terminal
    from grader.grading import whole_class
    from grader.labs.lab import locate
    from grader.report.late_penalty import Rules

    given = {
        "cell_seconds": cell_timeout,
        "notebook_seconds": timeout,
        "memory_bytes": None if memory is None else memory_bytes(memory),
    }
    limits = {name: value for name, value in given.items() if value is not None}
    rules = Rules(
        percent=late_penalty,
        per_day=late_per_day,
        cap=late_cap,
        waived=waive or (),
        late=[with_days("--late", text) if "=" in text else (text, None) for text in late or ()],
        extensions=[with_days("--extension", text) for text in extension or ()],
    )
    with terminal.progress() as progress:
        options = whole_class.Options(
            data=data,
            jobs=jobs,
            seed=seed,
            limits=limits,
            sandbox=not no_sandbox,
            scheduler=scheduler,
            late=rules,
            roster=roster,
            remove=remove or (),
            same_class=same_class,
            rerun=rerun or (),
            progress=progress,
        )
        summary = whole_class.grade(submissions, locate(lab), out, options)
    terminal.show(summary)
