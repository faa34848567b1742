import contextlib
import sys

import psutil
import pytest
from pool_jobs import ended, eventually, preload

from grader.grading.process_pool import Pool, WorkerDied


@pytest.fixture
def pool(tmp_path):
    with contextlib.closing(Pool("pool_jobs:obey", bytes(tmp_path), 2)) as pool:
        yield pool


def test_a_worker_is_kept_and_has_one_thread(pool):
    first, second = (pool.submit(b"work").result() for _ in range(2))
    assert first == second and first.endswith(b" 1")


def test_a_death_costs_at_most_its_own_job(pool):
    deadly, unlucky, other = (pool.submit(job) for job in (b"die", b"die-once", b"work"))
    with pytest.raises(WorkerDied, match="exit code 3"):
        deadly.result()
    assert unlucky.result().endswith(b" 1") and other.result().endswith(b" 1")


def test_closing_ends_a_busy_worker(pool, tmp_path):
    pool.submit(b"hang")
    worker = psutil.Process(
        int(eventually(lambda: (tmp_path / "hang").exists() and (tmp_path / "hang").read_text()))
    )
    pool.close()
    assert ended(worker)


def test_a_worker_that_dies_leaves_the_others_alone(pool, tmp_path):
    busy = pool.submit(b"hang")
    eventually((tmp_path / "hang").exists)
    assert pool.submit(b"die-once").result().endswith(b" 1") and not busy.done()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere each worker starts afresh")
def test_workers_share_one_preload(tmp_path):
    with contextlib.closing(Pool("pool_jobs:obey", bytes(tmp_path), 2, preload)) as pool:
        answers = [job.result().split() for job in [pool.submit(b"meet") for _ in range(2)]]
    (one, loaded_by), (other, also_by) = answers
    assert loaded_by == also_by and len({one, other, loaded_by}) == 3
