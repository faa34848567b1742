"""A real Dask scheduler and worker processes on loopback, which share no cache with each other or with us."""

import contextlib
import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import distributed
import psutil
import pytest
import tiny_lab
from pool_jobs import ended, eventually

from grader import bundled
from grader.cli import main
from grader.errors import UserError
from grader.grading import dask_cluster, dask_plugin, machine, whole_class
from grader.grading.whole_class import Options

QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Holds its cell open until the test makes a file in the kernel's own folder.
HELD = (
    "import time\n",
    "import os, time\nopen('held', 'w').close()\nwhile not os.path.exists('go'): time.sleep(0.05)\n",
)
LOOKS_AROUND = """
import socket, threadpoolctl
print("threads", {pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
for name, attempt in [
    ("solutions", lambda: open(%r).read()),
    ("scheduler", lambda: socket.create_connection(("127.0.0.1", %d))),
]:
    try:
        attempt()
    except PermissionError:
        print(name, "refused")
X, y ="""


class Dask:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, *options):
        return self._start("worker", self.address, *options)

    def _start(self, kind, *options):
        home = self.folder / f"{kind}-{len(self.processes)}"
        home.mkdir()
        own = {"GRADER_CACHE_DIR": str(home / "cache"), "DASK_TEMPORARY_DIRECTORY": str(home)}
        own |= {"OPENBLAS_NUM_THREADS": "2", "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *options, *QUIET]
        self.processes.append(psutil.Popen(command, cwd=home, env=os.environ | own))
        return self.processes[-1]

    def close(self):
        for process in self.processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                # A nanny's worker ends with it, and a worker's grading processes end with that.
                process.kill()
            process.wait()


class Course:
    def __init__(self, root):
        self.root, self.lab = root, tiny_lab.write(root / "lab")
        tiny_lab.write_data(root / "class" / "data")

    def hand_in(self, name, *more):
        (self.root / "class" / f"{name}.ipynb").write_bytes(tiny_lab.notebook(self.lab, *more))

    def grade(self, out, **options):
        options = Options(sandbox=machine.can_confine(), **options)
        return whole_class.grade(self.root / "class", self.lab, self.root / out, options)


def held_kernels(worker):
    """The folders of this worker's notebooks that wait for a go."""
    found = set()
    for process in worker.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if os.path.exists(f"{(folder := process.cwd())}/held"):  # noqa: PTH110
                found.add(folder)
    return found


def release(worker, until):
    def look():
        for folder in held_kernels(worker):
            with contextlib.suppress(FileNotFoundError):
                open(f"{folder}/go", "w").close()  # noqa: PTH123
        return until.done()

    eventually(look)
    return until.result()


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    """A cluster run caches the solution's result here but its trace on a worker. Other tests expect both."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADER_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with contextlib.closing(Dask(tmp_path_factory.mktemp("dask"))) as dask:
        yield dask


@pytest.fixture
def background():
    threads = ThreadPoolExecutor(1)
    yield threads.submit
    threads.shutdown(wait=False)


@pytest.fixture
def course(tmp_path):
    course = Course(tmp_path)
    course.hand_in("right", 11)
    return course


@pytest.fixture(scope="module")
def eventful(dask, tmp_path_factory):
    """A run that starts without workers. One joins, then another, and the first is killed in mid-notebook."""
    course, threads, said = Course(tmp_path_factory.mktemp("course")), ThreadPoolExecutor(1), set()
    course.hand_in("held", 11, HELD)
    course.hand_in("deep", 22, ("max_depth=2", "max_depth=9"))
    if machine.can_confine():
        solution, port = next(bundled.SOLUTIONS.glob("*/rubric.py")), int(dask.address.rpartition(":")[2])
        course.hand_in("curious", 33, ("\nX, y =", LOOKS_AROUND % (str(solution), port)))
    (course.root / "class" / "empty.ipynb").touch()

    run = threads.submit(course.grade, "dask", scheduler=dask.address, progress=lambda *at: said.add(at[2]))
    eventually(lambda: "Waiting for workers" in said or run.done())
    first = dask.add_worker("--nthreads", "1", "--no-nanny")
    eventually(lambda: held_kernels(first) or (run.done() and run.result()))
    course.survivor, course.orphans = dask.add_worker("--nthreads", "2"), first.children(recursive=True)
    first.kill()
    course.on_dask = release(course.survivor, run)
    course.local = release(psutil.Process(), threads.submit(course.grade, "local", jobs=1))
    return course


def test_results_equal_the_local_ones_though_a_worker_was_killed(eventful):
    assert eventful.on_dask.results == eventful.local.results
    points = {result.student: result.points for result in eventful.on_dask.results}
    assert (points["held"], points["deep"], points["empty"]) == (5, 2, None)


def test_a_killed_worker_leaves_no_process(eventful):
    assert eventful.orphans
    eventually(lambda: all(map(ended, eventful.orphans)))


@pytest.mark.skipif(not machine.can_confine(), reason="needs Landlock")
def test_notebooks_are_confined_and_have_one_thread(eventful):
    store = eventful.on_dask.store
    cells = store.cells(store.result("curious")).executed
    printed = "".join(output.text for cell in cells for output in cell.outputs)
    assert "threads {1}\nsolutions refused\nscheduler refused\n" in printed


def test_the_config_leaves_the_cluster_with_the_grader(eventful, dask):
    def plugins(dask_scheduler=None, dask_worker=None):
        names = dask_worker.plugins if dask_worker else dask_scheduler.worker_plugins | dask_scheduler.plugins
        return [name for name in names if name.startswith("grade-")]

    with distributed.Client(dask.address, set_as_default=False) as client:
        eventually(lambda: not client.run_on_scheduler(plugins))
        eventually(lambda: list(client.run(plugins).values()) == [[]])


@pytest.mark.parametrize("what", ["scikit-learn", "the grader's source", "only-here"])
def test_a_worker_that_differs_grades_nobody(eventful, dask, course, monkeypatch, what):
    ours = dask_plugin.environment() | {what: "0.1"}
    monkeypatch.setattr(dask_plugin, "environment", lambda: ours)
    with pytest.raises(UserError, match=f"could give other grades.*\n  {what}: 0.1 here"):
        course.grade("out", scheduler=dask.address)
    assert not list(course.root.glob("out/students/*/result.json"))


def test_a_package_that_only_a_worker_has_is_a_difference():
    assert dask_plugin.differences({}, {"torch": "2"}) == ["  torch: not installed here, 2 there"]


@pytest.mark.slow
def test_a_worker_that_is_told_to_leave_passes_its_notebook_on(course, tmp_path, background):
    course.hand_in("held", 22, HELD)
    with contextlib.closing(Dask(tmp_path)) as dask:
        first = dask.add_worker("--nthreads", "1", "--no-nanny")
        run = background(course.grade, "out", scheduler=dask.address)
        eventually(lambda: held_kernels(first))
        first.terminate()
        summary = release(dask.add_worker("--nthreads", "1"), run)
    assert [result.points for result in summary.results] == [5, 5]


@pytest.mark.slow
def test_losing_the_scheduler_is_nobodys_grade(course, tmp_path, background):
    said = set()
    with contextlib.closing(Dask(tmp_path)) as dask:
        run = background(course.grade, "out", scheduler=dask.address, progress=lambda *at: said.add(at[2]))
        eventually(lambda: "Waiting for workers" in said)
        dask.scheduler.kill()
        with pytest.raises(UserError, match="Lost the Dask scheduler"):
            eventually(run.done)
            run.result()
    assert not list(course.root.glob("out/students/*/result.json"))


def complaint(course, capsys, *options):
    arguments = [course.root / "class", "--lab", course.lab.root, "--out", course.root / "out", *options]
    assert main(list(map(str, arguments))) == 1
    return capsys.readouterr().err


def test_an_unreachable_scheduler_is_named(course, capsys, monkeypatch):
    monkeypatch.setattr(dask_cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"Cannot reach a Dask scheduler at {address}" in complaint(
            course, capsys, "--scheduler", address
        )


@pytest.mark.parametrize("address", ["", "pigeon://127.0.0.1:1", "127.0.0.1:port"])
def test_a_bad_address_gets_an_example(course, capsys, address):
    assert "tcp://HOST:8786" in complaint(course, capsys, "--scheduler", address)


def test_jobs_are_the_clusters_to_decide(course, capsys, dask):
    assert "Leave out --jobs" in complaint(course, capsys, "--scheduler", dask.address, "--jobs", 2)


def test_without_dask_it_says_what_to_install(course, capsys, dask, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install '.[cluster]'" in complaint(course, capsys, "--scheduler", dask.address)
