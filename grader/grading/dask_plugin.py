"""What runs on a Dask cluster: a pool of grading processes beside each worker, for the length of one run."""

import asyncio
import contextlib
import multiprocessing
import platform
import re
import socket
from importlib import metadata

from distributed import Reschedule, Scheduler, SchedulerPlugin, Worker, WorkerPlugin, get_worker
from msgspec.structs import replace

from grader import bundled
from grader.errors import UserError
from grader.grading import machine, preload
from grader.grading.jobs import HANDLER, GradingConfig
from grader.grading.process_pool import Pool, WorkerDied
from grader.records.codec import digest, dumps, loads

# These install, launch or keep a laptop awake. No grade can depend on them.
_INCIDENTAL = {"pip", "setuptools", "wheel", "dask-jobqueue", "appnope"}
_SOURCE = "the grader's source"
_NAMED = 8


def environment() -> dict[str, str]:
    """The versions on this machine. Every package counts, since a notebook may import any of them."""
    found: dict[str, str] = {}
    for package in metadata.distributions():
        about = package.metadata
        if "Name" in about:
            found.setdefault(re.sub(r"[-_.]+", "-", about["Name"]).lower(), about["Version"])
    source = {
        path.as_posix(): file.read_bytes()
        for file in bundled.PACKAGE.rglob("*.py")
        if "_bundled" not in (path := file.relative_to(bundled.PACKAGE)).parts
    }
    packages = {name: found[name] for name in sorted(found.keys() - _INCIDENTAL)}
    return {"Python": platform.python_version(), _SOURCE: digest(source)[:12], **packages}


def differences(here: dict[str, str], there: dict[str, str]) -> list[str]:
    lines = [
        f"  {name}: {here.get(name, 'not installed')} here, {there.get(name, 'not installed')} there"
        for name in here | there
        if here.get(name) != there.get(name)
    ]
    return lines if len(lines) <= _NAMED else [*lines[:_NAMED], f"  and {len(lines) - _NAMED} more"]


class GraderPlugin(WorkerPlugin):
    """The scheduler hands it to each worker once, also to those that join later.

    Grading stays out of the worker's own process, which has several threads and its own idea of BLAS.
    """

    def __init__(self, config: bytes, expected: dict[str, str]) -> None:
        self._config, self._expected = config, expected
        self._closed = False

    async def setup(self, worker: Worker) -> None:
        self._differences = differences(self._expected, await asyncio.to_thread(environment))
        if self._differences:
            return
        threads = worker.state.nthreads
        self._config = dumps(replace(loads(self._config, GradingConfig), most_cores=threads))
        # Python forbids a daemon process to have children. Ours are safe: they end with their parent.
        multiprocessing.current_process().daemon = False
        self._pool = Pool(HANDLER, self._config, threads, preload.for_workers())

    async def teardown(self, worker: Worker) -> None:
        self._closed = True
        if not self._differences:
            await asyncio.to_thread(self._pool.close)
            with contextlib.suppress(UserError):
                await asyncio.to_thread(machine.trim_cache)

    def handle(self, job: bytes) -> bytes:
        if self._differences:
            heading = f"The worker on {socket.gethostname()} could give other grades than this machine:"
            advice = "Install the same on both (docs/cluster.md shows how), and run the same command."
            raise UserError("\n".join([heading, *self._differences, advice]))
        try:
            return self._pool.submit(job).result()
        except WorkerDied, RuntimeError:
            if self._closed:
                # The worker is leaving, as at the end of a SLURM job. Another can do this.
                raise Reschedule from None
            raise


class CleanupPlugin(SchedulerPlugin):
    """Removes the grader's plugin, and so the solution, from the cluster when the grader disconnects."""

    def __init__(self, plugin: str, client: str) -> None:
        self.name, self._client = plugin, client

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self._client:
            self._sweeping = asyncio.ensure_future(self._sweep(scheduler))

    async def _sweep(self, scheduler: Scheduler) -> None:
        scheduler.remove_plugin(self.name)
        if self.name in scheduler.worker_plugins:
            await scheduler.unregister_worker_plugin(None, self.name)


def handle(name: str, job: bytes) -> bytes:
    plugin = get_worker().plugins[name]
    assert isinstance(plugin, GraderPlugin)
    return plugin.handle(job)
