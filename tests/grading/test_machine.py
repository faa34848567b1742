import os

import psutil
import pytest

from grader.execution import kernel
from grader.execution.replay import worker_process
from grader.grading import machine, preload


@pytest.mark.parametrize(("gigabytes", "jobs"), [(0.5, 1), (4, 2), (64, 8)])
def test_the_default_job_count_fits_cores_and_memory(monkeypatch, gigabytes, jobs):
    memory = psutil.virtual_memory()._replace(available=2**40)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(machine, "cores", lambda: 8)
    monkeypatch.setattr(machine, "_cgroup", lambda _: [int(gigabytes * 2**30)])
    assert machine.default_jobs() == jobs


def test_only_recent_copies_of_labs_are_kept(monkeypatch, tmp_path):
    monkeypatch.setenv("GRADER_CACHE_DIR", str(tmp_path))
    for day in range(25):
        (copy := machine.labs_folder() / str(day)).mkdir(parents=True)
        os.utime(copy, (day, day))
    machine.trim_cache()
    assert sorted(int(folder.name) for folder in machine.labs_folder().iterdir()) == list(range(5, 25))


def test_the_launcher_warms_the_kernels_own_module():
    assert (preload.KERNEL, preload.REPLAY_WORKER) == (kernel.MODULE, worker_process.MODULE)
