"""`python -m benchmarks`"""

import os
import platform
import random
import shutil
import sys
import time
from importlib import metadata
from pathlib import Path
from typing import Annotated

import cyclopts
import msgspec

from benchmarks import classroom
from benchmarks.rivals import ONE_THREAD, TOOLS
from benchmarks.rows import ROWS, Benchmark, Plan, Row
from grader import bundled
from grader.errors import UserError
from grader.labs.lab import Lab, locate

_HEAD = "| Work | Result | Target | Met | Measured |\n|---|--:|---|---|---|"

_QUICK = {"sample": 2, "first": 2, "seeded": 2, "large": 6, "huge": 12, "light": 4, "light_sample": 3}


class Saved(msgspec.Struct):
    plan: Plan
    rows: dict[str, Row] = {}
    # Rows that were measured later than the baseline.
    reruns: set[str] = set()


def main(
    *,
    data: Path | None = None,
    work: Path = Path("build/benchmark"),
    rivals: Path = Path("build/rivals"),
    seed: int | None = None,
    only: Annotated[list[str] | None, cyclopts.Parameter(consume_multiple=True, negative=())] = None,
    quick: Annotated[bool, cyclopts.Parameter(negative=())] = False,
) -> None:
    """Time the grader beside nbgrader, Otter and nbclient, and write WORK/table.md.

    Args:
        data: The folder with K-MNIST. By default, 60,000 stand-in rows.
        work: Keeps the notebooks, results and baselines. A full run empties it.
        rivals: The rivals' virtual environment, which is made if need be.
        seed: Decides the notebooks. By default, a new one.
        only: Rows to measure again, with WORK's notebooks, data and baselines: nbgrader, reference, first,
            resubmission, seeded, rubric, stored, unchanged, memory, template, light_nbgrader, light_otter,
            single, check, single_rubric, check_rubric, logs, package, identical, usage, nbclient, otter,
            demo.
        quick: Only try the benchmark out, on two shortened notebooks.
    """
    work = work.resolve()
    record = work / "saved.json"
    if only:
        if unknown := set(only) - set(ROWS):
            raise UserError(f"There is no row {min(unknown)!r}. Choose from {', '.join(ROWS)}.")
        if not record.exists() or data or quick or seed is not None:
            raise UserError(
                f"--only needs an earlier run in {work}, whose --data, --seed and --quick it keeps."
            )
        saved = msgspec.json.decode(record.read_bytes(), type=Saved)
    else:
        saved = Saved(_start(work, data, seed, quick))
    record.write_bytes(msgspec.json.encode(saved))
    if saved.plan.quick:
        # On a busy machine the rivals' BLAS threads wait for each other, and a trial would take hours.
        os.environ.update(ONE_THREAD)
    benchmark = Benchmark(saved.plan, work, _copy_lab(work, saved.plan.quick), rivals.resolve())
    wanted = only or [name for name in ROWS if not (quick and name == "demo")]
    if "nbgrader" not in saved.rows:
        wanted = [*wanted, "nbgrader"]
    elif "nbgrader" in wanted:
        # The other rows' ratios are to the baseline that is about to be replaced.
        saved.rows.clear()

    print(_method(saved.plan), _HEAD, sep="\n\n", flush=True)
    failed = []
    for name in (name for name in ROWS if name in wanted):
        began = time.time()
        try:
            saved.rows[name] = ROWS[name](benchmark)
        except Exception as error:
            # One broken row must not waste the rest of a long run.
            if name == "nbgrader":
                raise UserError(str(error)) from error
            failed.append(name)
            saved.rows[name] = Row(name, "", "failed")
            print(f"{type(error).__name__}: {error}", file=sys.stderr)
        if _last_edit() > began:
            print("The grader was edited during this row, which may have undone its work.", file=sys.stderr)
        if only:
            saved.reruns.add(name)
        print(_line(saved, name), flush=True)
        print(f"({name} took {time.time() - began:.0f} s with its setting up)", file=sys.stderr)
        record.write_bytes(msgspec.json.encode(saved))
        lines = [_line(saved, row) for row in ROWS if row in saved.rows]
        (work / "table.md").write_text("\n".join([_method(saved.plan), "", _HEAD, *lines, ""]))
    print(f"\nWritten to {work / 'table.md'}")
    if failed:
        raise UserError(f"Some rows failed. Try them again with --only {' '.join(failed)}")


def _start(work: Path, data: Path | None, seed: int | None, quick: bool) -> Plan:
    if work.exists() and any(work.iterdir()) and not (work / ".benchmark").exists():
        raise UserError(f"{work} holds other files. Choose another --work.")
    if data and data.resolve().is_relative_to(work):
        raise UserError(f"A full run empties {work}. Keep the data elsewhere.")
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    (work / ".benchmark").touch()
    rows = classroom.write_data(locate("kmnist"), data, 10_000 if quick else 60_000, work / "data")
    seed = random.randrange(10**6) if seed is None else seed % 2**32
    stand_in = data is None
    if quick:
        return Plan(seed, quick, rows, stand_in, **_QUICK)
    return Plan(seed, quick, rows, stand_in)


def _copy_lab(work: Path, quick: bool) -> Lab:
    """Copies the lab, so that the benchmark can edit its rubric."""
    original, lab = locate("kmnist"), Lab(work / "lab", "kmnist")
    shutil.rmtree(lab.root, ignore_errors=True)
    shutil.copytree(original.public, lab.public)
    shutil.copytree(original.private, lab.private)
    if quick:
        classroom.shorten(lab)
    return lab


def _last_edit() -> float:
    files = [*bundled.PACKAGE.rglob("*.py"), *bundled.TEMPLATES.rglob("*.*")]
    return max(file.stat().st_mtime for file in files)


def _method(plan: Plan) -> str:
    versions = [f"{name} {metadata.version(name)}" for name in ("numpy", "scikit-learn")]
    versions += [tool.replace("==", " ") for tool in TOOLS]
    warning = "**A trial on shortened notebooks: these figures mean nothing.** " if plan.quick else ""
    rows = "stand-in rows" if plan.stand_in else "rows"
    return (
        f"{warning}Notebooks from seed {plan.seed}, on {plan.rows:,} {rows}; "
        f"{os.cpu_count()} {platform.machine()} cores; Python {platform.python_version()}, "
        f"{', '.join(versions)}. On K-MNIST, ratios are to nbgrader. It grades one notebook at a time and "
        f"starts over on every change, so it was measured on the first {plan.sample} of the same notebooks, "
        "with their own seeds, and scaled linearly. "
        "Otter and the resubmission are set against its time for that notebook. "
        f"The classes of {plan.large} and {plan.huge:,} are copies of the {plan.seeded} graded students. "
        f"On the light assignment each tool graded the first {plan.light_sample} students, "
        "Otter two at a time, and was scaled to the class."
    )


def _line(saved: Saved, name: str) -> str:
    row, met = saved.rows[name], {True: "yes", False: "**no**", None: ""}
    work = f"{row.work} (rerun)" if name in saved.reruns else row.work
    return f"| {work} | {row.result} | {row.target} | {met[row.met]} | {row.measured} |"


if __name__ == "__main__":
    try:
        app = cyclopts.App(name="python -m benchmarks", help_format="plaintext", default_command=main)
        app()
    except UserError as error:
        sys.exit(str(error))
