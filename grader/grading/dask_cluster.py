"""A pool whose workers are those of a Dask scheduler."""

import contextlib
import time
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future

import distributed
from distributed.versions import VersionMismatchWarning

from grader.errors import UserError
from grader.grading import dask_plugin
from grader.grading.process_pool import WorkerDied

CONNECT_SECONDS = 5.0
_RECOUNT_SECONDS = 1.0


class Cluster:
    def __init__(self, address: str, config: bytes) -> None:
        self._address, self._name = address, f"grade-{uuid.uuid4().hex}"
        self._size, self._counted = 0, -_RECOUNT_SECONDS
        # Dask drops a task once nobody holds its future.
        self._tasks: set[distributed.Future[bytes]] = set()
        self._client = _connect(address)
        try:
            self._client.register_plugin(dask_plugin.CleanupPlugin(self._name, self._client.id), self._name)
            self._client.register_plugin(
                dask_plugin.GraderPlugin(config, dask_plugin.environment()), self._name
            )
        except Exception as error:
            self.close()
            raise self._unfit(error) from error

    @property
    def size(self) -> int:
        """The number of threads on the workers that are connected now."""
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            with self._connected():
                self._size, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return self._size

    def submit(self, job: bytes) -> Future[bytes]:
        reply: Future[bytes] = Future()
        with self._connected(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            task = self._client.submit(dask_plugin.handle, self._name, job, key=f"grade-{uuid.uuid4().hex}")
        self._tasks.add(task)
        task.add_done_callback(lambda done: self._relay(done, reply))
        return reply

    def close(self) -> None:
        self._client.close()

    def _relay(self, task: distributed.Future[bytes], reply: Future[bytes]) -> None:
        try:
            reply.set_result(task.result())
        except (UserError, WorkerDied) as error:
            reply.set_exception(error)
        except distributed.KilledWorker:
            reply.set_exception(WorkerDied("Each of the Dask workers that took it died."))
        except (Exception, CancelledError) as error:
            reply.set_exception(self._unfit(error) if task.status == "error" else self._lost())
        self._tasks.discard(task)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        if self._client.status != "running":
            raise self._lost()
        try:
            yield
        except (OSError, RuntimeError) as error:
            raise self._lost() from error

    def _lost(self) -> UserError:
        return UserError(
            f"Lost the Dask scheduler at {self._address}. "
            "Finished work is kept, and the same command carries on from there."
        )

    def _unfit(self, error: BaseException) -> UserError:
        return UserError(
            f"The cluster at {self._address} cannot run the grader ({type(error).__name__}: {error}). "
            "Its scheduler and workers need the same installation as this machine; see docs/cluster.md."
        )


def _connect(address: str) -> distributed.Client:
    # Given no address, Dask would start a cluster of its own.
    if not address.strip():
        raise UserError("--scheduler takes an address, such as tcp://HOST:8786.")
    try:
        # Our plugin compares more versions than Dask does, and refuses rather than warns.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Check that it is running, and that the address reads like tcp://HOST:8786."
        ) from error
