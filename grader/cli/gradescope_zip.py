"""Builds the zip that Gradescope takes: this grader, one lab with its data, and two scripts."""

import contextlib
import io
import os
import sys
import tempfile
import time
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
import psutil
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader import bundled
from grader.cli import gradescope_run
from grader.errors import UserError
from grader.grading import machine
from grader.labs import data_files, student_wheel
from grader.labs.lab import Lab
from grader.labs.recipe import Recipe
from grader.lms import gradescope
from grader.records.limits import MB
from grader.store import files

# Gradescope scores a run that it has to stop as 0, so the script stops first.
_SPARE_SECONDS = 30


@dataclass(frozen=True)
class Built:
    file: Path
    container: gradescope.Container
    points: float
    written_points: float
    notebook_seconds: float
    stand_in_data: bool


def build(
    lab: Lab, data: Path | None, to: Path, visibility: gradescope.Visibility, seed: int | None
) -> Built:
    if any(to.resolve().is_relative_to(half.resolve()) for half in (lab.public, lab.private)):
        raise UserError(f"{to} would become part of the lab. Choose a --to outside its folders.")
    source = data_files.obtain(Recipe(lab), data, [Path("data")], machine.cache_folder() / "data")
    settings = gradescope_run.Settings(lab=lab.name, visibility=visibility, seed=seed)
    contents = {
        **{f"lab/{name}": content for name, content in lab.files().items()},
        **{f"data/{name}": content for name, content in source.files.items()},
        gradescope_run.SETTINGS: msgspec.json.encode(settings),
    }
    seconds, megabytes = _cost(contents, lab)
    container, own = gradescope.container_for(seconds, megabytes), lab.settings.limits
    notebook_seconds = min(own.notebook_seconds, container.notebook_seconds(seconds))
    limits = {
        "notebook_seconds": notebook_seconds,
        # A cell that hangs must leave time for the others.
        "cell_seconds": min(own.cell_seconds, container.notebook_seconds(seconds) / 2),
    }
    settings = msgspec.structs.replace(settings, limits=limits, megabytes=megabytes)
    wheel_name, wheel = student_wheel.wheel()
    pins = student_wheel.pins(lab.settings)
    contents |= {
        gradescope_run.SETTINGS: msgspec.json.format(msgspec.json.encode(settings)),
        "no-score.json": msgspec.json.encode(gradescope.NO_SCORE),
        "requirements.txt": "\n".join([*pins, f"./{wheel_name}", ""]).encode(),
        wheel_name: wheel,
    }
    file = to / "autograder.zip"
    files.write(file, _with_scripts(student_wheel.zipped(contents), container))
    points = sum(task.points for task in lab.settings.task)
    return Built(file, container, points, lab.settings.max_points - points, notebook_seconds, source.stand_in)


def _cost(contents: Mapping[str, bytes], lab: Lab) -> tuple[float, int]:
    """The processor seconds and megabytes that grading the solution takes, with nothing cached."""
    seconds: dict[int, float] = {}
    peak = 0
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryFile("w+") as errors:
        for name, content in contents.items():
            files.write(Path(root, "source", name), content)
        command = [sys.executable, "-P", "-m", gradescope_run.__name__, "rehearse", root]
        with psutil.Popen(
            command, env=os.environ | {"GRADER_CACHE_DIR": f"{root}/cache"}, stderr=errors
        ) as run:
            while run.poll() is None:
                used = 0
                processes: list[psutil.Process] = [run]
                with contextlib.suppress(psutil.NoSuchProcess):
                    processes += run.children(recursive=True)
                for process in processes:
                    with contextlib.suppress(psutil.Error):
                        # Only Linux tells a process's share of the pages that it has in common with others.
                        used += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
                        seconds[process.pid] = sum(process.cpu_times()[:2])
                peak = max(peak, used)
                time.sleep(0.4)
        if run.returncode:
            errors.seek(0)
            raise UserError(errors.read().strip().replace(f"{root}/source/lab", str(lab.root)))
    if peak < MB:
        raise UserError("The solution's memory could not be measured here. Build the zip on Linux.")
    return sum(seconds.values()), peak // MB


def _with_scripts(zipped: bytes, container: gradescope.Container) -> bytes:
    loader = FileSystemLoader(bundled.TEMPLATES / "gradescope")
    templates = Environment(loader=loader, undefined=StrictUndefined, keep_trailing_newline=True)
    facts = {"python": "{}.{}".format(*sys.version_info), "seconds": 60 * container.minutes - _SPARE_SECONDS}
    content = io.BytesIO(zipped)
    with zipfile.ZipFile(content, "a") as archive:
        for name, template in {"setup.sh": "setup.sh", "run_autograder": "run.sh"}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, templates.get_template(template).render(facts))
    return content.getvalue()
